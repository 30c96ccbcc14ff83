/* The counters that this machine really has. Each test is skipped if its group is not listed. */
#include "metrics/reports.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 256 << 20, ITEMS = BYTES / 4, PAGES = 2048, PAGE = 4096 };

static reports measure_on(sl_test *test, const char *name, void *memory, uint32_t items) {
    ze_kernel_handle_t kernel = new_increment(test, memory);
    if (!find_group(test, name))
        skip();
    return measure(test, activate(test, name, NULL), kernel, (sl_dim){.x = items}, (sl_dim){.x = 64});
}

static reports measure_stream(sl_test *test, const char *name) {
    return measure_on(test, name, new_memory(test, ZE_MEMORY_TYPE_DEVICE, BYTES), ITEMS);
}

static void expect(reports one, const char *name, uint64_t least, uint64_t most) {
    print_message("%s: %" PRIu64 "\n", name, total_of(one, name));
    assert_in_range(total_of(one, name), least, most);
}

static void first_touches_are_page_faults(void **state) {
    const size_t size = (size_t)PAGES * PAGE;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    reports first = measure_on(*state, "CpuThreads", memory, size / 4);
    expect(first, "MinorFaults", PAGES, 3ULL * PAGES);
    expect(first, "CpuTime", 1, UINT64_MAX);
    expect(measure_on(*state, "CpuThreads", memory, size / 4), "MinorFaults", 0, PAGES / 4);
    munmap(memory, size);
}

static void a_child_measures_for_itself(void **state) {
    sl_test *test = *state;
    uint32_t *memory = sl_test_alloc(test, PAGE);
    measure_on(test, "CpuThreads", memory, 64);
    pid_t child = fork();
    if (!child) {
        sl_test_setup((void **)&test);
        reports own = measure_on(test, "CpuThreads", sl_test_alloc(test, PAGE), 128);
        _exit(total_of(own, "WorkItems") != 128 || !total_of(own, "CpuTime"));
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
}

static void a_cpu_retires_instructions(void **state) {
    reports one = measure_stream(*state, "CpuPipeline");
    expect(one, "Instructions", ITEMS / 16, 50ULL * ITEMS);
    expect(one, "Cycles", ITEMS / 64, UINT64_MAX);
    expect(one, "BranchMisses", 0, total_of(one, "Branches"));
}

static void a_stream_misses_the_first_cache(void **state) {
    expect(measure_stream(*state, "CpuCaches"), "L1LoadMisses", 1, ITEMS);
}

static void warps_run_instructions(void **state) {
    reports one = measure_stream(*state, "GpuCores");
    expect(one, "WarpInstructions", 3ULL * ITEMS / 32, 200ULL * ITEMS / 32);
    expect(one, "ActiveCycles", total_of(one, "WarpInstructions") / 8, UINT64_MAX);
}

/* The cache keeps some of it. */
static void a_stream_reaches_the_cards_memory(void **state) {
    reports one = measure_stream(*state, "GpuMemory");
    expect(one, "DramBytesRead", BYTES / 2, 2ULL * BYTES);
    expect(one, "DramBytesWritten", BYTES / 2, 2ULL * BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(first_touches_are_page_faults), SL_TEST(a_child_measures_for_itself),
        SL_TEST(a_cpu_retires_instructions),    SL_TEST(a_stream_misses_the_first_cache),
        SL_TEST(warps_run_instructions),        SL_TEST(a_stream_reaches_the_cards_memory),
    };
    return SL_TEST_MAIN(tests);
}
