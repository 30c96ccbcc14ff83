/* Built-in functions and language features as they come through the door for OpenCL C. The library's accuracy is
 * tested in tests/builtins: here each call must reach the right operation, with the right signedness and rounding. */
#include "kernels/builds.h"

#include <stdio.h>
#include <stdlib.h>

static const char prelude[] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                              "#define CHECK(...) (out[1]++, out[0] = out[0] ?: (__VA_ARGS__) ? 0 : out[1])\n";

/* The kernel has `out` and `int one`. A failure names the CHECK by its number, from 1. */
static void run_checks(sl_test *test, const char *globals, const char *body) {
    char *source;
    assert_true(asprintf(&source, "%s%s kernel void k(global int *out, int one) {%s}", prelude, globals, body) > 0);
    ze_module_handle_t module = sl_test_build(test, source, &(sl_producer_options){SL_BITCODE, "-w"});
    free(source);
    int *out = sl_test_alloc(test, 64 * sizeof *out), one = 1;
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, "k");
    RUN(test, kernel, 1, 1, SL_ARG(out), SL_ARG(one));
    assert_true(out[1] > 0);
    assert_int_equal(out[0], 0);
}

// clang-format off
static void signedness(void **state) {
    run_checks(*state, "", CL(
        CHECK(max(-one, 1) == 1 && max((uint)-one, 1u) == UINT_MAX);
        CHECK(min((char)-one, (char)1) == -1 && min((uchar)-one, (uchar)1) == 1);
        CHECK(all(clamp((long2)(-5, 5) * one, -1L, 1L) == (long2)(-1, 1)));
        CHECK(all(clamp((ushort2)(65535, 0), (ushort)one, (ushort)7) == (ushort2)(7, 1)));
        CHECK(abs(-one) == 1 && abs((uint)-one) == UINT_MAX && abs_diff(-one, 1) == 2);
        CHECK(mul_hi(-one, 2) == -1 && mul_hi((ulong)-one, 2UL) == 1);
        CHECK(add_sat(INT_MAX, one) == INT_MAX && sub_sat(0u, (uint)one) == 0);
        CHECK(hadd(-one, -2) == -2 && rhadd((uint)-one, 1u) == 0x80000000u);
        CHECK(upsample((char)-one, (uchar)2) == -254 && mad24(one, -3, 1) == -2);
        CHECK(clz(one) == 31 && ctz(8 * one) == 3 && popcount(-one) == 32 && rotate(one, -1) == INT_MIN);
        CHECK((one << (32 + one)) == 2 && all(((char2)(-4) >> (char2)(8 + one)) == (char2)(-2)));
    ));
}

static void conversions(void **state) {
    run_checks(*state, "", CL(
        float x = -2.5f * one;
        CHECK(convert_int(x) == -2 && convert_int_rte(x) == -2 && convert_int_rtn(x) == -3 && convert_int_rtp(x) == -2);
        CHECK(convert_int_rte(x - 0.25f) == -3 && convert_int_rtz(x - 0.25f) == -2);
        CHECK(convert_uchar_sat(-one) == 0 && convert_uchar_sat((uint)-one) == 255 && convert_char_sat(300 * one) == 127);
        CHECK(convert_long(-one) == -1 && convert_long((uint)-one) == UINT_MAX);
        CHECK(convert_float_rtz((uint)-one) == 0x1.fffffep31f && convert_float_rtp(16777216 + one) == 16777218.f);
        CHECK(all(convert_ushort3_sat_rtp((float3)(x, -x, 1e9f)) == (ushort3)(0, 3, 65535)));
        CHECK(convert_half((char)-one) == -1 && convert_double((ulong)-one) == 0x1p64);
    ));
}

static void maths(void **state) {
    run_checks(*state, "", CL(
        float4 x = (float4)(1.5f, -2.25f, 8, 0) * one, whole;
        int4 power;
        local float cosine;
        CHECK(all(fract(x, &whole) == (float4)(0.5f, 0.75f, 0, 0)) && all(whole == (float4)(1, -3, 8, 0)));
        CHECK(frexp(x, &power).z == 0.5f && power.z == 4);
        CHECK(remquo(7.0 * one, 2.0, out + 2) == -1 && out[2] == 4);
        CHECK(sincos(x.w, &cosine) == 0 && cosine == 1);
        CHECK(all(max(x, 1.f) == (float4)(1.5f, 1, 8, 1)) && clamp(x, -1.f, 1.f).y == -1 && min(x.x, x.y) == x.y);
        CHECK(step(1.f, x).y == 0 && mix(x, 2 * x, 0.5f).z == 12 && ldexp(x, one).z == 16 && ilogb(x.z) == 3);
        CHECK(dot(x, x) == 71.3125f && dot(x.x, x.z) == 12 && length((float2)(3, 4) * one) == 5);
        CHECK(fabs(normalize((float2)(0x1p70f, 0x1.234568p-50f) * one).y - 0x1.234568p-120f) < 0x1p-140f);
        CHECK(isnan(nan((uint)one)) && fabs((half)x.y) == 2.25f && __builtin_fabsf(x.y) == 2.25f);
        CHECK(all(shuffle(x, (uint2)(2, one)) == (float2)(8, -2.25f)) && select(1, 2, one) == 2);
    ));
}

