/* Images through Level Zero, with kernels from each producer. */
#include "cases.h"
#include "spirv/modules.h"
#include "support/harness.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

static sl_test *test;
static ze_module_handle_t module;

#define SWIZZLE(name) ZE_IMAGE_FORMAT_SWIZZLE_##name
#define FORMAT(layout, type)                                                                                           \
    {ZE_IMAGE_FORMAT_LAYOUT_##layout, ZE_IMAGE_FORMAT_TYPE_##type, SWIZZLE(R), SWIZZLE(G), SWIZZLE(B), SWIZZLE(A)}
static const ze_image_format_t rgba = FORMAT(8_8_8_8, UNORM), words = FORMAT(32, UINT);

static void destroy_image([[maybe_unused]] sl_test *owner, void *image) {
    ZE_OK(zeImageDestroy(image));
}

static void destroy_sampler([[maybe_unused]] sl_test *owner, void *sampler) {
    ZE_OK(zeSamplerDestroy(sampler));
}

static ze_image_desc_t describe(ze_image_type_t type, ze_image_format_t format, const int size[3]) {
    uint32_t layers = type == ZE_IMAGE_TYPE_1DARRAY ? size[1] : size[2];
    return (ze_image_desc_t){ZE_STRUCTURE_TYPE_IMAGE_DESC,
                             NULL,
                             ZE_IMAGE_FLAG_KERNEL_WRITE,
                             type,
                             format,
                             size[0],
                             size[1],
                             size[2],
                             layers,
                             0};
}

static ze_image_handle_t make_image(ze_image_desc_t desc, const void *pixels) {
    ze_image_handle_t image;
    ZE_OK(zeImageCreate(test->context, test->device, &desc, &image));
    sl_test_defer(test, destroy_image, image);
    ZE_OK(zeCommandListAppendImageCopyFromMemory(test->list, image, pixels, NULL, NULL, 0, NULL));
    return image;
}

static void download(ze_image_handle_t image, void *pixels) {
    ZE_OK(zeCommandListAppendImageCopyToMemory(test->list, pixels, image, NULL, NULL, 0, NULL));
}

static ze_sampler_handle_t make_sampler(sampling given) {
    static const ze_sampler_address_mode_t modes[] = {ZE_SAMPLER_ADDRESS_MODE_NONE, ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                                      ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                                      ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_ADDRESS_MODE_MIRROR};
    ze_sampler_desc_t desc = {ZE_STRUCTURE_TYPE_SAMPLER_DESC, NULL, modes[given.addressing],
                              given.linear ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST,
                              given.normalized};
    ze_sampler_handle_t sampler;
    ZE_OK(zeSamplerCreate(test->context, test->device, &desc, &sampler));
    sl_test_defer(test, destroy_sampler, sampler);
    return sampler;
}

void run_trial(const trial *what) {
    const picture *given = &what->image;
    ze_image_type_t type = (ze_image_type_t)(ZE_IMAGE_TYPE_1D + 2 * (given->axes - 1) + given->layered);
    ze_image_desc_t desc = describe(type, *(const ze_image_format_t *)what->api_format, given->size);
    ze_srgb_ext_desc_t curve = {ZE_STRUCTURE_TYPE_SRGB_EXT_DESC, .sRGB = given->format.number == SRGB};
    desc.pNext = &curve;
    ze_image_handle_t image = make_image(desc, given->pixels);
    ze_sampler_handle_t sampler = make_sampler(what->sampler);
    void *at = sl_test_copy(test, what->coordinates, ARRAY_BYTES),
         *colours = sl_test_copy(test, what->colours, ARRAY_BYTES);
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, what->kernel);
    SL_TEST_ARGS(kernel, SL_ARG(image), SL_ARG(sampler), SL_ARG(at), SL_ARG(colours));
    sl_test_launch(test, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = 16});
    download(image, given->pixels);
    memcpy(what->colours, colours, ARRAY_BYTES);
}

static void start(void **state, sl_producer producer, const char *flags, const char *build_flags) {
    test = *state;
    module =
        sl_test_module(test, sl_test_spirv(test, kernel_source, &(sl_producer_options){producer, flags}), build_flags);
}

