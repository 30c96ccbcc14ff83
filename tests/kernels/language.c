/* Features of the language that random kernels do not reach. */
#include "kernels/builds.h"

enum { ITEMS = 150, GROUP = 50 };

/* Runs k(global int *out), and expects out[id] to be the value of an expression in `id`. */
#define CHECK_RESULTS(test, kernel, expected)                                                                          \
    do {                                                                                                               \
        const int *results = run_for_results(test, kernel);                                                            \
        for (int id = 0; id < ITEMS; id++)                                                                             \
            assert_int_equal(results[id], expected);                                                                   \
    } while (0)

static const int *run_for_results(sl_test *test, ze_kernel_handle_t kernel) {
    int *out = sl_test_alloc(test, ITEMS * sizeof *out);
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(out));
    return out;
}

static void swizzles_and_comparisons(void **state) {
    const char *source = CL(kernel void k(global int *out) {
        int id = get_global_id(0);
        int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7) * id;
        v.odd = v.lo.wzyx;
        if (id % 2)
            v.s07 = (int2)(-1, 1000);
        int4 above = v.hi > 100;
        out[id] = v.s0 + v.s1 + v.s7 + above.x + (above ? v.lo : (int4)(5)).z;
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, (id % 2 ? 999 : 0) + 3 * id - (4 * id > 100) + (6 * id > 100 ? 2 * id : 5));
}

static void vectors_reinterpreted(void **state) {
    const char *source = CL(kernel void k(global int *out) {
        int id = get_global_id(0);
        uchar16 bytes = as_uchar16((long2)(id, 0x0102030405060708L + id));
        out[id] = as_int(bytes.s0f0e) + as_short8(bytes).s6;
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, 0x02000100 + id * 0x10001 + 0x0304);
}

static void arrays_of_three_element_vectors(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global int3 * p) {
        local int3 shared[50];
        int id = get_global_id(0), item = get_local_id(0);
        int3 own[3] = {p[id], p[id] * 2, p[id] * 3};
        shared[item] = own[id % 3];
        barrier(CLK_LOCAL_MEM_FENCE);
        p[id] = shared[item ^ 1].zyx;
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int *p = alloc_at_page_end(test, 4 * ITEMS * sizeof *p, false);
    for (int i = 0; i < 4 * ITEMS; i++)
        p[i] = i;
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(p));
    for (int id = 0; id < ITEMS; id++)
        for (int lane = 0; lane < 3; lane++)
            assert_int_equal(p[4 * id + lane], (4 * (id ^ 1) + 2 - lane) * ((id ^ 1) % 3 + 1));
}

static void structs_passed_returned_and_copied(void **state) {
    sl_test *test = *state;
    const char *source = "typedef struct { char tag; struct { long sum; float part[2]; } inner; } record;"
                         "__attribute__((noinline)) record changed(record r, int by) {"
                         "    r.inner.sum += r.tag + by;"
                         "    r.inner.part[by & 1] = by;"
                         "    return r;"
                         "}"
                         "kernel void k(global record *records) {"
                         "    local record shared[50];"
                         "    int id = get_global_id(0), item = get_local_id(0);"
                         "    shared[item] = id % 3 ? changed(records[id], id) : records[id];"
                         "    barrier(CLK_LOCAL_MEM_FENCE);"
                         "    records[id ^ 1] = shared[item ^ 1];"
                         "}";
    ze_kernel_handle_t kernel = build_kernel(test, source);
    struct record {
        int8_t tag;
        int64_t sum;
        float part[2];
    } *records = sl_test_alloc(test, ITEMS * sizeof *records);
    for (int id = 0; id < ITEMS; id++)
        records[id] = (struct record){(int8_t)(id % 9), 1000, {-1, -1}};
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(records));
    for (int id = 0; id < ITEMS; id++) {
        assert_int_equal(records[id].tag, id % 9);
        assert_int_equal(records[id].sum, 1000 + (id % 3 ? id % 9 + id : 0));
        assert_true(records[id].part[id & 1] == (id % 3 ? id : -1) && records[id].part[~id & 1] == -1);
    }
}

