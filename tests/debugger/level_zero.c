/* usage: debugger-level-zero FILE FLAGS [SAVED]
 * Runs the kernel `sums` of a SPIR-V module, prints its last result, and may save the debug information. */
#include "support/harness.h"

#include <level_zero/zet_api.h>
#include <stdio.h>
#include <string.h>

static void save(sl_test *test, ze_module_handle_t module, const char *path) {
    const zet_module_debug_info_format_t format = ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF;
    size_t size = 0;
    ZE_OK(zetModuleGetDebugInfo(module, format, &size, NULL));
    uint8_t *bytes = sl_test_alloc(test, size);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, zetModuleGetDebugInfo(module, format, &(size_t){size - 1}, bytes));
    ZE_OK(zetModuleGetDebugInfo(module, format, &size, bytes));
    FILE *file = fopen(path, "we");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

int main(int argc, char **argv) {
    void *test;
    if (argc < 3 || !sl_test_start() || sl_test_setup(&test) != 0)
        return 1;
    ze_module_handle_t module = sl_test_module_file(test, argv[1], argv[2]);
    if (argc > 3)
        save(test, module, argv[3]);
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, "sums");
    zet_profile_properties_t profile = {.stype = ZET_STRUCTURE_TYPE_PROFILE_PROPERTIES};
    ZE_OK(zetKernelGetProfileInfo(kernel, &profile));
    assert_int_equal(profile.flags, strstr(argv[2], "-zet-profile-flags 2") ? ZET_PROFILE_FLAG_FREE_REGISTER_INFO : 0);
    int *results = sl_test_alloc(test, 32 * sizeof *results), bias = 1;
    SL_TEST_ARGS(kernel, SL_ARG(results), SL_ARG(bias));
    sl_test_launch(test, kernel, (sl_dim){.x = 32}, (sl_dim){.x = 8});
    printf("result %d\n", results[31]);
    return sl_test_teardown(&test);
}
