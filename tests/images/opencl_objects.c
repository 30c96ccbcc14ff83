/* OpenCL's image and sampler objects, and the commands on them. */
#include "cl/client.h"

#include <string.h>

static const cl_image_format words = {CL_R, CL_UNSIGNED_INT32};
static const size_t corner[3];

static void number(cl_uint *values, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        values[i] = 1000 + i;
}

static cl_mem try_image(cl_mem_flags flags, const cl_image_format *format, cl_image_desc desc, void *host) {
    return clCreateImage(cl.context, flags, format, &desc, host, &cl.error);
}

static cl_image_desc flat(size_t width, size_t height) {
    return (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height, .mem_object = NULL};
}

/* With 5 rows to a slice, kernels and commands cannot use the host's memory in place. */
TEST(a_map_shows_the_host_pointer_with_its_pitches) {
    for (size_t rows = 4; rows <= 5; rows++) {
        cl_uint host[3 * 5 * 8], expected[SL_COUNT(host)], found;
        number(host, sizeof host);
        memcpy(expected, host, sizeof host);
        cl_image_desc desc = {CL_MEM_OBJECT_IMAGE3D, 6, 4, 3, .image_row_pitch = 32, .image_slice_pitch = 32 * rows};
        cl_mem image = keep_buffer(try_image(CL_MEM_USE_HOST_PTR, &words, desc, host));
        OK(clEnqueueFillImage(cl.queue, image, (cl_uint[4]){7}, (size_t[]){1, 1, 0}, (size_t[]){4, 3, 3}, NO_EVENTS));
        for (size_t i = 0; i < 36; i++)
            expected[(i / 12 * rows + 1 + i / 4 % 3) * 8 + 1 + i % 4] = 7;
        size_t row_pitch, slice_pitch;
        cl_uint *mapped = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, (size_t[]){0, 1, 0},
                                            (size_t[]){6, 3, 3}, &row_pitch, &slice_pitch, NO_EVENTS, NULL);
        assert_true(mapped == host + 8 && row_pitch == 32 && slice_pitch == 32 * rows);
        assert_memory_equal(host, expected, sizeof host);
        host[(2 * rows + 3) * 8 + 5] = 9;
        OK(clEnqueueUnmapMemObject(cl.queue, image, mapped, NO_EVENTS));
        OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, (size_t[]){5, 3, 2}, (size_t[]){1, 1, 1}, 0, 0, &found,
                              NO_EVENTS));
        assert_int_equal(found, 9);
    }
}

TEST(the_layers_of_a_1d_array_lie_a_slice_pitch_apart) {
    cl_uint host[3][8], found[3][5] = {0};
    number(*host, sizeof host);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, .image_array_size = 3, .image_slice_pitch = sizeof *host};
    cl_mem image = keep_buffer(try_image(CL_MEM_COPY_HOST_PTR, &words, desc, host));
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, corner, (size_t[]){4, 3, 1}, 0, sizeof *found, found, NO_EVENTS));
    for (int layer = 0; layer < 3; layer++)
        assert_memory_equal(found[layer], host[layer], 4 * sizeof(cl_uint));
    assert_int_equal(INFO(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT), 0);
    assert_int_equal(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE), 3);
    assert_int_equal(INFO(cl_mem_object_type, clGetMemObjectInfo, image, CL_MEM_TYPE), CL_MEM_OBJECT_IMAGE1D_ARRAY);
}

TEST(an_image_made_from_a_sub_buffer_shares_its_bytes) {
    cl_uint values[64], found[2][3];
    number(values, sizeof values);
    cl_mem buffer = make_buffer(sizeof values, values);
    cl_image_desc desc = flat(3, 4);
    desc.image_row_pitch = 20;
    desc.buffer =
        keep_buffer(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 80}, NULL));
    cl_mem image = keep_buffer(try_image(0, &words, desc, NULL)),
           copy = keep_buffer(try_image(0, &words, flat(3, 2), NULL));
    OK(clEnqueueCopyImage(cl.queue, image, copy, (size_t[]){0, 2, 0}, corner, (size_t[]){3, 2, 1}, NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(cl.queue, copy, buffer, corner, (size_t[]){3, 2, 1}, 0, NO_EVENTS));
    read_buffer(buffer, sizeof found, found);
    assert_memory_equal(found, ((cl_uint[]){1042, 1043, 1044, 1047, 1048, 1049}), sizeof found);
    size_t pitch;
    cl_uint *mapped = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_READ, (size_t[]){1, 1, 0}, (size_t[]){1, 1, 1},
                                        &pitch, NULL, NO_EVENTS, NULL);
    assert_int_equal(*mapped, 1038);
    OK(clEnqueueUnmapMemObject(cl.queue, image, mapped, NO_EVENTS));
    desc.image_height = 5;
    REFUSED(CL_INVALID_IMAGE_SIZE, try_image(0, &words, desc, NULL));
}

