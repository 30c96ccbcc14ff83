/* Exponentials: b^x = 2^n * b^r, with r small. */

/* Far enough beyond the logarithm of the range for any result to overflow or vanish, and near enough for `scale`. */
#define EXP_LIMIT BY_WIDTH(170, 1400)

typedef struct {
    real rest;
    word biased; /* n, as `scale` takes it. */
} exp_parts;

/* Takes the nearest multiple of `unit` from x. */
static exp_parts take_multiple(real x, real inverse_unit, wide unit) {
    real rounded = mad(x, inverse_unit, EXP_ROUNDER);
    real n = rounded - EXP_ROUNDER;
    return (exp_parts){mad(n, -unit.low, mad(n, -unit.high, x)), bits_of(rounded)};
}

static exp_parts reduce_exp(real x) {
    return take_multiple(within(x, EXP_LIMIT), LOG2_E.high, SHORT_LN2);
}

static real small_exp(real r) {
    return mad(mad(POLYNOMIAL(r, exp_terms), r, 1), r, 1);
}

/* factor * e^x, even where e^x alone is out of range. */
static real wide_exp(wide x, real factor) {
    exp_parts reduced = reduce_exp(x.high);
    return scale(factor * small_exp(reduced.rest + pick(fabs(x.high) < EXP_LIMIT, x.low, 0)), reduced.biased);
}

#if APPROXIMATES
/* The hardware's error of 2 ULP leaves room only for a small and nearly exact argument. The power of two stays among
 * the normal numbers, by a clamp to [0, 1] that costs nothing, and the approximation takes what lies beyond them. */
real exp(real x) {
    const real steps = 2 * BIAS - 1;
    real biased = mad(saturate(mad(x, LOG2_E.high / steps, (BIAS - 1) / steps)), steps, ROUNDER + 1);
    real r = mad(x, LOG2_E.low, mad(x, LOG2_E.high, ROUNDER + BIAS - biased));
    return approximate_normal_exp2(r) * from_bits(bits_of(biased) << FRACTION_BITS);
}

real exp2(real x) {
    return approximate_exp2(x);
}
#else
real exp(real x) {
    exp_parts reduced = reduce_exp(x);
    return scale(small_exp(reduced.rest), reduced.biased);
}

real exp2(real x) {
    x = within(x, EXP_LIMIT);
    real rounded = x + EXP_ROUNDER;
    real r = x - (rounded - EXP_ROUNDER);
    return scale(mad(POLYNOMIAL(r, exp2_terms), r, 1), bits_of(rounded));
}
#endif

#define LOG2_10 3.3219280948873623479

real exp10(real x) {
    exp_parts reduced = take_multiple(within(x, EXP_LIMIT / 3), LOG2_10, SHORT_LOG10_2);
    return scale(mad(POLYNOMIAL(reduced.rest, exp10_terms), reduced.rest, 1), reduced.biased);
}

/* 2^n (e^r - 1) + (2^n - 1), worked out at half the size because 2^n itself may overflow. */
real expm1(real x) {
    exp_parts reduced = reduce_exp(at_most(at_least(x, -40), BY_WIDTH(89, 710)));
    real r = reduced.rest;
    real small = mad(r * r, POLYNOMIAL(r, exp_terms), r);
    real half_power = from_bits((reduced.biased - BIAS - 1) << FRACTION_BITS);
    return pick(half_power == 0.5, copysign(small, x), 2 * mad(half_power, small, half_power - 0.5));
}
