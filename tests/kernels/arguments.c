/* Arguments by value, whose layout is OpenCL C's whatever the host's calling convention, and local arguments. */
#include "kernels/builds.h"

enum { ITEMS = 70, GROUP = 35 };

/* Runs k(char, T, short, global double *out), whose items each write `count` fields, and expects those to be 1, 2, 3
 * and so on, plus the item's id. */
static void check_fields(sl_test *test, const char *source, sl_test_arg value, int count) {
    ze_kernel_handle_t kernel = build_kernel(test, source);
    ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    ZE_OK(zeKernelGetProperties(kernel, &properties));
    assert_int_equal(properties.numKernelArgs, 4);
    double *out = sl_test_alloc(test, ITEMS * count * sizeof *out);
    int8_t before = -7;
    int16_t after = 7;
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(before), value, SL_ARG(after), SL_ARG(out));
    for (int id = 0; id < ITEMS; id++)
        for (int field = 0; field < count; field++)
            assert_int_equal(out[id * count + field], field + 1 + id);
}

#define FIELDS_KERNEL(type, ...)                                                                                       \
    CL(kernel void k(char before, type v, short after, global double *out) {                                           \
        const double fields[] = {__VA_ARGS__};                                                                         \
        const int id = get_global_id(0), count = sizeof fields / sizeof *fields;                                       \
        for (int i = 0; i < count; i++)                                                                                \
            out[id * count + i] = fields[i] + id + before + after;                                                     \
    })

static void two_doubles(void **state) {
    const double value[] = {1, 2};
    const char *source = "struct s { double a, b; };" FIELDS_KERNEL(struct s, v.a, v.b);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 2);
}

static void mixed_field_sizes(void **state) {
    const struct {
        int8_t a;
        int64_t b;
        int16_t c;
        float d;
        uint8_t e[3];
    } value = {1, 2, 3, 4, {5, 6, 7}};
    const char *source = "struct s { char a; long b; short c; float d; uchar e[3]; };" FIELDS_KERNEL(
        struct s, v.a, v.b, v.c, v.d, v.e[0], v.e[1], v.e[2]);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 7);
}

static void tail_padding(void **state) {
    const struct {
        double a;
        int8_t b;
    } value = {1, 2};
    const char *source = "struct s { double a; char b; };" FIELDS_KERNEL(struct s, v.a, v.b, sizeof v - 13);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 3);
}

static void packed_struct(void **state) {
    const struct __attribute__((packed)) {
        int8_t a;
        int32_t b;
        int16_t c;
    } value = {1, 2, 3};
    const char *source =
        "struct __attribute__((packed)) s { char a; int b; short c; };" FIELDS_KERNEL(struct s, v.a, v.b, v.c);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 3);
}

static void wide_vector_after_a_small_scalar(void **state) {
    const double value[16] = {1, [7] = 2, [15] = 3};
    check_fields(*state, FIELDS_KERNEL(double16, v.s0, v.s7, v.sf), (sl_test_arg)SL_ARG(value), 3);
}

static void wide_vector_in_a_struct(void **state) {
    const struct {
        int8_t a;
        _Alignas(64) float b[16];
    } value = {1, {2, [15] = 3}};
    const char *source =
        "struct s { char a; float16 b; };" FIELDS_KERNEL(struct s, v.a, v.b.s0, v.b.sf, 4 + (ulong)&v.b % 64);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 4);
}

static void vector_of_three(void **state) {
    const float value[4] = {1, 2, 3, -1};
    check_fields(*state, FIELDS_KERNEL(float3, v.x, v.y, v.z), (sl_test_arg)SL_ARG(value), 3);
}

static void vectors_of_three_in_a_struct(void **state) {
    const struct {
        int8_t a;
        _Alignas(8) int16_t b[2][4];
        int8_t c;
    } value = {1, {{2, 3, 4, -1}, {5, 6, 7, -1}}, 8};
    const char *source = "struct s { char a; short3 b[2]; char c; };" FIELDS_KERNEL(
        struct s, v.a, v.b[0].x, v.b[0].y, v.b[0].z, v.b[1].x, v.b[1].y, v.b[1].z, v.c);
    check_fields(*state, source, (sl_test_arg)SL_ARG(value), 8);
}

static void each_item_has_its_own_copy(void **state) {
    sl_test *test = *state;
    const char *source = "struct s { int a[5]; };" CL(kernel void k(struct s v, global int *out) {
        int id = get_global_id(0);
        v.a[id % 5] += id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = v.a[0] + v.a[1] + v.a[2] + v.a[3] + v.a[4];
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int value[5] = {1, 2, 3, 4, 5}, *out = sl_test_alloc(test, ITEMS * sizeof *out);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(value), SL_ARG(out));
    for (int id = 0; id < ITEMS; id++)
        assert_int_equal(out[id], 15 + id);
}

static void local_arguments_are_apart_and_aligned(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(local char *bytes, global int *out, local double16 *wide) {
        local short own[35];
        int id = get_global_id(0), item = get_local_id(0), mirror = 34 - item;
        bytes[item] = id;
        wide[item] = 100 * id;
        own[item] = -3 * id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = bytes[mirror] + (int)(wide[mirror].s0 + wide[mirror].sf) + own[mirror] + (ulong)wide % 128;
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int *out = sl_test_alloc(test, ITEMS * sizeof *out);
    RUN(test, kernel, ITEMS, GROUP, SL_LOCAL(GROUP), SL_ARG(out), SL_LOCAL(GROUP * 128));
    for (int id = 0; id < ITEMS; id++)
        assert_int_equal(out[id], 198 * (id + GROUP - 1 - 2 * (id % GROUP)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(two_doubles),
        SL_TEST(mixed_field_sizes),
        SL_TEST(tail_padding),
        SL_TEST(packed_struct),
        SL_TEST(wide_vector_after_a_small_scalar),
        SL_TEST(wide_vector_in_a_struct),
        SL_TEST(vector_of_three),
        SL_TEST(vectors_of_three_in_a_struct),
        SL_TEST(each_item_has_its_own_copy),
        SL_TEST(local_arguments_are_apart_and_aligned),
    };
    return KERNEL_TESTS_MAIN(tests);
}
