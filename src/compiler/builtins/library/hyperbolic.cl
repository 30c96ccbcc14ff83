/* Hyperbolic functions and their inverses. */

/* From here on, x^2 + 1 is x^2. */
#define HYPERBOLIC_LIMIT 0x1p28

/* e^|x| / 2, which stays finite a little longer than e^|x|, and e^-|x| / 2. */
static real2 half_exps(real x) {
    exp_parts reduced = reduce_exp(fabs(x));
    real rising = scale(small_exp(reduced.rest), reduced.biased - 1);
    return (real2){rising, quotient(0.25, at_most(rising, 0x1p60))};
}

real cosh(real x) {
    real2 halves = half_exps(x);
    return halves.x + halves.y;
}

real sinh(real x) {
    real2 halves = half_exps(x);
    real a = fabs(x);
    return copysign(pick(a < 1, mad(a * a * a, POLYNOMIAL(a * a, sinh_terms), a), halves.x - halves.y), x);
}

real tanh(real x) {
    real t = expm1(2 * at_most(fabs(x), 20));
    return copysign(quotient(t, t + 2), x);
}

/* log(1 + excess), or log 2 x where x is so large that `excess` may have overflowed. */
static real area(real x, real excess) {
    bool is_large = x > HYPERBOLIC_LIMIT;
    return doubled_log1p(pick(is_large, x - 1, excess), pick(is_large, 1, 0));
}

real asinh(real x) {
    real a = fabs(x);
    return copysign(area(a, a + quotient(a * a, 1 + exact_sqrt(mad(a, a, 1)))), x);
}

real acosh(real x) {
    real t = x - 1;
    return pick(x < 1, NAN, area(x, t + exact_sqrt(mad(t, t, 2 * t))));
}

real atanh(real x) {
    real a = fabs(x);
    return copysign(0.5 * log1p(2 * a / (1 - a)), x);
}