TEST(bad_images_are_refused) {
    cl_uint host[64];
    cl_image_desc narrow = flat(4, 4);
    narrow.image_row_pitch = 12;
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, try_image(0, NULL, flat(4, 4), NULL));
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, try_image(0, &(cl_image_format){CL_BGRA, CL_FLOAT}, flat(4, 4), NULL));
    REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, try_image(0, &(cl_image_format){CL_Rx, CL_FLOAT}, flat(4, 4), NULL));
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, try_image(0, &words, flat(0, 4), NULL));
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, try_image(CL_MEM_COPY_HOST_PTR, &words, narrow, host));
    REFUSED(CL_INVALID_IMAGE_SIZE, try_image(0, &words, flat(4, 1 << 16), NULL));
    REFUSED(CL_INVALID_HOST_PTR, try_image(0, &words, flat(4, 4), host));
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage2D(cl.context, 0, &words, 0, 4, 0, NULL, &cl.error));
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage3D(cl.context, 0, &words, 4, 4, 1, 0, 0, NULL, &cl.error));
}

TEST(bad_commands_are_refused) {
    cl_uint host[64];
    const size_t two[] = {2, 2, 1};
    cl_mem image = keep_buffer(try_image(0, &words, flat(4, 4), NULL)), buffer = make_buffer(15, NULL);
    cl_mem other = keep_buffer(try_image(0, &(cl_image_format){CL_R, CL_FLOAT}, flat(4, 4), NULL));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(cl.queue, image, CL_TRUE, 0, 4, host, NO_EVENTS));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueReadImage(cl.queue, buffer, CL_TRUE, corner, two, 0, 0, host, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReadImage(cl.queue, image, CL_TRUE, (size_t[]){3, 0, 0}, two, 0, 0, host, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillImage(cl.queue, image, host, (size_t[]){0, 0, 1}, two, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueCopyBufferToImage(cl.queue, buffer, image, 0, corner, two, NO_EVENTS));
    EXPECT(CL_IMAGE_FORMAT_MISMATCH, clEnqueueCopyImage(cl.queue, image, other, corner, corner, two, NO_EVENTS));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyImage(cl.queue, image, image, corner, (size_t[]){1, 1, 0}, two, NO_EVENTS));
    OK(clEnqueueCopyImage(cl.queue, image, image, corner, (size_t[]){2, 1, 0}, two, NO_EVENTS));
}

TEST(arguments_are_described_and_checked) {
    const char *source = "kernel void k(write_only image2d_t a, image3d_t b, sampler_t s, global int *p) {}";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-kernel-arg-info");
    assert_string_equal(TEXT(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_TYPE_NAME), "image3d_t");
    assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                     CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    cl_mem image = keep_buffer(try_image(CL_MEM_READ_ONLY, &words, flat(4, 4), NULL)), buffer = make_buffer(64, NULL);
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 0, sizeof image, (const void *)&image));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof buffer, (const void *)&buffer));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 1, sizeof image, (const void *)&image));
    EXPECT(CL_INVALID_SAMPLER, clSetKernelArg(kernel, 2, sizeof image, (const void *)&image));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 3, sizeof image, (const void *)&image));
}

TEST(samplers_have_defaults_and_keep_their_properties) {
    const cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = clCreateSamplerWithProperties(cl.context, list, NULL);
    assert_int_equal(INFO(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
    assert_true(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS));
    assert_memory_equal(TEXT(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES), list, sizeof list);
    OK(clReleaseSampler(sampler));
    REFUSED(CL_INVALID_VALUE, clCreateSampler(cl.context, CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR, &cl.error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(a_map_shows_the_host_pointer_with_its_pitches),
        CL_TEST(the_layers_of_a_1d_array_lie_a_slice_pitch_apart),
        CL_TEST(an_image_made_from_a_sub_buffer_shares_its_bytes),
        CL_TEST(bad_images_are_refused),
        CL_TEST(bad_commands_are_refused),
        CL_TEST(arguments_are_described_and_checked),
        CL_TEST(samplers_have_defaults_and_keep_their_properties),
    };
    return CL_TEST_MAIN(tests);
}
