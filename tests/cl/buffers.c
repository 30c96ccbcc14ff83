/* Buffers, sub-buffers, rectangles, maps and host pointers. */
#include "client.h"

#include <stdalign.h>
#include <string.h>

enum { BYTES = 1024 };

static void number(unsigned char *bytes) {
    for (int i = 0; i < BYTES; i++)
        bytes[i] = (unsigned char)(i * 7 + i / 256);
}

static void expect_bytes(cl_mem buffer, const unsigned char *expected) {
    unsigned char actual[BYTES];
    read_buffer(buffer, BYTES, actual);
    assert_memory_equal(actual, expected, BYTES);
}

static cl_mem sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &cl.error);
}

static unsigned char *map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &cl.error);
}

static cl_kernel increment_bytes(void) {
    return build_kernel(make_program("kernel void k(global uchar *p) { p[get_global_id(0)]++; }"), NULL);
}

TEST(refuses_bad_buffers) {
    char byte;
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(cl.context, 0, 0, NULL, &cl.error));
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(cl.context, 0, SIZE_MAX, NULL, &cl.error));
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer(cl.context, 0, 1, &byte, &cl.error));
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 1, NULL, &cl.error));
    REFUSED(CL_INVALID_VALUE, clCreateBuffer(cl.context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1, NULL, &cl.error));
    cl_mem hidden = keep_buffer(clCreateBuffer(cl.context, CL_MEM_HOST_NO_ACCESS | CL_MEM_READ_ONLY, 256, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION, clEnqueueReadBuffer(cl.queue, hidden, CL_TRUE, 0, 1, &byte, NO_EVENTS));
    REFUSED(CL_INVALID_OPERATION, map(hidden, CL_MAP_WRITE, 0, 1));
    REFUSED(CL_INVALID_VALUE, sub_buffer(hidden, CL_MEM_READ_WRITE, 0, 1));
    REFUSED(CL_INVALID_VALUE, sub_buffer(hidden, CL_MEM_HOST_READ_ONLY, 0, 1));
    REFUSED(CL_INVALID_VALUE, sub_buffer(hidden, 0, 128, SIZE_MAX));
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, sub_buffer(hidden, 0, 64, 1));
    cl_mem part = keep_buffer(sub_buffer(hidden, 0, 128, 1));
    assert_int_equal(INFO(cl_mem_flags, clGetMemObjectInfo, part, CL_MEM_FLAGS),
                     CL_MEM_HOST_NO_ACCESS | CL_MEM_READ_ONLY);
    REFUSED(CL_INVALID_MEM_OBJECT, sub_buffer(part, 0, 0, 1));
}

TEST(writes_copies_and_fills) {
    unsigned char model[BYTES];
    number(model);
    cl_mem buffer = make_buffer(BYTES, model);
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 3, 5, "hello", NO_EVENTS));
    OK(clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 100, 100, NO_EVENTS));
    OK(clEnqueueFillBuffer(cl.queue, buffer, "ab", 2, 1018, 6, NO_EVENTS));
    memcpy(model + 3, (char[]){'h', 'e', 'l', 'l', 'o'}, 5);
    memcpy(model + 100, model, 100);
    for (int i = 1018; i < BYTES; i++)
        model[i] = "ab"[i % 2];
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 99, 100, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, SIZE_MAX, 2, model, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(cl.queue, buffer, "ab", 2, 1, 2, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(cl.queue, buffer, "abc", 3, 0, 3, NO_EVENTS));
    expect_bytes(buffer, model);
}

