/* usage: debugger-level-zero FILE FLAGS
 * Runs the kernel `sums` of a SPIR-V module, and prints its last result. */
#include "support/harness.h"

#include <stdio.h>

int main(int argc, char **argv) {
    void *test;
    if (argc != 3 || !sl_test_start() || sl_test_setup(&test) != 0)
        return 1;
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module_file(test, argv[1], argv[2]), "sums");
    int *results = sl_test_alloc(test, 32 * sizeof *results), bias = 1;
    SL_TEST_ARGS(kernel, SL_ARG(results), SL_ARG(bias));
    sl_test_launch(test, kernel, (sl_dim){.x = 32}, (sl_dim){.x = 8});
    printf("result %d\n", results[31]);
    return sl_test_teardown(&test);
}