static void relations(void **state) {
    run_checks(*state, "", CL(
        float4 x = (float4)(1, NAN, -INFINITY, -0.f) * one, y = 0;
        CHECK(all(isgreater(x, y) == (int4)(-1, 0, 0, 0)) && all(isgreaterequal(x, y) == (int4)(-1, 0, 0, -1)));
        CHECK(all(isless(x, y) == (int4)(0, 0, -1, 0)) && all(islessequal(x, y) == (int4)(0, 0, -1, -1)));
        CHECK(all(isequal(x, y) == (int4)(0, 0, 0, -1)) && all(isnotequal(x, y) == (int4)(-1, -1, -1, 0)));
        CHECK(all(islessgreater(x, y) == (int4)(-1, 0, -1, 0)) && isordered(x, y).y == 0 && isunordered(x, y).y == -1);
        CHECK(all(isfinite(x) == (int4)(-1, 0, 0, -1)) && all(isnormal(x) == (int4)(-1, 0, 0, 0)));
        CHECK(isnan(x.y) == 1 && isinf(x.z) == 1 && signbit(x.w) == 1 && signbit(convert_double4(x)).z == -1L);
        CHECK(any((char2)(one, -1)) == 1 && any((long2)(one)) == 0 && all((short3)(-1, -1, one)) == 0);
    ));
}

static void loads_and_stores(void **state) {
    run_checks(*state, "constant short table[] = {0, 1, 2, 3, 4, 5};", CL(
        ushort bits[8] = {0};
        CHECK(all(vload3(one, table) == (short3)(3, 4, 5)));
        vstore2((int2)(7, 8), one, out);
        CHECK(out[2] == 7 && out[3] == 8);
        vstore_half_rtp(1.0001f * one, 0, (half *)bits);
        vstore_half(1.0001 * one, 1, (half *)bits);
        CHECK(bits[0] == 0x3c01 && bits[1] == 0x3c00 && vload_half(one, (half *)bits) == 1);
        vstorea_half3_rtn((float3)(-1.0001f, 2, 3), one, (global half *)out + 12);
        CHECK(out[8] == 0x4000bc01 && vloada_half3(4, (global half *)out).z == 3);
        CHECK(vload_half2(8, (global half *)out).y == 2);
    ));
}

static void atomics(void **state) {
    run_checks(*state, "atomic_flag flag = ATOMIC_FLAG_INIT; atomic_ulong wide;", CL(
        local atomic_float real;
        global atomic_int *number = (global atomic_int *)out + 2;
        int expected = 5;
        atomic_init(number, -one);
        CHECK(!atomic_compare_exchange_strong(number, &expected, 7) && expected == -1);
        CHECK(atomic_compare_exchange_strong_explicit(number, &expected, -7, memory_order_release, memory_order_relaxed));
        CHECK(atomic_fetch_max(number, 1) == -7 && atomic_load_explicit(number, memory_order_acquire) == 1);
        CHECK(atomic_fetch_max(&wide, (ulong)-one) == 0 && atomic_load(&wide) == ULONG_MAX);
        atomic_store(&real, 1.5f);
        float guess = 1.5f;
        CHECK(atomic_compare_exchange_strong(&real, &guess, 2.f) && atomic_exchange(&real, 0.f) == 2);
        CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
        atomic_flag_clear(&flag);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
        CHECK(!atomic_flag_test_and_set(&flag));
        CHECK(atomic_cmpxchg(out + 3, 0, 9) == 0 && atomic_cmpxchg(out + 3, 0, 1) == 9 && atom_dec(out + 3) == 9);
        CHECK(atomic_min((global uint *)out + 3, UINT_MAX) == 8 && atomic_min(out + 3, -1) == 8 && out[3] == -1);
    ));
}

