#include "maths.h"

#include <limits.h>
#include <math.h>

static const int special_integers[] = {0, 1, -1, 2, -2, 3, -3, 127, -149, 2100, (1 << 24) + 1, INT_MAX, INT_MIN};

enum { SPECIAL_COUNT = 48 };

static number special(const number_type *type, size_t index) {
    number largest = round_to(type, 0x1p2000L, TO_ZERO);
    number tiny = ulp_at(type, 0);
    number normal = ldexpl(1, 2 - type->max_exponent);
    number integral = ldexpl(1, type->digits - 1);
    const number sizes[SPECIAL_COUNT / 2] = {
        0,
        INFINITY,
        NAN,
        largest,
        largest / 2,
        tiny,
        3 * tiny,
        normal,
        normal - tiny,
        1,
        1 + 1 / integral,
        1 - 0.5 / integral,
        0.5,
        0.5 - 0.25 / integral,
        0.25,
        1.5,
        2,
        2.5,
        3,
        10,
        integral - 0.5,
        integral + 1,
        2 * integral - 1,
        logl(largest),
    };
    return index % 2 ? -sizes[index / 2 % SL_COUNT(sizes)] : sizes[index / 2 % SL_COUNT(sizes)];
}

/* Spread evenly over the exponents from `low` to `high`. */
static number any_size(int low, int high) {
    return ldexpl(random_between(1, 2), low + (int)(random_bits() % (high - low + 1)));
}

static number random_size(const number_type *type) {
    switch (random_bits() % 12) {
    case 0:
    case 1: return any_size(2 - type->max_exponent - type->digits, type->max_exponent - 1);
    case 2: return any_size(-type->digits, type->digits);
    case 3: return random_between(0, 1);
    case 4: return random_between(0, 3);
    case 5: return random_between(0, 12);
    case 6: return random_between(0, 0.2 * type->max_exponent + 20);
    case 7: return random_between(0, type->max_exponent + type->digits + 2);
    case 8: return 1 + copysignl(any_size(-type->digits, -2), random_between(-1, 1));
    case 9: return floorl(any_size(0, 34)) * M_PI_2l;
    case 10: return floorl(any_size(0, 8)) / 2;
    default: return floorl(any_size(0, 8)) / 2 + copysignl(any_size(-type->digits, -4), random_between(-1, 1));
    }
}

static number random_value(const number_type *type) {
    return round_to(type, random_bits() % 3 ? random_size(type) : -random_size(type), TO_NEAREST);
}

maths_input make_maths_input(const number_type *type, size_t index) {
    maths_input in = {random_value(type), random_value(type), random_value(type), (int)random_between(-40, 40), type};
    number exponent = random_between(-type->max_exponent - type->digits, type->max_exponent + 1) / log2l(fabsl(in.x));
    if (index < SPECIAL_COUNT * SPECIAL_COUNT) {
        in.x = round_to(type, special(type, index), TO_NEAREST);
        in.y = round_to(type, special(type, index / SPECIAL_COUNT), TO_NEAREST);
        in.z = round_to(type, special(type, random_bits()), TO_NEAREST);
        in.n = special_integers[index % SL_COUNT(special_integers)];
    } else if (index % 4 == 0) { /* x^y and x^n span the type's range. */
        in.y = round_to(type, exponent, TO_NEAREST);
        in.n = (int)round_to(&types[INT], exponent, TO_NEAREST);
    } else if (index % 8 == 1) { /* x y + z cancels, and x 2^n spans the range. */
        in.z = round_to(type, -in.x * in.y, TO_NEAREST);
        in.n = (int)random_between(-2.2 * type->max_exponent, 2.2 * type->max_exponent);
    }
    return in;
}

double maths_limit(const maths_function *function, const number_type *type) {
    if (function->float_only && type != &types[FLOAT])
        return -1;
    return type == &types[HALF] ? function->half_ulps : function->ulps;
}

static bool is_within(number value, double bound) {
    return fabsl(value) <= bound && fabsl(value) >= 1 / bound;
}

double maths_error(const maths_function *function, const maths_input *in, number result) {
    double bound = function->bound;
    if (bound && !(is_within(in->x, bound) && is_within(in->y, bound) && is_within(in->z, bound)))
        return 0;
    number exact = function->reference(in);
    number nearest = round_to(in->type, exact, TO_NEAREST);
    if (is_same(result, nearest) || fabsl(result - exact) < function->absolute * ulp_at(in->type, 1))
        return 0;
    if (maths_limit(function, in->type) == 0 || exact == 0 || !isfinite(exact) || isnan(result))
        return INFINITY;
    if (isinf(result))
        result = copysignl(ldexpl(1, in->type->max_exponent), result);
    return (double)(fabsl(result - exact) / ulp_at(in->type, exact));
}
