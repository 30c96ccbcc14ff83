/* What becomes of a hot kernel on a GPU. tests/tuning/copies.c checks the results, where there is one. */
#include "compile.h"
#include "support/producer.h"

#include <string.h>

#define CL(...) #__VA_ARGS__

static sl_arena arena;

static sl_code hot(const char *source, uint32_t width, uint32_t height, uint64_t columns, uint64_t rows) {
    sl_span program = sl_produce_spirv(source, &(sl_producer_options){.producer = SL_BITCODE});
    sl_request request = request_for(read_program(&arena, program), 0);
    memcpy(request.variant.group_size, (uint32_t[]){width, height, 1}, sizeof request.variant.group_size);
    return compile_hot(&arena, request, (uint64_t[]){columns, rows, 1}, 4096);
}

static int count(sl_code code, const char *words) {
    int found = 0;
    for (const char *at = code.image.data; (at = strstr(at, words)); at++)
        found++;
    return found;
}

static void expect_shape(sl_code code, unsigned lanes, unsigned rows) {
    if (code.lanes != lanes || code.rows != rows)
        fail_msg("%ux%u work-items for each thread, not %ux%u", code.lanes, code.rows, lanes, rows);
}

static void a_product_is_tiled_in_registers(void **state) {
    (void)state;
    sl_code code = hot(CL(kernel void k(global float *c, global float *a, global float *b, int n) {
                           int x = get_global_id(0), y = get_global_id(1);
                           if (x >= n || y >= n)
                               return;
                           float sum = 0;
                           for (int i = 0; i < n; i++)
                               sum += a[y * n + i] * b[i * n + x];
                           c[y * n + x] = sum;
                       }),
                       16, 16, 256, 256);
    expect_shape(code, 4, 4);
    assert_int_equal(code.tile[0], 64);
    assert_true(count(code, "fma.rn") >= 4 * count(code, "ld.global"));
    assert_int_equal(count(code, "ld.global.nc"), count(code, "ld.global"));
}

static void groups_share_the_tiles_that_they_would_fill_alike(void **state) {
    (void)state;
    sl_code code = hot(CL(kernel void k(global float *c, global float *a, global float *b, int n) {
                           local float left[16][16], top[16][16];
                           int x = get_local_id(0), y = get_local_id(1);
                           float sum = 0;
                           for (int t = 0; t < n; t += 16) {
                               left[y][x] = a[get_global_id(1) * n + t + x];
                               top[y][x] = b[(t + y) * n + get_global_id(0)];
                               barrier(CLK_LOCAL_MEM_FENCE);
                               for (int i = 0; i < 16; i++)
                                   sum += left[y][i] * top[i][x];
                               barrier(CLK_LOCAL_MEM_FENCE);
                           }
                           c[get_global_id(1) * n + get_global_id(0)] = sum;
                       }),
                       16, 16, 256, 256);
    expect_shape(code, 4, 4);
    assert_int_equal(code.scratch_bytes, (4 + 4) * sizeof(float[16][16]));
}