static void every_layout_and_type_is_read_and_written(void **state) {
    static const struct {
        ze_image_format_t api;
        pixel_format format;
    } cases[] = {
        {FORMAT(8, SNORM), {{8}, SNORM, "a001"}},
        {FORMAT(8_8, UINT), {{8, 8}, UINT, "ab01"}},
        {FORMAT(8_8_8, UNORM), {{8, 8, 8}, UNORM, "abc1"}},
        {FORMAT(8_8_8_8, UNORM), {{8, 8, 8, 8}, SRGB, "abcd"}},
        {FORMAT(8_8_8_8, SINT), {{8, 8, 8, 8}, SINT, "abcd"}},
        {FORMAT(16, FLOAT), {{16}, REAL, "a001"}},
        {FORMAT(16_16, UNORM), {{16, 16}, UNORM, "ab01"}},
        {FORMAT(16_16_16, SINT), {{16, 16, 16}, SINT, "abc1"}},
        {FORMAT(16_16_16_16, SNORM), {{16, 16, 16, 16}, SNORM, "abcd"}},
        {FORMAT(16_16_16_16, FLOAT), {{16, 16, 16, 16}, REAL, "abcd"}},
        {FORMAT(32, UNORM), {{32}, UNORM, "a001"}},
        {FORMAT(32_32, SNORM), {{32, 32}, SNORM, "ab01"}},
        {FORMAT(32_32_32, UINT), {{32, 32, 32}, UINT, "abc1"}},
        {FORMAT(32_32_32_32, SINT), {{32, 32, 32, 32}, SINT, "abcd"}},
        {FORMAT(32_32_32_32, FLOAT), {{32, 32, 32, 32}, REAL, "abcd"}},
        {FORMAT(10_10_10_2, UINT), {{10, 10, 10, 2}, UINT, "abcd"}},
        {FORMAT(10_10_10_2, SNORM), {{10, 10, 10, 2}, SNORM, "abcd"}},
        {FORMAT(11_11_10, FLOAT), {{11, 11, 10}, REAL, "abc1"}},
        {FORMAT(5_6_5, UNORM), {{5, 6, 5}, UNORM, "abc1"}},
        {FORMAT(5_5_5_1, UNORM), {{5, 5, 5, 1}, UNORM, "abcd"}},
        {FORMAT(4_4_4_4, UNORM), {{4, 4, 4, 4}, UNORM, "abcd"}},
        {{ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UINT, SWIZZLE(G), SWIZZLE(B), SWIZZLE(1), SWIZZLE(R)},
         {{8, 8, 8, 8}, UINT, "bc1a"}},
        {{ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_TYPE_UNORM, SWIZZLE(0), SWIZZLE(R), SWIZZLE(R), SWIZZLE(X)},
         {{16}, UNORM, "0aa1"}},
    };
    start(state, SL_LLVM_SPIRV_15, NULL, NULL);
    for (size_t i = 0; i < SL_COUNT(cases); i++)
        check_format(cases[i].format, &cases[i].api);
}

static void every_sampler_follows_the_formulas(void **state) {
    start(state, SL_LLVM_SPIRV_15, NULL, NULL);
    check_kinds(&rgba, 1);
    check_samplers(&rgba, 3);
}

static void unoptimized_kernels_do_the_same(void **state) {
    start(state, SL_LLVM_SPIRV_15, "-O0", "-ze-opt-disable");
    check_kinds(&rgba, 4);
    check_samplers(&rgba, 29);
}

static void kernels_from_llvms_back_end_do_the_same(void **state) {
    start(state, SL_CLANG_22, NULL, NULL);
    check_kinds(&rgba, 2);
    check_samplers(&rgba, 23);
}

static void a_kernel_is_told_the_nearest_opencl_format(void **state) {
    enum { CLK_BGRA = 0x10b6, CLK_UNORM_INT8 = 0x10d2 };
    const ze_image_format_t bgra = {rgba.layout, rgba.type, SWIZZLE(B), SWIZZLE(G), SWIZZLE(R), SWIZZLE(A)};
    int answers[2];
    start(state, SL_LLVM_SPIRV_15, NULL, NULL);
    query_format((pixel_format){{8, 8, 8, 8}, UNORM, "cbad"}, &bgra, answers);
    assert_memory_equal(answers, ((int[]){CLK_BGRA, CLK_UNORM_INT8}), sizeof answers);
}

