/* Between the bits of a pixel's channel and those of a colour's component, which is a float unless the format holds
 * integers. This is both C, for fills, and OpenCL C, for kernels, where it must not branch on a value.
 * Whoever includes it defines SL_POWER(x, y), for a positive x. */
#pragma once

#include "compiler/image.h"

static inline float sl_as_float(unsigned bits) {
    return (union {
               unsigned bits;
               float value;
           }){bits}
        .value;
}

static inline unsigned sl_float_bits(float value) {
    return (union {
               float value;
               unsigned bits;
           }){value}
        .bits;
}

/* Both values are worked out first, so this is no branch. */
static inline unsigned sl_either(int condition, unsigned if_true, unsigned if_false) {
    return condition ? if_true : if_false;
}

/* A NaN gives `low`. */
static inline float sl_confine(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

static inline unsigned sl_all_ones(unsigned width) {
    return ~0U >> (32 - width);
}

/* Floats of 16, 11 and 10 bits all have 5 of exponent. Only the first has a sign. */
static inline unsigned sl_fraction_bits(unsigned width) {
    return width == 16 ? 10 : width - 5;
}

/* No step has a denormal float, which a kernel may be flushing. */
static inline unsigned sl_widen_float(unsigned bits, unsigned width) {
    unsigned size = (bits & 0x7fff) << (23 - sl_fraction_bits(width));
    unsigned denormal = sl_float_bits(sl_as_float(size + (113U << 23)) - 0x1p-14F);
    unsigned finite = sl_either(size < 1U << 23, denormal, size + (112U << 23));
    return sl_either(size >= 31U << 23, size | 0x7f800000, finite) | (bits & 0x8000) << 16;
}

/* Rounds to the nearest, and a tie to the even one. */
static inline unsigned sl_narrow_float(unsigned bits, unsigned width) {
    unsigned dropped = 23 - sl_fraction_bits(width), size = bits & 0x7fffffff, infinity = 31U << (23 - dropped);
    unsigned rounder = (113 + dropped) << 23; /* Its last bit is worth the smallest denormal. */
    unsigned denormal = sl_float_bits(sl_as_float(size) + sl_as_float(rounder)) - rounder;
    unsigned normal = (size - (112U << 23) + sl_all_ones(dropped - 1) + (size >> dropped & 1)) >> dropped;
    unsigned finite = sl_either(size < 113U << 23, denormal, normal < infinity ? normal : infinity);
    unsigned number = width == 16 ? finite | (bits >> 16 & 0x8000) : sl_either((int)bits < 0, 0, finite);
    return sl_either(size > 0x7f800000, infinity | infinity >> 1, number);
}

static inline float sl_from_srgb(float value) {
    unsigned curve = sl_float_bits(SL_POWER((value + 0.055F) * (1 / 1.055F), 2.4F));
    unsigned line = sl_float_bits(value * (1 / 12.92F));
    return sl_as_float(sl_either(value <= 0.04045F, line, sl_either(value < 1, curve, sl_float_bits(1))));
}

static inline float sl_to_srgb(float value) {
    unsigned curve = sl_float_bits(1.055F * SL_POWER(sl_confine(value, 0.003F, 1), 1 / 2.4F) - 0.055F);
    return sl_as_float(sl_either(value >= 0.0031308F, curve, sl_float_bits(value * 12.92F)));
}

/* `bits` has zeros above its `width`. */
static inline unsigned sl_decode_channel(unsigned number, unsigned width, unsigned bits) {
    int extended = (int)(bits << (32 - width)) >> (32 - width);
    if (number == SL_UINT || (number == SL_FLOAT && width == 32))
        return bits;
    if (number == SL_SINT)
        return (unsigned)extended;
    if (number == SL_FLOAT)
        return sl_widen_float(bits, width);
    if (number == SL_SNORM) {
        float value = (float)extended * (1 / (float)(sl_all_ones(width) >> 1));
        return sl_float_bits(value > -1 ? value : -1);
    }
    float value = (width == 32 ? (float)bits : (float)(int)bits) * (1 / (float)sl_all_ones(width));
    return sl_float_bits(number == SL_SRGB ? sl_from_srgb(value) : value);
}

/* `value` is from -1 to 1. */
static inline unsigned sl_scale_to(unsigned largest, float value) {
    const float rounder = 0x1.8p23F; /* A sum with it has the nearest integer in its low bits. */
    float scaled = value * (float)largest;
    if (largest < 1U << 22)
        return sl_float_bits(scaled + rounder) - sl_float_bits(rounder);
    long whole = (long)(scaled + (scaled < 0 ? -0.5F : 0.5F));
    return sl_either(value >= 1, largest, sl_either(value <= -1, -largest, (unsigned)whole));
}

/* Gives `width` bits, with zeros above them. Whatever is out of range saturates. */
static inline unsigned sl_encode_channel(unsigned number, unsigned width, unsigned component) {
    unsigned mask = sl_all_ones(width);
    int largest = (int)(mask >> 1), below = (int)component < largest ? (int)component : largest;
    float value = sl_as_float(component);
    if (number == SL_UINT)
        return component < mask ? component : mask;
    if (number == SL_SINT)
        return (unsigned)(below > ~largest ? below : ~largest) & mask;
    if (number == SL_FLOAT)
        return width == 32 ? component : sl_narrow_float(component, width);
    if (number == SL_SNORM)
        return sl_either(__builtin_isnan(value), 0, sl_scale_to(mask >> 1, sl_confine(value, -1, 1))) & mask;
    return sl_scale_to(mask, sl_confine(number == SL_SRGB ? sl_to_srgb(value) : value, 0, 1));
}

/* The first component that reads a channel is the one that writes it. Gives 4 if there is none. */
static inline unsigned sl_component_for(unsigned mode, unsigned channel) {
    return sl_source_of(mode, 0) == channel   ? 0
           : sl_source_of(mode, 1) == channel ? 1
           : sl_source_of(mode, 2) == channel ? 2
           : sl_source_of(mode, 3) == channel ? 3
                                              : 4;
}

static inline unsigned sl_channel_number(unsigned mode, unsigned channel) {
    return sl_number_of(mode) == SL_SRGB && sl_source_of(mode, 3) == channel ? SL_UNORM : sl_number_of(mode);
}
