/* Allocations with wishes: descriptors, the system's memory, limits, atomic attributes and ways to free. */
#include "ze/objects.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define REFUSED(call) ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, call)
#define OPAQUE ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD
#define EXPORT(types) (&(ze_external_memory_export_desc_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, NULL, types})
#define IMPORT(fd) (&(ze_external_memory_import_fd_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, NULL, OPAQUE, fd})
#define SYSTEM(address, size)                                                                                          \
    (&(ze_external_memmap_sysmem_ext_desc_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC, NULL, address, size})

enum { PAGE = 4096, SIZE = 3 * PAGE };

/* What the tests do not free goes with the context. */
static ze_result_t allocate(sl_test *test, bool on_host, const void *chain, size_t size, void **out) {
    if (on_host)
        return zeMemAllocHost(test->context,
                              &(ze_host_mem_alloc_desc_t){ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, .pNext = chain}, size,
                              0, out);
    return zeMemAllocDevice(test->context,
                            &(ze_device_mem_alloc_desc_t){ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, .pNext = chain},
                            size, 0, test->device, out);
}

static int descriptor_of(sl_test *test, void *memory) {
    ze_external_memory_export_fd_t request = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, .flags = OPAQUE};
    ZE_OK(zeMemGetAllocProperties(
        test->context, memory,
        &(ze_memory_allocation_properties_t){ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, .pNext = &request}, NULL));
    return request.fd;
}

static void an_import_is_the_exported_memory_and_outlives_it(void **state) {
    sl_test *test = *state;
    for (int on_host = 0; on_host < 2; on_host++) {
        void *exported, *imported;
        ZE_OK(allocate(test, on_host, EXPORT(OPAQUE), SIZE, &exported));
        int descriptor = descriptor_of(test, exported);
        ZE_OK(allocate(test, on_host, IMPORT(descriptor), SIZE, &imported));
        close(descriptor);
        fill_words(test, exported, SIZE, 1);
        ZE_OK(zeMemFree(test->context, exported));
        append_increment(test->list, new_increment(test, imported), SIZE / 4, NULL, NULL);
        expect_words(test, imported, SIZE, 2);
        ZE_OK(zeMemFree(test->context, imported));
    }
}

static void an_image_travels_as_its_rows(void **state) {
    sl_test *test = *state;
    ze_image_desc_t desc = {ZE_STRUCTURE_TYPE_IMAGE_DESC,
                            EXPORT(OPAQUE),
                            .type = ZE_IMAGE_TYPE_2D,
                            .format = {.layout = ZE_IMAGE_FORMAT_LAYOUT_32},
                            .width = PAGE / 4,
                            .height = 3};
    ze_image_handle_t exported, imported;
    ZE_OK(zeImageCreate(test->context, test->device, &desc, &exported));
    ze_external_memory_export_fd_t request = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, .flags = OPAQUE};
    ZE_OK(zeImageGetAllocPropertiesExt(
        test->context, exported,
        &(ze_image_allocation_ext_properties_t){ZE_STRUCTURE_TYPE_IMAGE_ALLOCATION_EXT_PROPERTIES, .pNext = &request}));
    desc.pNext = IMPORT(request.fd);
    ZE_OK(zeImageCreate(test->context, test->device, &desc, &imported));
    void *rows, *pixels = sl_test_alloc(test, SIZE);
    ZE_OK(allocate(test, false, desc.pNext, SIZE, &rows));
    close(request.fd);
    fill_words(test, rows, SIZE, 9);
    ZE_OK(zeCommandListAppendImageCopyToMemory(test->list, pixels, imported, NULL, NULL, 0, NULL));
    assert_all(pixels, SIZE / 4, 9);
    ZE_OK(zeImageDestroy(exported));
    ZE_OK(zeImageDestroy(imported));
}

static void a_host_descriptor_can_be_mapped_and_is_closed_only_once(void **state) {
    sl_test *test = *state;
    void *memory, *opened;
    ZE_OK(allocate(test, true, EXPORT(OPAQUE), SIZE, &memory));
    int descriptor = descriptor_of(test, memory);
    assert_int_equal(descriptor_of(test, memory), descriptor);
    assert_int_not_equal(ftruncate(descriptor, 0), 0);
    uint32_t *mapped = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, descriptor, 0);
    ze_ipc_mem_handle_t handle;
    uint64_t inside;
    ZE_OK(zeMemGetIpcHandleFromFileDescriptorExp(test->context, descriptor, &handle));
    ZE_OK(zeMemGetFileDescriptorFromIpcHandleExp(test->context, handle, &inside));
    assert_int_equal(inside, descriptor);
    ZE_OK(zeMemOpenIpcHandle(test->context, test->device, handle, 0, &opened));
    fill_words(test, opened, SIZE, 3);
    assert_all(mapped, SIZE / 4, 3);
    munmap(mapped, SIZE);
    ZE_OK(zeMemFree(test->context, memory));
    assert_int_equal(fcntl(descriptor, F_GETFD), -1);

    ZE_OK(allocate(test, true, EXPORT(OPAQUE), SIZE, &memory));
    descriptor = dup2(STDERR_FILENO, descriptor_of(test, memory));
    ZE_OK(zeMemFree(test->context, memory));
    assert_int_equal(close(descriptor), 0);
}

