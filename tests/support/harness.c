#include "support/harness.h"

#include "compiler/portable/stored.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct sl_test_object {
    struct sl_test_object *older;
    void (*destroy)(sl_test *test, void *object);
    void *object;
} sl_test_object;

static ze_driver_handle_t driver;
static ze_device_handle_t device;

static pid_t starter;

/* A child has the memory of its parent's other threads, and nothing that points to it. */
SL_EXPORT __attribute__((weak)) int __lsan_is_turned_off(void) { // NOLINT(misc-use-internal-linkage)
    return starter && getpid() != starter;
}

bool sl_test_start(void) {
    starter = getpid();
    if (getenv("SL_TEST_FILTER"))
        cmocka_set_test_filter(getenv("SL_TEST_FILTER"));
    if (!getenv("SL_TEST_CACHE"))
        setenv("SEALEVEL_CACHE", "off", true);
    char library[PATH_MAX];
    sl_test_path(library, "lib/libsealevel.so");
    setenv("ZE_ENABLE_ALT_DRIVERS", library, true);
    uint32_t count = 1;
    if (zeInit(0) == ZE_RESULT_SUCCESS && zeDriverGet(&count, &driver) == ZE_RESULT_SUCCESS && count &&
        zeDeviceGet(driver, &count, &device) == ZE_RESULT_SUCCESS && count)
        return true;
    /* Only a GPU or an instruction set can be missing. Anything else is a broken driver, and no reason to skip. */
    const char *devices = getenv("SEALEVEL_DEVICES"), *isa = getenv("SEALEVEL_CPU_ISA");
    if ((devices && strcmp(devices, "cuda") == 0) || (isa && strcmp(isa, "sse2") != 0))
        return false;
    (void)fputs("The loader found no Sealevel device.\n", stderr);
    exit(EXIT_FAILURE);
}

void sl_test_expect(ze_result_t expected, ze_result_t result, const char *call, const char *file, int line) {
    if (result == expected)
        return;
    /* Loader 1.8 lacks the entry point, so ask the driver for it. */
    typeof(zeDriverGetLastErrorDescription) *describe = NULL;
    const char *message = "";
    if (zeDriverGetExtensionFunctionAddress(driver, "zeDriverGetLastErrorDescription", (void **)&describe) == 0)
        describe(driver, &message);
    print_error("%s gave %#x, not %#x. The driver's last message: %s\n", call, result, expected, message);
    _fail(file, line);
}

int sl_test_setup(void **state) {
    sl_test *test = calloc(1, sizeof *test);
    assert_non_null(test);
    *state = test;
    *test = (sl_test){.driver = driver, .device = device};
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ZE_OK(zeDeviceGetProperties(device, &properties));
    test->is_cpu = properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    ZE_OK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &test->context));
    ze_command_queue_desc_t queue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ZE_OK(zeCommandListCreateImmediate(test->context, device, &queue, &test->list));
    ZE_OK(zeCommandListReset(test->list)); /* Until this, the loader's handle checker takes the list for closed. */
    return 0;
}

int sl_test_teardown(void **state) {
    sl_test *test = *state;
    sl_test_clear(test);
    ZE_OK(zeCommandListDestroy(test->list));
    ZE_OK(zeContextDestroy(test->context));
    free(test);
    return 0;
}

void sl_test_defer(sl_test *test, void (*destroy)(sl_test *test, void *object), void *object) {
    sl_test_object *entry = malloc(sizeof *entry);
    assert_non_null(entry);
    *entry = (sl_test_object){test->objects, destroy, object};
    test->objects = entry;
}

void sl_test_clear(sl_test *test) {
    while (test->objects) {
        sl_test_object entry = *test->objects;
        free(test->objects);
        test->objects = entry.older;
        entry.destroy(test, entry.object);
    }
}

static void destroy_bytes(sl_test *test, void *bytes) {
    (void)test;
    free(bytes);
}

static void destroy_module(sl_test *test, void *module) {
    (void)test;
    ZE_OK(zeModuleDestroy(module));
}

static void destroy_kernel(sl_test *test, void *kernel) {
    (void)test;
    ZE_OK(zeKernelDestroy(kernel));
}

static void destroy_memory(sl_test *test, void *memory) {
    ZE_OK(zeMemFree(test->context, memory));
}

/* Bitcode reaches the driver in a stored binary. */
static void wrap_bitcode(sl_arena *arena, ze_module_desc_t *desc) {
    const char *flags = desc->pBuildFlags ? desc->pBuildFlags : "";
    sl_span binary, bitcode = {desc->pInputModule, desc->inputSize};
    sl_stored stored = {.options = {.unoptimized = strstr(flags, "opt-disable"),
                                    .exact_divide_sqrt = strstr(flags, "correctly-rounded"),
                                    .steppable = strstr(flags, "-g ") && strstr(flags, "opt-disable")},
                        .source = {.objects = &bitcode, .object_count = 1}};
    assert_int_equal(sl_store_binary(&stored, arena, &binary), SL_OK);
    desc->pInputModule = binary.data;
    desc->inputSize = binary.size;
}

