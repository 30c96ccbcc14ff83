/* The native_ functions, whose accuracy is ours to choose. SYCL compilers put them in place of the standard ones, so
 * they cut corners only where hardware makes that pay. */

#if APPROXIMATES
real native_exp(real x) {
    return approximate_exp2(x * LOG2_E.high);
}

real native_exp10(real x) {
    return approximate_exp2(x * LOG2_10);
}

real native_log2(real x) {
    return approximate_log2(x);
}

real native_log(real x) {
    return approximate_log2(x) * LN2.high;
}

real native_log10(real x) {
    return approximate_log2(x) * 0.30102999566398119521;
}

real native_sqrt(real x) {
    return approximate_sqrt(x);
}

real native_divide(real x, real y) {
    return approximate_quotient(x, y);
}

/* The hardware's own reduction loses a bit for each doubling of x. */
static real within_a_turn(real x) {
    real turns = mad(x, 0.15915494309189533577, ROUNDER) - ROUNDER;
    return mad(turns, -2 * PI.low, mad(turns, -2 * PI.high, x));
}

real native_sin(real x) {
    return approximate_sin(within_a_turn(x));
}

real native_cos(real x) {
    return approximate_cos(within_a_turn(x));
}

real native_tan(real x) {
    return native_sin(x) * approximate_reciprocal(native_cos(x));
}
#else
#define SAME_AS(name)                                                                                                  \
    real native_##name(real x) {                                                                                       \
        return name(x);                                                                                                \
    }
SAME_AS(exp)
SAME_AS(exp10)
SAME_AS(log)
SAME_AS(log2)
SAME_AS(log10)
SAME_AS(sqrt)
SAME_AS(sin)
SAME_AS(cos)
SAME_AS(tan)

real native_divide(real x, real y) {
    return x / y;
}
#endif

real native_recip(real x) {
    return native_divide(1, x);
}

real native_powr(real x, real y) {
    return exp2(y * native_log2(x));
}
