/* Barriers in every legal place, and items that leave ahead of them. */
#include "kernels/builds.h"

enum { GROUPS = 2, MAX_GROUP = 1024 };

static const sl_dim group_sizes[] = {{1, 1, 1}, {2, 1, 1}, {7, 1, 1},   {16, 1, 1}, {33, 1, 1},  {64, 1, 1},
                                     {1, 9, 1}, {5, 3, 1}, {16, 16, 1}, {3, 2, 5},  {1024, 1, 1}};

/* Each kernel that follows takes steps, in which the items of a group pass their values round a ring. The tests of
 * the local id on both sides of the barrier are the same, which tempts an optimiser to copy the barrier. */
#define STEP_SOURCE                                                                                                    \
    "uint items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }"                           \
    "uint item(void) { return get_local_linear_id(); }"                                                                \
    "uint take_step(local uint *ring, uint value, uint salt) {"                                                        \
    "    uint kept = value * 3 + salt;"                                                                                \
    "    if (item() % 3 == 0)"                                                                                         \
    "        value += 5;"                                                                                              \
    "    ring[item()] = value;"                                                                                        \
    "    barrier(CLK_LOCAL_MEM_FENCE);"                                                                                \
    "    if (item() % 3 == 0)"                                                                                         \
    "        kept ^= 0x55;"                                                                                            \
    "    value = ring[(item() + 1) % items()] + kept;"                                                                 \
    "    barrier(CLK_LOCAL_MEM_FENCE);"                                                                                \
    "    return value;"                                                                                                \
    "}"

#define RING_KERNEL(...)                                                                                               \
    STEP_SOURCE CL(kernel void k(global uint *data, local uint *ring, uint n) {                                        \
        uint group = get_group_id(0), value = data[group * items() + item()];                                          \
        __VA_ARGS__ data[group * items() + item()] = value;                                                            \
    })

typedef struct {
    uint32_t *values;
    uint32_t items, group, n;
} ring;

static void take_step(const ring *ring, uint32_t salt) {
    uint32_t passed[MAX_GROUP];
    for (uint32_t i = 0; i < ring->items; i++)
        passed[i] = ring->values[i] + (i % 3 == 0 ? 5 : 0);
    for (uint32_t i = 0; i < ring->items; i++)
        ring->values[i] = passed[(i + 1) % ring->items] + ((ring->values[i] * 3 + salt) ^ (i % 3 == 0 ? 0x55 : 0));
}

static void check_ring(sl_test *test, const char *source, void (*model)(const ring *)) {
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t expected[GROUPS * MAX_GROUP], *data = sl_test_alloc(test, sizeof expected);
    for (const sl_dim *size = group_sizes; size < group_sizes + SL_COUNT(group_sizes); size++) {
        uint32_t items = size->x * size->y * size->z;
        for (uint32_t n = 0; n < 4; n++) {
            for (uint32_t i = 0; i < SL_COUNT(expected); i++)
                data[i] = expected[i] = i * 2654435761U;
            SL_TEST_ARGS(kernel, SL_ARG(data), SL_LOCAL(items * sizeof *data), SL_ARG(n));
            sl_test_launch(test, kernel, (sl_dim){GROUPS * size->x, size->y, size->z}, *size);
            for (uint32_t group = 0; group < GROUPS; group++)
                model(&(ring){expected + group * items, items, group, n});
            assert_memory_equal(data, expected, sizeof expected);
        }
    }
}

static void nested_loops_model(const ring *ring) {
    for (uint32_t i = 0; i < ring->n; i++) {
        for (uint32_t j = 0; j <= i + ring->group; j++)
            take_step(ring, j);
        for (uint32_t item = 0; item < ring->items; item++)
            for (uint32_t j = 0; j < item % 4; j++)
                ring->values[item] = ring->values[item] * 5 + i;
    }
}

static void in_nested_loops(void **state) {
    const char *source = RING_KERNEL(for (uint i = 0; i < n; i++) {
        for (uint j = 0; j <= i + group; j++)
            value = take_step(ring, value, j);
        for (uint j = 0; j < item() % 4; j++)
            value = value * 5 + i;
    });
    check_ring(*state, source, nested_loops_model);
}

static void conditions_model(const ring *ring) {
    take_step(ring, (ring->n + ring->group) % 2 ? 1 : 2);
    if (ring->n > 1)
        take_step(ring, 3);
}

/* The first condition is read from local memory, and the second is made of the item's id. */
static void under_conditions_known_at_run_time(void **state) {
    const char *source = RING_KERNEL({
        ring[item()] = n + group;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint shared = ring[items() - 1 - item()];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (shared % 2)
            value = take_step(ring, value, 1);
        else
            value = take_step(ring, value, 2);
        if (item() < n / 2 * 4096)
            value = take_step(ring, value, 3);
    });
    check_ring(*state, source, conditions_model);
}

static void two_entries_model(const ring *ring) {
    for (uint32_t turn = (ring->n + ring->group) % 2; turn < 2 * ring->n + 2; turn++)
        take_step(ring, turn % 2);
}

