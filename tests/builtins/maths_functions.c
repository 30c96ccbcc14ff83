/* OpenCL's limits, with references in long double, which has 11 bits more than a double. */
#include "maths.h"

#include <limits.h>
#include <math.h>

static number sin_pi(number x) {
    number r = remainderl(x, 2);
    r = fabsl(r) > 0.5 ? copysignl(1, r) - r : r;
    return r == 0 ? copysignl(0, x) : sinl(r * M_PIl);
}

static number cos_pi(number x) {
    return sinl((0.5 - fabsl(remainderl(x, 2))) * M_PIl);
}

static number pow_r(number x, number y) {
    bool undefined = x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? NAN : powl(fabsl(x), y);
}

static number root_n(number x, int n) {
    return n == 0 || (x < 0 && n % 2 == 0) ? NAN : copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static number fraction(number x, const number_type *type) {
    if (x == 0 || !isfinite(x))
        return isinf(x) ? copysignl(0, x) : x;
    return fminl(type == &types[DOUBLE] ? (double)x - floor((double)x) : x - floorl(x), 1 - ulp_at(type, 0.5));
}

static number next_after(number x, number y, const number_type *type) {
    if (!islessgreater(x, y))
        return isnan(x) ? x : y;
    return round_to(type, nextafterl(x, y), x < y ? UPWARD : DOWNWARD);
}

/* Long double is not enough where a double would be rounded twice. */
static number fused(number x, number y, number z, const number_type *type) {
    if (type == &types[FLOAT])
        return fmaf((float)x, (float)y, (float)z);
    return fma((double)x, (double)y, (double)z);
}

static number low_quotient(number x, number y) {
    number reduced = fmodl(x, 128 * y);
    number quotient = fmodl(rintl((reduced - remainderl(reduced, y)) / y), 128);
    return isnan(quotient) ? 0 : quotient + 0;
}

static number gamma_sign(number x) {
    return x <= 0 && x == rintl(x) ? 0 : x < 0 && fmodl(floorl(x), 2) != 0 ? -1 : 1;
}

static number by_size(number x, number y, int order) {
    if (!islessgreater(fabsl(x), fabsl(y)))
        return order > 0 ? fmaxl(x, y) : fminl(x, y);
    return order * fabsl(x) > order * fabsl(y) ? x : y;
}

static number smooth(number t) {
    t = fminl(fmaxl(t, 0), 1);
    return t * t * (3 - 2 * t);
}

static number direction(number x, number y, number z) {
    if (isinf(x) || isinf(y) || isinf(z))
        return direction(isinf(x) ? copysignl(1, x) : 0 * x, isinf(y) ? 1 : 0 * y, isinf(z) ? 1 : 0 * z);
    return x == 0 && y == 0 && z == 0 ? x : x / sqrtl(x * x + y * y + z * z);
}

/* OpenCL leaves open which of two zeros is the larger, which a tiny absolute error allows. */
#define ANY_ZERO .absolute = 1e-308
#define EXACT .ulps = 0
#define ULPS(full, half) .ulps = (full), .half_ulps = (half)
#define HALF_PRECISION .ulps = 8192, .float_only = true
/* Our own promise. */
#define NATIVE .ulps = 32, .absolute = 16, .bound = 16, .float_only = true

/* clang-format off */
#define FUNCTIONS(F) \
    F(acos, "acos(x)", acosl(x), ULPS(4, 2)) \
    F(acosh, "acosh(x)", acoshl(x), ULPS(4, 2)) \
    F(acospi, "acospi(x)", acosl(x) / M_PIl, ULPS(5, 2)) \
    F(asin, "asin(x)", asinl(x), ULPS(4, 2)) \
    F(asinh, "asinh(x)", asinhl(x), ULPS(4, 2)) \
    F(asinpi, "asinpi(x)", asinl(x) / M_PIl, ULPS(5, 2)) \
    F(atan, "atan(x)", atanl(x), ULPS(5, 2)) \
    F(atan2, "atan2(x, y)", atan2l(x, y), ULPS(6, 2)) \
    F(atanh, "atanh(x)", atanhl(x), ULPS(5, 2)) \
    F(atanpi, "atanpi(x)", atanl(x) / M_PIl, ULPS(5, 2)) \
    F(atan2pi, "atan2pi(x, y)", atan2l(x, y) / M_PIl, ULPS(6, 2)) \
    F(cbrt, "cbrt(x)", cbrtl(x), ULPS(2, 2)) \
    F(ceil, "ceil(x)", ceill(x), EXACT) \
    F(copysign, "copysign(x, y)", copysignl(x, y), EXACT) \
    F(cos, "cos(x)", cosl(x), ULPS(4, 2)) \
    F(cosh, "cosh(x)", coshl(x), ULPS(4, 2)) \
    F(cospi, "cospi(x)", cos_pi(x), ULPS(4, 2)) \
    F(erf, "erf(x)", erfl(x), ULPS(16, 4)) \
    F(erfc, "erfc(x)", erfcl(x), ULPS(16, 4)) \
    F(exp, "exp(x)", expl(x), ULPS(3, 2)) \
    F(exp2, "exp2(x)", exp2l(x), ULPS(3, 2)) \
    F(exp10, "exp10(x)", exp10l(x), ULPS(3, 2)) \
    F(expm1, "expm1(x)", expm1l(x), ULPS(3, 2)) \
    F(fabs, "fabs(x)", fabsl(x), EXACT) \
    F(fdim, "fdim(x, y)", fdim((double)x, (double)y), EXACT) \
    F(floor, "floor(x)", floorl(x), EXACT) \
    F(fma, "fma(x, y, z)", fused(x, y, z, type), EXACT) \
    F(fmax, "fmax(x, y)", fmaxl(x, y), ANY_ZERO) \
    F(fmin, "fmin(x, y)", fminl(x, y), ANY_ZERO) \
    F(fmod, "fmod(x, y)", fmodl(x, y), EXACT) \
    F(fract, "fract(x, &t)", fraction(x, type), EXACT) \
    F(fract_whole, "(fract(x, &t), t)", floorl(x), EXACT) \
    F(frexp, "frexp(x, &m)", frexpl(x, &n), EXACT) \
    F(frexp_exponent, "(frexp(x, &m), m)", x != 0 && isfinite(x) ? ilogbl(x) + 1 : 0, EXACT) \
    F(hypot, "hypot(x, y)", hypotl(x, y), ULPS(4, 2)) \
    F(ilogb, "ilogb(x)", isnan(x) ? INT_MAX : ilogbl(x), EXACT) \
    F(ldexp, "ldexp(x, n)", ldexpl(x, n), EXACT) \
    F(lgamma, "lgamma(x)", lgammal(x), ULPS(16, 4), .absolute = 16) \
    F(lgamma_sign, "(lgamma_r(x, &m), m)", gamma_sign(x), EXACT) \
    F(log, "log(x)", logl(x), ULPS(3, 2)) \
    F(log2, "log2(x)", log2l(x), ULPS(3, 2)) \
    F(log10, "log10(x)", log10l(x), ULPS(3, 2)) \
    F(log1p, "log1p(x)", log1pl(x), ULPS(2, 2)) \
    F(logb, "logb(x)", logbl(x), EXACT) \
    F(mad, "mad(x, y, z)", x * y + z, ULPS(1, 1), .absolute = 8, .bound = 4) \
    F(maxmag, "maxmag(x, y)", by_size(x, y, 1), ANY_ZERO) \
    F(minmag, "minmag(x, y)", by_size(x, y, -1), ANY_ZERO) \
    F(modf, "modf(x, &t)", modfl(x, &y), EXACT) \
    F(modf_whole, "(modf(x, &t), t)", truncl(x), EXACT) \
    F(nan, "nan((U)n)", NAN, EXACT) \
    F(nextafter, "nextafter(x, y)", next_after(x, y, type), EXACT) \
    F(pow, "pow(x, y)", powl(x, y), ULPS(16, 4)) \
    F(pown, "pown(x, n)", powl(x, n), ULPS(16, 4)) \
    F(powr, "powr(x, y)", pow_r(x, y), ULPS(16, 4)) \
    F(remainder, "remainder(x, y)", remainderl(x, y), EXACT) \
    F(remquo, "(remquo(x, y, &m), m)", low_quotient(x, y), EXACT) \
    F(rint, "rint(x)", rintl(x), EXACT) \
    F(rootn, "rootn(x, n)", root_n(x, n), ULPS(16, 4)) \
    F(round, "round(x)", roundl(x), EXACT) \
    F(rsqrt, "rsqrt(x)", 1 / sqrtl(x), ULPS(2, 1)) \
    F(sin, "sin(x)", sinl(x), ULPS(4, 2)) \
    F(sincos, "sincos(x, &t)", sinl(x), ULPS(4, 2)) \
    F(sinh, "sinh(x)", sinhl(x), ULPS(4, 2)) \
    F(sinpi, "sinpi(x)", sin_pi(x), ULPS(4, 2)) \
    F(sqrt, "sqrt(x)", sqrt((double)x), ULPS(3, 1)) \
    F(tan, "tan(x)", tanl(x), ULPS(5, 2)) \
    F(tanh, "tanh(x)", tanhl(x), ULPS(5, 2)) \
    F(tanpi, "tanpi(x)", sin_pi(x) / cos_pi(x), ULPS(6, 2)) \
    F(tgamma, "tgamma(x)", tgammal(x), ULPS(16, 4)) \
    F(trunc, "trunc(x)", truncl(x), EXACT) \
    F(clamp, "clamp(x, (T)-1, (T)2)", fminl(fmaxl(x, -1), 2), EXACT) \
    F(degrees, "degrees(x)", x * 180 / M_PIl, ULPS(2, 2)) \
    F(radians, "radians(x)", x * M_PIl / 180, ULPS(2, 2)) \
    F(max, "max(x, y)", fmaxl(x, y), .bound = 1e30) \
    F(min, "min(x, y)", fminl(x, y), .bound = 1e30) \
    F(mix, "mix(x, y, (T)0.25f)", x + (y - x) / 4, ULPS(1, 1), .absolute = 4, .bound = 4) \
    F(step, "step(x, y)", y < x ? 0 : 1, EXACT) \
    F(smoothstep, "smoothstep((T)-1, (T)2, x)", smooth((x + 1) / 3), .absolute = 4, .bound = 1e30) \
    F(sign, "sign(x)", isnan(x) ? 0 : copysignl(x != 0, x), EXACT) \
    F(cross, "cross((T3)(x, y, z), (T3)(1, 2, 4)).y", z - 4 * x, ULPS(1, 1), .absolute = 8, .bound = 4) \
    F(cross4, "cross((T4)(x, y, z, 1), (T4)(1, 2, 4, 8)).w", 0, EXACT) \
    F(length, "length((T3)(x, y, z))", sqrtl(x * x + y * y + z * z), ULPS(2.75, 2)) \
    F(length1, "length(x)", fabsl(x), ULPS(2, 2)) \
    F(distance, "distance((T2)(x, y), (T2)(z, 0))", sqrtl((x - z) * (x - z) + y * y), ULPS(4, 2)) \
    F(normalize, "normalize((T4)(y, z, 0, x)).w", direction(x, y, z), ULPS(6, 2), .absolute = 1e-20) \
    F(fast_length, "fast_length((T4)(x, y, z, 1))", sqrtl(x * x + y * y + z * z + 1), NATIVE) \
    F(fast_distance, "fast_distance(x, y)", fabsl(x - y), NATIVE) \
    F(fast_normalize, "fast_normalize((T3)(x, y, z)).x", direction(x, y, z), NATIVE) \
    F(half_cos, "half_cos(x)", cosl(x), HALF_PRECISION) \
    F(half_divide, "half_divide(x, y)", x / y, HALF_PRECISION) \
    F(half_exp, "half_exp(x)", expl(x), HALF_PRECISION) \
    F(half_exp2, "half_exp2(x)", exp2l(x), HALF_PRECISION) \
    F(half_exp10, "half_exp10(x)", exp10l(x), HALF_PRECISION) \
    F(half_log, "half_log(x)", logl(x), HALF_PRECISION) \
    F(half_log2, "half_log2(x)", log2l(x), HALF_PRECISION) \
    F(half_log10, "half_log10(x)", log10l(x), HALF_PRECISION) \
    F(half_powr, "half_powr(x, y)", pow_r(x, y), HALF_PRECISION) \
    F(half_recip, "half_recip(x)", 1 / x, HALF_PRECISION) \
    F(half_rsqrt, "half_rsqrt(x)", 1 / sqrtl(x), HALF_PRECISION) \
    F(half_sin, "half_sin(x)", sinl(x), HALF_PRECISION) \
    F(half_sqrt, "half_sqrt(x)", sqrtl(x), HALF_PRECISION) \
    F(half_tan, "half_tan(x)", tanl(x), HALF_PRECISION) \
    F(native_cos, "native_cos(x)", cosl(x), NATIVE) \
    F(native_divide, "native_divide(x, y)", x / y, NATIVE) \
    F(native_exp, "native_exp(x)", expl(x), NATIVE) \
    F(native_exp2, "native_exp2(x)", exp2l(x), NATIVE) \
    F(native_exp10, "native_exp10(x / 4)", exp10l(x / 4), NATIVE) \
    F(native_log, "native_log(x)", logl(x), NATIVE) \
    F(native_log2, "native_log2(x)", log2l(x), NATIVE) \
    F(native_log10, "native_log10(x)", log10l(x), NATIVE) \
    F(native_powr, "native_powr(x, y / 8)", pow_r(x, y / 8), NATIVE) \
    F(native_recip, "native_recip(x)", 1 / x, NATIVE) \
    F(native_rsqrt, "native_rsqrt(x)", 1 / sqrtl(x), NATIVE) \
    F(native_sin, "native_sin(x)", sinl(x), NATIVE) \
    F(native_sqrt, "native_sqrt(x)", sqrtl(x), NATIVE) \
    F(native_tan, "native_tan(x / 16)", tanl(x / 16), NATIVE) \
    F(vector_pow, "pow((T16)((T8)z, (T4)1, z, x, 2, 3), (T16)y).sd", powl(x, y), ULPS(16, 4)) \
    F(vector_ldexp, "ldexp((T3)(y, z, x), (int3)(1, 2, n)).z", ldexpl(x, n), EXACT) \
    F(vector_sincos, "(sincos((T2)(y, x), &t2), t2.y)", cosl(x), ULPS(4, 2)) \
    F(vector_remquo, "(remquo((T2)(z, x), (T2)y, &m2), m2.y)", low_quotient(x, y), EXACT) \
    F(vector_fmin, "fmin((T4)(z, x, z, z), y).y", fminl(x, y), ANY_ZERO)
/* clang-format on */

#define REFERENCE(name, text, value, ...)                                                                              \
    static number reference_##name(const maths_input *in) {                                                            \
        __attribute__((unused)) number x = in->x, y = in->y, z = in->z;                                                \
        __attribute__((unused)) int n = in->n;                                                                         \
        __attribute__((unused)) const number_type *type = in->type;                                                    \
        return value;                                                                                                  \
    }
FUNCTIONS(REFERENCE)

#define ROW(name, text, value, ...) {.expression = text, .reference = reference_##name, __VA_ARGS__},
const maths_function maths_functions[] = {FUNCTIONS(ROW)};
const size_t maths_function_count = SL_COUNT(maths_functions);
