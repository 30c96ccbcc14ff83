/* Functions of sub-groups and work-groups, against plain C, for groups of many shapes and each size of sub-group. */
#include "kernels/builds.h"

#include <stdio.h>
#include <string.h>

enum { GROUPS = 40, MOST_RESULTS = 20 };

static const struct {
    sl_dim group;
    uint32_t width; /* To require, or zero. */
} shapes[] = {{{64, 1, 1}, 0}, {{100, 1, 1}, 0}, {{7, 1, 1}, 0},  {{1, 1, 1}, 0},   {{32, 4, 1}, 0}, {{5, 5, 3}, 8},
              {{8, 1, 1}, 0},  {{8, 6, 2}, 32},  {{90, 1, 1}, 4}, {{48, 3, 1}, 64}, {{512, 2, 1}, 0}};

/* One work-item, and the inputs of its group. */
typedef struct {
    const int64_t *in;
    uint32_t items, width, id;
    uint32_t first, size, lane; /* Of its sub-group. */
} item;

/* Stands for a result that the specification leaves undefined. */
#define ANY INT64_MIN

static const char frame[] =
    "%s kernel void k(global const long *in, global long *all) {"
    "uint id = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));"
    "uint place = get_group_id(0) * get_local_size(0) * get_local_size(1) * get_local_size(2) + id;"
    "uint lane = get_sub_group_local_id();"
    "global long *out = all + %d * place;"
    "long x = in[place]; %s }";

static void check_shape(sl_test *test, size_t shape, const char *body, void (*expect)(item, int64_t *)) {
    char attribute[64] = "", source[4096];
    if (shapes[shape].width)
        (void)snprintf(attribute, sizeof attribute, "__attribute__((intel_reqd_sub_group_size(%u)))",
                       shapes[shape].width);
    (void)snprintf(source, sizeof source, frame, attribute, MOST_RESULTS, body);
    ze_kernel_handle_t kernel = build_kernel(test, source);
    ze_kernel_properties_t properties = {0};
    ZE_OK(zeKernelGetProperties(kernel, &properties));
    assert_int_equal(properties.requiredSubgroupSize, shapes[shape].width);

    sl_dim group = shapes[shape].group;
    uint32_t items = group.x * group.y * group.z, width = properties.maxSubgroupSize, total = GROUPS * items;
    int64_t *in = sl_test_alloc(test, total * sizeof *in);
    int64_t *out = sl_test_alloc(test, sizeof *out * total * MOST_RESULTS);
    for (uint32_t i = 0; i < total; i++)
        in[i] = (int64_t)((i + 1) * UINT64_C(0x9e3779b97f4a7c15)) >> 24;
    SL_TEST_ARGS(kernel, SL_ARG(in), SL_ARG(out));
    sl_test_launch(test, kernel, (sl_dim){GROUPS * group.x, group.y, group.z}, group);
    for (uint32_t i = 0; i < total; i++) {
        uint32_t id = i % items, first = id - id % width;
        int64_t expected[MOST_RESULTS] = {0};
        expect((item){in + i - id, items, width, id, first, SL_MIN(width, items - first), id - first}, expected);
        for (uint32_t n = 0; n < MOST_RESULTS; n++)
            if (expected[n] != ANY && out[i * MOST_RESULTS + n] != expected[n])
                fail_msg("shape %zu, item %u, result %u: %ld, not %ld", shape, i, n, out[i * MOST_RESULTS + n],
                         expected[n]);
    }
}

static void check(sl_test *test, const char *body, void (*expect)(item, int64_t *)) {
    for (size_t shape = 0; shape < SL_COUNT(shapes); shape++)
        if (test->is_cpu || shapes[shape].width <= 32)
            check_shape(test, shape, body, expect);
}

static int64_t in_lane(item it, uint32_t lane) {
    return lane < it.size ? it.in[it.first + lane] : ANY;
}

static void expect_uniform(item it, int64_t *out) {
    int64_t *next = out;
    *next++ = it.size;
    *next++ = it.width;
    *next++ = (it.items + it.width - 1) / it.width;
    *next++ = it.id / it.width;
    *next++ = it.lane;
    *next++ = in_lane(it, it.size / 2);
    *next++ = in_lane(it, it.lane ^ 1);
    *next++ = in_lane(it, it.lane - 3);
    *next++ = in_lane(it, (uint32_t)in_lane(it, it.lane) % it.size);
    next[2] = INT32_MAX;
    next[5] = true;
    for (uint32_t lane = 0; lane < it.size; lane++) {
        int64_t x = in_lane(it, lane);
        next[0] += x;
        next[1] += lane <= it.lane ? x & 255 : 0;
        next[2] = lane < it.lane ? SL_MIN(next[2], (int32_t)x) : next[2];
        next[3] = SL_MAX(next[3], (uint32_t)x);
        next[4] |= (x & 15) == 0;
        next[5] &= (x & 15) != 1;
    }
}

