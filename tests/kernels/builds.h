/* Runs a program's tests once for each way of building a kernel: by each producer, with and without optimisation. */
#pragma once

#include "support/harness.h"

/* OpenCL C, written in place. */
#define CL(...) #__VA_ARGS__

#define KERNEL_TESTS_MAIN(tests) kernel_tests_main(tests, SL_COUNT(tests))
int kernel_tests_main(const struct CMUnitTest *tests, size_t count);

/* SPIR-V from the current producer, which lasts until the test ends. */
sl_span produce(sl_test *test, const char *source);
/* The kernel named "k", built in the current way. */
ze_kernel_handle_t build_kernel(sl_test *test, const char *source);
ze_module_handle_t build_module(sl_test *test, const char *source);

bool producer_optimizes(void);
/* Skips the test in the builds of a producer that crashes on its source, or makes invalid SPIR-V of it. */
void skip_producer(sl_producer producer);

/* Sets the arguments, and launches a range of one dimension. */
#define RUN(test, kernel, items, group, ...)                                                                           \
    (SL_TEST_ARGS(kernel, __VA_ARGS__), sl_test_launch(test, kernel, (sl_dim){.x = (items)}, (sl_dim){.x = (group)}))

/* Zeroed memory that, on the CPU, ends at a page that may not be touched. If `mapped`, it is not the driver's own,
 * which makes the CPU device use 64-bit offsets. */
void *alloc_at_page_end(sl_test *test, size_t size, bool mapped);