static void regions_are_copied_with_pitches(void **state) {
    test = *state;
    uint32_t first[4][5][6], second[4][5][6], found[4][5][6], padded[2][4][8] = {0};
    fill_randomly(first, sizeof first);
    fill_randomly(second, sizeof second);
    ze_image_handle_t from = make_image(describe(ZE_IMAGE_TYPE_3D, words, (int[]){6, 5, 4}), first);
    ze_image_handle_t to = make_image(describe(ZE_IMAGE_TYPE_2DARRAY, rgba, (int[]){6, 5, 4}), second);
    const ze_image_region_t source = {1, 2, 2, 4, 3, 2}, target = {2, 0, 1, 4, 3, 2}, outside = {3, 0, 0, 4, 3, 2};
    ZE_OK(zeCommandListAppendImageCopyRegion(test->list, to, from, &target, &source, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendImageCopyToMemoryExt(test->list, padded, from, &source, sizeof **padded, sizeof *padded,
                                                  NULL, 0, NULL));
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 3; y++) {
            assert_memory_equal(padded[z][y], &first[z + 2][y + 2][1], 4 * sizeof(uint32_t));
            memcpy(&second[z + 1][y][2], padded[z][y], 4 * sizeof(uint32_t));
        }
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListAppendImageCopyRegion(test->list, to, from, &outside, &source, NULL, 0, NULL));
    download(to, found);
    assert_memory_equal(found, second, sizeof found);
}

static void a_view_shares_its_images_pixels(void **state) {
    test = *state;
    uint32_t pixels[3][8], corner[2][4];
    fill_randomly(pixels, sizeof pixels);
    ze_image_handle_t image = make_image(describe(ZE_IMAGE_TYPE_2D, rgba, (int[]){8, 3, 1}), pixels), view;
    ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, words, (int[]){4, 2, 1});
    ZE_OK(zeImageViewCreateExt(test->context, test->device, &desc, image, &view));
    download(view, corner);
    assert_memory_equal(corner[1], pixels[1], sizeof corner[1]);
    ze_image_memory_properties_exp_t layout = {.stype = ZE_STRUCTURE_TYPE_IMAGE_MEMORY_EXP_PROPERTIES};
    ZE_OK(zeImageGetMemoryPropertiesExp(view, &layout));
    assert_int_equal(layout.rowPitch, sizeof *pixels);
    ZE_OK(zeImageDestroy(view));
    desc.height = 4;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeImageViewCreateExt(test->context, test->device, &desc, image, &view));
}

/* Each item samples the handle that it finds in %in, at a position that all share, and stores the red that it gets.
 * The assembler has no name for OpConvertHandleToSampledImageINTEL, so OpCopyObject keeps its place. */
static const module_text through_handles = {
    .head = "OpCapability ImageBasic OpCapability !6528 OpExtension \"SPV_INTEL_bindless_images\" "
            "OpDecorate %ids BuiltIn GlobalInvocationId",
    .globals = "%input = OpTypePointer Input %long3 %ids = OpVariable %input Input %float4 = OpTypeVector %float 4 "
               "%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly %sampled = OpTypeSampledImage %image "
               "%zero = OpConstant %float 0 %x = OpConstant %float 1.25 %y = OpConstant %float 0.5 "
               "%at = OpConstantComposite %float2 %x %y",
    .body = "%all = OpLoad %long3 %ids %id = OpCompositeExtract %long %all 0 %handles = OpBitcast %global_long %in "
            "%slot = OpPtrAccessChain %global_long %handles %id %handle = OpLoad %long %slot "
            "%pair = OpCopyObject %sampled %handle "
            "%colour = OpImageSampleExplicitLod %float4 %pair %at Lod %zero %red = OpCompositeExtract %float %colour 0 "
            "%bits = OpBitcast %int %red %to = OpPtrAccessChain %global_int %out %id OpStore %to %bits",
};

