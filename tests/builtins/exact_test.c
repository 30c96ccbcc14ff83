/* The functions that have one right answer: integers, conversions, picking, and vector loads and stores. */
#include "kernels.h"

#include <math.h>
#include <string.h>

enum { ITEMS = 1024, MAX_CASES = 128 };

typedef __int128 integer;

static integer saturated(const number_type *type, integer value) {
    return SL_MIN(SL_MAX(value, (integer)lowest(type)), (integer)highest(type));
}

/* The expressions for a type, with their values for these operands. Gives their number. */
static size_t integer_cases(const number_type *type, integer x, integer y, integer z, const char **texts,
                            integer *values) {
    int width = 8 * type->bytes;
    unsigned __int128 product = (unsigned __int128)x * y;
    uint64_t bits = (uint64_t)x & UINT64_MAX >> (64 - width);
    int turn = (int)(y & (width - 1));
    integer high = (integer)(product >> width);
    bool is_huge = !type->is_signed && product >> 64;
    const struct {
        const char *text;
        integer value;
    } cases[] = {
        {"abs(x)", x < 0 ? -x : x},
        {"abs_diff(x, y)", x < y ? y - x : x - y},
        {"add_sat(x, y)", saturated(type, x + y)},
        {"sub_sat(x, y)", saturated(type, x - y)},
        {"hadd(x, y)", (x + y) >> 1},
        {"rhadd(x, y)", (x + y + 1) >> 1},
        {"clamp(x, min(y, z), max(y, z))", SL_MIN(SL_MAX(x, SL_MIN(y, z)), SL_MAX(y, z))},
        {"clz(x)", bits ? __builtin_clzll(bits) - (64 - width) : width},
        {"ctz(x)", bits ? __builtin_ctzll(bits) : width},
        {"popcount(x)", __builtin_popcountll(bits)},
        {"mul_hi(x, y)", high},
        {"mad_hi(x, y, z)", high + z},
        {"mad_sat(x, y, z)", is_huge ? -1 : saturated(type, (integer)product + z)},
        {"rotate(x, y)", (integer)bits << turn | (integer)bits >> (width - turn)},
        {"bitselect(x, y, z)", (x & ~z) | (y & z)},
        {"select(x, y, z)", z ? y : x},
        {"select((T2)(z, x), (T2)y, (T2)(x, z)).y", z >> (width - 1) & 1 ? y : x},
        {"max((T3)(z, z, x), y).z", SL_MAX(x, y)},
        {"mul_hi((T2)(z, x), (T2)y).y", high},
        {"shuffle((T4)(x, y, 2, 3), (U2)(0, z)).y", (integer[]){x, y, 2, 3}[z & 3]},
        {"shuffle2((T2)(x, 1), (T2)(2, y), (U8)z).s5", (integer[]){x, 1, 2, y}[z & 3]},
        {width < 64 ? "upsample(x, (U)y) >> 4" : "x << 60 | (U)y >> 4",
         (integer)((unsigned __int128)x << (width - 4)) | ((uint64_t)y & UINT64_MAX >> (64 - width)) >> 4},
        {width == 32 ? "mad24(x >> 8, y >> 8, mul24(z >> 8, (T)3))" : "z",
         width == 32 ? (x >> 8) * (y >> 8) + (z >> 8) * 3 : z},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        texts[i] = cases[i].text;
        values[i] = cases[i].value;
    }
    return SL_COUNT(cases);
}

static void check_integers(sl_test *test, const number_type *type) {
    const char *texts[MAX_CASES];
    integer values[MAX_CASES];
    size_t count = integer_cases(type, 0, 0, 0, texts, values);
    kernel_source source;
    start_source(&source, type);
    fprintf(source.stream, "kernel void k0(global T *out, global const T *in) {\n"
                           "    size_t i = get_global_id(0);\n"
                           "    T x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];\n");
    for (size_t c = 0; c < count; c++)
        fprintf(source.stream, "    out[%zu + i] = %s;\n", c * ITEMS, texts[c]);
    fprintf(source.stream, "}\n");
    void *in = make_edges(test, type, 3 * ITEMS);
    char *out = sl_test_alloc(test, count * ITEMS * type->bytes);
    run_kernel(test, build_source(test, &source), 0, out, in, ITEMS);
    for (size_t i = 0; i < ITEMS; i++) {
        number x = get_number(type, in, 3 * i), y = get_number(type, in, 3 * i + 1),
               z = get_number(type, in, 3 * i + 2);
        integer_cases(type, (integer)x, (integer)y, (integer)z, texts, values);
        for (size_t c = 0; c < count; c++)
            if (memcmp(out + (c * ITEMS + i) * type->bytes, &values[c], type->bytes) != 0)
                fail_msg("%s %s gave %.0Lf for %.0Lf, %.0Lf, %.0Lf", type->name, texts[c],
                         get_number(type, out, c * ITEMS + i), x, y, z);
    }
}

