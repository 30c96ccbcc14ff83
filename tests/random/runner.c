/* Runs random kernels through Level Zero, on the device and in the gang shape that the SEALEVEL_* settings choose.
 *
 *     random-runner BUILD_FLAGS mapped|allocated hashes|elements < CASES
 *
 * On the CPU, memory that the driver did not allocate makes it compile kernels with 64-bit offsets. */
#include "random/case.h"
#include "support/harness.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sl_test *test;
static const char *build_flags;

static void *allocate_shared(size_t bytes) {
    const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *pages;
    ZE_OK(zeMemAllocShared(test->context, &on_device, &on_host, bytes, CASE_PAGE, test->device, &pages));
    return pages;
}

static void release_shared(void *pages, size_t bytes) {
    (void)bytes;
    ZE_OK(zeMemFree(test->context, pages));
}

static sl_test_arg to_arg(const case_argument *argument) {
    switch (argument->kind) {
    case CASE_VALUE: return (sl_test_arg){argument->element_bytes, &argument->number};
    case CASE_LOCAL: return (sl_test_arg)SL_LOCAL(argument->element_bytes * argument->number);
    default: return (sl_test_arg)SL_ARG(argument->data);
    }
}

/* Cases that share a module come one after another. */
static ze_module_handle_t module_at(const char *path) {
    static char current_path[PATH_MAX];
    static ze_module_handle_t current;
    if (strcmp(path, current_path) != 0) {
        snprintf(current_path, sizeof current_path, "%s", path);
        char *absolute = realpath(path, NULL);
        if (!absolute)
            err(1, "%s", path);
        current = sl_test_module_file(test, absolute, build_flags);
        free(absolute);
    }
    return current;
}

static void launch_once(ze_kernel_handle_t kernel, const random_case *one) {
    for (uint32_t i = 0; i < one->argument_count; i++) {
        sl_test_arg arg = to_arg(&one->arguments[i]);
        ZE_OK(zeKernelSetArgumentValue(kernel, i, arg.size, arg.value));
    }
    const uint64_t *size = one->group_size, *count = one->group_count;
    ZE_OK(zeKernelSetGlobalOffsetExp(kernel, one->offset[0], one->offset[1], one->offset[2]));
    sl_test_launch(test, kernel, (sl_dim){size[0] * count[0], size[1] * count[1], size[2] * count[2]},
                   (sl_dim){size[0], size[1], size[2]});
}

/* Runs the kernel on copies of its buffers, none of which alias, so that the driver has code for that at hand. */
static void rehearse(ze_kernel_handle_t kernel, const random_case *one) {
    static random_case apart;
    apart = *one;
    for (case_argument *buffer = apart.arguments; buffer < apart.arguments + apart.argument_count; buffer++)
        if (buffer->data)
            buffer->data = sl_test_copy(test, buffer->data, buffer->number * buffer->element_bytes);
    launch_once(kernel, &apart);
}

static void launch(const random_case *one) {
    ze_kernel_handle_t kernel = sl_test_kernel(test, module_at(one->module), one->name);
    bool aliases = false;
    for (uint32_t i = 0; i < one->argument_count; i++)
        aliases |= one->arguments[i].kind == CASE_ALIAS;
    if (aliases)
        rehearse(kernel, one);
    launch_once(kernel, one);
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: random-runner BUILD_FLAGS mapped|allocated hashes|elements < CASES");
    if (!sl_test_start())
        return SL_TEST_SKIPPED;
    void *state;
    sl_test_setup(&state);
    test = state;
    build_flags = argv[1];
    const case_memory allocated = {allocate_shared, release_shared, test->is_cpu};
    case_serve(strcmp(argv[2], "mapped") == 0 ? &case_mapped_memory : &allocated, launch,
               strcmp(argv[3], "elements") == 0);
    return sl_test_teardown(&state);
}