static void unions_and_bytes_of_private_data(void **state) {
    const char *source = CL(kernel void k(global int *out) {
        int id = get_global_id(0);
        union {
            uint words[4];
            uchar bytes[16];
            ulong pairs[2];
        } u = {{1, 2, 3, 4}};
        u.bytes[4 * (id % 4) + 1] = id;
        out[id] = u.words[id % 4] + (int)(u.pairs[1 - id % 4 / 2] >> 32);
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, id % 4 + 1 + 256 * id + (id % 4 < 2 ? 4 : 2));
}

static void constant_variables(void **state) {
    const char *source =
        "constant struct { char a; int b[2]; } table[3] = {{1, {10, 20}}, {2, {30, 40}}, {3, {50, 60}}};"
        "constant char text[] = \"0123456\";"
        "kernel void k(global int *out) {"
        "    constant float2 pairs[2] = {(float2)(0, 100), (float2)(0, 200)};"
        "    int id = get_global_id(0);"
        "    out[id] = table[id % 3].a + table[id % 3].b[id % 2] + text[id % 7] + (int)pairs[id % 2].y;"
        "}";
    CHECK_RESULTS(*state, build_kernel(*state, source), id % 3 * 21 + 111 + id % 2 * 110 + '0' + id % 7);
}

static void program_scope_variables_last_and_are_shared(void **state) {
    sl_test *test = *state;
    const char *source = "global int increment = 7, totals[150];\n"
                         "#define ID get_global_id(0)\n"
                         "kernel void add(global int *out) { out[ID] = totals[ID] += increment; }"
                         "kernel void get(global int *out) { out[ID] = totals[149 - ID] + ID; }";
    for (int round = 0; round < 2; round++) { /* Each module has its own. */
        ze_module_handle_t module = build_module(test, source);
        CHECK_RESULTS(test, sl_test_kernel(test, module, "add"), 7);
        CHECK_RESULTS(test, sl_test_kernel(test, module, "add"), 14);
        CHECK_RESULTS(test, sl_test_kernel(test, module, "get"), 14 + id);
    }
}

static void pointers_in_initializers(void **state) {
    skip_producer(SL_CLANG_22);
    const char *source = "global int numbers[3] = {5, 6, 7};"
                         "global int *global ends[2] = {&numbers[0], &numbers[2]};"
                         "kernel void k(global int *out) { out[get_global_id(0)] = *ends[get_global_id(0) % 2]; }";
    CHECK_RESULTS(*state, build_kernel(*state, source), id % 2 ? 7 : 5);
}

/* Neighbouring lanes point into different address spaces. */
#define GENERIC_KERNEL(result)                                                                                         \
    "__attribute__((noinline)) void add(int *p, int n) { *p += n; }" CL(kernel void k(global int *out) {               \
        local int shared[50];                                                                                          \
        int id = get_global_id(0), item = get_local_id(0), own = 1000;                                                 \
        shared[item] = 2000;                                                                                           \
        int *choices[3] = {&own, &shared[item], &out[id]}, *p = choices[id % 3];                                       \
        add(p, id);                                                                                                    \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        out[id] = result;                                                                                              \
    })

static void generic_pointers(void **state) {
    ze_kernel_handle_t kernel = build_kernel(*state, GENERIC_KERNEL(*p + own));
    CHECK_RESULTS(*state, kernel, id % 3 == 0 ? 2000 + 2 * id : id % 3 == 1 ? 3000 + id : 1000 + id);
}

static void generic_pointers_know_their_space(void **state) {
    const char *source = GENERIC_KERNEL((to_private(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_global(p) != 0));
    CHECK_RESULTS(*state, build_kernel(*state, source), 1 << id % 3);
}

static void pointers_loaded_from_memory(void **state) {
    sl_test *test = *state;
    const char *source = "struct node { global struct node *next; int value; };"
                         "kernel void k(global struct node *nodes, global int *out) {"
                         "    int id = get_global_id(0), sum = 0;"
                         "    for (global struct node *node = nodes + id; node; node = node->next)"
                         "        sum += node->value;"
                         "    out[id] = sum;"
                         "}";
    ze_kernel_handle_t kernel = build_kernel(test, source);
    struct node {
        struct node *next;
        int value;
    } *nodes = sl_test_alloc(test, ITEMS * sizeof *nodes);
    int *out = sl_test_alloc(test, ITEMS * sizeof *out);
    for (int id = 0; id < ITEMS; id++)
        nodes[id] = (struct node){id ? &nodes[id / 2] : NULL, id};
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(nodes), SL_ARG(out));
    for (int id = 0; id < ITEMS; id++)
        assert_int_equal(out[id], id + (id ? out[id / 2] : 0));
}

/* From 2048 on, halves are two apart, and ties go to even. */
static void half_arithmetic_rounds_at_each_step(void **state) {
    const char *source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" CL(kernel void k(global int *out) {
        int id = get_global_id(0);
        half2 v = (half2)((half)id, 0.5h);
        v += (half2)(2048.0h, 0.25h);
        out[id] = (int)(v.x - 2048.0h) + (int)(v.y * 400.0h);
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, 300 + (id % 4 == 1 ? id - 1 : id % 4 == 3 ? id + 1 : id));
}

static void half_as_storage(void **state) {
    sl_test *test = *state;
    const char *source =
        CL(kernel void k(global half * p) { vstore_half(-2 * vload_half(get_global_id(0), p), get_global_id(0), p); });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint16_t *p = alloc_at_page_end(test, ITEMS * sizeof *p, false);
    for (int id = 0; id < ITEMS; id++)
        p[id] = 0x3000 + 37 * id;
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(p));
    for (int id = 0; id < ITEMS; id++)
        assert_int_equal(p[id], 0x8000 + 0x400 + 0x3000 + 37 * id);
}

