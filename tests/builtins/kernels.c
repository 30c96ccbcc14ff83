#include "kernels.h"

#include <stdlib.h>

void start_source(kernel_source *source, const number_type *type) {
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    source->stream = open_memstream(&source->text, &source->size);
    assert_non_null(source->stream);
    fprintf(source->stream, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (size_t i = 0; i < SL_COUNT(widths); i++) {
        fprintf(source->stream, "#define T%s %s%s\n", widths[i], type->name, widths[i]);
        fprintf(source->stream, "#define U%s %s%s\n", widths[i], types[UCHAR + 2 * __builtin_ctz(type->bytes)].name,
                widths[i]);
    }
}

ze_module_handle_t build_source(sl_test *test, kernel_source *source) {
    assert_int_equal(fclose(source->stream), 0);
    /* LLVM's own SPIR-V back end leaves some built-in functions, such as convert_half, as imports. */
    ze_module_handle_t module = sl_test_build(test, source->text, &(sl_producer_options){.producer = SL_LLVM_SPIRV_15});
    free(source->text);
    return module;
}

void *make_edges(sl_test *test, const number_type *type, size_t count) {
    void *array = sl_test_alloc(test, count * type->bytes);
    fill_with_edges(type, array, count);
    return array;
}

void run_kernel(sl_test *test, ze_module_handle_t module, size_t index, void *out, const void *in, uint32_t items) {
    char name[24];
    snprintf(name, sizeof name, "k%zu", index);
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, name);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(in));
    sl_test_launch(test, kernel, (sl_dim){items, 1, 1}, (sl_dim){64, 1, 1});
}
