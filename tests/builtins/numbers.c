#include "numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const number_type types[TYPE_COUNT] = {
    {"char", 1, true, 0, 0},   {"uchar", 1, false, 0, 0},   {"short", 2, true, 0, 0},      {"ushort", 2, false, 0, 0},
    {"int", 4, true, 0, 0},    {"uint", 4, false, 0, 0},    {"long", 8, true, 0, 0},       {"ulong", 8, false, 0, 0},
    {"half", 2, true, 11, 16}, {"float", 4, true, 24, 128}, {"double", 8, true, 53, 1024},
};

const char *const mode_suffixes[MODE_COUNT] = {"_rte", "_rtz", "_rtp", "_rtn"};

number get_number(const number_type *type, const void *array, size_t index) {
    switch (type - types) {
    case CHAR: return ((const int8_t *)array)[index];
    case UCHAR: return ((const uint8_t *)array)[index];
    case SHORT: return ((const int16_t *)array)[index];
    case USHORT: return ((const uint16_t *)array)[index];
    case INT: return ((const int32_t *)array)[index];
    case UINT: return ((const uint32_t *)array)[index];
    case LONG: return ((const int64_t *)array)[index];
    case ULONG: return ((const uint64_t *)array)[index];
    case HALF: return (float)((const _Float16 *)array)[index];
    case FLOAT: return ((const float *)array)[index];
    default: return ((const double *)array)[index];
    }
}

static void put_bits(const number_type *type, void *array, size_t index, uint64_t bits) {
    memcpy((char *)array + index * type->bytes, &bits, type->bytes);
}

void put_number(const number_type *type, void *array, size_t index, number value) {
    switch (type - types) {
    case HALF: ((_Float16 *)array)[index] = (_Float16)(float)round_to(type, value, TO_NEAREST); break;
    case FLOAT: ((float *)array)[index] = (float)value; break;
    case DOUBLE: ((double *)array)[index] = (double)value; break;
    default: put_bits(type, array, index, (uint64_t)(__int128)value);
    }
}

number lowest(const number_type *type) {
    return type->is_signed ? -ldexpl(1, 8 * type->bytes - 1) : 0;
}

number highest(const number_type *type) {
    return ldexpl(1, 8 * type->bytes - type->is_signed) - 1;
}

number ulp_at(const number_type *type, number value) {
    int exponent = SL_MAX(ilogbl(value), 2 - type->max_exponent);
    return ldexpl(1, SL_MIN(exponent, type->max_exponent - 1) + 1 - type->digits);
}

number round_to(const number_type *type, number value, rounding_mode mode) {
    static number (*const rounders[MODE_COUNT])(number) = {rintl, truncl, ceill, floorl};
    if (!type->digits)
        return isnan(value) ? 0 : fminl(fmaxl(rounders[mode](value), lowest(type)), highest(type)) + 0;
    if (!isfinite(value))
        return value;
    number ulp = ulp_at(type, value);
    number rounded = rounders[mode](value / ulp) * ulp;
    number limit = ldexpl(1, type->max_exponent);
    if (fabsl(rounded) < limit)
        return rounded;
    bool stays_finite = mode == TO_ZERO || mode == (value > 0 ? DOWNWARD : UPWARD);
    return copysignl(stays_finite ? limit - ulp : INFINITY, value);
}

bool is_same(number a, number b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

uint64_t random_bits(void) {
    static unsigned short state[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(state);
    return high << 32 | (uint32_t)jrand48(state);
}

number random_between(number low, number high) {
    return low + (high - low) * ldexpl(random_bits(), -64);
}

/* A run of random bits between runs of equal ones, give or take 1. */
static uint64_t edgy_bits(int width) {
    uint64_t bits = (random_bits() % 2 ? random_bits() : UINT64_MAX) >> (64 - width + random_bits() % width);
    bits = (bits << random_bits() % width) + random_bits() % 3 - 1;
    return random_bits() % 2 ? bits : -bits;
}

static number edgy_real(const number_type *type) {
    static const number specials[] = {0, INFINITY, NAN, 0.5, 1.5, 2.5, 65504, 65519, 65520, 0x1p-25, 0x1p128, 0x1p-150};
    if (random_bits() % 16 == 0)
        return specials[random_bits() % SL_COUNT(specials)];
    number fraction = 1 + ldexpl(edgy_bits(type->digits) << (65 - type->digits), -64);
    int range = random_bits() % 4 ? SL_MIN(66, type->max_exponent) : SL_MIN(160, type->max_exponent + type->digits);
    return ldexpl(fraction, (int)(random_bits() % (2 * range + 1)) - range);
}

void fill_with_edges(const number_type *type, void *array, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i % 4 == 0)
            put_bits(type, array, i, random_bits());
        else if (type->digits)
            put_number(type, array, i, random_bits() % 2 ? edgy_real(type) : -edgy_real(type));
        else
            put_bits(type, array, i, edgy_bits(8 * type->bytes));
    }
}
