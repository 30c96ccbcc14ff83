/* Rounding to integers, and fma. SSE2 has instructions for neither. */

#if ISA == SSE2
real rint(real x) {
    real size = fabs(x);
    return copysign(pick(size < INTEGRAL, size + INTEGRAL - INTEGRAL, size), x);
}

real floor(real x) {
    real nearest = rint(x);
    return nearest - pick(nearest > x, 1, 0);
}

real ceil(real x) {
    return -floor(-x);
}

real trunc(real x) {
    return copysign(floor(fabs(x)), x);
}
#else
real rint(real x) {
    return __builtin_elementwise_roundeven(x);
}

real floor(real x) {
    return __builtin_elementwise_floor(x);
}

real ceil(real x) {
    return __builtin_elementwise_ceil(x);
}

real trunc(real x) {
    return __builtin_elementwise_trunc(x);
}
#endif

/* Adding a whole half would carry the number just below one half up to 1. */
real round(real x) {
    return trunc(x + copysign(from_bits(bits_of(0.5) - 1), x));
}

real2 fract(real x) {
    real whole = floor(x);
    real fraction = at_most(x - whole, from_bits(bits_of(1) - 1));
    return (real2){pick(x == 0 | fabs(x) == INFINITY, copysign((real)0, x), fraction), whole};
}

real2 modf(real x) {
    real whole = trunc(x);
    return (real2){copysign(pick(fabs(x) == INFINITY, 0, x - whole), x), whole};
}

#if ISA == SSE2 && BITS == 32
/* The product is exact as a double. An inexact sum moves to its odd neighbour, so that rounding it again is safe. */
real fma(real a, real b, real c) {
    double product = (double)a * b;
    double sum = product + c;
    double share = sum - product;
    double error = (product - (sum - share)) + (c - share);
    unsigned long bits = __builtin_astype(sum, unsigned long);
    unsigned long odd = (bits - ((bits ^ __builtin_astype(error, unsigned long)) >> 63)) | 1;
    return (real)__builtin_astype(fabs(error) > 0 ? odd : bits, double);
}
#else
/* For doubles on SSE2, this is a call to the C library. */
real fma(real a, real b, real c) {
    return __builtin_elementwise_fma(a, b, c);
}
#endif