static void a_shared_table_is_not_copied_beyond_what_a_card_has(void **state) {
    (void)state;
    const char *source = CL(kernel void k(global uint * p, global const uint *given) {
        local uint table[10240];
        for (int i = get_local_id(0); i < 10240; i += 256)
            table[i] = given[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        p[get_global_id(0)] = table[p[get_global_id(0)]];
    });
    for (uint64_t groups = 4096; groups <= 4097; groups++)
        assert_int_equal(hot(source, 256, 1, groups, 1).scratch_bytes, sizeof(uint32_t[10240]));
}

static void a_large_private_array_is_not_copied(void **state) {
    (void)state;
    sl_code code = hot(CL(kernel void k(global int *p) {
                           volatile int own[4096];
                           own[p[0]] = 1;
                           p[get_global_id(0)] = own[p[1]];
                       }),
                       256, 1, 4096, 1);
    expect_shape(code, 1, 1);
    assert_int_equal(code.other_gangs[0].lanes, 0);
}

static void groups_that_may_wait_for_each_other_stay_apart(void **state) {
    (void)state;
    expect_shape(hot(CL(kernel void k(global volatile int *done) {
                         while (get_group_id(0) && !done[get_group_id(0) - 1]) {
                         }
                         done[get_group_id(0)] = 1;
                     }),
                     64, 1, 1 << 16, 1),
                 1, 1);
    expect_shape(hot(CL(kernel void k(global int *p) {
                         local int slot[64];
                         for (int i = p[get_group_id(0)]; i > 0; i--) {
                             slot[get_local_id(0)] = i;
                             barrier(CLK_LOCAL_MEM_FENCE);
                         }
                         p[get_global_id(0)] = slot[0];
                     }),
                     64, 1, 1 << 16, 1),
                 1, 1);
}

/* Where the last block sticks out, each group needs its own table, which then no longer steers all of them alike. */
static void a_shape_that_proves_impossible_is_given_up(void **state) {
    (void)state;
    const char *source = CL(kernel void k(global int *p, global const int *given) {
        local int table[64];
        table[get_local_id(0)] = given[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (table[5])
            barrier(CLK_GLOBAL_MEM_FENCE);
        p[get_global_id(0)] = table[7];
    });
    assert_true(hot(source, 64, 1, 4096, 1).lanes > 1);
    expect_shape(hot(source, 64, 1, 4097, 1), 1, 1);
}

static void tiny_groups_fill_a_block_only_in_a_large_range(void **state) {
    (void)state;
    const char *source = "kernel void k(global int *p) { p[get_global_id(0)] = get_group_id(0); }";
    assert_int_equal(hot(source, 1, 1, 1 << 20, 1).threads[0], 256);
    sl_code small = hot(source, 1, 1, 1 << 10, 1);
    assert_int_equal(small.threads[0], 1);
    expect_shape(small, 1, 1);
}

static void what_is_written_is_read_through_the_coherent_path(void **state) {
    (void)state;
    sl_code code = hot("kernel void k(global int *p) { p[get_global_id(0)] += 1; }", 64, 1, 64, 1);
    assert_true(count(code, "ld.global") && !count(code, "ld.global.nc"));
    code = hot("kernel void k(global int *p, global int *global *q) { *q[0] = 1; *q[1] = p[0]; }", 64, 1, 64, 1);
    assert_int_equal(count(code, "ld.global.nc"), 0);
}

static void a_small_array_lives_in_registers(void **state) {
    (void)state;
    sl_code code = hot(CL(kernel void k(global float *out, global float *in) {
                           float sorted[9];
                           for (int i = 0; i < 9; i++) {
                               float value = in[get_global_id(0) + i];
                               int at = i;
                               for (; at > 0 && sorted[at - 1] > value; at--)
                                   sorted[at] = sorted[at - 1];
                               sorted[at] = value;
                           }
                           out[get_global_id(0)] = sorted[4];
                       }),
                       64, 1, 64, 1);
    assert_int_equal(count(code, ".local"), 0);
}

static void approximations_of_constants_are_left_to_the_hardware(void **state) {
    (void)state;
    sl_code code = hot("kernel void k(global float *p, int n) { p[get_global_id(0)] /= n + 3; }", 64, 1, 64, 1);
    assert_true(count(code, "div.full") && count(code, "xor.b32"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_is_tiled_in_registers),
        cmocka_unit_test(groups_share_the_tiles_that_they_would_fill_alike),
        cmocka_unit_test(a_shared_table_is_not_copied_beyond_what_a_card_has),
        cmocka_unit_test(a_large_private_array_is_not_copied),
        cmocka_unit_test(groups_that_may_wait_for_each_other_stay_apart),
        cmocka_unit_test(a_shape_that_proves_impossible_is_given_up),
        cmocka_unit_test(tiny_groups_fill_a_block_only_in_a_large_range),
        cmocka_unit_test(what_is_written_is_read_through_the_coherent_path),
        cmocka_unit_test(a_small_array_lives_in_registers),
        cmocka_unit_test(approximations_of_constants_are_left_to_the_hardware),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
