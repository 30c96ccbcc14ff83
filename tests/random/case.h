/* One launch of a random kernel, as the reference and the runner both see it. A case is a line of text:
 *
 *     MODULE NAME SEED BARRIERS  GROUP_SIZE(3) GROUP_COUNT(3) OFFSET(3)  ARGUMENT_COUNT {KIND ELEMENT_BYTES NUMBER}...
 */
#pragma once

#include "base/common.h"

enum { CASE_MAX_ARGUMENTS = 256, CASE_PAGE = 4096 };

typedef enum {
    CASE_INTEGERS = 'i', /* A buffer of `number` elements. */
    CASE_REALS = 'r',    /* The same, of floats or doubles. */
    CASE_ALIAS = 'a',    /* The buffer before it, once more. */
    CASE_LOCAL = 'l',    /* Local memory of `number` elements. */
    CASE_VALUE = 'v',    /* `number` itself. */
} case_kind;

typedef struct {
    case_kind kind;
    uint64_t element_bytes, number;
    char *pages; /* Of a buffer: those that hold it, with one more on each side. */
    void *data;
} case_argument;

typedef struct {
    const char *module; /* The path of a SPIR-V file. */
    const char *name;
    uint64_t seed, uses_barriers, group_size[3], group_count[3], offset[3], argument_count;
    case_argument arguments[CASE_MAX_ARGUMENTS];
} random_case;

typedef struct {
    void *(*allocate)(size_t bytes); /* Whole pages. */
    void (*release)(void *pages, size_t bytes);
    bool guards; /* Each buffer starts or ends at a page that may not be touched. */
} case_memory;

extern const case_memory case_mapped_memory;

/* For each case on standard input, fills its buffers, calls `launch`, and prints a line with the name and a word for
 * each buffer: a hash of it and the slack around it or, if `in_full`, its elements. */
void case_serve(const case_memory *memory, void (*launch)(const random_case *), bool in_full);