static void freeing_an_export_leaves_the_descriptors_of_its_import(void **state) {
    sl_test *test = *state;
    void *exported, *imported;
    ZE_OK(allocate(test, true, EXPORT(OPAQUE), SIZE, &exported));
    int descriptor = descriptor_of(test, exported), copy = dup(descriptor);
    close(descriptor); /* So the import gets this number for the same file. */
    ZE_OK(allocate(test, true, IMPORT(copy), SIZE, &imported));
    ZE_OK(zeMemFree(test->context, exported));
    int unrelated = fcntl(STDERR_FILENO, F_DUPFD, descriptor);
    ZE_OK(zeMemFree(test->context, imported));
    assert_int_equal(close(unrelated), 0);
    assert_int_equal(close(copy), 0);
}

static void every_type_that_is_reported_makes_the_round_trip(void **state) {
    sl_test *test = *state;
    ze_device_external_memory_properties_t types = {.stype = ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES};
    ZE_OK(zeDeviceGetExternalMemoryProperties(test->device, &types));
    assert_true(types.memoryAllocationImportTypes & OPAQUE);
    assert_int_equal(types.memoryAllocationExportTypes, types.memoryAllocationImportTypes);
    for (uint32_t rest = types.memoryAllocationExportTypes; rest; rest &= rest - 1) {
        const uint32_t type = rest & -rest;
        void *exported, *imported;
        ZE_OK(allocate(test, false, EXPORT(type), SIZE, &exported));
        ze_external_memory_import_fd_t *import = IMPORT(descriptor_of(test, exported));
        import->flags = type;
        ZE_OK(allocate(test, false, import, SIZE, &imported));
        close(import->fd);
        fill_words(test, exported, SIZE, type);
        expect_words(test, imported, SIZE, type);
    }
}

static void any_file_that_is_large_enough_can_be_imported(void **state) {
    sl_test *test = *state;
    int file = memfd_create("test", 0), ends[2];
    assert_int_equal(pwrite(file, "last", 4, SIZE - 4), 4);
    char *memory;
    ZE_OK(allocate(test, true, IMPORT(file), SIZE, (void **)&memory));
    assert_memory_equal(memory + SIZE - 4, "last", 4);
    REFUSED(allocate(test, true, IMPORT(file), SIZE + 1, (void **)&memory));
    close(file);
    REFUSED(allocate(test, true, IMPORT(file), SIZE, (void **)&memory));
    REFUSED(allocate(test, false, IMPORT(-1), SIZE, (void **)&memory));
    assert_int_equal(pipe(ends), 0);
    REFUSED(allocate(test, false, IMPORT(ends[0]), SIZE, (void **)&memory));
    close(ends[0]);
    close(ends[1]);
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
              allocate(test, false, EXPORT(ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_WIN32), SIZE, (void **)&memory));
}

static void system_memory_becomes_an_allocation_in_place(void **state) {
    sl_test *test = *state;
    char *pages = mmap(NULL, SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + SIZE, PAGE);
    void *memory;
    REFUSED(allocate(test, true, SYSTEM(pages, SIZE + PAGE), SIZE, &memory));
    REFUSED(allocate(test, true, SYSTEM(pages + 8, PAGE), PAGE, &memory));
    ZE_OK(allocate(test, true, SYSTEM(pages, SIZE), SIZE, &memory));
    assert_ptr_equal(memory, pages);
    assert_int_not_equal(allocate(test, true, SYSTEM(pages + PAGE, PAGE), PAGE, &(void *){0}), ZE_RESULT_SUCCESS);
    ze_memory_allocation_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ZE_OK(zeMemGetAllocProperties(test->context, pages + PAGE, &properties, NULL));
    assert_int_equal(properties.type, ZE_MEMORY_TYPE_HOST_IMPORTED);
    append_increment(test->list, new_increment(test, memory), SIZE / 4, NULL, NULL);
    ZE_OK(zeMemFree(test->context, memory));
    assert_all(memory, SIZE / 4, 1);
    munmap(pages, SIZE);
}

