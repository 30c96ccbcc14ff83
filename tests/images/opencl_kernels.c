/* Kernels of OpenCL C on images, and fills, which encode colours as kernels do. */
#include "cases.h"
#include "cl/client.h"

#include <string.h>

static cl_program program;
static const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};

static cl_mem make_image(const picture *image, const cl_image_format *format) {
    static const cl_mem_object_type types[][2] = {{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY},
                                                  {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY},
                                                  {CL_MEM_OBJECT_IMAGE3D}};
    const int *size = image->size;
    cl_image_desc desc = {types[image->axes - 1][image->layered], size[0], size[1], size[2],
                          .image_array_size = image->layered ? size[image->axes] : 0};
    cl_mem made = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, format, &desc, image->pixels, NULL);
    assert_non_null(made);
    return made;
}

static void download_and_release(cl_mem image, const picture *to) {
    const size_t size[] = {to->size[0], to->size[1], to->size[2]};
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, (size_t[3]){0}, size, 0, 0, to->pixels, NO_EVENTS));
    OK(clReleaseMemObject(image));
}

static void set_sampler(cl_kernel kernel, cl_uint index, sampling given) {
    cl_sampler sampler = clCreateSampler(cl.context, given.normalized, CL_ADDRESS_NONE + given.addressing,
                                         given.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, NULL);
    OK(clSetKernelArg(kernel, index, sizeof sampler, (const void *)&sampler));
    OK(clReleaseSampler(sampler));
}

void run_trial(const trial *what) {
    cl_kernel kernel = clCreateKernel(program, what->kernel, NULL);
    cl_mem image = make_image(&what->image, what->api_format);
    cl_mem at = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, ARRAY_BYTES, (void *)what->coordinates, NULL);
    cl_mem colours = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, ARRAY_BYTES, what->colours, NULL);
    set_buffer(kernel, 0, image);
    set_sampler(kernel, 1, what->sampler);
    set_buffer(kernel, 2, at);
    set_buffer(kernel, 3, colours);
    launch(cl.queue, kernel, ITEMS);
    read_buffer(colours, ARRAY_BYTES, what->colours);
    download_and_release(image, &what->image);
    OK(clReleaseMemObject(at));
    OK(clReleaseMemObject(colours));
    OK(clReleaseKernel(kernel));
}

