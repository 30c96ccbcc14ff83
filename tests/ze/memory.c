/* Allocations, copies and fills. */
#include "ze/objects.h"

#include <sys/mman.h>

static const ze_memory_type_t types[] = {ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_SHARED};

static uint8_t noise(size_t index) {
    return (uint8_t)(index * 2654435761U >> 13);
}

static uint8_t *new_noise(sl_test *test, size_t size) {
    uint8_t *bytes = new_memory(test, ZE_MEMORY_TYPE_HOST, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = noise(i);
    return bytes;
}

static void check_allocation(sl_test *test, ze_memory_type_t type, size_t size, size_t alignment) {
    char *memory;
    ZE_OK(try_memory(test, type, size, alignment, (void **)&memory));
    assert_int_equal((uintptr_t)memory % SL_MAX(alignment, 128), 0);
    ze_memory_allocation_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ze_device_handle_t device;
    ZE_OK(zeMemGetAllocProperties(test->context, memory + size - 1, &properties, &device));
    assert_int_equal(properties.type, type);
    assert_ptr_equal(device, type == ZE_MEMORY_TYPE_HOST ? NULL : test->device);
    void *base;
    size_t found;
    ZE_OK(zeMemGetAddressRange(test->context, memory + size / 2, &base, &found));
    assert_true(base == memory && found == size);
    ZE_OK(zeContextMakeMemoryResident(test->context, test->device, memory, size));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_OK(zeMemGetAllocProperties(test->context, memory, &properties, NULL));
    assert_int_equal(properties.type, ZE_MEMORY_TYPE_UNKNOWN);
    ZE_EXPECT(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, zeMemGetAddressRange(test->context, memory, &base, &found));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeMemFree(test->context, memory));
}

static void allocations_are_aligned_and_found_from_within(void **state) {
    for (size_t t = 0; t < SL_COUNT(types); t++)
        for (size_t size = 1; size < 8 << 20; size = size * 37 + 1)
            for (size_t alignment = 0; alignment <= 1 << 22; alignment = alignment ? alignment << 11 : 1)
                check_allocation(*state, types[t], size, alignment);
}

static void bad_requests_are_refused(void **state) {
    sl_test *test = *state;
    void *out;
    for (size_t t = 0; t < SL_COUNT(types); t++) {
        ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, try_memory(test, types[t], 0, 0, &out));
        ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, try_memory(test, types[t], SIZE_MAX, 0, &out));
        ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, try_memory(test, types[t], 8, 3, &out));
    }
    char *memory = sl_test_alloc(test, 64), source[65] = "";
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeMemFree(test->context, memory + 1));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListAppendMemoryCopy(test->list, memory, source, 65, NULL, 0, NULL));
    for (size_t pattern = 0; pattern <= 3; pattern += 3)
        ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE,
                  zeCommandListAppendMemoryFill(test->list, memory, source, pattern, 6, NULL, 0, NULL));
}

static void overrunning_a_small_shared_allocation_spares_its_neighbours(void **state) {
    sl_test *test = *state;
    if (!test->is_cpu)
        skip();
    enum { ROOM = 64 << 10 };
    uint32_t *blocks[20];
    for (size_t i = 0; i < SL_COUNT(blocks); i++)
        blocks[i] = memset(sl_test_alloc(test, 64), (int)i, ROOM);
    for (size_t i = 0; i < SL_COUNT(blocks); i++)
        assert_all(blocks[i], ROOM / 4, i * 0x01010101);
}

enum { MANY = 20000, PAGE = 4096 };

static char **allocate_many(sl_test *test, ze_memory_type_t type) {
    if (!test->is_cpu)
        skip();
    char **blocks = (char **)sl_test_alloc(test, MANY * sizeof *blocks);
    for (size_t i = 0; i < MANY; i++) {
        ZE_OK(try_memory(test, type, sizeof i, 0, (void **)&blocks[i]));
        memcpy(blocks[i], &i, sizeof i);
    }
    return blocks;
}

static void free_many(sl_test *test, char *const *blocks) {
    for (size_t i = 0; i < MANY; i++) {
        assert_memory_equal(blocks[i], &i, sizeof i);
        ZE_OK(zeMemFree(test->context, blocks[i]));
    }
}

static void very_many_small_shared_allocations_share_pages(void **state) {
    char **blocks = allocate_many(*state, ZE_MEMORY_TYPE_SHARED);
    size_t neighbours = 0;
    for (size_t i = 1; i < MANY; i++)
        neighbours += labs(blocks[i] - blocks[i - 1]) < PAGE;
    assert_in_range(neighbours, MANY / 2, MANY);
    free_many(*state, blocks);
}

