/* Images and samplers as the runtime and compiled code both know them. The built-in library includes this too, so all
 * but the end is both C and OpenCL C. */
#pragma once

/* A pixel's channels, from its lowest bits up. */
enum {
    SL_LAYOUT_8 = 0, /* These three are followed by the layouts with two, three and four such channels. */
    SL_LAYOUT_16 = 4,
    SL_LAYOUT_32 = 8,
    SL_LAYOUT_5_6_5 = 12,
    SL_LAYOUT_5_5_5_1,
    SL_LAYOUT_4_4_4_4,
    SL_LAYOUT_10_10_10_2,
    SL_LAYOUT_2_10_10_10,
    SL_LAYOUT_11_11_10,
};

/* What a channel's bits mean. SL_SRGB is SL_UNORM with a curve on all but alpha. */
enum { SL_UINT, SL_SINT, SL_UNORM, SL_SNORM, SL_FLOAT, SL_SRGB };

/* Where a colour's component comes from, if not from one of the channels 0 to 3. */
enum { SL_ZERO = 4, SL_ONE };
#define SL_SWIZZLE(red, green, blue, alpha) ((red) | (green) << 3 | (blue) << 6 | (alpha) << 9)

/* The low two bits count the axes that a sampler works on. An array's layers lie along the next axis. */
enum { SL_IMAGE_1D = 1, SL_IMAGE_2D, SL_IMAGE_3D, SL_IMAGE_1D_ARRAY = 5, SL_IMAGE_2D_ARRAY };

/* An image's *mode* is one word with all that its code depends on. These are the first bits of its fields. */
enum {
    SL_MODE_LAYOUT = 0,
    SL_MODE_NUMBER = 5,
    SL_MODE_SWIZZLE = 8,
    SL_MODE_ORDER = 20, /* What a kernel that asks is told: SPIR-V's number for the channel order. */
    SL_MODE_KIND = 25,
    SL_MODE_LARGE = 28, /* Offsets within it need 64 bits. */
};

/* A sampler is a word with the bits of OpenCL C's CLK_* constants. */
enum {
    SL_NORMALIZED = 1,
    SL_ADDRESS_NONE = 0,
    SL_ADDRESS_EDGE = 2,
    SL_ADDRESS_BORDER = 4,
    SL_ADDRESS_REPEAT = 6,
    SL_ADDRESS_MIRROR = 8,
    SL_ADDRESS_MASK = 14,
    SL_NEAREST = 16,
    SL_LINEAR = 32,
};

static inline unsigned sl_layout_of(unsigned mode) {
    return mode >> SL_MODE_LAYOUT & 31;
}

static inline unsigned sl_number_of(unsigned mode) {
    return mode >> SL_MODE_NUMBER & 7;
}

static inline unsigned sl_source_of(unsigned mode, unsigned component) {
    return mode >> (SL_MODE_SWIZZLE + 3 * component) & 7;
}

static inline unsigned sl_kind_of(unsigned mode) {
    return mode >> SL_MODE_KIND & 7;
}

static inline unsigned sl_sampled_axes(unsigned mode) {
    return sl_kind_of(mode) & 3;
}

static inline unsigned sl_axes(unsigned mode) {
    return sl_sampled_axes(mode) + (sl_kind_of(mode) >> 2);
}

/* Zero for a channel that the layout lacks. */
static inline unsigned sl_channel_bits(unsigned mode, unsigned channel) {
    unsigned layout = sl_layout_of(mode);
    if (layout < SL_LAYOUT_5_6_5)
        return channel <= layout % 4 ? 8U << layout / 4 : 0;
    unsigned digits = layout == SL_LAYOUT_5_6_5        ? 0x5650
                      : layout == SL_LAYOUT_5_5_5_1    ? 0x5551
                      : layout == SL_LAYOUT_4_4_4_4    ? 0x4444
                      : layout == SL_LAYOUT_10_10_10_2 ? 0xaaa2
                      : layout == SL_LAYOUT_2_10_10_10 ? 0x2aaa
                                                       : 0xbba0;
    return digits >> (12 - 4 * channel) & 15;
}

static inline unsigned sl_pixel_bytes(unsigned mode) {
    unsigned layout = sl_layout_of(mode);
    if (layout < SL_LAYOUT_5_6_5)
        return (layout % 4 + 1) << layout / 4;
    return layout < SL_LAYOUT_10_10_10_2 ? 2 : 4;
}

#ifndef __OPENCL_C_VERSION__
#include "base/common.h"

/* An image as it lies in a launch block. Its rows are `pitch` pixels apart, and its slices `height` rows. A size that
 * its kind lacks is 1. The address is a multiple of the largest power of two in the pixel's size. */
typedef struct {
    void *address;
    uint32_t mode, pitch, width;
    uint16_t height, depth;
} sl_image;

/* What the handle of a bindless image points to, in the device's memory. */
typedef struct {
    sl_image image;
    uint64_t sampler;
} sl_bindless_image;
#endif