static void bit_fields_and_integer_dot_products(void **state) {
    run_checks(*state, "", CL(
        CHECK(bitfield_extract_signed(0xf60u * one, 4, 8) == -10 && bitfield_extract_unsigned(-16 * one, 4, 8) == 255);
        CHECK(bitfield_extract_signed(-1L * one, 64, 0) == 0 && bitfield_extract_unsigned(-1L * one, 0, 64) == ULONG_MAX);
        CHECK(all(bitfield_insert((uchar2)(0xff, 0), (uchar2)(0, 0xff), one, 3) == (uchar2)(0xf1, 0x0e)));
        CHECK(bit_reverse((ushort)one) == 0x8000 && bit_reverse((long3)(2 * one)).z == 1L << 62);
        uchar4 u = (uchar4)(255, 2, 3, one);
        char4 s = (char4)(-1, -128, 0, one);
        CHECK(dot(u, u) == 65039 && dot(s, s) == 16386 && dot(u, s) == -510 && dot(s, u) == -510);
        CHECK(dot_acc_sat(u, u, UINT_MAX - 9) == UINT_MAX && dot_acc_sat(u, s, INT_MIN + 9) == INT_MIN);
        CHECK(dot_acc_sat(s, s, INT_MAX) == INT_MAX && dot_acc_sat(s, u, 10) == -500);
        CHECK(dot_4x8packed_uu_uint(as_uint(u), as_uint(s)) == 65282 && dot_4x8packed_ss_int(as_uint(u), as_uint(s)) == -254);
        CHECK(dot_4x8packed_us_int(as_uint(u), as_uint(s)) == -510 && dot_4x8packed_su_int(as_uint(u), as_uint(s)) == 2);
        CHECK(dot_acc_sat_4x8packed_su_int(as_uint(u), as_uint(s), INT_MAX - 1) == INT_MAX);
    ));
}

static void checked_arithmetic(void **state) {
    run_checks(*state, "", CL(
        int i;
        uint u;
        long l;
        ulong ul;
        char c;
        CHECK(__builtin_add_overflow(INT_MAX, one, &i) && i == INT_MIN && !__builtin_add_overflow(INT_MAX, -one, &i));
        CHECK(__builtin_sub_overflow(INT_MIN, one, &i) && i == INT_MAX && __builtin_sub_overflow(0, INT_MIN * one, &i));
        CHECK(!__builtin_sub_overflow(-one, INT_MIN, &i) && __builtin_add_overflow(INT_MIN, -one, &i));
        CHECK(__builtin_uadd_overflow(UINT_MAX, one, &u) && !u && __builtin_usub_overflow(0, one, &u) && u == UINT_MAX);
        CHECK(!__builtin_uadd_overflow(one, 0, &u) && !__builtin_usub_overflow(1, one, &u));
        CHECK(__builtin_mul_overflow(LONG_MIN, -1L * one, &l) && !__builtin_mul_overflow(1L << 62, -2L * one, &l));
        CHECK(__builtin_mul_overflow(1UL << 32, (ulong)one << 32, &ul) && !__builtin_mul_overflow(ULONG_MAX, (ulong)one, &ul));
        CHECK(__builtin_add_overflow(100 * one, 100, &c) && c == -56 && __builtin_add_overflow(-2 * one, 1u, &u));
        CHECK(!__builtin_add_overflow(-1L * one, ULONG_MAX, &ul) && ul == ULONG_MAX - 1);
        CHECK(!__builtin_mul_overflow(-1L * one, -3L, &ul) && ul == 3 && __builtin_mul_overflow(-1L * one, 3L, &ul));
        CHECK(__builtin_addcl(ULONG_MAX, 0, one, &ul) == 0 && ul == 1);
    ));
}

static void float_atomics_and_those_of_c(void **state) {
    run_checks(*state, "", CL(
        global atomic_float *f = (global atomic_float *)(out + 2);
        global atomic_half *h = (global atomic_half *)(out + 3);
        local atomic_double d;
        atomic_store(&d, 1.0);
        CHECK(atomic_fetch_add(f, 1.5f) == 0 && atomic_fetch_sub(f, 4.f) == 1.5f && atomic_fetch_max(f, -1.f) == -2.5f);
        CHECK(atomic_fetch_min(&d, -3.0) == 1 && atomic_fetch_add(&d, 0.5) == -3 && atomic_load(&d) == -2.5);
        CHECK(atomic_exchange(h, (half)2) == 0 && atomic_fetch_add(h, (half)one) == 2 && atomic_fetch_min(h, (half)-1) == 3);
        CHECK(out[3] == 0xbc00 && __sync_val_compare_and_swap(out + 4, 0, 7) == 0);
        CHECK(!__sync_bool_compare_and_swap(out + 4, 0, 8) && __sync_bool_compare_and_swap(out + 4, 7, 9) && out[4] == 9);
    ));
}

