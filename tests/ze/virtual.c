/* Reserved addresses and physical memory. */
#include "ze/objects.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NONE ZE_MEMORY_ACCESS_ATTRIBUTE_NONE
#define READ ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY
#define WRITE ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE
#define REFUSED(call) ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, call)

static size_t page_of(sl_test *test) {
    size_t page;
    ZE_OK(zeVirtualMemQueryPageSize(test->context, test->device, 1, &page));
    return page;
}

/* It goes with the context. */
static char *reserve(sl_test *test, const void *start, size_t size) {
    void *range;
    ZE_OK(zeVirtualMemReserve(test->context, start, size, &range));
    return range;
}

static void destroy_physical(sl_test *test, void *physical) {
    ZE_OK(zePhysicalMemDestroy(test->context, physical));
}

static ze_physical_mem_handle_t new_physical(sl_test *test, size_t size, const void *chain) {
    ze_physical_mem_handle_t physical;
    ZE_OK(zePhysicalMemCreate(
        test->context, test->device,
        &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .pNext = chain, .size = size}, &physical));
    sl_test_defer(test, destroy_physical, physical);
    return physical;
}

static void expect_access(sl_test *test, void *address, size_t size, ze_memory_access_attribute_t access, size_t same) {
    ze_memory_access_attribute_t found;
    size_t found_size;
    ZE_OK(zeVirtualMemGetAccessAttribute(test->context, address, size, &found, &found_size));
    assert_int_equal(found, access);
    assert_int_equal(found_size, same);
}

static void commands_run_across_mappings(void **state) {
    sl_test *test = *state;
    size_t page = page_of(test);
    char *range = reserve(test, NULL, 4 * page);
    for (size_t i = 0; i < 2; i++)
        ZE_OK(zeVirtualMemMap(test->context, range + i * page, page, new_physical(test, page, NULL), 0, WRITE));
    fill_words(test, range, 2 * page, 6);
    append_increment(test->list, new_increment(test, (uint32_t *)range), 2 * page / 4, NULL, NULL);
    expect_words(test, range, 2 * page, 7);

    ze_memory_allocation_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ze_device_handle_t device;
    ZE_OK(zeMemGetAllocProperties(test->context, range + page + 5, &properties, &device));
    assert_true(properties.type == ZE_MEMORY_TYPE_DEVICE && device == test->device);
    void *base;
    size_t size;
    ZE_OK(zeMemGetAddressRange(test->context, range + page + 5, &base, &size));
    assert_true(base == range + page && size == page);
    ZE_OK(zeContextMakeMemoryResident(test->context, test->device, range, page));
    ZE_OK(zeMemGetAllocProperties(test->context, range + 2 * page, &properties, NULL));
    assert_int_equal(properties.type, ZE_MEMORY_TYPE_UNKNOWN);
}

static void pages_keep_their_data_wherever_they_appear(void **state) {
    sl_test *test = *state;
    size_t page = page_of(test);
    char *first = reserve(test, NULL, page), *second = reserve(test, NULL, page);
    ze_physical_mem_handle_t physical;
    ZE_OK(zePhysicalMemCreate(test->context, test->device,
                              &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page}, &physical));
    ZE_OK(zeVirtualMemMap(test->context, first, page, physical, 0, WRITE));
    fill_words(test, first, page, 3);
    ZE_OK(zeVirtualMemFree(test->context, first, page));
    ZE_OK(zeVirtualMemMap(test->context, second, page, physical, 0, READ));
    ZE_OK(zePhysicalMemDestroy(test->context, physical));
    expect_words(test, second, page, 3);
}

