/* The floating-point functions under test, their inputs, and how a result is judged. */
#pragma once

#include "numbers.h"

typedef struct {
    number x, y, z;
    int n;
    const number_type *type;
} maths_input;

typedef struct {
    const char *expression; /* Of x, y, z and n, with the types T to T16, and t, t2, m and m2 to store into. */
    number (*reference)(const maths_input *in);
    double ulps, half_ulps; /* Zero asks for the correctly rounded result, and a negative number for no test. */
    double absolute;        /* An error that is always allowed, in ULPs of 1. */
    double bound;           /* If not zero, only inputs from 1 / bound to bound in size are judged. */
    bool float_only;
} maths_function;

extern const maths_function maths_functions[];
extern const size_t maths_function_count;

/* The first few thousand indices give every pair of special values. The others draw from the seeded stream. */
maths_input make_maths_input(const number_type *type, size_t index);

/* The error in ULPs. It is infinite where a NaN, an exact zero or an exact result was due and did not come. */
double maths_error(const maths_function *function, const maths_input *in, number result);

double maths_limit(const maths_function *function, const number_type *type);