static void integer_functions(void **state) {
    for (int t = CHAR; t <= ULONG; t++)
        check_integers(*state, &types[t]);
}

typedef struct {
    const number_type *to;
    rounding_mode mode;
    bool saturates;
    char name[32];
} conversion;

/* Rounding does nothing between integers. */
static size_t list_conversions(const number_type *from, conversion *list) {
    size_t count = 0;
    for (const number_type *to = types; to < types + TYPE_COUNT; to++)
        for (int mode = -1; mode < (from->digits || to->digits ? MODE_COUNT : 0); mode++)
            for (int saturates = 0; saturates <= !to->digits; saturates++) {
                conversion *next = &list[count++];
                *next = (conversion){to, mode >= 0 ? mode : to->digits ? TO_NEAREST : TO_ZERO, saturates, ""};
                snprintf(next->name, sizeof next->name, "convert_%s%s%s", to->name, saturates ? "_sat" : "",
                         mode >= 0 ? mode_suffixes[mode] : "");
            }
    return count;
}

static void check_conversion(const number_type *from, const void *in, const conversion *how, const void *out) {
    for (size_t i = 0; i < ITEMS; i++) {
        number x = get_number(from, in, i);
        number wanted = round_to(how->to, x, how->mode);
        if (!how->to->digits && !how->saturates && !(x >= lowest(how->to) && x <= highest(how->to))) {
            if (from->digits)
                continue; /* The result is undefined. */
            uint64_t wrapped = (uint64_t)(integer)x;
            wanted = get_number(how->to, &wrapped, 0);
        }
        if (!is_same(get_number(how->to, out, i), wanted))
            fail_msg("%s of the %s %La gave %La, not %La", how->name, from->name, x, get_number(how->to, out, i),
                     wanted);
    }
}

static void check_conversions(sl_test *test, const number_type *from) {
    conversion list[MAX_CASES];
    size_t count = list_conversions(from, list);
    kernel_source source;
    start_source(&source, from);
    fprintf(source.stream, "kernel void k0(global long *out, global const T *in) {\n"
                           "    size_t i = get_global_id(0);\n");
    for (size_t c = 0; c < count; c++)
        fprintf(source.stream, "    ((global %s *)(out + %zu))[i] = %s(in[i]);\n", list[c].to->name, c * ITEMS,
                list[c].name);
    fprintf(source.stream, "}\n");
    void *in = make_edges(test, from, ITEMS);
    int64_t *out = sl_test_alloc(test, count * ITEMS * sizeof *out);
    run_kernel(test, build_source(test, &source), 0, out, in, ITEMS);
    for (size_t c = 0; c < count; c++)
        check_conversion(from, in, &list[c], out + c * ITEMS);
}

static void conversions(void **state) {
    for (int t = 0; t < TYPE_COUNT; t++)
        check_conversions(*state, &types[t]);
}

/* A kernel that copies one vector for each work-item, and perhaps converts it. */
typedef struct {
    int from, to;
    int count, from_stride, to_stride;
    rounding_mode mode;
    const char *statement;
} vector_copy;