static void build_cases(void) {
    program = make_program(kernel_source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

/* As the specification's tables have it. */
static pixel_format describe(cl_image_format format) {
    static const char *const swizzles[] = {[0] = "a001",
                                           [CL_A - CL_R] = "000a",
                                           [CL_RG - CL_R] = "ab01",
                                           [CL_RA - CL_R] = "a00b",
                                           [CL_RGBA - CL_R] = "abcd",
                                           [CL_BGRA - CL_R] = "cbad",
                                           [CL_ARGB - CL_R] = "bcda",
                                           [CL_ABGR - CL_R] = "dcba",
                                           [CL_INTENSITY - CL_R] = "aaaa",
                                           [CL_LUMINANCE - CL_R] = "aaa1",
                                           [CL_DEPTH - CL_R] = "a001",
                                           [CL_sRGBA - CL_R] = "abcd",
                                           [CL_sBGRA - CL_R] = "cbad"};
    static const pixel_format types[] = {{{8}, SNORM, ""},
                                         {{16}, SNORM, ""},
                                         {{8}, UNORM, ""},
                                         {{16}, UNORM, ""},
                                         {{5, 6, 5}, UNORM, "cba1"},
                                         {{5, 5, 5, 1}, UNORM, "cba1"},
                                         {{10, 10, 10, 2}, UNORM, "cba1"},
                                         {{8}, SINT, ""},
                                         {{16}, SINT, ""},
                                         {{32}, SINT, ""},
                                         {{8}, UINT, ""},
                                         {{16}, UINT, ""},
                                         {{32}, UINT, ""},
                                         {{16}, REAL, ""},
                                         {{32}, REAL, ""},
                                         [CL_UNORM_INT_101010_2 - CL_SNORM_INT8] = {{2, 10, 10, 10}, UNORM, "dcba"}};
    pixel_format out = types[format.image_channel_data_type - CL_SNORM_INT8];
    if (*out.swizzle)
        return out;
    memcpy(out.swizzle, swizzles[format.image_channel_order - CL_R], sizeof out.swizzle);
    for (int channel = 1; channel < 4; channel++)
        out.widths[channel] = strchr(out.swizzle, 'a' + channel) ? out.widths[0] : 0;
    out.number = format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA ? SRGB : out.number;
    return out;
}

enum { MOST_FORMATS = 128 };

static cl_uint list_formats(cl_image_format formats[MOST_FORMATS]) {
    cl_uint count;
    OK(clGetSupportedImageFormats(cl.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, MOST_FORMATS, formats, &count));
    assert_in_range(count, 60, MOST_FORMATS);
    return count;
}

/* Each order comes up, and each type. */
TEST(formats_are_read_written_and_named) {
    cl_image_format formats[MOST_FORMATS];
    uint64_t orders = 0, types = 0;
    build_cases();
    for (cl_uint i = 0, count = list_formats(formats); i < count; i++) {
        uint64_t order = UINT64_C(1) << (formats[i].image_channel_order - CL_R);
        uint64_t type = UINT64_C(1) << (formats[i].image_channel_data_type - CL_SNORM_INT8);
        if ((orders & order) && (types & type))
            continue;
        orders |= order;
        types |= type;
        int answers[2];
        check_format(describe(formats[i]), &formats[i]);
        query_format(describe(formats[i]), &formats[i], answers);
        assert_memory_equal(answers, &formats[i], sizeof answers);
    }
}

TEST(every_kind_is_sampled) {
    build_cases();
    check_kinds(&rgba, 1);
    check_samplers(&rgba, 7);
}

TEST(every_format_is_filled) {
    static const cl_float reals[] = {0.3F, -0.77F, 1.5F, 0.61F};
    static const cl_int ints[] = {77, 300, 70000, 5};
    cl_image_format formats[MOST_FORMATS];
    for (cl_uint i = 0, count = list_formats(formats); i < count; i++) {
        uint8_t pixels[2 * 16] = {0};
        picture image = {describe(formats[i]), 2, false, {1, 2, 1}, pixels};
        bool is_integer = image.format.number == UINT || image.format.number == SINT;
        cl_mem made = make_image(&image, &formats[i]);
        OK(clEnqueueFillImage(cl.queue, made, is_integer ? (const void *)ints : reals, (size_t[]){0, 1, 0},
                              (size_t[]){1, 1, 1}, NO_EVENTS));
        download_and_release(made, &image);
        double colour[4];
        for (int c = 0; c < 4; c++)
            colour[c] = is_integer ? (double)ints[c] : reals[c];
        assert_true(is_encoding_of(&image.format, pixels + pixel_bytes(&image.format), colour));
        assert_memory_equal(pixels, (uint8_t[16]){0}, pixel_bytes(&image.format));
    }
}

TEST(a_kernel_sees_its_own_writes_in_halves_and_depth) {
    const char *source =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "kernel void k(read_write image2d_t colour, read_write image2d_depth_t depth) {"
        "    int2 at = (int2)(get_global_id(0), 0);"
        "    write_imageh(colour, at, read_imageh(colour, at) * 2);"
        "    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);"
        "    write_imagef(depth, at, read_imagef(depth, at) + read_imagef(colour, at).x);"
        "}";
    _Float16 halves[40];
    float depths[40];
    for (int i = 0; i < 40; i++)
        depths[i] = (float)(halves[i] = (_Float16)i) / 4;
    const picture colour = {.axes = 2, .size = {40, 1, 1}, (uint8_t *)halves},
                  depth = {.axes = 2, .size = {40, 1, 1}, (uint8_t *)depths};
    cl_kernel kernel = build_kernel(make_program(source), "-cl-std=CL3.0");
    cl_mem first = make_image(&colour, &(cl_image_format){CL_R, CL_HALF_FLOAT});
    cl_mem second = make_image(&depth, &(cl_image_format){CL_DEPTH, CL_FLOAT});
    set_buffer(kernel, 0, first);
    set_buffer(kernel, 1, second);
    launch(cl.queue, kernel, 40);
    download_and_release(first, &colour);
    download_and_release(second, &depth);
    for (int i = 0; i < 40; i++)
        assert_true(halves[i] == (_Float16)(2 * i) && depths[i] == 2.25F * (float)i);
}

/* Each call gets the code for its own image and sampler. */
TEST(one_function_serves_several_formats_and_samplers) {
    const char *source = "float4 at(image2d_t image, sampler_t s) { return read_imagef(image, s, (float2)(-1, 0.5f)); }"
                         "kernel void k(image2d_t a, image2d_t b, sampler_t s, sampler_t t, global float *out) {"
                         "    int i = get_global_id(0);"
                         "    out[i] = (i & 1 ? at(a, s) : i & 2 ? at(b, s) : at(b, t)).x;"
                         "}";
    float wide[] = {3, 4}, found[32];
    uint8_t narrow[] = {255, 0};
    cl_kernel kernel = build_kernel(make_program(source), NULL);
    set_buffer(kernel, 0,
               keep_buffer(make_image(&(picture){.axes = 2, .size = {2, 1, 1}, narrow},
                                      &(cl_image_format){CL_R, CL_UNORM_INT8})));
    set_buffer(kernel, 1,
               keep_buffer(make_image(&(picture){.axes = 2, .size = {2, 1, 1}, (uint8_t *)wide},
                                      &(cl_image_format){CL_R, CL_FLOAT})));
    set_sampler(kernel, 2, (sampling){.addressing = ADDRESS_EDGE});
    set_sampler(kernel, 3, (sampling){.addressing = ADDRESS_BORDER});
    cl_mem out = make_buffer(sizeof found, NULL);
    set_buffer(kernel, 4, out);
    launch(cl.queue, kernel, SL_COUNT(found));
    read_buffer(out, sizeof found, found);
    for (size_t i = 0; i < SL_COUNT(found); i++)
        assert_true(found[i] == (i & 1 ? 1.0F : i & 2 ? 3.0F : 0));
}

/* Only the pages that are touched cost memory on the CPU. */
TEST(an_image_may_have_more_than_two_billion_pixels) {
    enum { SIDE = 16384, LAYERS = 9 };
    const char *source = "kernel void k(read_write image2d_array_t image) {"
                         "    int4 at = (int4)(get_global_id(0), 16383, 8, 0);"
                         "    write_imageui(image, at, read_imageui(image, at) + at.x);"
                         "}";
    if (INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < (cl_ulong)SIDE * SIDE * LAYERS)
        skip();
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D_ARRAY, SIDE, SIDE, .image_array_size = LAYERS};
    cl_mem image =
        keep_buffer(clCreateImage(cl.context, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &desc, NULL, NULL));
    uint8_t row[64];
    const size_t origin[] = {0, SIDE - 1, LAYERS - 1}, region[] = {sizeof row, 1, 1};
    OK(clEnqueueFillImage(cl.queue, image, (cl_uint[4]){100}, origin, region, NO_EVENTS));
    cl_kernel kernel = build_kernel(make_program(source), "-cl-std=CL3.0");
    set_buffer(kernel, 0, image);
    launch(cl.queue, kernel, sizeof row);
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, origin, region, 0, 0, row, NO_EVENTS));
    for (size_t i = 0; i < sizeof row; i++)
        assert_int_equal(row[i], 100 + i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(formats_are_read_written_and_named),
        CL_TEST(an_image_may_have_more_than_two_billion_pixels),
        CL_TEST(every_kind_is_sampled),
        CL_TEST(every_format_is_filled),
        CL_TEST(a_kernel_sees_its_own_writes_in_halves_and_depth),
        CL_TEST(one_function_serves_several_formats_and_samplers),
    };
    return CL_TEST_MAIN(tests);
}