static void a_range_grows_into_the_next_reservation(void **state) {
    sl_test *test = *state;
    if (!test->is_cpu)
        skip(); /* A GPU maps only from the start of physical memory. */
    size_t page = page_of(test);
    char *range = reserve(test, NULL, 2 * page);
    ZE_OK(zeVirtualMemFree(test->context, range, 2 * page));
    assert_ptr_equal(reserve(test, range, page), range);
    assert_ptr_equal(reserve(test, range + page, page), range + page);
    assert_ptr_not_equal(reserve(test, range, page), range);
    ze_physical_mem_handle_t physical = new_physical(test, 3 * page, NULL);
    ZE_OK(zeVirtualMemMap(test->context, range, 2 * page, physical, page, WRITE));
    expect_words(test, range, 2 * page, 0);
    fill_words(test, range, 2 * page, 8);
    ZE_OK(zeVirtualMemUnmap(test->context, range, page));
    ZE_OK(zeVirtualMemMap(test->context, range, page, physical, 0, WRITE));
    assert_true(range[0] == 0 && range[page] == 8);
    ZE_OK(zeVirtualMemFree(test->context, range, 2 * page));
    assert_int_not_equal(msync(range, page, MS_ASYNC), 0);
}

static void access_is_kept_page_by_page_and_enforced(void **state) {
    sl_test *test = *state;
    size_t page = page_of(test);
    char *range = reserve(test, NULL, 4 * page);
    expect_access(test, range, 4 * page, NONE, 4 * page);
    for (size_t i = 0; i < 3; i++)
        ZE_OK(zeVirtualMemMap(test->context, range + i * page, page, new_physical(test, page, NULL), 0, WRITE));
    expect_access(test, range, 4 * page, WRITE, 3 * page);
    expect_access(test, range, page, WRITE, page);
    ZE_OK(zeVirtualMemSetAccessAttribute(test->context, range + page, page, READ));
    expect_access(test, range, 4 * page, WRITE, page);
    expect_access(test, range + page, 3 * page, READ, page);
    REFUSED(zeCommandListAppendMemoryFill(test->list, range, "x", 1, page + 1, NULL, 0, NULL));
    REFUSED(zeCommandListAppendMemoryCopy(test->list, range, range + 3 * page, 1, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, range, range + page, page, NULL, 0, NULL));
    ZE_OK(zeVirtualMemUnmap(test->context, range, 4 * page));
    expect_access(test, range, 4 * page, NONE, 4 * page);
}

static void bad_ranges_are_refused_and_change_nothing(void **state) {
    sl_test *test = *state;
    ze_context_handle_t context = test->context;
    size_t page = page_of(test);
    char *range = reserve(test, NULL, 2 * page);
    ze_physical_mem_handle_t small = new_physical(test, page, NULL), large = new_physical(test, 3 * page, NULL);
    ZE_OK(zeVirtualMemMap(context, range + page, page, small, 0, WRITE));
    fill_words(test, range + page, page, 5);

    REFUSED(zeVirtualMemMap(context, range, 2 * page, large, 0, WRITE));
    REFUSED(zeVirtualMemMap(context, range, 3 * page, large, 0, WRITE));
    REFUSED(zeVirtualMemMap(context, range, page, small, page, WRITE));
    REFUSED(zeVirtualMemUnmap(context, range, 3 * page));
    REFUSED(zeVirtualMemUnmap(context, range, -page));
    REFUSED(zeVirtualMemFree(context, range + page, page));
    REFUSED(zeMemFree(context, range + page));
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, zeVirtualMemMap(context, range + 1, page, small, 0, WRITE));
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, zeVirtualMemUnmap(context, range + page, 1));
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
              zePhysicalMemCreate(context, test->device,
                                  &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 1}, &small));
    ZE_EXPECT(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
              zePhysicalMemCreate(context, test->device,
                                  &(ze_physical_mem_desc_t){ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = -page},
                                  &small));
    assert_int_not_equal(zeVirtualMemReserve(context, NULL, -page, &(void *){0}), ZE_RESULT_SUCCESS);
    expect_access(test, range, 2 * page, NONE, page);
    expect_words(test, range + page, page, 5);
}

