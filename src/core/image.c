#include "core/image.h"

#include "base/hash.h"
#include "core/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <spirv/unified1/spirv.h>

#define SL_POWER(x, y) powf(x, y)
#include "compiler/pixel.h"

const sl_channel_order sl_channel_orders[SL_CHANNEL_ORDERS] = {
    [SpvImageChannelOrderR] = {1, SL_SWIZZLE(0, SL_ZERO, SL_ZERO, SL_ONE), false},
    [SpvImageChannelOrderA] = {1, SL_SWIZZLE(SL_ZERO, SL_ZERO, SL_ZERO, 0), false},
    [SpvImageChannelOrderRG] = {2, SL_SWIZZLE(0, 1, SL_ZERO, SL_ONE), false},
    [SpvImageChannelOrderRA] = {2, SL_SWIZZLE(0, SL_ZERO, SL_ZERO, 1), false},
    [SpvImageChannelOrderRGBA] = {4, SL_SWIZZLE(0, 1, 2, 3), false},
    [SpvImageChannelOrderBGRA] = {4, SL_SWIZZLE(2, 1, 0, 3), false},
    [SpvImageChannelOrderARGB] = {4, SL_SWIZZLE(1, 2, 3, 0), false},
    [SpvImageChannelOrderABGR] = {4, SL_SWIZZLE(3, 2, 1, 0), false},
    [SpvImageChannelOrderIntensity] = {1, SL_SWIZZLE(0, 0, 0, 0), false},
    [SpvImageChannelOrderLuminance] = {1, SL_SWIZZLE(0, 0, 0, SL_ONE), false},
    [SpvImageChannelOrderDepth] = {1, SL_SWIZZLE(0, SL_ZERO, SL_ZERO, SL_ONE), false},
    [SpvImageChannelOrdersRGBA] = {4, SL_SWIZZLE(0, 1, 2, 3), true},
    [SpvImageChannelOrdersBGRA] = {4, SL_SWIZZLE(2, 1, 0, 3), true},
};

uint32_t sl_nearest_order(sl_pixel_format format) {
    static const uint32_t plain[] = {SpvImageChannelOrderR, SpvImageChannelOrderRG, SpvImageChannelOrderRGB,
                                     SpvImageChannelOrderRGBA};
    uint32_t channels = 1;
    while (channels < 4 && sl_channel_bits(format.layout << SL_MODE_LAYOUT, channels))
        channels++;
    for (uint32_t i = 0; i < SL_CHANNEL_ORDERS; i++) {
        const sl_channel_order *order = &sl_channel_orders[i];
        if (order->channels == channels && order->swizzle == format.swizzle &&
            order->srgb == (format.number == SL_SRGB))
            return i;
    }
    return plain[channels - 1];
}

uint64_t sl_max_buffer_pixels(const sl_caps *caps) {
    return SL_MIN(UINT64_C(1) << 27, caps->max_allocation_bytes / SL_MAX_PIXEL_BYTES);
}

sl_status sl_image_describe(const sl_caps *caps, uint32_t kind, bool is_buffer, sl_pixel_format format,
                            const uint64_t size[3], sl_image *out) {
    uint32_t mode = format.layout << SL_MODE_LAYOUT | format.number << SL_MODE_NUMBER |
                    format.swizzle << SL_MODE_SWIZZLE | format.order << SL_MODE_ORDER | kind << SL_MODE_KIND;
    uint64_t side = is_buffer             ? sl_max_buffer_pixels(caps)
                    : kind == SL_IMAGE_3D ? SL_MAX_VOLUME_SIDE
                                          : SL_MAX_IMAGE_SIDE;
    uint32_t used[3] = {1, 1, 1};
    for (unsigned d = 0; d < sl_axes(mode); d++) {
        uint64_t limit = d < sl_sampled_axes(mode) ? side : SL_MAX_IMAGE_LAYERS;
        if (!size[d] || size[d] > limit)
            return sl_fail(SL_INVALID, "the image must have 1 to %" PRIu64 " pixels along axis %u, not %" PRIu64, limit,
                           d, size[d]);
        used[d] = (uint32_t)size[d];
    }
    *out = (sl_image){.mode = mode, .width = used[0], .height = (uint16_t)used[1], .depth = (uint16_t)used[2]};
    sl_image_set_pitch(out, (uint64_t)out->width * sl_pixel_bytes(mode));
    return SL_OK;
}