static void whole_sub_groups(void **state) {
    check(*state,
          CL(out[0] = get_sub_group_size(); out[1] = get_max_sub_group_size(); out[2] = get_num_sub_groups();
             out[3] = get_sub_group_id(); out[4] = lane; out[5] = sub_group_broadcast(x, get_sub_group_size() / 2);
             out[6] = sub_group_shuffle_xor(x, 1); out[7] = sub_group_shuffle_up(x, 3);
             out[8] = sub_group_shuffle(x, (uint)x % get_sub_group_size()); out[9] = sub_group_reduce_add(x);
             out[10] = sub_group_scan_inclusive_add((float)(x & 255)); out[11] = sub_group_scan_exclusive_min((int)x);
             out[12] = sub_group_reduce_max((uint)x); out[13] = !!sub_group_any((x & 15) == 0);
             out[14] = !!sub_group_all((x & 15) != 1);),
          expect_uniform);
}

static void expect_active(item it, int64_t *out) {
    int64_t own = in_lane(it, it.lane);
    bool is_first = true;
    for (uint32_t lane = 0; lane < it.size && own & 6; lane++) {
        int64_t x = in_lane(it, lane);
        if (!(x & 6))
            continue;
        out[0] |= (int64_t)((uint64_t)(x & 1) << lane);
        out[1] = is_first ? lane == it.lane : out[1];
        out[2] = is_first ? x : out[2];
        out[3] += x;
        out[4] ^= lane < it.lane ? (uint16_t)x : 0;
        out[5] += lane / 4 == it.lane / 4 ? x & 255 : 0;
        out[6] += lane <= it.lane && x & 1;
        is_first = false;
    }
    for (uint32_t lane = 0; lane < it.size; lane++)
        out[7] += SL_MIN(in_lane(it, lane) & 3, own & 3);
}

static void some_lanes(void **state) {
    check(*state,
          CL(if (x & 6) {
              uint4 odd = sub_group_ballot(x & 1);
              out[0] = upsample(odd.y, odd.x);
              out[1] = !!sub_group_elect();
              out[2] = sub_group_broadcast_first(x);
              out[3] = sub_group_non_uniform_reduce_add(x);
              out[4] = sub_group_non_uniform_scan_exclusive_xor((ushort)x);
              out[5] = sub_group_clustered_reduce_add((double)(x & 255), 4);
              out[6] = sub_group_ballot_inclusive_scan(odd);
          } sub_group_barrier(CLK_LOCAL_MEM_FENCE);
             for (int round = 0; round < (x & 3); round++) out[7] += sub_group_non_uniform_reduce_add(1);),
          expect_active);
}

static void expect_work_group(item it, int64_t *out) {
    out[3] = INT32_MIN;
    for (uint32_t id = 0; id < it.items; id++) {
        out[0] += it.in[id];
        out[1] += id <= it.id ? it.in[id] & 255 : 0;
        out[2] |= (it.in[id] & 63) == 0;
        out[3] = id < it.id ? SL_MAX(out[3], (int32_t)it.in[id]) : out[3];
        for (int round = 0; round < 3; round++)
            out[5] += (it.in[id] >> round) & 1;
    }
    out[4] = it.in[it.items - 1];
    out[6] = it.in[it.first + (it.lane + 1) % it.size];
}

static void whole_groups(void **state) {
    check(*state,
          CL(local long shared[1024]; out[0] = work_group_reduce_add(x);
             out[1] = work_group_scan_inclusive_add((float)(x & 255)); out[2] = !!work_group_any((x & 63) == 0);
             out[3] = work_group_scan_exclusive_max((int)x);
             out[4] = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1);
             for (int round = 0; round < get_num_groups(0) / 13; round++) out[5] +=
             work_group_reduce_add((uint)(x >> round) & 1);
             shared[id] = x; sub_group_barrier(CLK_LOCAL_MEM_FENCE);
             out[6] = shared[id - lane + (lane + 1) % get_sub_group_size()];),
          expect_work_group);
}

static void a_size_that_the_device_lacks_fails_the_build(void **state) {
    const char *log =
        sl_test_build_log(*state, produce(*state, "__attribute__((intel_reqd_sub_group_size(12))) kernel void k() {}"));
    assert_non_null(strstr(log, "requires sub-groups of 12"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(whole_sub_groups),
        SL_TEST(some_lanes),
        SL_TEST(whole_groups),
        SL_TEST(a_size_that_the_device_lacks_fails_the_build),
    };
    return KERNEL_TESTS_MAIN(tests);
}