static void the_pages_of_small_allocations_go_back_to_the_system(void **state) {
    for (int round = 0; round < 2; round++) {
        char **blocks = allocate_many(*state, ZE_MEMORY_TYPE_DEVICE);
        free_many(*state, blocks);
        size_t kept = 0;
        for (size_t i = 0; i < MANY; i++) {
            unsigned char resident;
            kept += mincore(blocks[i] - (uintptr_t)blocks[i] % PAGE, 1, &resident) == 0 && (resident & 1);
        }
        assert_in_range(kept, 0, MANY / 2);
    }
}

static void copies_pass_through_every_kind_of_memory(void **state) {
    sl_test *test = *state;
    for (size_t size = 1; size < 8 << 20; size = size * 170 + 1) {
        const uint8_t *source = new_noise(test, size), *from = source;
        for (size_t t = 0; t < SL_COUNT(types); t++) {
            uint8_t *to = (uint8_t *)new_memory(test, types[t], size + t) + t;
            ZE_OK(zeCommandListAppendMemoryCopy(test->list, to, from, size, NULL, 0, NULL));
            from = to;
        }
        ZE_OK(zeCommandListAppendMemoryPrefetch(test->list, from, size));
        ZE_OK(zeCommandListAppendMemAdvise(test->list, test->device, from, size, ZE_MEMORY_ADVICE_SET_READ_MOSTLY));
        uint8_t *plain = test_calloc(1, size);
        ZE_OK(zeCommandListAppendMemoryCopy(test->list, plain, from, size, NULL, 0, NULL));
        assert_memory_equal(plain, source, size);
        test_free(plain);
    }
}

static void fills_repeat_patterns_and_stay_in_bounds(void **state) {
    sl_test *test = *state;
    enum { SIZE = 300003 };
    uint8_t *memory = sl_test_alloc(test, SIZE + 2), *pattern = new_noise(test, (1 << 19) + 1) + 1;
    for (size_t bytes = 1; bytes <= 1 << 19; bytes *= 2) {
        ZE_OK(zeCommandListAppendMemoryFill(test->list, memory + 1, pattern, bytes, SIZE, NULL, 0, NULL));
        size_t wrong = memory[0] + memory[SIZE + 1];
        for (size_t i = 0; i < SIZE; i++)
            wrong += memory[i + 1] != pattern[i % bytes];
        assert_int_equal(wrong, 0);
    }
}

static void regions_copy_only_their_box(void **state) {
    sl_test *test = *state;
    enum { PITCH = 300, SLICE = PITCH * 200, SIZE = SLICE * 9, FROM_PITCH = 257, FROM_SLICE = FROM_PITCH * 160 };
    const uint8_t *from = new_noise(test, SIZE);
    for (uint32_t depth = 0; depth <= 7; depth += 7) {
        uint8_t *to = sl_test_alloc(test, SIZE), *expected = sl_test_alloc(test, SIZE);
        ze_copy_region_t to_box = {5, 6, depth ? 2 : 0, 201, 150, depth}, from_box = {1, 2, 0, 201, 150, depth};
        ZE_OK(zeCommandListAppendMemoryCopyRegion(test->list, to, &to_box, PITCH, SLICE, from, &from_box, FROM_PITCH,
                                                  FROM_SLICE, NULL, 0, NULL));
        for (size_t z = 0; z < SL_MAX(depth, 1); z++)
            for (size_t y = 0; y < 150; y++)
                memcpy(expected + (z + to_box.originZ) * SLICE + (y + 6) * PITCH + 5,
                       from + z * FROM_SLICE + (y + 2) * FROM_PITCH + 1, 201);
        assert_memory_equal(to, expected, SIZE);
    }
}

/* Only the two ends are touched, so this takes little real memory on the CPU. */
static void buffers_reach_beyond_4_gib(void **state) {
    sl_test *test = *state;
    uint64_t far = (UINT64_C(1) << 30) + 64;
    ze_device_properties_t device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ZE_OK(zeDeviceGetProperties(test->device, &device));
    if (device.maxMemAllocSize < 8 * far)
        skip();
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, 4 * (far + 64)), result[64];
    ZE_OK(zeCommandListAppendMemoryFill(test->list, data + far, &(uint32_t){5}, 4, sizeof result, NULL, 0, NULL));
    ze_kernel_handle_t kernel = new_increment(test, data);
    ZE_OK(zeKernelSetGlobalOffsetExp(kernel, (uint32_t)far, 0, 0));
    append_increment(test->list, kernel, 64, NULL, NULL);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, result, data + far, sizeof result, NULL, 0, NULL));
    assert_all(result, 64, 6);
}

