/* OpenCL C's scalar and vector types, and their values as text. A long double holds any component exactly. */
#pragma once

#include "cli/cli.h"

typedef enum { CLI_SIGNED, CLI_UNSIGNED, CLI_REAL } cli_number_kind;

typedef struct {
    const char *name;
    cli_number_kind kind;
    uint32_t bytes;
} cli_scalar;

typedef struct {
    const cli_scalar *scalar;
    uint32_t lanes;
} cli_type;

/* An array as a kernel sees it. Its components are numbered without the padding that follows a vector of three. */
typedef struct {
    cli_type type;
    size_t count; /* Of elements. */
    void *data;
} cli_array;

/* Reads a name such as "uint" or "float4". The scalar is NULL if it is no such name. */
cli_type cli_parse_type(const char *name);
size_t cli_type_bytes(cli_type type);

/* Gives why the text is no value of this scalar, or NULL once it has set *value. */
const char *cli_parse_number(const cli_scalar *scalar, const char *text, long double *value);
bool cli_fits(const cli_scalar *scalar, long double value);
/* The least and greatest finite values. */
long double cli_lowest(const cli_scalar *scalar);
long double cli_highest(const cli_scalar *scalar);
/* The nearest value that the scalar has. */
long double cli_round(const cli_scalar *scalar, long double value);

cli_array cli_new_array(cli_type type, size_t count);
sl_span cli_array_bytes(const cli_array *array);
/* The value must fit. */
void cli_set_component(const cli_array *array, size_t index, long double value);
/* Prints the first `limit` elements, each after a space, with digits enough to read them back exactly. */
void cli_print_array(const cli_array *array, size_t limit);
