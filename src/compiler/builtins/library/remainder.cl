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
    /* The rest of a tiny divisor can be a denormal below zero, whose sign must not be lost. */
    bool lifts = flush_denormals & b < SMALLEST_NORMAL * 0x1p64;
    a = pick(lifts, a * 0x1p64, a);
    b = pick(lifts, b * 0x1p64, b);
    real upper = upper_half(b);
    real rest = HAS_FMA ? mad(-times, b, a) : a - times * upper - times * (b - upper);
    real positive = pick(rest < 0, rest + b, rest);
    return (division){pick(lifts, positive * 0x1p-64, positive), (int)bits_of(times + ROUNDER) - (rest < 0)};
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

real fmod(real x, real y) {
    return copysign(divide_sizes(x, y).rest, x);
}

real2 remquo(real x, real y) {
    division down = divide_sizes(x, y);
    real gap = fabs(y) - down.rest;
    bool goes_up = down.rest > gap | (down.rest == gap & (down.quotient & 1));
    real low_bits = (down.quotient + goes_up) & ((1 << QUOTIENT_BITS) - 1);
    return (real2){flip(pick(goes_up, -gap, down.rest), bits_of(x)),
                   flip(pick(is_nan(gap), 0, low_bits), bits_of(x) ^ bits_of(y))};
}

real remainder(real x, real y) {
    return remquo(x, y).x;
}