static bool starts_with(const ze_module_desc_t *desc, const char *magic) {
    return desc->inputSize >= strlen(magic) && memcmp(desc->pInputModule, magic, strlen(magic)) == 0;
}

/* Leaves *module null if the build fails. Gives the log. */
static const char *try_module(sl_test *test, sl_span spirv, const char *flags, ze_module_handle_t *module) {
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_IL_SPIRV,
                             .inputSize = spirv.size, .pInputModule = spirv.data, .pBuildFlags = flags};
    ze_module_build_log_handle_t log;
    sl_arena arena = {0};
    if (starts_with(&desc, "BC\xc0\xde"))
        wrap_bitcode(&arena, &desc);
    if (starts_with(&desc, "SEALEVEL"))
        desc.format = ZE_MODULE_FORMAT_NATIVE;
    ze_result_t result = zeModuleCreate(test->context, test->device, &desc, module, &log);
    sl_arena_release(&arena);
    if (result == ZE_RESULT_SUCCESS)
        sl_test_defer(test, destroy_module, *module);
    else
        ZE_EXPECT(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, result);
    size_t size = 0;
    ZE_OK(zeModuleBuildLogGetString(log, &size, NULL));
    char *text = malloc(size);
    sl_test_defer(test, destroy_bytes, text);
    ZE_OK(zeModuleBuildLogGetString(log, &size, text));
    ZE_OK(zeModuleBuildLogDestroy(log));
    return text;
}

ze_module_handle_t sl_test_module(sl_test *test, sl_span spirv, const char *flags) {
    ze_module_handle_t module = NULL;
    const char *log = try_module(test, spirv, flags, &module);
    if (!module)
        fail_msg("The module does not build: %s", log);
    return module;
}

const char *sl_test_build_log(sl_test *test, sl_span spirv) {
    ze_module_handle_t module = NULL;
    const char *log = try_module(test, spirv, NULL, &module);
    assert_null(module);
    return log;
}

static sl_span own(sl_test *test, sl_span spirv) {
    assert_non_null(spirv.data);
    sl_test_defer(test, destroy_bytes, (void *)spirv.data);
    return spirv;
}

sl_span sl_test_spirv(sl_test *test, const char *source, const sl_producer_options *options) {
    return own(test, sl_produce_spirv(source, options));
}

ze_module_handle_t sl_test_module_file(sl_test *test, const char *path, const char *flags) {
    return sl_test_module(test, own(test, sl_test_read_file(path)), flags);
}

ze_module_handle_t sl_test_build(sl_test *test, const char *source, const sl_producer_options *options) {
    return sl_test_module(test, sl_test_spirv(test, source, options), NULL);
}

ze_kernel_handle_t sl_test_kernel(sl_test *test, ze_module_handle_t module, const char *name) {
    ze_kernel_handle_t kernel;
    ZE_OK(zeKernelCreate(module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name}, &kernel));
    sl_test_defer(test, destroy_kernel, kernel);
    return kernel;
}

void *sl_test_alloc(sl_test *test, size_t size) {
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory;
    ZE_OK(zeMemAllocShared(test->context, &on_device, &on_host, size, 0, test->device, &memory));
    sl_test_defer(test, destroy_memory, memory);
    return memset(memory, 0, size);
}

void *sl_test_copy(sl_test *test, const void *data, size_t size) {
    return memcpy(sl_test_alloc(test, size), data, size);
}

void sl_test_set_args(ze_kernel_handle_t kernel, const sl_test_arg *args, size_t count) {
    for (uint32_t i = 0; i < count; i++)
        ZE_OK(zeKernelSetArgumentValue(kernel, i, args[i].size, args[i].value));
}

static sl_dim without_zeros(sl_dim size) {
    return (sl_dim){SL_MAX(size.x, 1), SL_MAX(size.y, 1), SL_MAX(size.z, 1)};
}

ze_group_count_t sl_test_groups(ze_kernel_handle_t kernel, sl_dim global, sl_dim group) {
    global = without_zeros(global);
    if (!group.x && !group.y && !group.z)
        ZE_OK(zeKernelSuggestGroupSize(kernel, global.x, global.y, global.z, &group.x, &group.y, &group.z));
    group = without_zeros(group);
    assert_true(global.x % group.x == 0 && global.y % group.y == 0 && global.z % group.z == 0);
    ZE_OK(zeKernelSetGroupSize(kernel, group.x, group.y, group.z));
    return (ze_group_count_t){global.x / group.x, global.y / group.y, global.z / group.z};
}

void sl_test_launch(sl_test *test, ze_kernel_handle_t kernel, sl_dim global, sl_dim group) {
    ze_group_count_t groups = sl_test_groups(kernel, global, group);
    ZE_OK(zeCommandListAppendLaunchKernel(test->list, kernel, &groups, NULL, 0, NULL));
}
