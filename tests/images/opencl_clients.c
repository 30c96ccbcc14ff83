/* Images as applications use them: at the edge of their memory, in numbers, launched often, and released early. */
#include "cl/client.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static const cl_image_format words = {CL_R, CL_UNSIGNED_INT32};
static const size_t corner[3];

static cl_mem make_flat(cl_mem_flags flags, cl_image_format format, size_t width, size_t height, void *host) {
    cl_mem image = clCreateImage2D(cl.context, flags, &format, width, height, 0, host, NULL);
    assert_non_null(image);
    return image;
}

static void launch_flat(cl_kernel kernel, size_t width, size_t height) {
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, (size_t[]){width, height}, NULL, NO_EVENTS));
}

/* Every pixel has all bits set, so every read must give 1, and every write leaves the pixel as it was. */
static void stray_around(cl_kernel kernel, cl_image_format format, size_t pixel_bytes, bool at_end) {
    enum { WIDTH = 37, HEIGHT = 5 };
    char *pages = mmap(NULL, 3UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *page = pages + PAGE;
    assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
    size_t bytes = pixel_bytes * WIDTH * HEIGHT;
    char expected[PAGE], *pixels = memset(page + (at_end ? PAGE - bytes : 0), 0xff, bytes);
    memcpy(expected, page, PAGE);
    cl_mem image = make_flat(CL_MEM_USE_HOST_PTR, format, WIDTH, HEIGHT, pixels), wrong = make_buffer(4, &(int){0});
    set_buffer(kernel, 0, image);
    set_buffer(kernel, 1, image);
    set_buffer(kernel, 2, wrong);
    const cl_int shifts[] = {0, -1, -20, 30, 1 << 16, INT_MAX - 64, INT_MIN};
    const cl_float scales[] = {1, -1, 0.01F, 1e30F, -1e30F, INFINITY, NAN};
    for (size_t i = 0; i < SL_COUNT(shifts); i++) {
        OK(clSetKernelArg(kernel, 3, sizeof *shifts, &shifts[i]));
        OK(clSetKernelArg(kernel, 4, sizeof *scales, &scales[i]));
        launch_flat(kernel, 64, 64);
    }
    assert_int_equal(first_int(wrong), 0);
    assert_memory_equal(page, expected, PAGE);
    OK(clReleaseMemObject(image));
    munmap(pages, 3UL * PAGE);
}

TEST(no_coordinate_reaches_past_the_pixels) {
    const char *source =
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, none = CLK_FILTER_NEAREST,"
        "    repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST,"
        "    mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;"
        "kernel void k(read_only image2d_t in, write_only image2d_t out, global int *wrong, int shift, float scale) {"
        "    int2 id = (int2)(get_global_id(0), get_global_id(1)), at = id + (int2)(shift, shift / 8);"
        "    float2 far = convert_float2(id) * scale;"
        "    float4 all = read_imagef(in, at) * read_imagef(in, edge, at) * read_imagef(in, none, far) *"
        "                 read_imagef(in, repeat, far);"
        "    if (all.x != 1 || read_imagef(in, mirror, far).x < 0.99f) *wrong = 1;"
        "    write_imagef(out, at, 1);"
        "}";
    cl_kernel kernel = build_kernel(make_program(source), NULL);
    for (int at_end = 0; at_end < 2; at_end++) {
        stray_around(kernel, (cl_image_format){CL_R, CL_UNORM_INT8}, 1, at_end);
        stray_around(kernel, (cl_image_format){CL_R, CL_UNORM_INT16}, 2, at_end);
        stray_around(kernel, (cl_image_format){CL_RGBA, CL_UNORM_INT16}, 8, at_end);
    }
}

static cl_kernel build_sum(int images) {
    static char source[16384];
    FILE *text = fmemopen(source, sizeof source, "w");
    fprintf(text, "kernel void k(global uint *out");
    for (int i = 0; i < images; i++)
        fprintf(text, ", image2d_t i%d", i);
    fprintf(text, ") { *out = 0");
    for (int i = 0; i < images; i++)
        fprintf(text, " + read_imageui(i%d, (int2)0).x", i);
    fprintf(text, "; }");
    fclose(text);
    return build_kernel(make_program(source), NULL);
}

TEST(each_of_the_most_images_may_change_its_format) {
    cl_uint count = INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_READ_IMAGE_ARGS), bits = 0x10101;
    cl_kernel kernel = build_sum((int)count);
    cl_mem sum = make_buffer(4, NULL), wide = keep_buffer(make_flat(CL_MEM_COPY_HOST_PTR, words, 1, 1, &bits));
    cl_mem narrow =
        keep_buffer(make_flat(CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_R, CL_UNSIGNED_INT8}, 1, 1, &bits));
    set_buffer(kernel, 0, sum);
    for (cl_uint i = 1; i <= count; i++)
        set_buffer(kernel, i, narrow);
    for (int turn = 0; turn < 4; turn++) {
        set_buffer(kernel, count, turn % 2 ? wide : narrow);
        launch(cl.queue, kernel, 1);
        assert_int_equal(first_int(sum), count - 1 + (turn % 2 ? bits : 1));
    }
}

