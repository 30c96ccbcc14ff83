/* What the CPU does with small objects: it picks from tables in registers, and gives each thread its own copy of sums.
 * Here every new set of facts gets its code at once. */
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

#define CL(...) #__VA_ARGS__

enum { ITEMS = 1 << 14, GROUP = 64, MOST_ENTRIES = 256 };

static const sl_producer_options from_source = {SL_BITCODE, NULL};
static const uint64_t spread = 0x9e3779b97f4a7c15;

static ze_kernel_handle_t kernel_of(sl_test *test, const char *source) {
    return sl_test_kernel(test, sl_test_build(test, source, &from_source), "k");
}

static uint32_t *new_keys(sl_test *test) {
    uint32_t *keys = sl_test_alloc(test, ITEMS * sizeof *keys);
    for (uint32_t i = 0; i < ITEMS; i++)
        keys[i] = (uint32_t)(i * spread >> 32);
    return keys;
}

static uint64_t entry(uint64_t index, size_t bytes) {
    return ((index + 1) * spread) & (UINT64_MAX >> (64 - 8 * bytes));
}

/* The same table as an argument, a constant, a local variable and a local argument. In the last two, the range of the
 * second index starts ahead of the table or ends behind it. A third of the work-items are off. */
static const char look_ups[] =
    CL(constant T fixed[N] = {ENTRIES};
       kernel void k(global ulong *out, global const uint *keys, global const T *given, local T *shared) {
           local T own[N];
           for (int i = get_local_id(0); i < N; i += get_local_size(0))
               own[i] = shared[i] = given[i];
           barrier(CLK_LOCAL_MEM_FENCE);
           uint key = keys[get_global_id(0)], at = key % N;
           int low = (int)(key & 63) - 40;
           if (key % 3 == 0)
               return;
           ulong sum = given[(int)key % N < 0 ? 0 : (int)key % N] + 3UL * fixed[at] + 5UL * own[at] + 7UL * shared[at];
           if (low >= 0 && low < N)
               sum += 11UL * own[low] + 13UL * shared[N - 1 - low] + 17UL * fixed[low];
           out[get_global_id(0)] = sum;
       });

static uint64_t looked_up(uint32_t key, int count, size_t bytes) {
    int low = (int)(key & 63) - 40, first = (int)key % count;
    uint64_t sum = entry(first < 0 ? 0 : first, bytes) + 15 * entry(key % count, bytes);
    if (low >= 0 && low < count)
        sum += 28 * entry(low, bytes) + 13 * entry(count - 1 - low, bytes);
    return key % 3 ? sum : 0;
}

static void check_table(sl_test *test, const char *type, size_t bytes, int count) {
    char source[MOST_ENTRIES * 24 + 2000];
    char *table = sl_test_alloc(test, count * bytes);
    char *at = source + sprintf(source, "#define T %s\n#define N %d\n#define ENTRIES ", type, count);
    for (int i = 0; i < count; i++) {
        memcpy(table + i * bytes, &(uint64_t){entry(i, bytes)}, bytes);
        at += sprintf(at, "%#lxUL,", entry(i, bytes));
    }
    (void)sprintf(at, "\n%s", look_ups);
    ze_kernel_handle_t kernel = kernel_of(test, source);
    uint32_t *keys = new_keys(test);
    uint64_t *out = sl_test_alloc(test, ITEMS * sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(keys), SL_ARG(table), SL_LOCAL(count * bytes));
    sl_test_launch(test, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = GROUP});
    for (uint32_t i = 0; i < ITEMS; i++)
        assert_int_equal(out[i], looked_up(keys[i], count, bytes));
}

static void tables_of_every_kind(void **state) {
    static const char *const types[] = {"uchar", "ushort", "uint", "ulong"};
    static const int counts[] = {5, 16, 45, 200, MOST_ENTRIES};
    for (size_t type = 0; type < SL_COUNT(types); type++)
        for (size_t i = 0; i < SL_COUNT(counts); i++)
            check_table(*state, types[type], (size_t)1 << type, counts[i]);
}

