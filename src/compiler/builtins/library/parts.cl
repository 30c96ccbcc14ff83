/* Exponents and fractions. */

/* x = fraction * 2^exponent. */
typedef struct {
    real fraction;
    int exponent;
} parts;

/* Splits a positive finite number so that `least` <= fraction < 2 * `least`. */
static parts split(real x, real least) {
    bool is_tiny = x < SMALLEST_NORMAL;
    word offset = bits_of(pick(is_tiny, x * INTEGRAL, x)) - bits_of(least);
    int exponent = (int)(offset >> (BITS - 32)) >> (FRACTION_BITS - (BITS - 32));
    return (parts){from_bits((offset & FRACTION_MASK) + bits_of(least)), exponent - (is_tiny ? FRACTION_BITS : 0)};
}

/* Adding this to a number rounds it to an integer n, and leaves n + 2 * BIAS in the sum's low bits. */
#define EXP_ROUNDER (ROUNDER + 2 * BIAS)

/* x * 2^n, rounded once, where x is near 1, |n| is at most 2 * BIAS - 2, and `biased` is the bits of such a sum.
 * Only on AVX-512 is LLVM's ldexp an instruction. */
static real scale(real x, word biased) {
    if (ISA == AVX512)
        return __builtin_elementwise_ldexp(x, (int)(biased - bits_of(EXP_ROUNDER)));
    word first = biased >> 1;
    return x * from_bits(first << FRACTION_BITS) * from_bits((biased - first) << FRACTION_BITS);
}

static bool is_finite_nonzero(real x) {
    return fabs(x) < INFINITY & (FLUSHES ? fabs(x) >= SMALLEST_NORMAL : x != 0);
}

/* A denormal that counts as zero becomes one. */
static real flushed(real x) {
    return pick(FLUSHES & fabs(x) < SMALLEST_NORMAL, from_bits(bits_of(x) & SIGN_BIT), x);
}

real2 frexp(real x) {
    parts size = split(fabs(x), 0.5);
    bool splits = is_finite_nonzero(x);
    return (real2){pick(splits, copysign(size.fraction, x), flushed(x)), (real)(splits ? size.exponent : 0)};
}

real ldexp(real x, int n) {
    if (ISA == AVX512)
        return __builtin_elementwise_ldexp(x, n);
    parts size = split(fabs(x), 1);
    int exponent = size.exponent + min(max(n, -4 * BIAS), 4 * BIAS);
    real result = scale(size.fraction, bits_of(EXP_ROUNDER) + min(max(exponent, 2 - 2 * BIAS), 2 * BIAS - 2));
    return pick(is_finite_nonzero(x), copysign(result, x), x);
}

/* FP_ILOGB0 is INT_MIN and FP_ILOGBNAN is INT_MAX, as in clang's header. */
int ilogb(real x) {
    int exponent = split(fabs(x), 1).exponent;
    int special = x == 0 ? -__INT_MAX__ - 1 : __INT_MAX__;
    return is_finite_nonzero(x) ? exponent : special;
}

real logb(real x) {
    return pick(is_finite_nonzero(x), split(fabs(x), 1).exponent, pick(x == 0, -INFINITY, fabs(x)));
}
