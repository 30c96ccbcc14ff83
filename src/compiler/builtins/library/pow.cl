/* Powers: e^(y log x). An error in the product is a relative error in the result, so the product is wide. */

static real power(real x, wide y) {
    return wide_exp(wide_product(wide_log(x), y), 1);
}

static wide wide_integer(int n) {
    return BITS == 32 ? ordered_sum(n & ~0xff, n & 0xff) : (wide){n, 0};
}

static real odd_power(real size, real x, bool is_odd) {
    return flip(size, is_odd ? bits_of(x) : 0);
}

/* Infinities and zeros fall out of the arithmetic, and so do the NaNs that powr owes for 0^0, inf^0 and 1^inf. */
real powr(real x, real y) {
    return wide_exp(wide_times(wide_log(x), y), 1);
}

/* What pow makes of powr's result on the size of x. */
static real signed_power(real size, real x, real y) {
    bool is_integer = rint(y) == y;
    real result = odd_power(size, x, is_integer & rint(0.5 * y) != 0.5 * y);
    result = pick(x<0 & x> - INFINITY & !is_integer, NAN, result);
    return pick(y == 0 | x == 1 | (x == -1 & fabs(y) == INFINITY), 1, result);
}

/* Squares are often written as powers. With a constant exponent, only the product is left. */
real pow(real x, real y) {
    real result = powr(fabs(x), y);
    if (__builtin_expect(!(x > 0) | is_nan(result), false))
        result = signed_power(result, x, y);
    return pick(y == 2, x * x, result);
}

real pown(real x, int n) {
    return pick(n == 2, x * x, pick(n == 0, 1, odd_power(power(fabs(x), wide_integer(n)), x, n & 1)));
}

real rootn(real x, int n) {
    wide degree = wide_integer(n);
    wide y = {quotient(1, degree.high), 0};
    y.low = mad(-y.high, degree.low, residual(y.high, degree.high, 1)) * y.high;
    return pick(n == 0 | (x < 0 & !(n & 1)), NAN, odd_power(power(fabs(x), y), x, n & 1));
}
