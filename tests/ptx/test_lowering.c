/* Runs lowering.cl. Every device must give the same results. */
#include "support/harness.h"

#include <stdlib.h>

enum { ITEMS = 64 };

static void check(sl_test *test, const char *name, int (*expected)(int item)) {
    sl_span source = sl_test_read_file("spirv/ptx_lowering.cl");
    sl_span spirv = sl_produce_spirv(source.data, &(sl_producer_options){.producer = SL_LLVM_SPIRV_15});
    static const char *const flags[] = {"", "-ze-opt-disable"};
    for (size_t f = 0; f < SL_COUNT(flags); f++) {
        ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module(test, spirv, flags[f]), name);
        int *data = sl_test_alloc(test, ITEMS * sizeof *data);
        for (int i = 0; i < ITEMS; i++)
            data[i] = i;
        SL_TEST_ARGS(kernel, SL_ARG(data));
        sl_test_launch(test, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = ITEMS});
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(data[i], expected(i));
    }
    free((void *)spirv.data);
    free((void *)source.data);
}

/* Defines the test of a kernel, from what it must leave for item i. */
#define KERNEL(name, value)                                                                                            \
    static int name##_result(int i) {                                                                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    static void name(void **state) {                                                                                   \
        check(*state, #name, name##_result);                                                                           \
    }

KERNEL(atomics_in_any_space, i + 7)
KERNEL(atomics_in_private_memory, i + 7)
KERNEL(padded_constants, ((int[]){1032, 2091, 1062, 2121})[i % 4])
KERNEL(pointers_in_constants, i % 2 ? 9 : 5)
KERNEL(exits_between_barriers, i % 4 == 3 ? 48 + 32 + 16 : i)
KERNEL(null_local_pointers, i % 2 ? 3 : 0)
KERNEL(large_private_array, i * 33)

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(atomics_in_any_space),  SL_TEST(atomics_in_private_memory), SL_TEST(padded_constants),
        SL_TEST(pointers_in_constants), SL_TEST(exits_between_barriers),    SL_TEST(null_local_pointers),
        SL_TEST(large_private_array),
    };
    return SL_TEST_MAIN(tests);
}