static void a_table_changes_its_size(void **state) {
    ze_kernel_handle_t kernel = kernel_of(*state, CL(kernel void k(global uint * keys, global const uint *table) {
        keys[get_global_id(0)] = table[keys[get_global_id(0)]];
    }));
    uint32_t *keys = new_keys(*state);
    for (uint32_t turn = 0; turn < 12; turn++) {
        uint32_t count = 8 << (turn % 6), skipped = turn < 6 ? 0 : 3, *table = sl_test_alloc(*state, 4UL * count);
        for (uint32_t i = 0; i < count; i++)
            table[i] = i * i;
        for (uint32_t i = 0; i < ITEMS; i++)
            keys[i] = i * 7 % count - skipped;
        table += skipped;
        SL_TEST_ARGS(kernel, SL_ARG(keys), SL_ARG(table));
        sl_test_launch(*state, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = GROUP});
        for (uint32_t i = 0; i < ITEMS; i++)
            assert_int_equal(keys[i], (i * 7 % count) * (i * 7 % count));
    }
}

static void sums_reach_their_objects(void **state) {
    enum { BINS = 100, LAUNCHES = 3 };
    const char *source = CL(kernel void k(global uint * bins, global atomic_ulong * total, global const uint *keys) {
        uint key = keys[get_global_id(0)];
        if (key & 1)
            atomic_add(bins + key % 100, key);
        atomic_dec(bins + key / 100 % 100);
        atomic_fetch_add_explicit(total + 1, (ulong)key, memory_order_relaxed, memory_scope_device);
    });
    ze_kernel_handle_t kernel = kernel_of(*state, source);
    uint32_t *keys = new_keys(*state), *bins = sl_test_alloc(*state, BINS * sizeof *bins), expected[BINS] = {0};
    uint64_t *total = sl_test_alloc(*state, 2 * sizeof *total), sum = 0;
    SL_TEST_ARGS(kernel, SL_ARG(bins), SL_ARG(total), SL_ARG(keys));
    for (int launch = 0; launch < LAUNCHES; launch++) {
        sl_test_launch(*state, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = GROUP});
        for (uint32_t i = 0; i < ITEMS; i++) {
            expected[keys[i] % BINS] += keys[i] & 1 ? keys[i] : 0;
            expected[keys[i] / BINS % BINS]--;
            sum += keys[i];
        }
        assert_memory_equal(bins, expected, sizeof expected);
        assert_memory_equal(total, ((uint64_t[]){0, sum}), 2 * sizeof *total);
    }
}

/* A work-item must see its own addition, by whatever name it reads the sum. */
static void a_sum_that_is_read_is_not_held_back(void **state) {
    const char *source = CL(kernel void k(global uint * sums, global const uint *same, global uint *out) {
        atomic_add(sums + get_global_id(0), 5);
        out[get_global_id(0)] = same[get_global_id(0)];
    });
    ze_kernel_handle_t kernel = kernel_of(*state, source);
    uint32_t *sums = sl_test_alloc(*state, GROUP * sizeof *sums), *out = new_keys(*state);
    uint32_t *other = sl_test_alloc(*state, GROUP * sizeof *other);
    for (uint32_t launch = 1; launch <= 4; launch++) {
        uint32_t *same = launch % 2 ? other : sums;
        SL_TEST_ARGS(kernel, SL_ARG(sums), SL_ARG(same), SL_ARG(out));
        sl_test_launch(*state, kernel, (sl_dim){.x = GROUP}, (sl_dim){.x = GROUP});
        for (uint32_t i = 0; i < GROUP; i++)
            assert_int_equal(out[i], same == sums ? 5 * launch : 0);
    }
}

/* A lone work-item's loop is vectorized, but each round must still see what the last one wrote. */
static void a_lone_loop_keeps_its_order(void **state) {
    const char *source = CL(kernel void k(global uint * to, global const uint *from, int count) {
        for (int i = 0; i < count; i++)
            to[i] = from[i] + 1;
    });
    ze_kernel_handle_t kernel = kernel_of(*state, source);
    for (uint32_t distance = 1; distance < 200; distance *= 3) {
        uint32_t *from = sl_test_alloc(*state, ITEMS * sizeof *from), *to = from + distance, count = 1001;
        SL_TEST_ARGS(kernel, SL_ARG(to), SL_ARG(from), SL_ARG(count));
        sl_test_launch(*state, kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
        for (uint32_t i = 0; i <= count; i++)
            assert_int_equal(to[i], i < count ? i / distance + 1 : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(tables_of_every_kind),        SL_TEST(a_table_changes_its_size),
        SL_TEST(sums_reach_their_objects),    SL_TEST(a_sum_that_is_read_is_not_held_back),
        SL_TEST(a_lone_loop_keeps_its_order),
    };
    return SL_TEST_MAIN(tests);
}