static const vector_copy copies[] = {
    {CHAR, CHAR, 3, 3, 3, TO_NEAREST, "vstore3(vload3(i, in), i, out)"},
    {UCHAR, UCHAR, 16, 16, 16, TO_NEAREST, "vstore16(vload16(i, in), i, out)"},
    {SHORT, SHORT, 8, 8, 8, TO_NEAREST, "vstore8(vload8(i, in), i, out)"},
    {INT, INT, 3, 3, 4, TO_NEAREST, "vstore3(vload3(i, in), 0, out + 4 * i)"},
    {LONG, LONG, 2, 2, 2, TO_NEAREST, "vstore2(vload2(i, in), i, out)"},
    {HALF, HALF, 3, 3, 3, TO_NEAREST, "vstore3(vload3(i, in), i, out)"},
    {FLOAT, FLOAT, 4, 4, 4, TO_NEAREST, "vstore4(vload4(i, in), i, out)"},
    {DOUBLE, DOUBLE, 3, 3, 3, TO_NEAREST, "vstore3(vload3(i, in), i, out)"},
    {FLOAT, INT, 4, 4, 4, DOWNWARD, "vstore4(convert_int4_sat_rtn(vload4(i, in)), i, out)"},
    {LONG, FLOAT, 3, 3, 3, UPWARD, "vstore3(convert_float3_rtp(vload3(i, in)), i, out)"},
    {INT, UCHAR, 8, 8, 8, TO_ZERO, "vstore8(convert_uchar8_sat(vload8(i, in)), i, out)"},
    {HALF, FLOAT, 1, 1, 1, TO_NEAREST, "out[i] = vload_half(i, in)"},
    {HALF, FLOAT, 3, 3, 3, TO_NEAREST, "vstore3(vload_half3(i, in), i, out)"},
    {HALF, FLOAT, 3, 4, 3, TO_NEAREST, "vstore3(vloada_half3(i, in), i, out)"},
    {FLOAT, HALF, 1, 1, 1, TO_NEAREST, "vstore_half(in[i], i, out)"},
    {FLOAT, HALF, 1, 1, 1, TO_ZERO, "vstore_half_rtz(in[i], i, out)"},
    {FLOAT, HALF, 3, 3, 3, UPWARD, "vstore_half3_rtp(vload3(i, in), i, out)"},
    {FLOAT, HALF, 3, 3, 4, DOWNWARD, "vstorea_half3_rtn(vload3(i, in), i, out)"},
    {DOUBLE, HALF, 2, 2, 2, TO_NEAREST, "vstore_half2(vload2(i, in), i, out)"},
    {DOUBLE, HALF, 3, 3, 4, TO_NEAREST, "vstorea_half3(vload3(i, in), i, out)"},
    {DOUBLE, HALF, 4, 4, 4, TO_NEAREST, "vstorea_half4_rte(vload4(i, in), i, out)"},
};

/* Unless the function asks for more, the pointers have only their elements' alignment. All of the output that the
 * kernel should not touch must stay zero. */
static void check_copy(sl_test *test, ze_module_handle_t module, size_t index) {
    const vector_copy *copy = &copies[index];
    const number_type *from = &types[copy->from], *to = &types[copy->to];
    size_t skip = strstr(copy->statement, "a_half") ? 0 : 1;
    char *in = (char *)make_edges(test, from, ITEMS * copy->from_stride + skip) + skip * from->bytes;
    char *out = (char *)sl_test_alloc(test, ((ITEMS + 1) * copy->to_stride + skip) * to->bytes) + skip * to->bytes;
    run_kernel(test, module, index, out, in, ITEMS);
    for (int i = 0; i <= ITEMS; i++)
        for (int j = 0; j < copy->to_stride; j++) {
            number source = i < ITEMS && j < copy->count ? get_number(from, in, i * copy->from_stride + j) : 0;
            number result = get_number(to, out, i * copy->to_stride + j);
            if (!is_same(result, round_to(to, source, copy->mode)))
                fail_msg("%s made %La of %La, at element %d of vector %d", copy->statement, result, source, j, i);
        }
}

static void vector_loads_and_stores(void **state) {
    kernel_source source;
    start_source(&source, &types[INT]);
    for (size_t c = 0; c < SL_COUNT(copies); c++)
        fprintf(source.stream,
                "kernel void k%zu(global %s *out, global const %s *in) { size_t i = get_global_id(0); %s; }\n", c,
                types[copies[c].to].name, types[copies[c].from].name, copies[c].statement);
    ze_module_handle_t module = build_source(*state, &source);
    for (size_t c = 0; c < SL_COUNT(copies); c++)
        check_copy(*state, module, c);
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(integer_functions), SL_TEST(conversions),
                                       SL_TEST(vector_loads_and_stores)};
    return SL_TEST_MAIN(tests);
}
