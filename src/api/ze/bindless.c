/* Images that kernels reach through a number, and images in the client's own memory. */
#include "api/ze/image.h"
#include "core/transfer.h"

/* Rows need no padding. */
ze_result_t sl_zeMemGetPitchFor2dImage(ze_context_handle_t, ze_device_handle_t, size_t width, size_t height,
                                       unsigned pixel_bytes, size_t *pitch) {
    if (!pitch)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "there is nowhere to put the pitch");
    if (!width || !height || !pixel_bytes || SL_MAX(width, height) > SL_MAX_IMAGE_SIDE)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "an image cannot have %zu x %zu pixels of %u bytes", width,
                          height, pixel_bytes);
    *pitch = width * pixel_bytes;
    return ZE_RESULT_SUCCESS;
}

static bool take_pitches(const ze_custom_pitch_exp_desc_t *given, sl_image *image) {
    bool is_1d_array = sl_kind_of(image->mode) == SL_IMAGE_1D_ARRAY;
    uint64_t row = is_1d_array && given->slicePitch ? given->slicePitch : given->rowPitch;
    if (row &&
        (row < sl_image_row_pitch(image) || row % sl_pixel_bytes(image->mode) || !sl_image_set_pitch(image, row)))
        return false;
    return image->depth == 1 || !given->slicePitch || given->slicePitch == sl_image_slice_pitch(image);
}

ze_result_t sl_ze_use_pitched_memory(sl_context *context, const void *chain, sl_image *image) {
    const ze_image_pitched_exp_desc_t *memory = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC);
    const ze_custom_pitch_exp_desc_t *pitches = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC);
    if (!memory)
        return ZE_RESULT_SUCCESS;
    if (pitches && !take_pitches(pitches, image))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE,
                          "rows must hold whole pixels, and slices must follow one another");
    const sl_allocation *allocation = sl_context_find(context, memory->ptr);
    unsigned bytes = sl_pixel_bytes(image->mode);
    if (!allocation || sl_allocation_rest(allocation, memory->ptr) < sl_image_bytes(image) ||
        (uintptr_t)memory->ptr % (bytes & -bytes))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                          "%p is not aligned to a pixel, or not in an allocation with room for the image", memory->ptr);
    image->address = memory->ptr;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_make_bindless(ze_image_handle_t image, sl_device *device, const void *chain) {
    const ze_image_bindless_exp_desc_t *wish = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC);
    const ze_sampler_desc_t *sampler = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_SAMPLER_DESC);
    if (!wish || !wish->flags)
        return ZE_RESULT_SUCCESS;
    sl_bindless_image record = {image->core, SL_NEAREST};
    if (sampler)
        SL_ZE_TRY(sl_ze_sampler_mode(sampler, &record.sampler));
    else if (wish->flags & ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                          "a sampled image needs a sampler's descriptor in its chain");
    SL_ZE_TRY(sl_to_ze(
        sl_context_alloc(image->context, device, SL_MEMORY_DEVICE, sizeof record, 0, (void **)&image->bindless)));
    sl_copy copy = {{.address = image->bindless}, {.address = &record}, {sizeof record, 1, 1}};
    return sl_to_ze(sl_run_copy(image->context, device, copy));
}

ze_result_t sl_zeImageGetDeviceOffsetExp(ze_image_handle_t image, uint64_t *out) {
    if (!image->bindless)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image was not made as a bindless one");
    *out = (uintptr_t)image->bindless;
    return ZE_RESULT_SUCCESS;
}