static void physical_memory_travels_as_a_descriptor(void **state) {
    sl_test *test = *state;
    size_t page = page_of(test);
    const ze_external_memory_type_flags_t type = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD;
    ze_physical_mem_handle_t physical = new_physical(
        test, page, &(ze_external_memory_export_desc_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, .flags = type});
    ze_external_memory_export_fd_t exported = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, .flags = type};
    ze_physical_mem_properties_t properties = {ZE_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES, .pNext = &exported};
    ZE_OK(zePhysicalMemGetProperties(test->context, physical, &properties));
    assert_int_equal(properties.size, page);
    ze_physical_mem_handle_t twin = new_physical(
        test, page,
        &(ze_external_memory_import_fd_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, NULL, type, exported.fd});
    close(exported.fd);
    char *range = reserve(test, NULL, 2 * page);
    ZE_OK(zeVirtualMemMap(test->context, range, page, physical, 0, WRITE));
    ZE_OK(zeVirtualMemMap(test->context, range + page, page, twin, 0, WRITE));
    fill_words(test, range, page, 4);
    expect_words(test, range + page, page, 4);
}

static void physical_host_memory_has_an_ipc_handle(void **state) {
    skip_under_layers("physical memory needs a device");
    sl_test *test = *state;
    size_t page = getpagesize();
    ze_physical_mem_desc_t desc = {ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .flags = ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST,
                                   .size = page};
    ze_physical_mem_handle_t physical;
    ZE_EXPECT(test->is_cpu ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
              zePhysicalMemCreate(test->context, NULL, &desc, &physical));
    if (!test->is_cpu)
        return;
    sl_test_defer(test, destroy_physical, physical);
    ze_ipc_mem_handle_t by_object, by_address;
    ZE_OK(zeMemGetIpcHandle(test->context, physical, &by_object));
    char *range = reserve(test, NULL, page), *opened;
    ZE_OK(zeVirtualMemMap(test->context, range, page, physical, 0, WRITE));
    ZE_OK(zeMemGetIpcHandle(test->context, range, &by_address));
    assert_memory_equal(&by_object, &by_address, sizeof by_object);
    ZE_OK(zeMemOpenIpcHandle(test->context, test->device, by_object, 0, (void **)&opened));
    range[9] = 1;
    assert_int_equal(opened[9], 1);
}

static void there_can_be_more_physical_objects_than_descriptors(void **state) {
    sl_test *test = *state;
    if (!test->is_cpu)
        skip();
    enum { DESCRIPTORS = 64, COUNT = 4 * DESCRIPTORS };
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, usual.rlim_max}), 0);
    ze_physical_mem_handle_t objects[COUNT];
    size_t page = page_of(test);
    for (size_t i = 0; i < COUNT; i++)
        objects[i] = new_physical(test, 2 * page, NULL);
    const ze_external_memory_export_desc_t wish = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                   .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD};
    ze_physical_mem_handle_t for_export = new_physical(test, page, &wish);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);

    char *whole = reserve(test, NULL, 2 * page * COUNT), *halves = reserve(test, NULL, page * COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        ZE_OK(zeVirtualMemMap(test->context, whole + 2 * i * page, 2 * page, objects[i], 0, WRITE));
        ZE_OK(zeVirtualMemMap(test->context, halves + i * page, page, objects[i], page, READ));
        fill_words(test, whole + (2 * i + 1) * page, page, i + 1);
    }
    for (size_t i = 0; i < COUNT; i++)
        assert_all((uint32_t *)(halves + i * page), page / 4, i + 1);
    ZE_OK(zeMemGetIpcHandle(test->context, for_export, &(ze_ipc_mem_handle_t){0}));
    REFUSED(zeMemGetIpcHandle(test->context, objects[COUNT - 1], &(ze_ipc_mem_handle_t){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(commands_run_across_mappings),
        SL_TEST(pages_keep_their_data_wherever_they_appear),
        SL_TEST(a_range_grows_into_the_next_reservation),
        SL_TEST(access_is_kept_page_by_page_and_enforced),
        SL_TEST(bad_ranges_are_refused_and_change_nothing),
        SL_TEST(physical_memory_travels_as_a_descriptor),
        SL_TEST(physical_host_memory_has_an_ipc_handle),
        SL_TEST(there_can_be_more_physical_objects_than_descriptors),
    };
    return SL_TEST_MAIN(tests);
}
