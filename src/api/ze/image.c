/* Images, views and samplers. An image's pixels are an allocation of device memory, which lists hold like any other. */
#include "api/ze/image.h"

#include "api/ze/memory.h"
#include "base/memory.h"

#include <string.h>

/* Formats */

static bool find_layout(ze_image_format_layout_t name, uint32_t *out) {
    static const struct {
        ze_image_format_layout_t name;
        uint32_t layout;
    } layouts[] = {
        {ZE_IMAGE_FORMAT_LAYOUT_8, SL_LAYOUT_8},
        {ZE_IMAGE_FORMAT_LAYOUT_8_8, SL_LAYOUT_8 + 1},
        {ZE_IMAGE_FORMAT_LAYOUT_8_8_8, SL_LAYOUT_8 + 2},
        {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, SL_LAYOUT_8 + 3},
        {ZE_IMAGE_FORMAT_LAYOUT_16, SL_LAYOUT_16},
        {ZE_IMAGE_FORMAT_LAYOUT_16_16, SL_LAYOUT_16 + 1},
        {ZE_IMAGE_FORMAT_LAYOUT_16_16_16, SL_LAYOUT_16 + 2},
        {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, SL_LAYOUT_16 + 3},
        {ZE_IMAGE_FORMAT_LAYOUT_32, SL_LAYOUT_32},
        {ZE_IMAGE_FORMAT_LAYOUT_32_32, SL_LAYOUT_32 + 1},
        {ZE_IMAGE_FORMAT_LAYOUT_32_32_32, SL_LAYOUT_32 + 2},
        {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, SL_LAYOUT_32 + 3},
        {ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, SL_LAYOUT_10_10_10_2},
        {ZE_IMAGE_FORMAT_LAYOUT_11_11_10, SL_LAYOUT_11_11_10},
        {ZE_IMAGE_FORMAT_LAYOUT_5_6_5, SL_LAYOUT_5_6_5},
        {ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1, SL_LAYOUT_5_5_5_1},
        {ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4, SL_LAYOUT_4_4_4_4},
    };
    for (size_t i = 0; i < SL_COUNT(layouts); i++) {
        *out = layouts[i].layout;
        if (layouts[i].name == name)
            return true;
    }
    return false;
}

static bool suits_layout(uint32_t number, uint32_t layout) {
    if (layout == SL_LAYOUT_11_11_10 || number == SL_FLOAT)
        return number == SL_FLOAT &&
               (layout == SL_LAYOUT_11_11_10 || (layout >= SL_LAYOUT_16 && layout < SL_LAYOUT_5_6_5));
    if (number == SL_SRGB)
        return layout < SL_LAYOUT_16;
    return number != SL_SNORM || layout != SL_LAYOUT_5_5_5_1; /* One bit has no room for both a sign and a size. */
}

/* A channel that the layout lacks is 0, or 1 if it is alpha. So is a component that nobody cares about. */
static uint32_t source_for(ze_image_format_swizzle_t swizzle, unsigned component, uint32_t layout) {
    unsigned channel = swizzle == ZE_IMAGE_FORMAT_SWIZZLE_D ? 0 : (unsigned)swizzle;
    if (channel <= ZE_IMAGE_FORMAT_SWIZZLE_A && sl_channel_bits(layout << SL_MODE_LAYOUT, channel))
        return channel;
    bool is_alpha = swizzle == ZE_IMAGE_FORMAT_SWIZZLE_A || (swizzle == ZE_IMAGE_FORMAT_SWIZZLE_X && component == 3);
    return is_alpha || swizzle == ZE_IMAGE_FORMAT_SWIZZLE_1 ? SL_ONE : SL_ZERO;
}

static bool translate_format(const ze_image_desc_t *desc, sl_pixel_format *out) {
    static const uint32_t numbers[] = {[ZE_IMAGE_FORMAT_TYPE_UINT] = SL_UINT,
                                       [ZE_IMAGE_FORMAT_TYPE_SINT] = SL_SINT,
                                       [ZE_IMAGE_FORMAT_TYPE_UNORM] = SL_UNORM,
                                       [ZE_IMAGE_FORMAT_TYPE_SNORM] = SL_SNORM,
                                       [ZE_IMAGE_FORMAT_TYPE_FLOAT] = SL_FLOAT};
    const ze_image_format_t *format = &desc->format;
    const ze_srgb_ext_desc_t *curve = sl_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC);
    *out = (sl_pixel_format){0};
    if ((uint32_t)format->type >= SL_COUNT(numbers) || !find_layout(format->layout, &out->layout))
        return false;
    out->number = curve && curve->sRGB && numbers[format->type] == SL_UNORM ? SL_SRGB : numbers[format->type];
    out->swizzle = SL_SWIZZLE(source_for(format->x, 0, out->layout), source_for(format->y, 1, out->layout),
                              source_for(format->z, 2, out->layout), source_for(format->w, 3, out->layout));
    out->order = sl_nearest_order(*out);
    return suits_layout(out->number, out->layout);
}

