/* The error and gamma functions. */

real erf(real x) {
    real a = fabs(x);
    real tail = exp(POLYNOMIAL(at_most(a, BY_WIDTH(4, 6)) - 1, erf_tail_terms));
    return copysign(pick(a < 1, mad(a, POLYNOMIAL(a * a, erf_terms), a), 1 - tail), x);
}

real erfc(real x) {
    real a = at_most(fabs(x), BY_WIDTH(10.1, 27.3));
    real inverse = quotient(1, a + 3);
    real tail = wide_exp(exact_product(a, -a), POLYNOMIAL(mad(2 * a, inverse, -1), erfc_terms) * inverse);
    return pick(x < 0, 2 - tail, pick(x == 0, 1, tail));
}

/* Stirling's series serves from here on. */
#define STIRLING_LIMIT 10

/* gamma x = factors / (1 + excess) if x is above 1/2, and else 1 / (factors * (1 + excess)). */
typedef struct {
    real factors, excess;
} gamma_parts;

/* Steps by the rule gamma(x + 1) = x gamma x to within 1/2 of 1. Each factor is exact. */
static gamma_parts reduce_gamma(real x) {
    real n = rint(x);
    real r = x - n;
    real factors = pick(n > 0, 1, x);
    for (real k = 1; k < fabs(n) + (n <= 0); k++)
        factors *= x - copysign(k, x);
    return (gamma_parts){factors, r * POLYNOMIAL(r, gamma_terms)};
}

/* lgamma x = (x - 1/2) (log x - 1) - 1/2 + log(2 pi) / 2 + a series in 1 / x. */
static wide stirling(real x) {
    real inverse = 1 / x;
    wide sum = wide_product(wide_ordered_sum(wide_log(x), (wide){-1, 0}), ordered_sum(x, -0.5));
    real series = mad(inverse, POLYNOMIAL(inverse * inverse, stirling_terms), LOG_ROOT_2PI.low);
    wide whole = wide_ordered_sum(sum, ordered_sum(LOG_ROOT_2PI.high - 0.5, series));
    return (wide){whole.high, pick(whole.high < INFINITY, whole.low, 0)};
}

/* gamma x * gamma -x. */
static real reflection(real x) {
    return PI.high / (-x * sinpi(x));
}

static bool is_negative_pole(real x) {
    return x < 0 & rint(x) == x;
}

real tgamma(real x) {
    if (fabs(x) < STIRLING_LIMIT) {
        gamma_parts near = reduce_gamma(x);
        real result = pick(x > 0.5, near.factors, 1) / pick(x > 0.5, 1 + near.excess, near.factors * (1 + near.excess));
        return pick(is_negative_pole(x), NAN, result);
    }
    wide logarithm = stirling(at_most(fabs(x), 200));
    logarithm = (wide){flip(logarithm.high, bits_of(x)), flip(logarithm.low, bits_of(x))};
    return pick(is_negative_pole(x), NAN, wide_exp(logarithm, pick(x < 0, reflection(x), 1)));
}

real lgamma(real x) {
    if (fabs(x) < STIRLING_LIMIT) {
        gamma_parts near = reduce_gamma(x);
        real logarithm = log(fabs(near.factors));
        return pick(x > 0.5, logarithm, -logarithm) - log1p(near.excess) + 0;
    }
    wide far = stirling(fabs(x));
    real result = far.high + far.low;
    result = pick(x < 0, log(fabs(reflection(x))) - result, result);
    return pick(is_negative_pole(x) | x == INFINITY, INFINITY, result);
}

/* OpenCL gives the sign as 0 at the poles. */
real2 lgamma_r(real x) {
    bool is_negative = x < 0 & floor(0.5 * floor(x)) != 0.5 * floor(x);
    return (real2){lgamma(x), pick(x == 0 | is_negative_pole(x), 0, pick(is_negative, -1, 1))};
}
