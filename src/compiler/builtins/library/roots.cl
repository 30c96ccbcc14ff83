/* Square and cube roots, and the lengths of vectors. */

#if APPROXIMATES
real sqrt(real x) {
    return pick(exact_divide_sqrt, exact_sqrt(x), approximate_sqrt(x));
}
#else
real sqrt(real x) {
    return exact_sqrt(x);
}
#endif

#if ISA == PTX
#if BITS == 32
real approximate_rsqrt(real x) NVVM("rsqrt.approx.f");
#else
real approximate_rsqrt(real x) NVVM("rsqrt.approx.d");
#endif

real rsqrt(real x) {
    return approximate_rsqrt(x);
}
#elif ISA == AVX512 && BITS == 32
__attribute__((const)) real rsqrt_estimate(real x) __asm__("sl.rsqrt_estimate");

/* One Newton step on 14 bits. It gives NaN for zero and infinity, where the estimate is exact. */
real rsqrt(real x) {
    real estimate = rsqrt_estimate(x);
    real error = mad(-(x * estimate), estimate, 1);
    return pick(is_nan(error), estimate, mad(0.5 * estimate, error, estimate));
}
#else
real rsqrt(real x) {
    return 1 / exact_sqrt(x);
}
#endif

/* Newton's method on x^(-1/3), which needs no division, from a first guess that takes a third of the exponent. */
real cbrt(real x) {
    bool is_small = fabs(x) < 1;
    real a = fabs(x) * pick(is_small, 0x1p54, 0x1p-54);
    unsigned third = (unsigned)(bits_of(a) >> (BITS - 32)) / 3;
    real inverse = from_bits((word)(BY_WIDTH(0x54a21d2a, 0x553ee962) - third) << (BITS - 32));
#pragma unroll
    for (int i = 0; i < BY_WIDTH(2, 3); i++)
        inverse = mad(mad(-a * inverse, inverse * inverse, 1), inverse * (1.0 / 3), inverse);
    real root = a * inverse * inverse;
    root = mad(mad(-root * root, root, a), inverse * inverse * (1.0 / 3), root);
    return pick(is_finite_nonzero(x), copysign(root * pick(is_small, 0x1p-18, 0x1p18), x), flushed(x));
}

static real squared(real4 p) {
    return mad(p.w, p.w, mad(p.z, p.z, mad(p.y, p.y, p.x * p.x)));
}

#define NEEDS_SCALING(p) __builtin_expect(squared(p) < BY_WIDTH(0x1p-100, 0x1p-900) | squared(p) == INFINITY, false)

/* A power of two that keeps the squares of a vector's components in range, and its inverse. */
static real2 safe_scale(real4 p) {
    real large = BY_WIDTH(0x1p90, 0x1p600);
    real square = squared(p);
    bool is_tiny = square < BY_WIDTH(0x1p-100, 0x1p-900);
    return (real2){pick(is_tiny, large, pick(square == INFINITY, 1 / large, 1)),
                   pick(is_tiny, 1 / large, pick(square == INFINITY, large, 1))};
}

/* A length is given in the first component. */
real4 length(real4 p) {
    if (!NEEDS_SCALING(p))
        return sqrt(squared(p));
    real2 factor = safe_scale(p);
    return sqrt(squared(p * factor.x)) * factor.y;
}

real hypot(real x, real y) {
    return pick(fabs(x) == INFINITY | fabs(y) == INFINITY, INFINITY, length((real4){x, y, 0, 0}).x);
}

real4 fast_normalize(real4 p) {
    return p * pick(squared(p) == 0, 1, rsqrt(squared(p)));
}

/* In a vector with an infinite component, those count as 1 and the others as 0. */
static real direction(real x) {
    return pick(fabs(x) == INFINITY, copysign((real)1, x), 0 * x);
}

/* A small component of a huge vector would become a denormal, so the result is what gets scaled down. */
real4 normalize(real4 p) {
    if (!NEEDS_SCALING(p))
        return p * rsqrt(squared(p));
    real factor = safe_scale(p).x;
    if (squared(p * factor) == INFINITY) {
        p = (real4){direction(p.x), direction(p.y), direction(p.z), direction(p.w)};
        factor = 1;
    }
    real square = squared(p * factor);
    return p * at_least(factor, 1) * pick(square == 0, 1, rsqrt(square)) * at_most(factor, 1);
}

real4 fast_length(real4 p) {
    return sqrt(squared(p));
}