static ze_result_t describe(ze_device_handle_t device, const ze_image_desc_t *desc, sl_image *out) {
    static const uint32_t kinds[] = {[ZE_IMAGE_TYPE_1D] = SL_IMAGE_1D, [ZE_IMAGE_TYPE_1DARRAY] = SL_IMAGE_1D_ARRAY,
                                     [ZE_IMAGE_TYPE_2D] = SL_IMAGE_2D, [ZE_IMAGE_TYPE_2DARRAY] = SL_IMAGE_2D_ARRAY,
                                     [ZE_IMAGE_TYPE_3D] = SL_IMAGE_3D, [ZE_IMAGE_TYPE_BUFFER] = SL_IMAGE_1D};
    sl_pixel_format format;
    if ((uint32_t)desc->type >= SL_COUNT(kinds))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "%u is not a type of image", desc->type);
    if (!translate_format(desc, &format))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "layout %u with type %u is not supported",
                          desc->format.layout, desc->format.type);
    if (desc->miplevels > 1)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "images have no mipmap levels");
    uint32_t layers = SL_MAX(desc->arraylevels, 1);
    const uint64_t size[] = {desc->width, desc->type == ZE_IMAGE_TYPE_1DARRAY ? layers : desc->height,
                             desc->type == ZE_IMAGE_TYPE_2DARRAY ? layers : desc->depth};
    if (sl_image_describe(&device->core->caps, kinds[desc->type], desc->type == ZE_IMAGE_TYPE_BUFFER, format, size,
                          out) != SL_OK)
        return sl_ze_report(ZE_RESULT_ERROR_INVALID_SIZE);
    return ZE_RESULT_SUCCESS;
}

/* Queries */

ze_result_t sl_zeDeviceGetImageProperties(ze_device_handle_t device, ze_device_image_properties_t *out) {
    SL_ZE_SET(out, .maxImageDims1D = SL_MAX_IMAGE_SIDE, .maxImageDims2D = SL_MAX_IMAGE_SIDE,
              .maxImageDims3D = SL_MAX_VOLUME_SIDE, .maxImageBufferSize = sl_max_buffer_pixels(&device->core->caps),
              .maxImageArraySlices = SL_MAX_IMAGE_LAYERS, .maxSamplers = SL_MAX_SAMPLER_ARGS,
              .maxReadImageArgs = SL_MAX_IMAGE_ARGS, .maxWriteImageArgs = SL_MAX_IMAGE_ARGS);
    ze_device_pitched_alloc_exp_properties_t *sizes =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_DEVICE_EXP_PROPERTIES);
    if (sizes)
        SL_ZE_SET(sizes, .maxImageLinearWidth = SL_MAX_IMAGE_SIDE, .maxImageLinearHeight = SL_MAX_IMAGE_SIDE);
    ze_pitched_alloc_2dimage_linear_pitch_exp_info_t *pitches =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_2DIMAGE_LINEAR_PITCH_EXP_INFO);
    if (pitches)
        SL_ZE_SET(pitches, .pitchAlign = SL_MAX_PIXEL_BYTES, .maxSupportedPitch = INT32_MAX);
    return ZE_RESULT_SUCCESS;
}

/* A format that is not supported has no filters. */
ze_result_t sl_zeImageGetProperties(ze_device_handle_t, const ze_image_desc_t *desc, ze_image_properties_t *out) {
    sl_pixel_format format;
    bool supported = translate_format(desc, &format), blends = format.number != SL_UINT && format.number != SL_SINT;
    SL_ZE_SET(out, .samplerFilterFlags = !supported ? 0
                                                    : ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT |
                                                          (blends ? ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR : 0));
    ze_image_format_support_ext_properties_t *support =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_IMAGE_FORMAT_SUPPORT_EXT_PROPERTIES);
    if (support)
        support->supported = supported;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageGetMemoryPropertiesExp(ze_image_handle_t image, ze_image_memory_properties_exp_t *out) {
    SL_ZE_SET(out, .size = sl_image_bytes(&image->core), .rowPitch = sl_image_row_pitch(&image->core),
              .slicePitch = sl_image_slice_pitch(&image->core));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageGetAllocPropertiesExt(ze_context_handle_t, ze_image_handle_t image,
                                            ze_image_allocation_ext_properties_t *out) {
    const sl_allocation *allocation = sl_context_find(image->context, image->core.address);
    SL_ZE_SET(out, .id = allocation ? allocation->id : 0);
    return sl_ze_export(image->context, image->core.address, out->pNext);
}

/* Images never leave their device. */
ze_result_t sl_zeContextMakeImageResident(ze_context_handle_t, ze_device_handle_t, ze_image_handle_t) {
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeContextEvictImage(ze_context_handle_t, ze_device_handle_t, ze_image_handle_t) {
    return ZE_RESULT_SUCCESS;
}

/* Images */

/* Allocates the pixels, as a descriptor's chain asks, unless `core` has an address. */
static ze_result_t make_image(sl_context *context, sl_device *device, sl_image core, const void *chain,
                              ze_image_handle_t *out) {
    sl_ze_wishes wishes = {0};
    sl_ze_read_wishes(chain, &wishes);
    ze_image_handle_t image;
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(image)));
    image->core = core;
    image->context = context;
    image->is_view = core.address != NULL;
    ze_result_t result = ZE_RESULT_SUCCESS;
    if (!image->is_view)
        result =
            sl_ze_allocate(context, device, SL_MEMORY_DEVICE, &wishes, sl_image_bytes(&core), 0, &image->core.address);
    if (result == ZE_RESULT_SUCCESS)
        result = sl_ze_make_bindless(image, device, chain);
    if (result == ZE_RESULT_SUCCESS)
        *out = image;
    else
        sl_zeImageDestroy(image);
    return result;
}