static ze_kernel_handle_t build_through_handles(void) {
    sl_arena arena = {0};
    sl_span spirv = assemble(&arena, through_handles);
    uint32_t *code = (uint32_t *)spirv.data;
    for (size_t i = 0; i < spirv.size / sizeof *code; i++)
        if (code[i] == (4 << SpvWordCountShift | SpvOpCopyObject))
            code[i] = 4 << SpvWordCountShift | SpvOpConvertHandleToSampledImageINTEL;
    ze_module_handle_t built = sl_test_module(test, spirv, NULL);
    sl_arena_release(&arena);
    return sl_test_kernel(test, built, "k");
}

static uint64_t make_handle(ze_image_format_t format, ze_sampler_filter_mode_t filter, const void *pixels) {
    ze_image_pitched_exp_desc_t memory = {ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC, NULL,
                                          sl_test_copy(test, pixels, 8)};
    ze_sampler_desc_t sampler = {ZE_STRUCTURE_TYPE_SAMPLER_DESC, &memory, ZE_SAMPLER_ADDRESS_MODE_CLAMP, filter, false};
    ze_image_bindless_exp_desc_t bindless = {ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC, &sampler,
                                             ZE_IMAGE_BINDLESS_EXP_FLAG_BINDLESS |
                                                 ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE};
    ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, format, (int[]){2, 1, 1});
    desc.pNext = &bindless;
    ze_image_handle_t image;
    ZE_OK(zeImageCreate(test->context, test->device, &desc, &image));
    sl_test_defer(test, destroy_image, image);
    uint64_t handle;
    ZE_OK(zeImageGetDeviceOffsetExp(image, &handle));
    return handle;
}

static void each_item_may_sample_another_bindless_image(void **state) {
    test = *state;
    const uint64_t three[] = {
        make_handle((ze_image_format_t)FORMAT(32, FLOAT), ZE_SAMPLER_FILTER_MODE_LINEAR, (float[]){4, 8}),
        make_handle((ze_image_format_t)FORMAT(32, FLOAT), ZE_SAMPLER_FILTER_MODE_NEAREST, (float[]){4, 8}),
        make_handle(rgba, ZE_SAMPLER_FILTER_MODE_LINEAR, (uint8_t[]){255, 1, 2, 3, 0, 4, 5, 6})};
    uint64_t *handles = sl_test_alloc(test, 32 * sizeof *handles);
    float *reds = sl_test_alloc(test, 32 * sizeof *reds);
    for (int i = 0; i < 32; i++)
        handles[i] = three[i % 3];
    ze_kernel_handle_t kernel = build_through_handles();
    SL_TEST_ARGS(kernel, SL_ARG(reds), SL_ARG(handles));
    sl_test_launch(test, kernel, (sl_dim){.x = 32}, (sl_dim){.x = 32});
    for (int i = 0; i < 32; i++)
        assert_true(reds[i] == ((float[]){7, 8, 0.25F})[i % 3]);
}

static void what_is_not_supported_is_refused(void **state) {
    test = *state;
    ze_image_handle_t image;
    ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, (ze_image_format_t)FORMAT(NV12, UNORM), (int[]){8, 8, 1});
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, zeImageCreate(test->context, test->device, &desc, &image));
    desc.format = (ze_image_format_t)FORMAT(8, FLOAT);
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, zeImageCreate(test->context, test->device, &desc, &image));
    desc = describe(ZE_IMAGE_TYPE_2D, rgba, (int[]){8, 1 << 16, 1});
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, zeImageCreate(test->context, test->device, &desc, &image));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(every_layout_and_type_is_read_and_written),
        SL_TEST(every_sampler_follows_the_formulas),
        SL_TEST(unoptimized_kernels_do_the_same),
        SL_TEST(kernels_from_llvms_back_end_do_the_same),
        SL_TEST(a_kernel_is_told_the_nearest_opencl_format),
        SL_TEST(regions_are_copied_with_pitches),
        SL_TEST(a_view_shares_its_images_pixels),
        SL_TEST(each_item_may_sample_another_bindless_image),
        SL_TEST(what_is_not_supported_is_refused),
    };
    return SL_TEST_MAIN(tests);
}