TEST(overlapping_sub_buffers_see_each_other) {
    unsigned char model[BYTES];
    number(model);
    cl_mem parent = make_buffer(BYTES, model);
    const size_t ranges[][2] = {{128, 301}, {256, 517}, {0, BYTES}, {384, 1}};
    cl_mem views[SL_COUNT(ranges)];
    cl_kernel kernel = increment_bytes();
    for (size_t i = 0; i < SL_COUNT(ranges); i++) {
        views[i] = ranges[i][0] ? keep_buffer(sub_buffer(parent, 0, ranges[i][0], ranges[i][1])) : parent;
        set_buffer(kernel, 0, views[i]);
        launch(cl.queue, kernel, ranges[i][1]);
        for (size_t j = 0; j < ranges[i][1]; j++)
            model[ranges[i][0] + j]++;
    }
    unsigned char *shown = map(views[1], CL_MAP_READ | CL_MAP_WRITE, 5, 500);
    assert_memory_equal(shown, model + 261, 500);
    shown[1] = model[262] = 0;
    OK(clEnqueueUnmapMemObject(cl.queue, views[1], shown, NO_EVENTS));
    expect_bytes(parent, model);
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(cl.queue, views[0], views[1], 128, 0, 1, NO_EVENTS));
}

TEST(host_pointers_work_at_any_alignment) {
    cl_kernel kernel =
        build_kernel(make_program("kernel void k(global uint16 *p) { p[get_global_id(0)] ^= ~0u; }"), "");
    for (size_t skew = 0; skew <= 16; skew = skew * 3 + 1) {
        alignas(128) unsigned char memory[BYTES + 16], model[BYTES];
        unsigned char *host = memory + skew;
        number(host);
        for (int i = 0; i < BYTES; i++)
            model[i] = ~host[i];
        cl_mem buffer = keep_buffer(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL));
        set_buffer(kernel, 0, buffer);
        launch(cl.queue, kernel, BYTES / 64);
        assert_ptr_equal(map(buffer, CL_MAP_READ, 0, BYTES), host);
        assert_memory_equal(host, model, BYTES);
        OK(clEnqueueUnmapMemObject(cl.queue, buffer, host, NO_EVENTS));
        assert_ptr_equal(map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 9, 1), host + 9);
        host[9] = model[9] = 77;
        OK(clEnqueueUnmapMemObject(cl.queue, buffer, host + 9, NO_EVENTS));
        expect_bytes(buffer, model);
    }
}

TEST(a_small_overrun_harms_no_other_memory) {
    cl_kernel kernel = increment_bytes();
    cl_mem buffers[64];
    for (size_t i = 0; i < SL_COUNT(buffers); i++)
        buffers[i] = make_buffer(4, &(cl_int){0});
    for (size_t i = 0; i < SL_COUNT(buffers); i++) {
        set_buffer(kernel, 0, buffers[i]);
        launch(cl.queue, kernel, 256);
    }
    for (size_t i = 0; i < SL_COUNT(buffers); i++)
        assert_int_equal(first_int(buffers[i]), 0x01010101);
}

TEST(counts_maps) {
    cl_mem buffer = make_buffer(BYTES, NULL);
    unsigned char *first = map(buffer, CL_MAP_READ, 0, 8), *second = map(buffer, CL_MAP_READ, 0, 16);
    REFUSED(CL_INVALID_VALUE, map(buffer, CL_MAP_READ, 0, 0));
    REFUSED(CL_INVALID_VALUE, map(buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 1));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(cl.queue, buffer, first + 1, NO_EVENTS));
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 2);
    OK(clEnqueueUnmapMemObject(cl.queue, buffer, first, NO_EVENTS));
    OK(clEnqueueUnmapMemObject(cl.queue, buffer, second, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(cl.queue, buffer, first, NO_EVENTS));
}