ze_result_t sl_zeImageCreate(ze_context_handle_t context, ze_device_handle_t device, const ze_image_desc_t *desc,
                             ze_image_handle_t *out) {
    sl_image core;
    SL_ZE_TRY(describe(device, desc, &core));
    SL_ZE_TRY(sl_ze_use_pitched_memory(context->core, desc->pNext, &core));
    if (sl_image_bytes(&core) > device->core->caps.max_allocation_bytes)
        return sl_ze_fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "the image is larger than an allocation can be");
    return make_image(context->core, device->core, core, desc->pNext, out);
}

/* A view has the same rows as its image, and may read them as pixels of another format or size. */
ze_result_t sl_zeImageViewCreateExt(ze_context_handle_t, ze_device_handle_t device, const ze_image_desc_t *desc,
                                    ze_image_handle_t image, ze_image_handle_t *out) {
    sl_image core;
    SL_ZE_TRY(describe(device, desc, &core));
    uint64_t pitch = sl_image_row_pitch(&image->core);
    bool fits = sl_image_row_pitch(&core) <= pitch && pitch % sl_pixel_bytes(core.mode) == 0 &&
                (core.depth == 1 || core.height == image->core.height) && sl_image_set_pitch(&core, pitch) &&
                sl_image_bytes(&core) <= sl_image_bytes(&image->core);
    if (!fits)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the view does not fit the rows and slices of its image");
    core.address = image->core.address;
    return make_image(image->context, device->core, core, desc->pNext, out);
}

ze_result_t sl_zeImageViewCreateExp(ze_context_handle_t context, ze_device_handle_t device, const ze_image_desc_t *desc,
                                    ze_image_handle_t image, ze_image_handle_t *out) {
    return sl_zeImageViewCreateExt(context, device, desc, image, out);
}

ze_result_t sl_zeImageDestroy(ze_image_handle_t image) {
    if (image->bindless)
        sl_context_free(image->context, image->bindless);
    if (!image->is_view && image->core.address)
        sl_context_free(image->context, image->core.address);
    sl_free(image);
    return ZE_RESULT_SUCCESS;
}

/* Samplers */

ze_result_t sl_ze_sampler_mode(const ze_sampler_desc_t *desc, uint64_t *out) {
    static const uint32_t addressing[] = {[ZE_SAMPLER_ADDRESS_MODE_NONE] = SL_ADDRESS_NONE,
                                          [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = SL_ADDRESS_REPEAT,
                                          [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = SL_ADDRESS_EDGE,
                                          [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = SL_ADDRESS_BORDER,
                                          [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = SL_ADDRESS_MIRROR};
    if ((uint32_t)desc->addressMode >= SL_COUNT(addressing))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "%u is not an address mode", desc->addressMode);
    *out = addressing[desc->addressMode] | (desc->isNormalized ? SL_NORMALIZED : 0) |
           (desc->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR ? SL_LINEAR : SL_NEAREST);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeSamplerCreate(ze_context_handle_t, ze_device_handle_t, const ze_sampler_desc_t *desc,
                               ze_sampler_handle_t *out) {
    uint64_t mode;
    SL_ZE_TRY(sl_ze_sampler_mode(desc, &mode));
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(*out)));
    (*out)->mode = mode;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeSamplerDestroy(ze_sampler_handle_t sampler) {
    sl_free(sampler);
    return ZE_RESULT_SUCCESS;
}

/* Like a null pointer, a null handle will do for an argument that the kernel does not use. */
sl_status sl_ze_set_image_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value) {
    const sl_arg_info *arg = &kernel->info->args[index];
    void *handle = NULL;
    if (value && size != sizeof handle)
        return sl_fail(SL_INVALID, "argument %u of %s (%s) takes a handle, not %zu bytes", index, kernel->info->name,
                       arg->type, size);
    if (value)
        memcpy((void *)&handle, value, size);
    if (!handle)
        return sl_kernel_set_arg(kernel, index, arg->size, NULL);
    if (arg->kind == SL_ARG_IMAGE)
        return sl_kernel_set_arg(kernel, index, arg->size, &((ze_image_handle_t)handle)->core);
    return sl_kernel_set_arg(kernel, index, arg->size, &((ze_sampler_handle_t)handle)->mode);
}
