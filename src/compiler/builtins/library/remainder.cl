/* Exact remainders, by long division. */

/* A step's quotient has this many bits: few enough to be off by at most 1, and to give exact products. */
#define STEP_BITS (HAS_FMA ? FRACTION_BITS - 1 : FRACTION_BITS / 2 - 1)
/* remquo gives this many bits of the quotient. */
#define QUOTIENT_BITS 7

typedef struct {
    real rest;
    int quotient;
} division;

static division divide_once(real a, real b) {
    real times = trunc(a / b);
    real upper = upper_half(b);
    real rest = HAS_FMA ? mad(-times, b, a) : a - times * upper - times * (b - upper);
    return (division){pick(rest < 0, rest + b, rest), (int)bits_of(times + ROUNDER) - (rest < 0)};
}

/* Divides the sizes. Only the quotient's low bits are right. */
static division divide_sizes(real x, real y) {
    real b = fabs(y);
    real a = pick(fabs(x) < INFINITY & b > 0, fabs(x), NAN);
    while (a > b * (real)((word)1 << STEP_BITS)) {
        int excess = split(a, 1).exponent - split(b, 1).exponent - STEP_BITS + 1;
        a = divide_once(a, ldexp(b, max(excess, QUOTIENT_BITS))).rest;
    }
    division last = divide_once(a, b);
    return (division){pick(a < b, a, last.rest), a < b ? 0 : last.quotient};
}

/* The rests of a tiny divisor can be denormals. Where those would be flushed, both sides are multiplied by this. */
static real lift_for(real y) {
    return pick(FLUSHES & fabs(y) < SMALLEST_NORMAL * 2 * INTEGRAL, 2 * INTEGRAL, 1);
}

/* The dividend is first made small enough to be lifted, which keeps the quotient's low bits. */
static division divide_lifted(real x, real y, real lift) {
    if (lift > 1)
        x = divide_sizes(x, y * lift).rest;
    return divide_sizes(x * lift, y * lift);
}

real fmod(real x, real y) {
    real lift = lift_for(y);
    return copysign(divide_lifted(x, y, lift).rest / lift, x);
}

real2 remquo(real x, real y) {
    real lift = lift_for(y);
    division down = divide_lifted(x, y, lift);
    real gap = fabs(y) * lift - down.rest;
    bool goes_up = down.rest > gap | (down.rest == gap & (down.quotient & 1));
    real low_bits = (down.quotient + goes_up) & ((1 << QUOTIENT_BITS) - 1);
    return (real2){flip(pick(goes_up, -gap, down.rest) / lift, bits_of(x)),
                   flip(pick(is_nan(gap), 0, low_bits), bits_of(x) ^ bits_of(y))};
}

real remainder(real x, real y) {
    return remquo(x, y).x;
}
