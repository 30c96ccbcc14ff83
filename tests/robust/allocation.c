/* Fails the driver's Nth request for memory, for every N in a typical program. The program then gets a code for lack of
 * memory or else the right result, works when it is run again, and leaves nothing behind.
 *
 * This program stands in for the C library's allocator, and knows the driver's calls by their return addresses. */
#include "doors.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Sanitizers allocate before they are ready to check anything. */
#define UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#define STAND_IN SL_EXPORT UNCHECKED

enum { NOT_REACHED = 3, ITEMS = 1 << 17, MOST_BLOCKS = 1024 };

static uintptr_t driver_start, driver_end;
static atomic_int countdown;
static void *_Atomic blocks[MOST_BLOCKS]; /* That the driver holds. */

UNCHECKED static bool is_driver(const void *caller) {
    return (uintptr_t)caller >= driver_start && (uintptr_t)caller < driver_end;
}

UNCHECKED static bool must_fail(const void *caller) {
    if (!is_driver(caller) || countdown-- != 1)
        return false;
    errno = ENOMEM;
    return true;
}

UNCHECKED static void *replace(const void *caller, void *before, void *after) {
    for (int i = 0; is_driver(caller) && before != after && i < MOST_BLOCKS; i++)
        if (atomic_compare_exchange_strong(&blocks[i], &(void *){before}, after))
            break;
    return after;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define DECLARE(name, usual)                                                                                           \
    extern __attribute__((weak, visibility("default"))) typeof(name) __interceptor_##name, usual
DECLARE(malloc, __libc_malloc);
DECLARE(calloc, __libc_calloc);
DECLARE(realloc, __libc_realloc);
DECLARE(free, __libc_free);
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define CALLER __builtin_return_address(0)

STAND_IN void *malloc(size_t size) {
    return must_fail(CALLER) ? NULL : replace(CALLER, NULL, REAL(malloc)(size));
}

STAND_IN void *calloc(size_t count, size_t size) {
    return must_fail(CALLER) ? NULL : replace(CALLER, NULL, REAL(calloc)(count, size));
}

STAND_IN void *reallocarray(void *block, size_t count, size_t size) {
    return must_fail(CALLER) ? NULL : replace(CALLER, block, REAL(realloc)(block, count * size));
}

/* What a thread has for itself is no leak. */
STAND_IN void *aligned_alloc(size_t alignment, size_t size) {
    return must_fail(CALLER) ? NULL : memalign(alignment, size);
}

STAND_IN void free(void *block) {
    replace(CALLER, block, NULL);
    REAL(free)(block);
}

STAND_IN void *mmap(void *address, size_t size, int access, int flags, int file, off_t offset) {
    return must_fail(CALLER) ? MAP_FAILED : mmap64(address, size, access, flags, file, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static int find_driver(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size, (void)data;
    for (int i = 0; strstr(library->dlpi_name, "/libsealevel.so") && i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_flags & PF_X) {
            driver_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            driver_end = driver_start + library->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

static const char source[] = CL(constant int amount = 1; kernel void k(global int *p) {
    local int shared[64];
    shared[get_local_id(0)] = amount;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (p[get_global_id(0)] < 0)
        printf("never\n");
    p[get_global_id(0)] += shared[63 - get_local_id(0)];
});
static sl_span input;

static int use_session(void *session) {
    static int data[ITEMS];
    void *program;
    int code = api->build(session, input, &program);
    if (code)
        return code;
    for (int large = 0; !code && large < 2; large++) {
        size_t count = large ? ITEMS : 128;
        memset(data, 0, count * sizeof *data);
        code = api->run(session, program, (door_job){data, count, .group = 64, .launches = 2, .immediate = large});
        for (size_t i = 0; !code && i < count; i++)
            assert_int_equal(data[i], 2);
    }
    api->release(program);
    return code;
}

/* Gives whether the program got as far as the Nth request. */
static bool run_failing(int nth) {
    countdown = nth;
    void *session;
    int code = api->open(&session);
    if (!code) {
        code = use_session(session);
        api->close(session);
    }
    bool failed = atomic_exchange(&countdown, 0) <= 0 && nth;
    if (code && !(failed && (code == api->no_memory[0] || code == api->no_memory[1] || code == api->no_memory[2])))
        fail_msg("With request %d failing, the program got %#x. %s", nth, code, door_log);
    return failed;
}

/* Blocks and descriptors. Workers may still be letting go of some. */
static size_t holdings(size_t expected) {
    size_t count;
    for (int tries = 0; tries < (expected ? 5000 : 200); tries++, usleep(1000)) {
        count = count_paths("/proc/self/fd/*");
        for (int i = 0; i < MOST_BLOCKS; i++)
            count += blocks[i] != NULL;
        if (count <= expected)
            break;
    }
    return count;
}

static void expect_no_leak(int nth, size_t usual) {
    size_t count = holdings(usual);
    if (count > usual)
        fail_msg("With request %d failing, %zu blocks or descriptors leak.", nth, count - usual);
}

static void start(const char *cache) {
    setenv("SL_TEST_CACHE", "1", true);
    setenv("SEALEVEL_CACHE", cache, true);
    setenv("SEALEVEL_TUNE", "off", true);
    char library[PATH_MAX];
    sl_test_path(library, "lib/libsealevel.so");
    assert_non_null(dlopen(library, RTLD_NOW));
    dl_iterate_phdr(find_driver, NULL);
    assert_true(doors_start());
}

static void sweep_while_compiling(void) {
    start("off");
    run_failing(0);
    run_failing(0);
    size_t usual = holdings(0);
    int nth = 1;
    for (; run_failing(nth); nth++)
        expect_no_leak(nth, usual);
    print_message("%d requests\n", nth - 1);
    assert_true(nth > 20);
}

/* Each N gets a process, so that what the driver sets up only once fails too. With N zero, gives the holdings. */
static int first_use(int nth, size_t usual) {
    pid_t child = start_child();
    if (child)
        return status_of_child(child);
    bool reached = run_failing(nth);
    run_failing(0);
    if (nth)
        expect_no_leak(nth, usual);
    _exit(!nth ? (int)holdings(0) : reached ? 0 : NOT_REACHED);
}

static void sweep_from_the_cache(void) {
    char folder[PATH_MAX];
    sl_test_path(folder, "robust-cache");
    setenv("XDG_CACHE_HOME", folder, true);
    start("16");
    int usual = first_use(0, 0), nth = 1, status; /* With a socket to the compiler, if the cache is cold. */
    usual = SL_MIN(usual, first_use(0, 0));
    assert_true(usual > 0);
    /* A request that fails in the cache starts the compiler. */
    while ((status = first_use(nth, usual + 1)) == 0)
        nth++;
    print_message("%d requests\n", nth - 1);
    assert_true(status == NOT_REACHED && nth > 20);
}

static void sweep_each_door(void (*sweep)(void)) {
    for (int i = 0; i < 2; i++) {
        api = i ? &opencl : &level_zero;
        pid_t child = start_child();
        if (child == 0) {
            input = input_for(source);
            sweep();
            fflush(NULL);
            _exit(EXIT_SUCCESS);
        }
        assert_int_equal(status_of_child(child), 0);
    }
}

static void every_request_may_fail_while_compiling(void **state) {
    (void)state;
    sweep_each_door(sweep_while_compiling);
}

static void every_request_may_fail_at_the_first_use(void **state) {
    (void)state;
    sweep_each_door(sweep_from_the_cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_request_may_fail_while_compiling),
                                       cmocka_unit_test(every_request_may_fail_at_the_first_use)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