static void in_a_loop_with_two_entries(void **state) {
    const char *source = RING_KERNEL({
        uint left = n;
        if ((n + group) % 2)
            goto second;
    first:
        value = take_step(ring, value, 0);
    second:
        value = take_step(ring, value, 1);
        if (left--)
            goto first;
    });
    check_ring(*state, source, two_entries_model);
}

/* Items count their visits in memory, so one that ran twice would show. */
#define EXIT_KERNEL(...)                                                                                               \
    CL(kernel void k(global uint *visits, global uint *sums, local uint *tile, uint n, uint rounds) {                  \
        uint id = get_global_id(0), item = get_local_id(0), sum = 0;                                                   \
        uint present = min((uint)get_local_size(0), n - (id - item));                                                  \
        visits[id] += 1;                                                                                               \
        for (uint round = 0; round < rounds; round++) {                                                                \
            if (id >= n)                                                                                               \
                __VA_ARGS__;                                                                                           \
            tile[item] = id + round;                                                                                   \
            barrier(CLK_LOCAL_MEM_FENCE);                                                                              \
            sum += tile[present - 1 - item];                                                                           \
            visits[id] += 16;                                                                                          \
            barrier(CLK_LOCAL_MEM_FENCE);                                                                              \
        }                                                                                                              \
        sums[id] = sum;                                                                                                \
    })

static void check_exit(sl_test *test, ze_kernel_handle_t kernel, uint32_t group, uint32_t padding) {
    uint32_t items = 3 * group, n = items - padding, rounds = 2;
    uint32_t *visits = sl_test_alloc(test, items * sizeof *visits), *sums = sl_test_alloc(test, items * sizeof *sums);
    RUN(test, kernel, items, group, SL_ARG(visits), SL_ARG(sums), SL_LOCAL(group * sizeof *sums), SL_ARG(n),
        SL_ARG(rounds));
    for (uint32_t id = 0; id < items; id++) {
        uint32_t first = id - id % group, mirror = SL_MIN(first + group, n) - 1 - id % group;
        assert_int_equal(visits[id], id < n ? 33 : 1);
        assert_int_equal(sums[id], id < n ? 2 * mirror + 1 : 0);
    }
}

static void check_exits(sl_test *test, const char *source, bool some_leave) {
    static const uint32_t groups[] = {4, 19, 64, 256};
    ze_kernel_handle_t kernel = build_kernel(test, source);
    for (const uint32_t *group = groups; group < groups + SL_COUNT(groups); group++) {
        const uint32_t paddings[] = {0, 1, *group / 2, *group - 1, *group};
        for (size_t i = 0; i < (some_leave ? SL_COUNT(paddings) : 1); i++)
            check_exit(test, kernel, *group, paddings[i]);
    }
}

static void after_a_return(void **state) {
    check_exits(*state, EXIT_KERNEL(return), true);
}

/* A producer that optimises takes the test for an assumption and drops it. */
static void after_an_unreachable_instruction(void **state) {
    check_exits(*state, EXIT_KERNEL(__builtin_unreachable()), !producer_optimizes());
}

/* Items leave one by one, from the last down, and the first collects what each wrote as it left. */
static void after_a_return_that_stores(void **state) {
    enum { GROUP = 48 };
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * out, local uint * wills) {
        uint item = get_local_id(0);
        wills[item] = 0;
        for (uint leaver = get_local_size(0) - 1; leaver > 0; leaver--) {
            if (item == leaver) {
                wills[item] = item + 100;
                return;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item == 0)
                out[leaver] = wills[leaver];
        }
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *out = sl_test_alloc(test, GROUP * sizeof *out);
    RUN(test, kernel, GROUP, GROUP, SL_ARG(out), SL_LOCAL(GROUP * sizeof *out));
    for (uint32_t i = 1; i < GROUP; i++)
        assert_int_equal(out[i], i + 100);
}

static void orders_global_memory(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * scratch, global uint * out) {
        size_t id = get_global_id(0);
        scratch[id] = 3 * id;
        work_group_barrier(CLK_GLOBAL_MEM_FENCE);
        out[id] = scratch[id - 2 * get_local_id(0) + get_local_size(0) - 1];
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *scratch = sl_test_alloc(test, 400 * sizeof *scratch), *out = sl_test_alloc(test, 400 * sizeof *out);
    RUN(test, kernel, 400, 200, SL_ARG(scratch), SL_ARG(out));
    for (uint32_t id = 0; id < 400; id++)
        assert_int_equal(out[id], 3 * (id - 2 * (id % 200) + 199));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(in_nested_loops),
        SL_TEST(under_conditions_known_at_run_time),
        SL_TEST(in_a_loop_with_two_entries),
        SL_TEST(after_a_return),
        SL_TEST(after_an_unreachable_instruction),
        SL_TEST(orders_global_memory),
        SL_TEST(after_a_return_that_stores),
    };
    return KERNEL_TESTS_MAIN(tests);
}
