/* Multiplies two matrices on every Level Zero device, and checks the product. Nothing here is particular to Sealevel.
 *
 *     sealevel exec -- build/bin/example-matmul build/examples/matmul.spv */
#include <err.h>
#include <level_zero/ze_api.h>
#include <stdio.h>

enum { N = 512, TILE = 16, MAX_HANDLES = 16 };

#define CHECK(call) check(call, #call)
static void check(ze_result_t result, const char *call) {
    if (result != ZE_RESULT_SUCCESS)
        errx(1, "%s gave %#x", call, result);
}

static ze_module_handle_t build(ze_context_handle_t context, ze_device_handle_t device, const char *path) {
    static uint8_t spirv[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        err(1, "%s", path);
    const ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                   .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                   .inputSize = fread(spirv, 1, sizeof spirv, file),
                                   .pInputModule = spirv};
    fclose(file);
    ze_module_handle_t module;
    CHECK(zeModuleCreate(context, device, &desc, &module, NULL));
    return module;
}

static void multiply(ze_context_handle_t context, ze_device_handle_t device, ze_module_handle_t module,
                     float *matrices[3]) {
    const ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "matmul"};
    ze_kernel_handle_t kernel;
    CHECK(zeKernelCreate(module, &kernel_desc, &kernel));
    for (uint32_t i = 0; i < 3; i++)
        CHECK(zeKernelSetArgumentValue(kernel, i, sizeof matrices[i], &matrices[i]));
    CHECK(zeKernelSetArgumentValue(kernel, 3, sizeof(int), &(int){N}));
    CHECK(zeKernelSetGroupSize(kernel, TILE, TILE, 1));

    /* On a synchronous immediate list, a command has ended when its call returns. */
    const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ze_command_list_handle_t list;
    CHECK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){N / TILE, N / TILE, 1}, NULL, 0, NULL));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeKernelDestroy(kernel));
}

/* The entries are small whole numbers, so every sum is exact in any order. */
static float *new_matrix(ze_context_handle_t context, ze_device_handle_t device, int period) {
    const ze_device_mem_alloc_desc_t device_desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t host_desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    float *matrix;
    CHECK(zeMemAllocShared(context, &device_desc, &host_desc, sizeof(float[N][N]), 0, device, (void **)&matrix));
    for (int i = 0; i < N * N; i++)
        matrix[i] = (float)(i % period);
    return matrix;
}

static void verify(const float *c, const float *a, const float *b) {
    for (int row = 0; row < N; row++) {
        float sums[N] = {0};
        for (int i = 0; i < N; i++)
            for (int column = 0; column < N; column++)
                sums[column] += a[row * N + i] * b[i * N + column];
        for (int column = 0; column < N; column++)
            if (c[row * N + column] != sums[column])
                errx(1, "entry %d,%d is %g, not %g", row, column, c[row * N + column], sums[column]);
    }
}

static void run_on(ze_driver_handle_t driver, ze_device_handle_t device, const char *path) {
    ze_context_handle_t context;
    CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    ze_module_handle_t module = build(context, device, path);
    float *matrices[3] = {new_matrix(context, device, 1), new_matrix(context, device, 29),
                          new_matrix(context, device, 31)};
    multiply(context, device, module, matrices);
    verify(matrices[0], matrices[1], matrices[2]);

    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    printf("%s: the product of two %d x %d matrices is right\n", properties.name, N, N);
    for (int i = 0; i < 3; i++)
        CHECK(zeMemFree(context, matrices[i]));
    CHECK(zeModuleDestroy(module));
    CHECK(zeContextDestroy(context));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "give the path of matmul.spv");
    ze_driver_handle_t drivers[MAX_HANDLES];
    uint32_t driver_count = MAX_HANDLES, runs = 0;
    if (zeInit(0) != ZE_RESULT_SUCCESS)
        errx(1, "found no Level Zero driver; try `sealevel exec`");
    CHECK(zeDriverGet(&driver_count, drivers));
    for (uint32_t i = 0; i < driver_count; i++) {
        ze_device_handle_t devices[MAX_HANDLES];
        uint32_t device_count = MAX_HANDLES;
        CHECK(zeDeviceGet(drivers[i], &device_count, devices));
        for (uint32_t j = 0; j < device_count; j++, runs++)
            run_on(drivers[i], devices[j], argv[1]);
    }
    if (!runs)
        errx(1, "found no Level Zero device");
    return 0;
}
