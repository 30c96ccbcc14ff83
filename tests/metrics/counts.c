/* Kernels whose counts follow from arithmetic. Each has the same four arguments. */
#include "metrics/reports.h"

#include <stdio.h>
#include <string.h>

enum { WORDS = 1 << 18, ITEMS = 4096, GROUP = 64 };

typedef struct {
    const char *body;
    uint32_t n;
    sl_dim global, group; /* ITEMS in groups of GROUP, if they are zero. */
    const char *flags;
} counted_kernel;

static ze_kernel_handle_t build(sl_test *test, counted_kernel what) {
    char source[2048];
    (void)snprintf(source, sizeof source,
                   "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                   "kernel void k(global float *out, global const float *in, global uint *index, uint n) {"
                   "    uint i = get_global_id(0), l = get_local_id(0); %s }",
                   what.body);
    sl_span bitcode = sl_test_spirv(test, source, &(sl_producer_options){SL_BITCODE, what.flags});
    return sl_test_kernel(test, sl_test_module(test, bitcode, what.flags ? "-ze-opt-disable" : NULL), "k");
}

/* Also checks that counting changes no result. */
static reports count(void **state, counted_kernel what) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = build(test, what);
    float *in = sl_test_alloc(test, WORDS * sizeof *in), *out[2];
    uint32_t *index = sl_test_alloc(test, WORDS * sizeof *index);
    for (uint32_t i = 0; i < WORDS; i++) {
        in[i] = 1 / (float)(i % 97 + 1);
        index[i] = i * 4099 % WORDS;
    }
    sl_dim global = what.global.x ? what.global : (sl_dim){.x = ITEMS};
    sl_dim group = what.group.x ? what.group : (sl_dim){.x = GROUP};
    reports counts;
    for (int counting = 0; counting < 2; counting++) {
        out[counting] = sl_test_alloc(test, WORDS * sizeof(float));
        SL_TEST_ARGS(kernel, SL_ARG(out[counting]), SL_ARG(in), SL_ARG(index), SL_ARG(what.n));
        counts = measure(test, activate(test, counting ? "KernelCounts" : "ComputeBasic", NULL), kernel, global, group);
        assert_total(counts, "Launches", 1);
        assert_total(counts, "WorkItems", global.x * SL_MAX(global.y, 1));
        assert_total(counts, "WorkGroups", global.x / group.x * SL_MAX(global.y, 1) / SL_MAX(group.y, 1));
    }
    assert_memory_equal(out[0], out[1], WORDS * sizeof(float));
    return counts;
}

static bool has_one_lane(void) {
    return getenv("SEALEVEL_GANG") != NULL;
}

static void a_stream_counts_nothing_else(void **state) {
    reports counts = count(state, (counted_kernel){.body = "out[i] = 3 * in[i] + out[i];"});
    assert_total(counts, "FloatOps", 2 * ITEMS);
    assert_total(counts, "GlobalBytesLoaded", 8 * ITEMS);
    assert_total(counts, "GlobalBytesStored", 4 * ITEMS);
    assert_true(value_in(counts, 0, "ActiveLanes").fp64 == 100);
    static const char *const rest[] = {"HalfOps",
                                       "DoubleOps",
                                       "LocalBytesLoaded",
                                       "LocalBytesStored",
                                       "PrivateBytesLoaded",
                                       "PrivateBytesStored",
                                       "Gathers",
                                       "Scatters",
                                       "GlobalAtomics",
                                       "LocalAtomics",
                                       "Barriers"};
    for (size_t i = 0; i < SL_COUNT(rest); i++)
        assert_total(counts, rest[i], 0);
}

/* The guard divides a gang, which is then run again as smaller ones. */
static void a_guard_counts_only_those_inside(void **state) {
    enum { INSIDE = 3001 };
    reports counts = count(state, (counted_kernel){"float x = in[i] * in[i + 1]; index[i + 1] = as_uint(x);"
                                                   "if (i < n) out[i] = x + 1;",
                                                   .n = INSIDE});
    assert_total(counts, "GlobalBytesStored", 4 * (ITEMS + INSIDE));
    counts = count(state, (counted_kernel){"if (i < (uint)in[0] * n) out[i] = in[i + 1] + 1;", .n = INSIDE});
    assert_total(counts, "FloatOps", INSIDE);
    assert_total(counts, "GlobalBytesLoaded", 4 * (ITEMS + INSIDE));
    assert_total(counts, "GlobalBytesStored", 4 * INSIDE);
}

static void each_type_has_its_counter(void **state) {
    reports counts = count(state, (counted_kernel){.body = "double d = in[i]; half h = in[i];"
                                                           "float4 v = vload4(i, in);"
                                                           "v = v * v.wzyx - v.yxwz;"
                                                           "v.x = (d * d + d) / (d + 3);"
                                                           "vstore4(v, i, out); out[i + 16384] = h * h;"});
    assert_total(counts, "DoubleOps", 4 * ITEMS);
    assert_total(counts, "HalfOps", ITEMS);
    assert_total(counts, "FloatOps", 8 * ITEMS);
    assert_total(counts, "GlobalBytesLoaded", 20 * ITEMS);
    assert_total(counts, "GlobalBytesStored", 20 * ITEMS);
}

