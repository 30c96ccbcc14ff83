/* Images in plain C and double precision, from the specification's formulas. It shares no code with the driver. */
#pragma once

#include "base/common.h"

typedef enum { UINT, SINT, UNORM, SNORM, REAL, SRGB } number_kind;

typedef struct {
    int widths[4]; /* From the lowest bits up. */
    number_kind number;
    char swizzle[5]; /* For red, green, blue and alpha: a channel from 'a' to 'd', or '0' or '1'. */
} pixel_format;

typedef struct {
    pixel_format format;
    int axes;        /* That are sampled. */
    bool layered;    /* The next axis is that of an array's layers. */
    int size[3];     /* 1 where there is no axis. */
    uint8_t *pixels; /* With no gaps. */
} picture;

typedef enum { ADDRESS_NONE, ADDRESS_EDGE, ADDRESS_BORDER, ADDRESS_REPEAT, ADDRESS_MIRROR } address_mode;

typedef struct {
    address_mode addressing;
    bool linear, normalized;
} sampling;

size_t pixel_bytes(const pixel_format *format);
size_t pixel_count(const picture *image);

void decode_pixel(const pixel_format *format, const uint8_t *pixel, double colour[4]);

/* Whether the pixel is as near to the colour as its format can come, to within OpenCL's 0.6 of a step. */
bool is_encoding_of(const pixel_format *format, const uint8_t *pixel, const double colour[4]);

void sample_picture(const picture *image, sampling sampler, const float at[3], double colour[4]);