/* clang 22 leaves these as calls by name. */
static void conversions_to_half_and_double(void **state) {
    const char *source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" CL(kernel void k(global int *out) {
        int id = get_global_id(0);
        double2 wide = convert_double2((uint2)(-id - 1, id)) - convert_double(-id - 1);
        half down = convert_half_rtn(2049 + 2 * id), up = convert_half2_rtp((float2)(2049 + 2 * id)).y;
        out[id] = (wide.x == 0x1p32) + (int)wide.y + 1000 * (int)(up - down) + (int)down;
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, 1 + (2 * id + 1) + 2000 + (2048 + 2 * id));
}

static int two_entries_model(int id) {
    int fuel = 3, sum = 0;
    for (bool skip = !(id & 1);; skip = false) {
        for (bool again = !skip; again; fuel -= sum >> 1 & 1) {
            sum += fuel * id;
            again = sum & 2 && fuel > 0;
        }
        sum = sum * 3 + fuel;
        if (!(id & 4) || fuel <= 0)
            return sum;
        fuel--;
    }
}

/* The test of `fuel` leads to both entries of the loop. */
static void branch_to_both_entries_of_a_loop(void **state) {
    const char *source = CL(kernel void k(global volatile int *out) {
        int id = get_global_id(0), fuel = 3, sum = 0;
        if (!(id & 1))
            goto second;
    first:
        out[id] = sum += fuel * id;
        if (sum & 2) {
            out[id] = 0;
            if (fuel-- > 0)
                goto first;
        }
    second:
        out[id] = sum = sum * 3 + fuel;
        if (id & 4 && fuel-- > 0)
            goto first;
    });
    ze_kernel_handle_t kernel = build_kernel(*state, source);
    CHECK_RESULTS(*state, kernel, two_entries_model(id));
}

/* One work-item parts from the rest inside a loop with two entries, whose count is the same for all. */
static void parting_in_a_loop_with_two_entries(void **state) {
    enum { COUNT = 64 };
    ze_kernel_handle_t kernel = build_kernel(*state, CL(kernel void k(global uint * out, global const uint *in, int n) {
        uint id = get_global_id(0), h = 12;
        int fuel = 1;
        if (in[id] == 1)
            goto second;
    first:
        if (id == 0)
            out[64 + n % 3] += n;
    second:
        h = h * 31 + in[(id + h) % 64];
        if (n != 2 && fuel-- > 0)
            goto first;
        out[id] = h;
    }));
    uint32_t *out = sl_test_alloc(*state, (COUNT + 3) * sizeof *out), *in = sl_test_alloc(*state, COUNT * sizeof *in);
    int32_t n = 3;
    RUN(*state, kernel, COUNT, COUNT, SL_ARG(out), SL_ARG(in), SL_ARG(n));
    for (uint32_t id = 0; id <= COUNT; id++)
        assert_int_equal(out[id], id < COUNT ? 12 * 31 * 31 : 2 * n);
}

static void a_short_minimum_meets_its_limit(void **state) {
    enum { COUNT = 64 };
    ze_kernel_handle_t kernel = build_kernel(*state, CL(kernel void k(global ushort * p) {
        ushort least = min(p[get_global_id(0)], (ushort)3);
        p[get_global_id(0)] = least == 1 ? 10 : least == 2 ? 20 : least == 3 ? 33 : 5;
    }));
    uint16_t *p = sl_test_alloc(*state, COUNT * sizeof *p);
    for (int i = 0; i < COUNT; i++)
        p[i] = (uint16_t)i;
    RUN(*state, kernel, COUNT, COUNT, SL_ARG(p));
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(p[i], i == 0 ? 5 : i < 3 ? 10 * i : 33);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(parting_in_a_loop_with_two_entries),
        SL_TEST(a_short_minimum_meets_its_limit),
        SL_TEST(swizzles_and_comparisons),
        SL_TEST(vectors_reinterpreted),
        SL_TEST(arrays_of_three_element_vectors),
        SL_TEST(structs_passed_returned_and_copied),
        SL_TEST(unions_and_bytes_of_private_data),
        SL_TEST(constant_variables),
        SL_TEST(program_scope_variables_last_and_are_shared),
        SL_TEST(pointers_in_initializers),
        SL_TEST(generic_pointers),
        SL_TEST(generic_pointers_know_their_space),
        SL_TEST(pointers_loaded_from_memory),
        SL_TEST(half_arithmetic_rounds_at_each_step),
        SL_TEST(half_as_storage),
        SL_TEST(conversions_to_half_and_double),
        SL_TEST(branch_to_both_entries_of_a_loop),
    };
    return KERNEL_TESTS_MAIN(tests);
}
