/* Level Zero for cmocka tests, through the real loader. Any call that goes wrong fails the running test.
 *
 *     static void doubles(void **state) {
 *         sl_test *test = *state;
 *         ze_module_handle_t module = sl_test_build(test, "kernel void twice(global int *p, int n) {...}", NULL);
 *         ze_kernel_handle_t kernel = sl_test_kernel(test, module, "twice");
 *         int *data = sl_test_alloc(test, 64 * sizeof *data);
 *         SL_TEST_ARGS(kernel, SL_ARG(data), SL_ARG(n));
 *         sl_test_launch(test, kernel, (sl_dim){64}, (sl_dim){16});
 *     }
 *     int main(void) {
 *         const struct CMUnitTest tests[] = {SL_TEST(doubles)};
 *         return SL_TEST_MAIN(tests);
 *     }
 *
 * A program tests the first device that the driver lists, and sl_device_test in tests/support/functions.cmake runs
 * it once for each. By hand: SEALEVEL_DEVICES=cpu SEALEVEL_CPU_ISA=avx2 SL_TEST_FILTER='doub*' build/bin/NAME.
 * It finds the driver, the loader and its SPIR-V relative to itself, so a copy of bin/, lib/ and spirv/ from a
 * build tree runs on a machine that has no clang. LD_LIBRARY_PATH chooses another loader. */
#pragma once

#include "support/producer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <level_zero/ze_api.h>

typedef struct {
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_handle_t context;
    ze_command_list_handle_t list; /* Immediate and synchronous. */
    bool is_cpu;
    struct sl_test_object *objects; /* What the functions below made, which goes when the test ends. */
} sl_test;

typedef struct {
    uint32_t x, y, z; /* A zero counts as one. */
} sl_dim;

typedef struct {
    size_t size;
    const void *value;
} sl_test_arg;

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif
enum { SL_TEST_SKIPPED = 77 }; /* The exit status when the machine lacks the device. */

/* Loads the driver, with its cache off unless SL_TEST_CACHE is set. Gives false if there is no device. Needed only by
 * programs that do not use SL_TEST_MAIN. */
bool sl_test_start(void);
/* cmocka fixtures that make and destroy an sl_test in *state. */
int sl_test_setup(void **state);
int sl_test_teardown(void **state);
/* Destroys now what the functions below have made for this test. */
void sl_test_clear(sl_test *test);

#define SL_TEST(function) cmocka_unit_test_setup_teardown(function, sl_test_setup, sl_test_teardown)
#define SL_TEST_MAIN(tests) (sl_test_start() ? cmocka_run_group_tests(tests, NULL, NULL) != 0 : SL_TEST_SKIPPED)

/* Fails the test, with the driver's message, unless a call gives the expected result. */
#define ZE_EXPECT(expected, call) sl_test_expect(expected, call, #call, __FILE__, __LINE__)
#define ZE_OK(call) ZE_EXPECT(ZE_RESULT_SUCCESS, call)
void sl_test_expect(ze_result_t expected, ze_result_t result, const char *call, const char *file, int line);

/* A module from SPIR-V, bitcode or a stored binary. `flags` are Level Zero's build flags, or null. */
ze_module_handle_t sl_test_module(sl_test *test, sl_span spirv, const char *flags);
/* The same from a .spv file. A relative path starts at the root of the build tree. */
ze_module_handle_t sl_test_module_file(sl_test *test, const char *path, const char *flags);
/* The same from OpenCL C. Null options mean clang 22 at -O2. */
ze_module_handle_t sl_test_build(sl_test *test, const char *source, const sl_producer_options *options);
/* The SPIR-V that sl_test_build would use. */
sl_span sl_test_spirv(sl_test *test, const char *source, const sl_producer_options *options);
/* Expects the build to fail, and gives its log. */
const char *sl_test_build_log(sl_test *test, sl_span spirv);
ze_kernel_handle_t sl_test_kernel(sl_test *test, ze_module_handle_t module, const char *name);

/* Zeroed shared memory, which the host and kernels can both use. */
void *sl_test_alloc(sl_test *test, size_t size);
/* Shared memory that starts as a copy of `data`. */
void *sl_test_copy(sl_test *test, const void *data, size_t size);
/* Has `destroy` called on `object` when the test ends, newest first. */
void sl_test_defer(sl_test *test, void (*destroy)(sl_test *test, void *object), void *object);

/* Sets all arguments in order: SL_ARG takes a variable, also for a pointer, and SL_LOCAL a size in bytes. */
#define SL_ARG(variable) {sizeof(typeof(variable)), (const void *)&(variable)}
#define SL_LOCAL(bytes) {bytes, NULL}
#define SL_TEST_ARGS(kernel, ...)                                                                                      \
    sl_test_set_args(kernel, (sl_test_arg[]){__VA_ARGS__}, SL_COUNT(((sl_test_arg[]){__VA_ARGS__})))
void sl_test_set_args(ze_kernel_handle_t kernel, const sl_test_arg *args, size_t count);

/* Launches `global` work-items and waits. A group size that is all zeros takes the driver's suggestion. */
void sl_test_launch(sl_test *test, ze_kernel_handle_t kernel, sl_dim global, sl_dim group);
/* Sets the group size in the same way, and gives the group count for a launch of one's own. */
ze_group_count_t sl_test_groups(ze_kernel_handle_t kernel, sl_dim global, sl_dim group);