bool sl_image_set_pitch(sl_image *image, uint64_t bytes) {
    uint64_t pitch = bytes / sl_pixel_bytes(image->mode);
    if (pitch > INT32_MAX)
        return false;
    image->pitch = (uint32_t)pitch;
    image->mode &= ~(1U << SL_MODE_LARGE);
    image->mode |= (uint32_t)(sl_image_bytes(image) > SL_COMPACT_BYTES) << SL_MODE_LARGE;
    return true;
}

sl_status sl_check_region(const sl_image *image, const sl_region *region) {
    sl_region whole = sl_whole_image(image);
    for (int d = 0; d < 3; d++)
        if (region->origin[d] > whole.size[d] || region->size[d] > whole.size[d] - region->origin[d])
            return sl_fail(SL_INVALID,
                           "%" PRIu64 " pixels from %" PRIu64 " do not fit in the image's %" PRIu64 " along axis %d",
                           region->size[d], region->origin[d], whole.size[d], d);
    return SL_OK;
}

sl_place sl_region_place(sl_place whole, const sl_image *image, const sl_region *region) {
    const uint64_t *at = region->origin;
    whole.address = (char *)whole.address + at[0] * sl_pixel_bytes(image->mode) + at[1] * whole.row_pitch +
                    at[2] * whole.slice_pitch;
    return whole;
}

sl_place sl_image_place(const sl_image *image, const sl_region *region) {
    sl_place whole = {image->address, sl_image_row_pitch(image), .slice_pitch = sl_image_slice_pitch(image)};
    return sl_region_place(whole, image, region);
}

sl_copy sl_image_copy(const sl_image *image, const sl_region *region, sl_place memory, bool to_memory) {
    uint64_t row = region->size[0] * sl_pixel_bytes(image->mode);
    memory.row_pitch = memory.row_pitch ? memory.row_pitch : row;
    memory.slice_pitch = memory.slice_pitch ? memory.slice_pitch : memory.row_pitch * region->size[1];
    sl_place own = sl_image_place(image, region);
    return (sl_copy){to_memory ? memory : own, to_memory ? own : memory, {row, region->size[1], region->size[2]}};
}

static unsigned __int128 encode_pixel(uint32_t mode, const uint32_t colour[4]) {
    unsigned __int128 pixel = 0;
    for (unsigned i = 0, offset = 0; i < 4 && sl_channel_bits(mode, i); offset += sl_channel_bits(mode, i++)) {
        unsigned component = sl_component_for(mode, i);
        unsigned __int128 bits = sl_encode_channel(sl_channel_number(mode, i), sl_channel_bits(mode, i),
                                                   component < 4 ? colour[component] : 0);
        pixel |= bits << offset;
    }
    return pixel;
}

/* Copies the first row or slice of `done` until there are `count`, in steps that double. */
static sl_status spread(sl_list *list, sl_copy *done, int axis, uint64_t count, sl_action *action) {
    while (done->size[axis] < count) {
        sl_copy step = *done;
        step.to.address =
            (char *)step.to.address + step.size[axis] * (axis == 1 ? step.to.row_pitch : step.to.slice_pitch);
        step.size[axis] = SL_MIN(step.size[axis], count - step.size[axis]);
        SL_TRY(sl_record_copy(list, step, list->context, action));
        done->size[axis] += step.size[axis];
    }
    return SL_OK;
}

/* A fill covers as much of the region as has no gaps, and copies do the rest. */
sl_status sl_record_image_fill(sl_list *list, const sl_image *image, const sl_region *region, const uint32_t colour[4],
                               sl_action *action) {
    unsigned __int128 pixel = encode_pixel(image->mode, colour);
    sl_place place = sl_image_place(image, region);
    uint64_t rows = region->size[0] == image->pitch ? region->size[1] : 1;
    uint64_t slices = region->size[0] == image->pitch && rows == image->height ? region->size[2] : 1;
    sl_copy done = {place, place, {region->size[0] * sl_pixel_bytes(image->mode), rows, slices}};
    sl_fill fill = {place.address, done.size[0] * rows * slices, .pattern = &pixel, sl_pixel_bytes(image->mode)};
    SL_TRY(sl_record_fill(list, fill, action));
    SL_TRY(spread(list, &done, 1, region->size[1], action));
    return spread(list, &done, 2, region->size[2], action);
}

uint64_t sl_digest_modes(const sl_kernel_info *kernel, const uint8_t *block) {
    sl_digest digest = {0};
    for (const sl_arg_info *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++)
        if (arg->kind == SL_ARG_IMAGE || arg->kind == SL_ARG_SAMPLER)
            digest = sl_digest_add(digest, &(uint32_t){sl_arg_mode(arg, block)}, sizeof(uint32_t));
    return digest.low;
}