/* What held for the earlier launches of a kernel need not hold for the next. */
TEST(a_hot_kernel_meets_other_sizes_and_an_image_of_its_own_buffer) {
    enum { SIDE = 64, PIXELS = SIDE * SIDE };
    const char *source =
        "kernel void k(read_write image2d_t image, global uint *out) {"
        "    int x = get_global_id(0), y = get_global_id(1), i = y * get_image_width(image) + x;"
        "    out[i] = i;"
        "    write_imageui(image, (int2)(x, y), 7);"
        "    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);"
        "    out[i] += get_image_height(image);"
        "}";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-std=CL3.0");
    cl_mem out = make_buffer(PIXELS * sizeof(cl_uint), NULL);
    set_buffer(kernel, 1, out);
    for (size_t turn = 0; turn < 4; turn++) {
        size_t width = turn % 2 ? 2 * SIDE : SIDE, height = PIXELS / width;
        cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .buffer = turn >= 2 ? out : NULL};
        set_buffer(kernel, 0, keep_buffer(clCreateImage(cl.context, 0, &words, &desc, NULL, NULL)));
        for (int i = 0; i < 20; i++)
            OK(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, (size_t[]){width, height}, (size_t[]){16, 4},
                                      NO_EVENTS));
        cl_uint found[PIXELS];
        read_buffer(out, sizeof found, found);
        for (size_t i = 0; i < PIXELS; i++)
            assert_int_equal(found[i], (turn >= 2 ? 7 : i) + height);
    }
}

TEST(a_chain_of_objects_may_be_released_in_any_order_under_a_waiting_command) {
    static const int orders[][4] = {{0, 1, 2, 3}, {3, 2, 1, 0}, {2, 0, 3, 1}, {1, 3, 0, 2}};
    const cl_image_format red = {CL_R, CL_FLOAT}, depth = {CL_DEPTH, CL_FLOAT};
    for (size_t i = 0; i < SL_COUNT(orders); i++) {
        cl_float values[64] = {[32 + 5 + 2] = 3}, found = 0;
        cl_mem chain[4] = {clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL)};
        chain[1] = clCreateSubBuffer(chain[0], 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 40}, NULL);
        cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 3, 2, .image_row_pitch = 20, .buffer = chain[1]};
        desc.mem_object = chain[2] = clCreateImage(cl.context, 0, &red, &desc, NULL, NULL);
        chain[3] = clCreateImage(cl.context, 0, &depth, &desc, NULL, NULL);
        cl_event gate = make_user_event();
        OK(clEnqueueReadImage(cl.queue, chain[3], CL_FALSE, (size_t[]){2, 1, 0}, (size_t[]){1, 1, 1}, 0, 0, &found, 1,
                              &gate, NULL));
        for (int j = 0; j < 4; j++)
            OK(clReleaseMemObject(chain[orders[i][j]]));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(cl.queue));
        assert_true(found == 3);
    }
}

TEST(a_1d_array_keeps_both_pitches_of_its_host_pointer) {
    cl_uint host[3][2][5] = {[2][0][3] = 9};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, .image_array_size = 3, .image_row_pitch = sizeof **host,
                          .image_slice_pitch = sizeof *host};
    cl_mem image = keep_buffer(clCreateImage(cl.context, CL_MEM_USE_HOST_PTR, &words, &desc, host, NULL));
    assert_int_equal(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ROW_PITCH), sizeof **host);
    assert_int_equal(INFO(size_t, clGetImageInfo, image, CL_IMAGE_SLICE_PITCH), sizeof *host);
    size_t row_pitch, slice_pitch;
    char *mapped = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_READ, corner, (size_t[]){4, 3, 1}, &row_pitch,
                                     &slice_pitch, NO_EVENTS, NULL);
    assert_true(mapped == (char *)host && row_pitch == sizeof **host && slice_pitch == sizeof *host);
    OK(clEnqueueUnmapMemObject(cl.queue, image, mapped, NO_EVENTS));
    cl_uint found;
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, (size_t[]){3, 2, 0}, (size_t[]){1, 1, 1}, 0, 0, &found, NO_EVENTS));
    assert_int_equal(found, 9);
}

TEST(an_image_must_fit_in_the_svm_that_it_uses) {
    void *svm = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 64, 0);
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage2D(cl.context, CL_MEM_USE_HOST_PTR, &words, 4, 5, 0, svm, &cl.error));
    OK(clReleaseMemObject(make_flat(CL_MEM_USE_HOST_PTR, words, 4, 4, svm)));
    clSVMFree(cl.context, svm);
}

/* The smallest half is a normal float, so a program that flushes denormal floats still sees it. */
TEST(denormal_halves_survive_flushing) {
    const char *source = "kernel void k(image2d_t image, global int *out) {"
                         "    *out = read_imagef(image, (int2)0).x * 0x1p24f;"
                         "}";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-denorms-are-zero");
    cl_mem out = make_buffer(sizeof(cl_int), NULL);
    const cl_image_format half = {CL_R, CL_HALF_FLOAT};
    set_buffer(kernel, 0, keep_buffer(make_flat(CL_MEM_COPY_HOST_PTR, half, 1, 1, &(cl_half){0x8003})));
    set_buffer(kernel, 1, out);
    launch(cl.queue, kernel, 1);
    assert_int_equal(first_int(out), -3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(no_coordinate_reaches_past_the_pixels),
        CL_TEST(each_of_the_most_images_may_change_its_format),
        CL_TEST(a_hot_kernel_meets_other_sizes_and_an_image_of_its_own_buffer),
        CL_TEST(a_chain_of_objects_may_be_released_in_any_order_under_a_waiting_command),
        CL_TEST(a_1d_array_keeps_both_pitches_of_its_host_pointer),
        CL_TEST(an_image_must_fit_in_the_svm_that_it_uses),
        CL_TEST(denormal_halves_survive_flushing),
    };
    return CL_TEST_MAIN(tests);
}
