/* Long runs. `robust-endurance full` takes the sizes of docs/testing.md. */
#include "base/thread.h"
#include "doors.h"

#include <malloc.h>

enum { THREADS = 16, LAUNCHES_PER_JOB = 1000 };

static struct {
    unsigned seconds, launches, builds;
} size = {1, 50000, 60};

typedef struct {
    void *session, *program;
    sl_span input;
    uint64_t deadline;
    atomic_uint rounds, seeds;
} shared_work;

static void *share(void *data) {
    shared_work *work = data;
    unsigned seed = work->seeds++;
    do {
        door_job job = {.count = 64 << rand_r(&seed) % 12,
                        .group = 64 >> rand_r(&seed) % 2,
                        .launches = 1 + rand_r(&seed) % 8,
                        .immediate = rand_r(&seed) % 2};
        void *own = rand_r(&seed) % 256 ? NULL : must_build(work->session, work->input);
        expect_increments(work->session, own ? own : work->program, job);
        if (own)
            api->release(own);
        work->rounds++;
    } while (sl_now() < work->deadline);
    return NULL;
}

static void threads_share_a_context_a_queue_and_a_program(void **state) {
    setenv("CMOCKA_TEST_ABORT", "1", true); /* cmocka cannot fail a test from another thread. */
    shared_work work = {*state, .input = input_for(increment)};
    work.program = must_build(*state, work.input);
    work.deadline = sl_deadline(size.seconds * UINT64_C(1000000000));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, share, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    api->release(work.program);
    print_message("%u jobs\n", work.rounds);
}

typedef struct {
    long heap_kib, resident_kib, mappings, descriptors;
} usage;

static usage measure(void) {
    struct mallinfo2 heap = mallinfo2();
    usage now = {(long)(heap.uordblks + heap.hblkhd) >> 10, .descriptors = (long)count_paths("/proc/self/fd/*")};
    FILE *file = fopen("/proc/self/smaps", "re");
    for (char line[512]; file && fgets(line, sizeof line, file);) {
        now.mappings += strncmp(line, "Rss:", 4) == 0;
        now.resident_kib += strncmp(line, "Rss:", 4) == 0 ? strtol(line + 4, NULL, 10) : 0;
    }
    assert_true(file && fclose(file) == 0);
    return now;
}

/* The first tenth fills the driver's pools. A hot kernel may get its few rivals, and their compiler, at any time. */
static void expect_flat(void *session, void *program, unsigned rounds, void (*round)(void *, void *, unsigned)) {
    usage before = {0};
    for (unsigned i = 0; i < rounds + rounds / 10; i++) {
        if (i == rounds / 10)
            before = measure();
        round(session, program, i);
    }
    usage after = measure();
    print_message("heap %ld to %ld KiB, resident %ld to %ld KiB, %ld to %ld mappings, %ld to %ld descriptors\n",
                  before.heap_kib, after.heap_kib, before.resident_kib, after.resident_kib, before.mappings,
                  after.mappings, before.descriptors, after.descriptors);
    assert_true(after.descriptors <= before.descriptors + 1);
    if (SANITIZED)
        return; /* They hold freed memory back, and find leaks themselves. */
    assert_true(after.heap_kib <= before.heap_kib + 256 && after.resident_kib <= before.resident_kib + 8192);
    assert_true(after.mappings <= before.mappings + 24);
}

static void launch_many(void *session, void *program, unsigned round) {
    expect_increments(session, program, (door_job){.count = 256, .launches = LAUNCHES_PER_JOB, .immediate = round % 2});
}

static void launches_leave_nothing(void **state) {
    void *program = must_build(*state, input_for(increment));
    expect_flat(*state, program, size.launches / LAUNCHES_PER_JOB, launch_many);
    api->release(program);
}

static void build_one(void *session, void *spirv, unsigned round) {
    int data[4] = {(int)round};
    build_and_run(session, *(sl_span *)spirv, (door_job){data, SL_COUNT(data), .group = 1});
    assert_int_equal(data[0], round + 1);
}

/* The cache is off, so each one is compiled. */
static void builds_leave_nothing(void **state) {
    sl_span spirv = sl_produce_spirv("kernel void k(global int *p) { p[get_global_id(0)]++; }", NULL);
    expect_flat(*state, &spirv, size.builds, build_one);
    free((void *)spirv.data);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "full") == 0)
        size = (typeof(size)){300, 1000000, 10000};
    const struct CMUnitTest tests[] = {DOOR_TEST(launches_leave_nothing), DOOR_TEST(builds_leave_nothing),
                                       DOOR_TEST(threads_share_a_context_a_queue_and_a_program)};
    return DOOR_TESTS_MAIN(tests);
}
