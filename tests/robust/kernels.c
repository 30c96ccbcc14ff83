/* One case of each kind that tests/kernels goes through in depth, here through both APIs. */
#include "doors.h"

#include <limits.h>
#include <sys/mman.h>

enum { ITEMS = 1024, PAGE = 4096 };

static int data[ITEMS];

static void run_on_zeros(void **state, const char *source, door_job job) {
    job.data = memset(data, 0, sizeof data);
    job.count = ITEMS;
    build_and_run(*state, input_for(source), job);
}

#define VALUE(...) .value = {&(__VA_ARGS__), sizeof(__VA_ARGS__)}

static void barriers_in_loops_conditions_and_calls(void **state) {
    const char *source = CL(
        int pass(local int *ring, int mine) {
            int id = get_local_id(0);
            ring[id] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            mine = ring[(id + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            return mine;
        } kernel void k(global int *p, int n) {
            local int ring[64];
            int mine = get_local_id(0), odd = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j <= i; j++) {
                    if (get_local_id(0) & 1)
                        odd++;
                    if (j != 1)
                        mine = pass(ring, mine);
                }
            p[get_global_id(0)] = mine + 100 * odd;
        });
    for (int group = 1; group <= 64; group *= 8) {
        run_on_zeros(state, source, (door_job){.group = group, VALUE((int){4})});
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(data[i], (i + 7) % group + 1000 * (i % group & 1));
    }
}

static void items_that_leave_count_as_arrived(void **state) {
    run_on_zeros(state, CL(kernel void k(global int *p, int n) {
                     if (get_global_id(0) >= n)
                         return;
                     p[get_global_id(0)]++;
                     barrier(CLK_GLOBAL_MEM_FENCE);
                     p[get_global_id(0)]++;
                 }),
                 (door_job){.group = 64, VALUE((int){1000})});
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(data[i], i < 1000 ? 2 : 0);
}

static void a_large_private_array_crosses_a_barrier(void **state) {
    run_on_zeros(state, CL(kernel void k(global int *p) {
                     int own[4096], id = get_global_id(0);
                     for (int i = 0; i < 4096; i++)
                         own[i] = id + i;
                     barrier(CLK_GLOBAL_MEM_FENCE);
                     p[id] = own[4095 - p[id]];
                 }),
                 (door_job){.group = ITEMS});
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(data[i], i + 4095);
}

static void division_raises_no_signal(void **state) {
    run_on_zeros(state, CL(kernel void k(global int *p, int n) {
                     int divisor = (int)get_global_id(0) - 1;
                     p[get_global_id(0)] = n / divisor + n % divisor;
                 }),
                 (door_job){VALUE((int){INT_MIN})});
    for (int i = 2; i < ITEMS; i++)
        assert_int_equal(data[i], INT_MIN / (i - 1) + INT_MIN % (i - 1));
}

static void idle_lanes_and_vectors_of_three_stop_at_the_end(void **state) {
    enum { COUNT = 3 * 37 };
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    int *last = (int *)(pages + PAGE) - COUNT;
    build_and_run(*state, input_for(CL(kernel void k(global int *p, int n) {
        size_t id = get_global_id(0);
        if (id < n)
            vstore3(vload3(id, p) + (int3)(1, 2, sizeof(int3)), id, p);
    })),
                  (door_job){last, COUNT, .items = 64, VALUE((int){COUNT / 3}), .in_place = true});
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(last[i], i % 3 == 2 ? 16 : i % 3 + 1);
    munmap(pages, 2 * PAGE);
}

static void thousands_of_statements(void **state) {
    run_on_zeros(state,
                 "#define TEN(s) s s s s s s s s s s\n"
                 "kernel void k(global int *p) { uint x = get_global_id(0);"
                 "TEN(TEN(TEN(x = x * 5 + 1; x ^= x >> 7;))) p[get_global_id(0)] = x; }",
                 (door_job){0});
    unsigned x = ITEMS - 1;
    for (int i = 0; i < 1000; i++) {
        x = x * 5 + 1;
        x ^= x >> 7;
    }
    assert_int_equal((unsigned)data[ITEMS - 1], x);
}

static void a_struct_arrives_whole(void **state) {
    struct {
        char small;
        _Alignas(32) int wide[8];
        double first, second;
        short tail;
    } value = {1, {[7] = 20}, 300, 4000, 5};
    run_on_zeros(state,
                 CL(
                     typedef struct {
                         char small;
                         int8 wide;
                         double first, second;
                         short tail;
                     } record;
                     kernel void k(global int *p, record r) {
                         p[get_global_id(0)] = r.small + r.wide.s7 + r.first + r.second + 10000 * r.tail;
                     }),
                 (door_job){VALUE(value)});
    assert_int_equal(data[ITEMS - 1], 54321);
}

static void each_printf_is_whole_and_out_by_the_end(void **state) {
    fflush(stdout);
    int usual = dup(STDOUT_FILENO), file = memfd_create("output", 0);
    if (usual < 0 || file < 0)
        abort();
    dup2(file, STDOUT_FILENO);
    run_on_zeros(state, CL(kernel void k(global int *p) { printf("%v2hhd %v16hld\n", (char2)(1, 2), (int16)7); }),
                 (door_job){0});
    dup2(usual, STDOUT_FILENO);
    const char line[] = "1,2 7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7\n";
    char found[sizeof line] = "";
    assert_int_equal(lseek(file, 0, SEEK_END), ITEMS * strlen(line));
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(pread(file, found, strlen(line), i * strlen(line)), strlen(line));
        assert_string_equal(found, line);
    }
    close(file);
    close(usual);
}

static void ids_go_past_31_bits(void **state) {
    run_on_zeros(state, CL(kernel void k(global int *p) {
                     if (get_global_id(0) == get_global_size(0) - 1)
                         p[0] = get_global_id(0) >> 10;
                 }),
                 (door_job){.items = (UINT64_C(1) << 31) + 2048, .group = 1024});
    assert_int_equal(data[0], (1 << 21) + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DOOR_TEST(barriers_in_loops_conditions_and_calls),
        DOOR_TEST(items_that_leave_count_as_arrived),
        DOOR_TEST(a_large_private_array_crosses_a_barrier),
        DOOR_TEST(division_raises_no_signal),
        DOOR_TEST(idle_lanes_and_vectors_of_three_stop_at_the_end),
        DOOR_TEST(thousands_of_statements),
        DOOR_TEST(a_struct_arrives_whole),
        DOOR_TEST(each_printf_is_whole_and_out_by_the_end),
        DOOR_TEST(ids_go_past_31_bits),
    };
    return DOOR_TESTS_MAIN(tests);
}
