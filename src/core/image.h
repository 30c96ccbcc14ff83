/* Images are plain memory with a description, an sl_image. Whoever makes one owns its memory. */
#pragma once

#include "core/list.h"

enum {
    SL_MAX_IMAGE_SIDE = 16384,
    SL_MAX_VOLUME_SIDE = 2048,
    SL_MAX_IMAGE_LAYERS = 2048,
    SL_MAX_IMAGE_ARGS = 128, /* They take most of a launch block. */
    SL_MAX_SAMPLER_ARGS = 32,
    SL_MAX_PIXEL_BYTES = 16,
};

/* The width of an image that stands for a buffer. */
uint64_t sl_max_buffer_pixels(const sl_caps *caps);

typedef struct {
    uint32_t layout, number, swizzle; /* As in compiler/image.h. */
    uint32_t order;                   /* SPIR-V's number for it, which is OpenCL's less CL_R. */
} sl_pixel_format;

/* A channel order for a layout whose channels all have one size. */
typedef struct {
    uint32_t channels; /* Zero if the order is not supported. */
    uint32_t swizzle;
    bool srgb;
} sl_channel_order;

enum { SL_CHANNEL_ORDERS = 20 };
extern const sl_channel_order sl_channel_orders[SL_CHANNEL_ORDERS];

/* The order that has a format's channels and swizzle, or else the plain one with as many channels. */
uint32_t sl_nearest_order(sl_pixel_format format);

/* Describes an image with no gaps between its rows, and leaves the address null. `size` has an array's layers after its
 * other sizes, and the rest of it is not read. Fails if a size is zero or beyond the device's limit. */
sl_status sl_image_describe(const sl_caps *caps, uint32_t kind, bool is_buffer, sl_pixel_format format,
                            const uint64_t size[3], sl_image *out);
/* `bytes` is a multiple of the pixel's size. Gives false if it is too large. */
bool sl_image_set_pitch(sl_image *image, uint64_t bytes);

static inline uint64_t sl_image_row_pitch(const sl_image *image) {
    return (uint64_t)image->pitch * sl_pixel_bytes(image->mode);
}

static inline uint64_t sl_image_slice_pitch(const sl_image *image) {
    return sl_image_row_pitch(image) * image->height;
}

static inline uint64_t sl_image_bytes(const sl_image *image) {
    return sl_image_slice_pitch(image) * image->depth;
}

/* In pixels, along the same axes as an image's size. */
typedef struct {
    uint64_t origin[3], size[3];
} sl_region;

static inline sl_region sl_whole_image(const sl_image *image) {
    return (sl_region){.size = {image->width, image->height, image->depth}};
}

sl_status sl_check_region(const sl_image *image, const sl_region *region);

/* The rest take regions that have been checked. */

/* Where a region starts in memory that holds an image's pixels with the pitches of `whole`. */
sl_place sl_region_place(sl_place whole, const sl_image *image, const sl_region *region);
sl_place sl_image_place(const sl_image *image, const sl_region *region);

/* The copy of a region to `memory`, or from it, in which a pitch of zero stands for the tight one. */
sl_copy sl_image_copy(const sl_image *image, const sl_region *region, sl_place memory, bool to_memory);

/* `colour` has four floats, or four integers if the format holds those. The size of a pixel is a power of two. */
sl_status sl_record_image_fill(sl_list *list, const sl_image *image, const sl_region *region, const uint32_t colour[4],
                               sl_action *action);

/* Stands for the modes of all image and sampler arguments in a launch block. Zero if there are none. */
uint64_t sl_digest_modes(const sl_kernel_info *kernel, const uint8_t *block);
