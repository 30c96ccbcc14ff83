/* OpenCL C's scalar types on the host. A long double holds every value of each of them exactly. */
#pragma once

#include "base/common.h"

typedef long double number;

typedef struct {
    const char *name;
    int bytes;
    bool is_signed;
    int digits, max_exponent; /* As in float.h. Zero for integers. */
} number_type;

enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE, TYPE_COUNT };
extern const number_type types[TYPE_COUNT];

typedef enum { TO_NEAREST, TO_ZERO, UPWARD, DOWNWARD, MODE_COUNT } rounding_mode;
extern const char *const mode_suffixes[MODE_COUNT];

number get_number(const number_type *type, const void *array, size_t index);
/* Rounds to the nearest value, or wraps an integer. */
void put_number(const number_type *type, void *array, size_t index, number value);

/* The range of an integer type. */
number lowest(const number_type *type);
number highest(const number_type *type);

/* The spacing of a floating-point type's values at `value`. */
number ulp_at(const number_type *type, number value);
/* Saturates for an integer type. */
number round_to(const number_type *type, number value, rounding_mode mode);
/* NaNs are all alike, and zeros of different signs are not. */
bool is_same(number a, number b);

/* One seeded stream for the whole program. */
uint64_t random_bits(void);
number random_between(number low, number high);
/* Fills an array with values of every size, many of them at or beside a power of two or a tie of a narrower type. */
void fill_with_edges(const number_type *type, void *array, size_t count);