static void language(void **state) {
    run_checks(*state, CL(
        typedef struct { constant char *name; global int *counter; int *anywhere; } record;
        int counter = 3;
        record shared = {"abc" + 1, &counter, &counter};
        inline int twice(int x) { return 2 * x; }
        record renamed(record r) { r.name++; return r; }
        int never_defined(void);
        int never_called(void) { return never_defined(); }
        kernel void other(global int *p) { *p = 11; }
    ), CL(
        local int near;
        int mine, *pointers[] = {out, &near, &mine, 0};
        CHECK(renamed(shared).name[0] == 'c' && shared.name[0] == 'b' && *shared.anywhere == 3 && twice(one) == 2);
        CHECK(to_global(pointers[one - 1]) == out && !to_global(pointers[one]) && to_local(pointers[one]) == &near);
        CHECK(to_private(pointers[2 * one]) == &mine && !pointers[3 * one] && get_fence(pointers[one]) == 1);
        other(out + 2);
        CHECK(out[2] == 11 && get_enqueued_local_size(one) == 1 && !get_global_linear_id());
        int4 v = (int4)(1, 2, 3, 4);
        v[one] = 9;
        CHECK(v.y == 9 && v[3 * one] == 4 && __builtin_expect(one, 0) && __builtin_bswap32(one) == 1 << 24);
    ));
}

static void group_copies(void **state) {
    sl_test *test = *state;
    const char *source = CL(
        kernel void k(global int3 *data) {
            local int3 tile[50];
            event_t event = async_work_group_strided_copy(tile, data, 50, 2, 0);
            wait_group_events(1, &event);
            event = async_work_group_copy(data + 100, tile, 50, 0);
            wait_group_events(1, &event);
        }
    );
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_build(test, source, &(sl_producer_options){SL_BITCODE, 0}), "k");
    int (*data)[4] = sl_test_alloc(test, 151 * sizeof *data);
    for (int i = 0; i < 400; i++)
        data[i / 4][i % 4] = i + 1;
    RUN(test, kernel, 16, 16, SL_ARG(data));
    for (int i = 0; i < 50; i++)
        assert_memory_equal(data[100 + i], data[2 * i], sizeof *data);
    assert_int_equal(data[150][0], 0);
}

/* The host and the device run the same text. Clang works out the last three in 65 or 33 bits. */
#define OVERFLOWS(a, b, r, i) (__builtin_add_overflow(a, b, r) | __builtin_sub_overflow(a, b, r) << 1 | \
    __builtin_mul_overflow(a, b, r) << 2 | __builtin_mul_overflow((int)(a), (int)(b), i) << 3 | \
    __builtin_sub_overflow((unsigned long)(a), b, r) << 4 | __builtin_mul_overflow(a, b, (unsigned long *)(r)) << 5 | \
    __builtin_add_overflow((unsigned)(a), (int)(b), i) << 6)
#define EXPANDED(...) CL(__VA_ARGS__)

static void checked_arithmetic_side_by_side(void **state) {
    enum { VALUES = 8, ITEMS = VALUES * VALUES };
    static const long edges[VALUES] = {0, 1, -1, 3, INT32_MIN, UINT32_MAX, INT64_MIN, INT64_MAX};
    sl_test *test = *state;
    const char *source = EXPANDED(
        kernel void k(global int *out, global long *in) {
            int id = get_global_id(0), narrow;
            long wide;
            out[id] = OVERFLOWS(in[id / 8], in[id % 8], &wide, &narrow);
        }
    );
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_build(test, source, &(sl_producer_options){SL_BITCODE, 0}), "k");
    int *out = sl_test_alloc(test, ITEMS * sizeof *out), narrow;
    long *in = sl_test_copy(test, edges, sizeof edges), wide;
    RUN(test, kernel, ITEMS, ITEMS, SL_ARG(out), SL_ARG(in));
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(out[i], OVERFLOWS(edges[i / VALUES], edges[i % VALUES], &wide, &narrow));
}
// clang-format on

/* LLVM's SPIR-V back end leaves this call as it is. */
static void mangled_import_in_spirv(void **state) {
    sl_test *test = *state;
    const char *source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                         "kernel void k(global half *out, char x) { *out = convert_half(x); }";
    uint16_t *out = sl_test_alloc(test, sizeof *out);
    int8_t x = -2;
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_build(test, source, NULL), "k");
    RUN(test, kernel, 1, 1, SL_ARG(out), SL_ARG(x));
    assert_int_equal(*out, 0xc000);
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(signedness),
                                       SL_TEST(conversions),
                                       SL_TEST(maths),
                                       SL_TEST(relations),
                                       SL_TEST(loads_and_stores),
                                       SL_TEST(atomics),
                                       SL_TEST(language),
                                       SL_TEST(group_copies),
                                       SL_TEST(mangled_import_in_spirv),
                                       SL_TEST(bit_fields_and_integer_dot_products),
                                       SL_TEST(checked_arithmetic),
                                       SL_TEST(checked_arithmetic_side_by_side),
                                       SL_TEST(float_atomics_and_those_of_c)};
    return SL_TEST_MAIN(tests);
}
