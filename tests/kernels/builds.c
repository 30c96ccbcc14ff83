#include "kernels/builds.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, MAPPING_BYTES = 16 * PAGE };

typedef struct {
    const char *name;
    sl_producer_options options;
    const char *flags;
    bool saved; /* The module is saved as a native binary and made again from that. */
} build;

static const build builds[] = {
    {"clang 15 -O0", {SL_LLVM_SPIRV_15, "-O0"}, NULL, false},
    {"clang 15 -O0, -ze-opt-disable", {SL_LLVM_SPIRV_15, "-O0"}, "-ze-opt-disable", false},
    {"clang 15 -O2", {SL_LLVM_SPIRV_15, NULL}, NULL, false},
    {"clang 22 -O2", {SL_CLANG_22, NULL}, NULL, false},
    {"OpenCL C", {SL_BITCODE, "-O2"}, NULL, false},
    {"a saved binary", {SL_LLVM_SPIRV_15, "-O0"}, NULL, true},
};
/* SL_TEST_STEPPABLE chooses these instead. */
static const build steppable_builds[] = {
    {"clang 15 -O0 -g, for a debugger", {SL_LLVM_SPIRV_15, "-O0 -g"}, "-g -ze-opt-disable", false},
    {"OpenCL C, for a debugger", {SL_BITCODE, "-O2 -g"}, "-g -ze-opt-disable", false},
};
static const build *current;

int kernel_tests_main(const struct CMUnitTest *tests, size_t count) {
    if (!sl_test_start())
        return SL_TEST_SKIPPED;
    int failed = 0;
    bool steppable = getenv("SL_TEST_STEPPABLE");
    const build *end = steppable ? steppable_builds + SL_COUNT(steppable_builds) : builds + SL_COUNT(builds);
    for (current = steppable ? steppable_builds : builds; current < end; current++) {
        print_message("Kernels from %s\n", current->name);
        failed += _cmocka_run_group_tests(current->name, tests, count, NULL, NULL);
    }
    return failed != 0;
}

static void free_bytes(sl_test *test, void *bytes) {
    (void)test;
    free(bytes);
}

sl_span produce(sl_test *test, const char *source) {
    sl_span spirv = sl_produce_spirv(source, &current->options);
    assert_non_null(spirv.data);
    sl_test_defer(test, free_bytes, (void *)spirv.data);
    return spirv;
}

ze_module_handle_t build_module(sl_test *test, const char *source) {
    ze_module_handle_t module = sl_test_module(test, produce(test, source), current->flags);
    if (!current->saved)
        return module;
    size_t size = 0;
    ZE_OK(zeModuleGetNativeBinary(module, &size, NULL));
    uint8_t *binary = malloc(size);
    assert_non_null(binary);
    sl_test_defer(test, free_bytes, binary);
    ZE_OK(zeModuleGetNativeBinary(module, &size, binary));
    return sl_test_module(test, (sl_span){binary, size}, NULL);
}

ze_kernel_handle_t build_kernel(sl_test *test, const char *source) {
    return sl_test_kernel(test, build_module(test, source), "k");
}

bool producer_optimizes(void) {
    return !current->options.flags;
}

void skip_producer(sl_producer producer) {
    if (current->options.producer == producer)
        skip();
}

static void unmap(sl_test *test, void *pages) {
    (void)test;
    munmap(pages, MAPPING_BYTES);
}

static void unprotect(sl_test *test, void *page) {
    (void)test;
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

void *alloc_at_page_end(sl_test *test, size_t size, bool mapped) {
    if (!test->is_cpu)
        return sl_test_alloc(test, size);
    assert_true(size <= MAPPING_BYTES - 2 * PAGE);
    char *block = mapped ? mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                         : sl_test_alloc(test, MAPPING_BYTES);
    if (mapped)
        sl_test_defer(test, unmap, block);
    char *guard = (char *)sl_round_up((uintptr_t)block + size, PAGE);
    assert_int_equal(mprotect(guard, PAGE, PROT_NONE), 0);
    sl_test_defer(test, unprotect, guard);
    return guard - size;
}