static void a_chain_that_leads_nowhere_is_ignored(void **state) {
    skip_under_layers("structs must be in order");
    void *wall = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ze_base_desc_t loop = {ZE_STRUCTURE_TYPE_FENCE_DESC, &loop};
    ZE_OK(allocate(*state, true, wall, 1, &(void *){0}));
    ZE_OK(allocate(*state, true, &loop, 1, &(void *){0}));
    munmap(wall, PAGE);
}

static void relaxed_limits_leave_the_size_to_the_system(void **state) {
    sl_test *test = *state;
    ze_relaxed_allocation_limits_exp_desc_t relaxed = {ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, NULL,
                                                       ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    const size_t too_much = (size_t)1 << 60;
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, allocate(test, false, NULL, too_much, &(void *){0}));
    ZE_EXPECT(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, allocate(test, false, &relaxed, too_much, &(void *){0}));
}

static ze_memory_atomic_attr_exp_flags_t attributes_at(sl_test *test, const void *address) {
    ze_memory_atomic_attr_exp_flags_t attributes;
    ZE_OK(zeMemGetAtomicAccessAttributeExp(test->context, test->device, address, 1, &attributes));
    return attributes;
}

static void atomic_attributes_are_checked_and_kept(void **state) {
    sl_test *test = *state;
    const ze_memory_atomic_attr_exp_flags_t device = ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS,
                                            system = ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS;
#define SET(address, size, value) zeMemSetAtomicAccessAttributeExp(test->context, test->device, address, size, value)
    char *shared = new_memory(test, ZE_MEMORY_TYPE_SHARED, 64), plain[8] = {0};
    assert_int_equal(attributes_at(test, shared), 0);
    ZE_OK(SET(shared, 64, device));
    assert_int_equal(attributes_at(test, shared + 5), device);
    REFUSED(SET(new_memory(test, ZE_MEMORY_TYPE_DEVICE, 64), 64, device));
    if (!test->is_cpu) {
        REFUSED(SET(shared, 64, system));
        return;
    }
    ZE_OK(SET(plain, 6, device));
    ZE_OK(SET(plain + 2, 2, system));
    for (int i = 0; i < 8; i++)
        assert_int_equal(attributes_at(test, plain + i), i >= 6 ? 0 : i / 2 == 1 ? system : device);
}

/* The kernel finds the memory through a stored pointer, so nothing tells the driver that it is in use. */
static void a_deferred_free_keeps_memory_for_earlier_work(void **state) {
    sl_test *test = *state;
    enum { LARGE = 1 << 20 };
    uint64_t *link = sl_test_alloc(test, 16);
    void *memory;
    ZE_OK(allocate(test, false, NULL, LARGE, &memory));
    fill_words(test, memory, LARGE, 7);
    *link = (uintptr_t)memory;
    ze_kernel_handle_t kernel =
        new_kernel(test, "kernel void f(global ulong *p) { p[1] = ((global uint *)p[0])[999]; }", "f");
    SL_TEST_ARGS(kernel, SL_ARG(link));
    ze_event_handle_t gate = new_event(test, 0), done = new_event(test, 0);
    ZE_OK(zeCommandListAppendLaunchKernel(new_immediate_list(test), kernel, &(ze_group_count_t){1, 1, 1}, done, 1,
                                          &gate));
    ze_memory_free_ext_desc_t deferred = {ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                          .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE};
    ZE_OK(zeMemFreeExt(test->context, &deferred, memory));
    REFUSED(zeMemFreeExt(test->context, &deferred, memory));
    ZE_OK(allocate(test, false, NULL, LARGE, &memory));
    fill_words(test, memory, LARGE, 8);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    assert_int_equal(link[1], 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(an_import_is_the_exported_memory_and_outlives_it),
        SL_TEST(an_image_travels_as_its_rows),
        SL_TEST(a_host_descriptor_can_be_mapped_and_is_closed_only_once),
        SL_TEST(freeing_an_export_leaves_the_descriptors_of_its_import),
        SL_TEST(every_type_that_is_reported_makes_the_round_trip),
        SL_TEST(any_file_that_is_large_enough_can_be_imported),
        SL_TEST(system_memory_becomes_an_allocation_in_place),
        SL_TEST(a_chain_that_leads_nowhere_is_ignored),
        SL_TEST(relaxed_limits_leave_the_size_to_the_system),
        SL_TEST(atomic_attributes_are_checked_and_kept),
        SL_TEST(a_deferred_free_keeps_memory_for_earlier_work),
    };
    return SL_TEST_MAIN(tests);
}