/* Such a copy bypasses the cache, which only aligned stores can. */
static void a_huge_copy_with_odd_ends(void **state) {
    enum { SIZE = (33 << 20) + 5, TO = 3, FROM = 9 };
    sl_test *test = *state;
    uint8_t *from = sl_test_alloc(test, SIZE + FROM), *to = sl_test_alloc(test, SIZE + TO + 1);
    for (uint32_t i = 0; i < SIZE + FROM; i++)
        from[i] = (uint8_t)(i % 251 + 1);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, to + TO, from + FROM, SIZE, NULL, 0, NULL));
    assert_true(memcmp(to + TO, from + FROM, SIZE) == 0);
    assert_int_equal(to[TO - 1] | to[TO + SIZE], 0);
}

static void freeing_is_safe_for_lists_that_use_the_memory(void **state) {
    sl_test *test = *state;
    enum { SIZE = 1 << 20 };
    void *memory;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, SIZE, 0, &memory));
    uint32_t *out = sl_test_alloc(test, SIZE);
    ze_event_handle_t gate = new_event(test, 0);
    ze_command_queue_handle_t queue = new_queue(test);
    ze_command_list_handle_t list = new_list(test);
    ZE_OK(zeCommandListAppendMemoryFill(list, memory, &(uint32_t){9}, 4, SIZE, NULL, 1, &gate));
    ZE_OK(zeCommandListAppendMemoryCopy(list, out, memory, SIZE, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 1, 0, &memory));
    ze_memory_free_ext_desc_t blocking = {ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                          .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
    ZE_OK(zeMemFreeExt(test->context, &blocking, memory));
    assert_all(out, SIZE / 4, 9);

    ZE_OK(zeCommandListReset(list));
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 4, 0, &memory));
    ZE_OK(zeCommandListAppendMemoryCopy(list, out, memory, 4, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
}

static void a_refused_append_leaves_no_trace(void **state) {
    sl_test *test = *state;
    void *memory;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 8, 0, &memory));
    uint32_t *out = sl_test_alloc(test, sizeof *out);
    ze_command_list_handle_t list = new_list(test);
    ZE_OK(zeCommandListAppendMemoryFill(list, out, &(uint32_t){9}, 4, 4, NULL, 0, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListAppendMemoryCopy(list, memory, out, 8, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeMemFree(test->context, memory));
    ze_command_queue_handle_t queue = new_queue(test);
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
    assert_int_equal(*out, 9);
}

static void copies_that_overlap_are_refused(void **state) {
    sl_test *test = *state;
    enum { PITCH = 16, SLICE = 4 * PITCH };
    uint8_t *bytes = new_noise(test, 4 * SLICE);
    for (int shift = -9; shift <= 9; shift++)
        ZE_EXPECT(shift && abs(shift) < 8 ? ZE_RESULT_ERROR_OVERLAPPING_REGIONS : ZE_RESULT_SUCCESS,
                  zeCommandListAppendMemoryCopy(test->list, bytes + 9 + shift, bytes + 9, 8, NULL, 0, NULL));
    /* Boxes in one buffer may interleave without touching. */
    ze_copy_region_t from = {0, 0, 0, 4, 2, 2};
    for (uint32_t n = 1; n < 6 * 3 * 3; n++) {
        ze_copy_region_t to = {n % 6, n / 6 % 3, n / 18, 4, 2, 2};
        bool touches = to.originX < 4 && to.originY < 2 && to.originZ < 2;
        ZE_EXPECT(touches ? ZE_RESULT_ERROR_OVERLAPPING_REGIONS : ZE_RESULT_SUCCESS,
                  zeCommandListAppendMemoryCopyRegion(test->list, bytes, &to, PITCH, SLICE, bytes, &from, PITCH, SLICE,
                                                      NULL, 0, NULL));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(allocations_are_aligned_and_found_from_within),
        SL_TEST(bad_requests_are_refused),
        SL_TEST(overrunning_a_small_shared_allocation_spares_its_neighbours),
        SL_TEST(very_many_small_shared_allocations_share_pages),
        SL_TEST(the_pages_of_small_allocations_go_back_to_the_system),
        SL_TEST(copies_pass_through_every_kind_of_memory),
        SL_TEST(fills_repeat_patterns_and_stay_in_bounds),
        SL_TEST(regions_copy_only_their_box),
        SL_TEST(buffers_reach_beyond_4_gib),
        SL_TEST(a_huge_copy_with_odd_ends),
        SL_TEST(freeing_is_safe_for_lists_that_use_the_memory),
        SL_TEST(a_refused_append_leaves_no_trace),
        SL_TEST(copies_that_overlap_are_refused),
    };
    return SL_TEST_MAIN(tests);
}
