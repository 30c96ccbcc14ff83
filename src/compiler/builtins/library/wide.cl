/* Arithmetic at twice the precision, for the few steps whose errors a function magnifies. */

/* The upper half of a number's significant bits. */
static real upper_half(real x) {
    return from_bits(bits_of(x) & ~(word)0 << (FRACTION_BITS / 2 + 1));
}

static wide exact_sum(real a, real b) {
    real sum = a + b;
    real share = sum - a;
    return (wide){sum, (a - (sum - share)) + (b - share)};
}

/* The same, where `large` is zero or has the larger exponent. */
static wide ordered_sum(real large, real small) {
    real sum = large + small;
    return (wide){sum, small - (sum - large)};
}

static wide exact_product(real a, real b) {
    real product = a * b;
    if (HAS_FMA)
        return (wide){product, mad(a, b, -product)};
    real a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
    return (wide){product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
}

/* c - a * b, where the two nearly cancel. */
static real residual(real a, real b, real c) {
    wide product = exact_product(a, b);
    return HAS_FMA ? mad(-a, b, c) : c - product.high - product.low;
}

static wide wide_sum(wide a, wide b) {
    wide sum = exact_sum(a.high, b.high);
    return (wide){sum.high, sum.low + (a.low + b.low)};
}

/* The same, with the order that ordered_sum needs. */
static wide wide_ordered_sum(wide large, wide small) {
    wide sum = ordered_sum(large.high, small.high);
    return (wide){sum.high, sum.low + (large.low + small.low)};
}

static wide wide_times(wide a, real b) {
    wide product = exact_product(a.high, b);
    return (wide){product.high, mad(a.low, b, product.low)};
}

static wide wide_product(wide a, wide b) {
    wide product = wide_times(a, b.high);
    return (wide){product.high, mad(a.high, b.low, product.low)};
}

/* a * b as one number. */
static real rounded_product(wide a, real b) {
    return mad(a.high, b, a.low * b);
}
