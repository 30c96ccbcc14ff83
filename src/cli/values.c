#include "cli/values.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cli_scalar scalars[] = {
    {"char", CLI_SIGNED, 1}, {"uchar", CLI_UNSIGNED, 1}, {"short", CLI_SIGNED, 2}, {"ushort", CLI_UNSIGNED, 2},
    {"int", CLI_SIGNED, 4},  {"uint", CLI_UNSIGNED, 4},  {"long", CLI_SIGNED, 8},  {"ulong", CLI_UNSIGNED, 8},
    {"half", CLI_REAL, 2},   {"float", CLI_REAL, 4},     {"double", CLI_REAL, 8},
};

/* Every member starts at the first byte, and integers are little-endian. */
typedef union {
    uint64_t bits;
    _Float16 f16;
    float f32;
    double f64;
} component;

cli_type cli_parse_type(const char *name) {
    const size_t length = strcspn(name, "0123456789");
    const char *lanes = name + length;
    if (*lanes && !cli_list_has("2 3 4 8 16", ' ', lanes))
        return (cli_type){0};
    for (const cli_scalar *scalar = scalars; scalar < scalars + SL_COUNT(scalars); scalar++)
        if (strlen(scalar->name) == length && !strncmp(scalar->name, name, length))
            return (cli_type){scalar, *lanes ? strtoul(lanes, NULL, 10) : 1};
    return (cli_type){0};
}

size_t cli_type_bytes(cli_type type) {
    return type.scalar->bytes * (type.lanes == 3 ? 4 : type.lanes);
}

long double cli_highest(const cli_scalar *scalar) {
    if (scalar->kind == CLI_REAL)
        return scalar->bytes == 2 ? (double)__FLT16_MAX__ : scalar->bytes == 4 ? FLT_MAX : DBL_MAX;
    return ldexpl(1, 8 * scalar->bytes - (scalar->kind == CLI_SIGNED)) - 1;
}

long double cli_lowest(const cli_scalar *scalar) {
    return scalar->kind == CLI_UNSIGNED ? 0 : -cli_highest(scalar) - (scalar->kind == CLI_SIGNED);
}

static component encode(const cli_scalar *scalar, long double value) {
    component c = {0};
    if (scalar->kind != CLI_REAL)
        c.bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    else if (scalar->bytes == 2)
        c.f16 = (_Float16)value;
    else if (scalar->bytes == 4)
        c.f32 = (float)value;
    else
        c.f64 = (double)value;
    return c;
}

static long double decode(const cli_scalar *scalar, component c) {
    if (scalar->kind == CLI_REAL)
        return scalar->bytes == 2 ? (double)c.f16 : scalar->bytes == 4 ? c.f32 : c.f64;
    const unsigned unused = 64 - 8 * scalar->bytes;
    if (scalar->kind == CLI_SIGNED)
        return (int64_t)(c.bits << unused) >> unused;
    return c.bits << unused >> unused;
}

long double cli_round(const cli_scalar *scalar, long double value) {
    return decode(scalar, encode(scalar, value));
}

bool cli_fits(const cli_scalar *scalar, long double value) {
    if (scalar->kind == CLI_REAL)
        return !isfinite(value) || isfinite(cli_round(scalar, value));
    return value >= cli_lowest(scalar) && value <= cli_highest(scalar) && value == truncl(value);
}

const char *cli_parse_number(const cli_scalar *scalar, const char *text, long double *value) {
    char *end;
    errno = 0;
    /* A double that went through a long double would be rounded twice. */
    *value = scalar->kind == CLI_REAL && scalar->bytes == 8 ? strtod(text, &end) : strtold(text, &end);
    const bool overflowed = errno == ERANGE && isinf(*value);
    if (end == text || *end)
        return cli_format("'%.40s' is not a number", text);
    return overflowed || !cli_fits(scalar, *value) ? cli_format("%.40s does not fit in %s", text, scalar->name) : NULL;
}

cli_array cli_new_array(cli_type type, size_t count) {
    return (cli_array){type, count, sl_arena_alloc(&cli_arena, count, cli_type_bytes(type))};
}

sl_span cli_array_bytes(const cli_array *array) {
    return (sl_span){array->data, array->count * cli_type_bytes(array->type)};
}

static void *component_address(const cli_array *array, size_t index) {
    const cli_type type = array->type;
    return (char *)array->data + index / type.lanes * cli_type_bytes(type) + index % type.lanes * type.scalar->bytes;
}

void cli_set_component(const cli_array *array, size_t index, long double value) {
    const component c = encode(array->type.scalar, value);
    memcpy(component_address(array, index), &c, array->type.scalar->bytes);
}

static void print_component(const cli_array *array, size_t index) {
    const cli_scalar *scalar = array->type.scalar;
    component c = {0};
    memcpy(&c, component_address(array, index), scalar->bytes);
    const long double value = decode(scalar, c);
    char text[32];
    snprintf(text, sizeof text, "%.20Lg", value);
    for (int digits = 6; scalar->kind == CLI_REAL && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if (cli_round(scalar, strtod(text, NULL)) == value)
            break;
    }
    fputs(text, stdout);
}

void cli_print_array(const cli_array *array, size_t limit) {
    const uint32_t lanes = array->type.lanes;
    for (size_t i = 0; i < SL_MIN(limit, array->count) * lanes; i++) {
        fputs(lanes == 1 ? " " : i % lanes ? "," : " (", stdout);
        print_component(array, i);
        if (lanes > 1 && (i + 1) % lanes == 0)
            putchar(')');
    }
    if (array->count > limit)
        printf(" ... (%zu more)", array->count - limit);
}
