#include "host.h"

#include <level_zero/ze_api.h>
#include <string.h>
#include <sys/mman.h>

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list;
static ze_event_pool_handle_t pool;
static ze_event_handle_t gate;
static ze_module_handle_t module;
static ze_kernel_handle_t kernel;
static void *buffers[8];
static unsigned buffer_count;

static const ze_group_count_t groups = {ITEMS / GROUP, 1, 1};

void api_open(void) {
    ze_driver_handle_t driver;
    OK(zeInit(0) || zeDriverGet(&(uint32_t){1}, &driver) || zeDeviceGet(driver, &(uint32_t){1}, &device));
    OK(zeContextCreate(driver, &(ze_context_desc_t){0}, &context));
    OK(zeCommandListCreateImmediate(context, device, &(ze_command_queue_desc_t){0}, &list));
    OK(zeEventPoolCreate(context, &(ze_event_pool_desc_t){.count = 2}, 0, NULL, &pool));
    OK(zeEventCreate(pool, &(ze_event_desc_t){0}, &gate));
}

void api_close(void) {
    while (buffer_count)
        api_free(buffers[--buffer_count]);
    OK((kernel && zeKernelDestroy(kernel)) || zeModuleDestroy(module) || zeCommandListDestroy(list));
    OK(zeEventDestroy(gate) || zeEventPoolDestroy(pool) || zeContextDestroy(context));
}

void *api_alloc(size_t bytes) {
    void *address;
    OK(zeMemAllocShared(context, &(ze_device_mem_alloc_desc_t){0}, &(ze_host_mem_alloc_desc_t){0}, bytes, 0, device,
                        &address));
    return address;
}

void api_free(void *address) {
    (void)zeMemFree(context, address);
}

static void *lend_read_only(const int *contents) {
    enum { PAGE = 4096 };
    void *address =
        memcpy(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), contents, BYTES);
    const ze_external_memmap_sysmem_ext_desc_t pages = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC, NULL,
                                                        address, PAGE};
    const ze_host_mem_alloc_desc_t desc = {.pNext = &pages, .flags = ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY};
    OK(zeMemAllocHost(context, &desc, PAGE, 0, &address));
    return address;
}

void *api_buffer(buffer_kind kind, const int *contents) {
    return buffers[buffer_count++] =
               kind == READ_ONLY ? lend_read_only(contents) : memcpy(api_alloc(BYTES), contents, BYTES);
}

void api_read(void *buffer, int *out) {
    memcpy(out, buffer, BYTES);
}

void api_build(sl_span code, const char *options) {
    const ze_module_desc_t desc = {.inputSize = code.size, .pInputModule = code.data, .pBuildFlags = options};
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
}

void api_choose_kernel(const char *name) {
    OK(kernel && zeKernelDestroy(kernel));
    OK(zeKernelCreate(module, &(ze_kernel_desc_t){.pKernelName = name}, &kernel));
    OK(zeKernelSetGroupSize(kernel, GROUP, 1, 1));
}

void api_set_value(unsigned index, const void *value, size_t size) {
    OK(zeKernelSetArgumentValue(kernel, index, size, value));
}

void api_set_buffer(unsigned index, void *buffer) {
    api_set_value(index, (const void *)&buffer, sizeof buffer);
}

void api_set_pointer(unsigned index, void *address) {
    api_set_buffer(index, address);
}

bool api_launch(void) {
    return !zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL);
}

void api_finish(void) {
    OK(!api_wait());
}

void api_hold(void) {
    OK(zeEventHostReset(gate) || zeCommandListAppendWaitOnEvents(list, 1, &gate));
}

void api_release(void) {
    OK(zeEventHostSignal(gate));
}

bool api_wait(void) {
    return !zeCommandListHostSynchronize(list, UINT64_MAX);
}

bool api_copy(void *to, const void *from, size_t bytes) {
    return !zeCommandListAppendMemoryCopy(list, to, from, bytes, NULL, 0, NULL) && api_wait();
}

static void run_list_without_memory(void) {
    ze_command_list_handle_t closed;
    void *early = api_alloc(BYTES);
    api_set_pointer(0, early);
    OK(zeCommandListCreate(context, device, &(ze_command_list_desc_t){0}, &closed));
    OK(zeCommandListAppendLaunchKernel(closed, kernel, &groups, NULL, 0, NULL) || zeCommandListClose(closed));
    api_free(early);
    REFUSED(zeCommandListImmediateAppendCommandListsExp(list, 1, &closed, NULL, 0, NULL));
    OK(zeCommandListDestroy(closed));
}

static void free_when_done(void) {
    void *early = api_alloc(BYTES);
    api_set_pointer(0, early);
    api_hold();
    OK(!api_launch());
    OK(zeMemFreeExt(
        context, &(ze_memory_free_ext_desc_t){.freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE}, early));
    api_release();
    api_finish();
}

/* Gives one page, followed by another of the same reservation, or else of the next. */
static char *reserve_pages(size_t page, bool joined) {
    void *first, *second;
    OK(zeVirtualMemReserve(context, NULL, 2 * page, &first));
    if (joined)
        OK(zeVirtualMemFree(context, first, 2 * page) || zeVirtualMemReserve(context, first, page, &first) ||
           zeVirtualMemReserve(context, (char *)first + page, page, &second) || second != (char *)first + page);
    return first;
}

/* The launch writes to the end of the first page, and is recorded before anything is mapped. */
static void write_virtual_memory(const char *how) {
    const bool joined = strcmp(how, "joined") == 0, overruns = joined || strcmp(how, "overrun") == 0;
    size_t page;
    ze_physical_mem_handle_t physical;
    OK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    OK(zePhysicalMemCreate(context, device, &(ze_physical_mem_desc_t){.size = 2 * page}, &physical));
    char *start = reserve_pages(page, joined);
    api_set_pointer(0, start + page - BYTES + overruns * sizeof(int));
    api_hold();
    OK(!api_launch());
    for (size_t at = 0; at <= joined * page; at += page)
        OK(zeVirtualMemMap(context, start + at, page, physical, at, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    if (strcmp(how, "read-only") == 0)
        OK(zeVirtualMemSetAccessAttribute(context, start, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
    if (strcmp(how, "unmapped") == 0)
        OK(zeVirtualMemUnmap(context, start, page));
    api_release();
    api_finish();
    OK(zeVirtualMemFree(context, start, 2 * page) || zePhysicalMemDestroy(context, physical));
}

void api_play(const char *name) {
    if (strcmp(name, "leak-objects") == 0) {
        OK(zeEventCreate(pool, &(ze_event_desc_t){.index = 1}, &(ze_event_handle_t){NULL}));
        kernel = NULL;
    } else if (strstr(name, "virtual-") == name) {
        write_virtual_memory(name + strlen("virtual-"));
    } else {
        (strcmp(name, "stale") == 0 ? run_list_without_memory : free_when_done)();
    }
}