static void a_root_and_a_quotient_are_one_each(void **state) {
    reports counts = count(state, (counted_kernel){.body = "out[i] = fmin(sqrt(in[i]), fabs(in[i + 1])) / in[i + 2];"});
    assert_total(counts, "FloatOps", 2 * ITEMS);
}

static void functions_of_halves_count_as_halves(void **state) {
    reports counts = count(state, (counted_kernel){.body = "((global half *)out)[i] = sqrt((half)in[i + 1]);"
                                                           "out[i + 4096] = sqrt((float)(half)in[i]);"});
    assert_total(counts, "HalfOps", ITEMS);
    assert_total(counts, "FloatOps", ITEMS);
    const char *isa = getenv("SEALEVEL_CPU_ISA");
    if (isa && strcmp(isa, "sse2") == 0)
        return; /* It has no fused multiply-add. */
    counts = count(state, (counted_kernel){.body = "out[i] = fma((half)in[i], (half)in[i + 1], (half)3);"});
    assert_total(counts, "HalfOps", 2 * ITEMS);
    assert_total(counts, "DoubleOps", 0);
}

/* A round has the counter's step and three more. */
static void integer_arithmetic_follows_the_rounds(void **state) {
    static const char body[] = "uint x = index[i]; for (uint r = 0; r < n; r++) x = x * 77 ^ x >> 3; out[i] = x;";
    uint64_t few = total_of(count(state, (counted_kernel){body, .n = 10}), "IntegerOps");
    assert_total(count(state, (counted_kernel){body, .n = 25}), "IntegerOps", few + 15ULL * 4 * ITEMS);
}

static void a_matrix_product_in_any_group(void **state) {
    static const char body[] = "uint y = get_global_id(1); float sum = 0;"
                               "for (uint k = 0; k < n; k++) sum += in[y * n + k] * in[k * n + i];"
                               "out[y * n + i] = sum;";
    enum { N = 120 };
    static const sl_dim groups[] = {{40, 4, 1}, {5, 3, 1}};
    for (size_t i = 0; i < SL_COUNT(groups); i++) {
        reports counts = count(state, (counted_kernel){body, N, {N, N, 1}, groups[i], NULL});
        assert_total(counts, "FloatOps", 2 * N * N * N);
        assert_total(counts, "GlobalBytesLoaded", 8 * N * N * N);
        assert_total(counts, "GlobalBytesStored", 4 * N * N);
    }
}

/* One lane in four goes round a long loop. */
static void divergence_shows_in_the_lanes(void **state) {
    enum { ROUNDS = 2000 };
    reports counts = count(state, (counted_kernel){"if (i % 4) return; float x = in[i];"
                                                   "for (uint r = 0; r < n; r++) x = x * x + 0.1f; out[i] = x;",
                                                   .n = ROUNDS});
    assert_total(counts, "FloatOps", 2 * ROUNDS * ITEMS / 4);
    double active = value_in(counts, 0, "ActiveLanes").fp64;
    assert_true(has_one_lane() ? active == 100 : active > 25 && active < 25.2);
}

static void loops_of_different_lengths(void **state) {
    reports counts = count(state, (counted_kernel){.body = "float x = 0; for (uint r = 0; r < l; r++) x += in[r];"
                                                           "out[i] = x;"});
    assert_total(counts, "FloatOps", ITEMS * (GROUP - 1) / 2);
    assert_total(counts, "GlobalBytesLoaded", 4 * ITEMS * (GROUP - 1) / 2);
}

static void a_reduction_in_local_memory(void **state) {
    enum { SIZE = 256, STEPS = 8, GROUPS = ITEMS / SIZE };
    static const char body[] = "local float part[256]; part[l] = in[i];"
                               "for (uint s = 128; s; s /= 2) {"
                               "    barrier(CLK_LOCAL_MEM_FENCE); if (l < s) part[l] += part[l + s]; }"
                               "if (!l) out[i] = part[0];";
    reports counts = count(state, (counted_kernel){body, .group = {.x = SIZE}, .flags = "-O0"});
    assert_total(counts, "Barriers", STEPS * ITEMS);
    assert_total(counts, "FloatOps", GROUPS * (SIZE - 1));
    assert_total(counts, "LocalBytesLoaded", 4 * GROUPS * (2 * (SIZE - 1) + 1));
    assert_total(counts, "LocalBytesStored", 4 * GROUPS * (SIZE + SIZE - 1));
    assert_total(counts, "GlobalBytesStored", 4 * GROUPS);
}

