/* Checks of kernels against the reference, for either API. */
#pragma once

#include "reference.h"

/* Every kernel takes an image, a sampler, and two arrays of ITEMS vectors of four: coordinates, and colours. */
extern const char kernel_source[];
enum { ITEMS = 240, ARRAY_BYTES = ITEMS * 16 };

typedef struct {
    const char *kernel;
    picture image; /* Its pixels go to the device first, and come back afterwards. So do the colours. */
    const void *api_format;
    sampling sampler;
    const void *coordinates;
    void *colours;
} trial;

/* Each test program has its own. */
void run_trial(const trial *what);

/* Seeded. */
void fill_randomly(void *bytes, size_t size);

/* Reads and writes of a 2D image, some of them outside it. */
void check_format(pixel_format format, const void *api_format);

/* The format is RGBA with 8 normalized bits. Of all the kinds of image and the samplers, these take every `stride`th.
 */
void check_samplers(const void *api_format, int stride);
void check_kinds(const void *api_format, int stride);

/* Gives the answers to get_image_channel_order and get_image_channel_data_type. */
void query_format(pixel_format format, const void *api_format, int answers[2]);