TEST(moves_rectangles) {
    unsigned char host[BYTES], model[BYTES] = {0}, back[3 * 4 * 5];
    number(host);
    cl_mem buffer = make_buffer(BYTES, model);
    const size_t region[] = {3, 4, 5}, zero[3] = {0}, from[] = {1, 2, 1}, to[] = {2, 1, 3}, beside[] = {5, 1, 3};
    OK(clEnqueueWriteBufferRect(cl.queue, buffer, CL_FALSE, to, from, region, 16, 96, 10, 70, host, NO_EVENTS));
    OK(clEnqueueCopyBufferRect(cl.queue, buffer, buffer, to, beside, region, 16, 96, 16, 96, NO_EVENTS));
    OK(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, beside, zero, region, 16, 96, 0, 0, back, NO_EVENTS));
    for (size_t i = 0; i < sizeof back; i++) {
        size_t x = i % 3, y = i / 3 % 4, z = i / 12, at = (3 + z) * 96 + (1 + y) * 16 + 2 + x;
        model[at] = model[at + 3] = host[(1 + z) * 70 + (2 + y) * 10 + 1 + x];
        assert_int_equal(back[i], model[at]);
    }
    expect_bytes(buffer, model);
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBufferRect(cl.queue, buffer, buffer, to, (size_t[]){4, 4, 0}, region, 16,
                                                        96, 16, 96, NO_EVENTS));
    const size_t outside[][3] = {{0, 0, 7}, {0, 0, SIZE_MAX / 96 + 1}};
    for (size_t i = 0; i < SL_COUNT(outside); i++)
        EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, outside[i], zero, region, 16, 96, 0,
                                                         0, back, NO_EVENTS));
}

TEST(follows_its_users_from_device_to_device) {
    unsigned char model[BYTES];
    number(model);
    cl_mem buffer = make_buffer(BYTES, model);
    cl_kernel kernel = increment_bytes();
    set_buffer(kernel, 0, buffer);
    cl_event start = make_user_event(), last = start;
    for (cl_uint turn = 0; turn < 4; turn++) {
        cl_command_queue queue = make_queue(cl.devices[turn % cl.device_count], 0);
        cl_event before = last;
        if (turn >= 2)
            OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 1, &before, NULL));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){BYTES}, NULL, 1, &before, &last));
        keep_event(last);
    }
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    for (int i = 0; i < BYTES; i++)
        model[i] += 4;
    expect_bytes(buffer, model);
}

static atomic_int farewells;

static void expect_turn([[maybe_unused]] cl_mem buffer, void *turn) {
    farewells += farewells == (intptr_t)turn ? 1 : 100;
}

TEST(outlives_its_commands_and_sub_buffers) {
    cl_mem parent = clCreateBuffer(cl.context, 0, BYTES, NULL, NULL), part = sub_buffer(parent, 0, 0, 8);
    OK(clSetMemObjectDestructorCallback(parent, expect_turn, (void *)2));
    OK(clSetMemObjectDestructorCallback(parent, expect_turn, (void *)1));
    OK(clSetMemObjectDestructorCallback(part, expect_turn, (void *)0));
    cl_event start = make_user_event();
    OK(clEnqueueFillBuffer(cl.queue, part, "x", 1, 0, 8, 1, &start, NULL));
    OK(clReleaseMemObject(parent));
    OK(clReleaseMemObject(part));
    assert_int_equal(farewells, 0);
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    await_count(&farewells, 3);
}

TEST(reaches_beyond_4_gib) {
    const size_t far = (UINT64_C(4) << 30) + 64;
    cl_ulong most = INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (most < 2 * far || cl.device_count > 1)
        skip();
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(cl.context, 0, most + 1, NULL, &cl.error));
    cl_mem buffer = make_buffer(far + sizeof(int), NULL);
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 64, sizeof(int), &(int){1}, NO_EVENTS));
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, far, sizeof(int), &(int){20}, NO_EVENTS));
    cl_kernel kernel =
        build_kernel(make_program("kernel void k(global int *p) { *p = p[16] + p[(1 << 30) + 16]; }"), "");
    set_buffer(kernel, 0, buffer);
    launch(cl.queue, kernel, 1);
    assert_int_equal(first_int(buffer), 21);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(refuses_bad_buffers),
        CL_TEST(writes_copies_and_fills),
        CL_TEST(overlapping_sub_buffers_see_each_other),
        CL_TEST(host_pointers_work_at_any_alignment),
        CL_TEST(a_small_overrun_harms_no_other_memory),
        CL_TEST(counts_maps),
        CL_TEST(reaches_beyond_4_gib),
        CL_TEST(moves_rectangles),
        CL_TEST(follows_its_users_from_device_to_device),
        CL_TEST(outlives_its_commands_and_sub_buffers),
    };
    return CL_TEST_MAIN(tests);
}