static void those_that_leave_miss_the_barrier(void **state) {
    enum { STAY = 41 };
    reports counts = count(state, (counted_kernel){"local float s[64]; if (l >= n) return;"
                                                   "s[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = s[n - 1 - l];",
                                                   .n = STAY});
    assert_total(counts, "Barriers", ITEMS / GROUP * STAY);
    assert_total(counts, "LocalBytesLoaded", 4 * ITEMS / GROUP * STAY);
}

static void atomics_by_space(void **state) {
    reports counts = count(state, (counted_kernel){.body = "local uint sum; if (!l) sum = 0;"
                                                           "barrier(CLK_LOCAL_MEM_FENCE);"
                                                           "if (l % 2) atomic_add(&sum, i);"
                                                           "barrier(CLK_LOCAL_MEM_FENCE);"
                                                           "if (!l) atomic_add((global uint *)out, sum);"});
    assert_total(counts, "LocalAtomics", ITEMS / 2);
    assert_total(counts, "GlobalAtomics", ITEMS / GROUP);
    assert_total(counts, "Barriers", 2 * ITEMS);
    assert_total(counts, "GlobalBytesStored", 0);
}

static void gathers_and_scatters(void **state) {
    reports counts = count(state, (counted_kernel){.body = "out[i] = in[index[i]] + in[i * 48];"});
    assert_total(counts, "Gathers", has_one_lane() ? 0 : 2 * ITEMS);
    assert_total(counts, "Scatters", 0);
    counts = count(state, (counted_kernel){.body = "out[index[i]] = in[i];"});
    assert_total(counts, "Gathers", 0);
    assert_total(counts, "Scatters", has_one_lane() ? 0 : ITEMS);
}

static void generic_pointers_count_where_they_point(void **state) {
    reports counts = count(state, (counted_kernel){"local float s[64]; float own[4]; volatile float *v = own;"
                                                   "s[l] = 1; v[n] = 2; barrier(CLK_LOCAL_MEM_FENCE);"
                                                   "const float *p = in + i; if (l % 4 == 1) p = s + 63 - l;"
                                                   "if (l % 4 == 2) p = own + n; out[i] = *p;",
                                                   .n = 3});
    assert_total(counts, "GlobalBytesLoaded", 4 * ITEMS / 2);
    assert_total(counts, "LocalBytesLoaded", 4 * ITEMS / 4);
    assert_total(counts, "PrivateBytesLoaded", 4 * ITEMS / 4);
    assert_total(counts, "PrivateBytesStored", 4 * ITEMS);
}

static void a_struct_is_copied_whole(void **state) {
    reports counts = count(state, (counted_kernel){.body = "typedef struct { float f[11]; } big;"
                                                           "((global big *)out)[i] = ((global big *)in)[i];"});
    assert_total(counts, "GlobalBytesLoaded", 44 * ITEMS);
    assert_total(counts, "GlobalBytesStored", 44 * ITEMS);
}

/* As a producer of SPIR-V writes a memset. */
static void clearing_an_array_loads_nothing(void **state) {
    reports counts = count(state, (counted_kernel){"typedef struct { float f[50]; } big; constant big zeros = {0};"
                                                   "big own = zeros; own.f[l % 50] = in[i]; out[i] = own.f[n];",
                                                   .n = 3, .flags = "-O0"});
    assert_total(counts, "GlobalBytesLoaded", 4 * ITEMS);
    assert_total(counts, "PrivateBytesStored", 204 * ITEMS);
}

static void counts_pass_32_bits(void **state) {
    enum { ROUNDS = 1 << 17 };
    if (has_one_lane())
        skip(); /* It would take seconds. */
    reports counts = count(state, (counted_kernel){"float x = 0; for (uint r = 0; r < n; r++) x += in[r & 1023];"
                                                   "out[i] = x;",
                                                   .n = ROUNDS, .global = {.x = 4 * ITEMS}});
    assert_total(counts, "GlobalBytesLoaded", 4ULL * ROUNDS * 4 * ITEMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_stream_counts_nothing_else),
        SL_TEST(a_guard_counts_only_those_inside),
        SL_TEST(each_type_has_its_counter),
        SL_TEST(a_root_and_a_quotient_are_one_each),
        SL_TEST(functions_of_halves_count_as_halves),
        SL_TEST(integer_arithmetic_follows_the_rounds),
        SL_TEST(a_matrix_product_in_any_group),
        SL_TEST(divergence_shows_in_the_lanes),
        SL_TEST(loops_of_different_lengths),
        SL_TEST(a_reduction_in_local_memory),
        SL_TEST(atomics_by_space),
        SL_TEST(gathers_and_scatters),
        SL_TEST(generic_pointers_count_where_they_point),
        SL_TEST(a_struct_is_copied_whole),
        SL_TEST(clearing_an_array_loads_nothing),
        SL_TEST(counts_pass_32_bits),
        SL_TEST(those_that_leave_miss_the_barrier),
    };
    return SL_TEST_MAIN(tests);
}
