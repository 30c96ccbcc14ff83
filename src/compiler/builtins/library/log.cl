/* Logarithms: x = 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2. */

#define ROOT_HALF 0.70710678118654752440

/* log x = n log 2 + f + tail. */
typedef struct {
    real n, f, tail;
} log_parts;

static log_parts reduce_log(real x) {
    parts size = split(x, ROOT_HALF);
    real f = size.fraction - 1;
#if BITS == 32
    return (log_parts){size.exponent, f, f * f * mad(POLYNOMIAL(f, log_terms), f, -0.5)};
#else
    /* A polynomial in f would need over twenty terms. log(1 + f) = 2 atanh s, and 2 s = f - f^2 / 2 + s f^2 / 2. */
    real s = f / (2 + f);
    real half_square = 0.5 * f * f;
    return (log_parts){size.exponent, f, mad(s, mad(s * s, POLYNOMIAL(s * s, log_terms), half_square), -half_square)};
#endif
}

/* Gives `result` where x is positive and finite, and else what all logarithms agree on. */
static real finish_log(real x, real result) {
    return pick(x > 0, pick(x < INFINITY, result, x), pick(x == 0, -INFINITY, NAN));
}

static real natural_log(log_parts x) {
    return mad(x.n, SHORT_LN2.high, x.f + mad(x.n, SHORT_LN2.low, x.tail));
}

/* (f + tail) * factor + extra, where `extra` is small. */
static real scaled_fraction(log_parts x, wide factor, real extra) {
    return mad(x.f, factor.high, mad(x.tail, factor.high, mad(x.f, factor.low, extra)));
}

real log(real x) {
    return finish_log(x, natural_log(reduce_log(x)));
}

real log2(real x) {
    log_parts reduced = reduce_log(x);
    return finish_log(x, reduced.n + scaled_fraction(reduced, LOG2_E, -0.0));
}

real log10(real x) {
    log_parts reduced = reduce_log(x);
    real fraction = scaled_fraction(reduced, LOG10_E, reduced.n * SHORT_LOG10_2.low);
    return finish_log(x, mad(reduced.n, SHORT_LOG10_2.high, fraction));
}

/* log(1 + x) + doublings * log 2. What rounding takes from 1 + x comes back, divided by a rough 1 + x. */
static real doubled_log1p(real x, real doublings) {
    real sum = 1 + x;
    log_parts reduced = reduce_log(sum);
    real lost = x - (sum - 1);
    real inverse_power = from_bits(bits_of(1) + bits_of(reduced.f + 1) - bits_of(sum));
    real inverse = inverse_power * mad(reduced.f - 1, reduced.f, 1);
    reduced.tail += pick(x < INTEGRAL * 4, lost * inverse, 0);
    reduced.n += doublings;
    return finish_log(sum, natural_log(reduced));
}

real log1p(real x) {
    return copysign(doubled_log1p(x, -0.0), x);
}

/* log x = n log 2 + 2 s + 2 s^3 / 3 + ..., with s = (m - 1) / (m + 1), to about ten more bits than a real has. */
static wide wide_log(real x) {
    parts size = split(x, ROOT_HALF);
    real f = size.fraction - 1;
    wide divisor = ordered_sum(2, f);
    real inverse = quotient(1, divisor.high);
    wide s = {f * inverse, 0};
    s.low = mad(-s.high, divisor.low, residual(s.high, divisor.high, f)) * inverse;
    wide square = exact_product(s.high, s.high);
    square.low = mad(2 * s.high, s.low, square.low);
    wide series =
        ordered_sum(TWO_THIRDS.high, mad(square.high, POLYNOMIAL(square.high, wide_log_terms), TWO_THIRDS.low));
    wide sum = wide_ordered_sum((wide){2 * s.high, 2 * s.low}, wide_product(wide_product(square, s), series));
    sum = wide_ordered_sum((wide){size.exponent * SHORT_LN2.high, size.exponent * SHORT_LN2.low}, sum);
    sum = ordered_sum(sum.high, sum.low);
    return (wide){finish_log(x, sum.high), sum.low};
}
