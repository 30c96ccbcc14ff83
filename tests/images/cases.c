#include "cases.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

const char kernel_source[] =
    "#define KERNEL(name, image_type, at_type, colour_type) kernel void name(image_type image, sampler_t sampler, "
    "    global const at_type *at, global colour_type *colours)\n"
    "#define I get_global_id(0)\n"
    "#define ACCESS(kind, xyz, suffix, colour) "
    "KERNEL(read##suffix##_##kind, read_only image##kind##_t, int4, colour) {"
    "    colours[I] = read_image##suffix(image, at[I].xyz); }"
    "KERNEL(write##suffix##_##kind, write_only image##kind##_t, int4, colour) {"
    "    write_image##suffix(image, at[I].xyz, colours[I]); }\n"
    "#define KIND(kind, xyz, height, depth) ACCESS(kind, xyz, f, float4)"
    "KERNEL(sample_##kind, read_only image##kind##_t, float4, float4) {"
    "    colours[I] = read_imagef(image, sampler, at[I].xyz); }"
    "KERNEL(size_##kind, read_only image##kind##_t, int4, int4) {"
    "    colours[I] = (int4)(get_image_width(image), (int)height, (int)depth, 0); }\n"
    "KIND(1d, x, 1, 1) KIND(1d_array, xy, get_image_array_size(image), 1) KIND(2d, xy, get_image_height(image), 1)\n"
    "KIND(2d_array, xyzw, get_image_dim(image).y, get_image_array_size(image))\n"
    "KIND(3d, xyzw, get_image_dim(image).y, get_image_depth(image))\n"
    "ACCESS(2d, xy, i, int4) ACCESS(2d, xy, ui, uint4)\n"
    "constant sampler_t framed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
    "KERNEL(framed_2d, read_only image2d_t, int4, float4) { colours[I] = read_imagef(image, framed, at[I].xy); }\n"
    "KERNEL(format_2d, read_only image2d_t, int4, int4) {"
    "    colours[I].xy = (int2)(get_image_channel_order(image), get_image_channel_data_type(image)); }\n";

typedef union {
    float reals[4];
    int32_t ints[4];
    uint32_t words[4];
} vector;

static uint8_t pixels[ITEMS * 16];
static vector coordinates[ITEMS], colours[ITEMS];
static unsigned short seed[3];

void fill_randomly(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(nrand48(seed) >> 8);
}

static int below(int limit) {
    return (int)(nrand48(seed) % limit);
}

static void run(const char *verb, trial *what) {
    char name[64];
    snprintf(name, sizeof name, "%s_%dd%s", verb, what->image.axes, what->image.layered ? "_array" : "");
    what->kernel = name;
    what->image.pixels = pixels;
    what->coordinates = coordinates;
    what->colours = colours;
    run_trial(what);
    what->kernel = NULL;
}

static double component(number_kind number, const vector *colour, int i) {
    return number == UINT ? (double)colour->words[i] : number == SINT ? (double)colour->ints[i] : colour->reals[i];
}

static void fail_at(const trial *what, int item, const char *fault) {
    const pixel_format *format = &what->image.format;
    const sampling *sampler = &what->sampler;
    fail_msg("Item %d %s: %d_%d_%d_%d bits of kind %d as %s; %d axes, layered %d; address %d, linear %d, normalized %d",
             item, fault, format->widths[0], format->widths[1], format->widths[2], format->widths[3], format->number,
             format->swizzle, what->image.axes, what->image.layered, sampler->addressing, sampler->linear,
             sampler->normalized);
}

/* Zero and one must be exact, and so must whatever is not normalized. */
static void check_colour(const trial *what, int item, const float at[3]) {
    number_kind number = what->image.format.number;
    double expected[4];
    sample_picture(&what->image, what->sampler, at, expected);
    for (int i = 0; i < 4; i++) {
        double found = component(number, &colours[item], i), size = fabs(expected[i]);
        bool exact = number == UINT || number == SINT || number == REAL || size == 1;
        double slack = what->sampler.linear ? 1e-4 : exact ? 0 : (number == SRGB ? 16 : 1.5) * FLT_EPSILON * size;
        if (!(found == expected[i] || fabs(found - expected[i]) <= slack || (isnan(found) && isnan(expected[i]))))
            fail_at(what, item, "has the wrong colour");
    }
}

/* The first items take the pixels in order, and the others lie outside the image along one axis. */
static void walk_pixels(const picture *image) {
    static const int beyond[] = {-1, INT32_MIN, INT32_MAX, 1 << 20};
    for (int item = 0; item < ITEMS; item++) {
        const int *size = image->size;
        int axis = below(image->axes + image->layered);
        coordinates[item] =
            (vector){.ints = {item % size[0], item / size[0] % size[1], item / size[0] / size[1] % size[2]}};
        if ((size_t)item >= pixel_count(image))
            coordinates[item].ints[axis] = item % 2 ? size[axis] : beyond[below(SL_COUNT(beyond))];
    }
}

static const char *with_suffix(const char *verb, number_kind number) {
    static char text[16];
    snprintf(text, sizeof text, "%s%s", verb, number == UINT ? "ui" : number == SINT ? "i" : "f");
    return text;
}

static void check_reads(trial what, const char *verb) {
    fill_randomly(pixels, sizeof pixels);
    memset(pixels, 0xff, pixel_bytes(&what.image.format));
    walk_pixels(&what.image);
    run(verb, &what);
    for (int item = 0; item < ITEMS; item++) {
        const int32_t *at = coordinates[item].ints;
        check_colour(&what, item, (float[]){(float)at[0], (float)at[1], (float)at[2]});
    }
}

static void choose_colour(number_kind number, vector *colour) {
    static const float odd[] = {0, -0.0F, 1, -1, NAN, INFINITY, -INFINITY, 65504, 65519, 65520, 0x1p-25F, 0x3p-25F};
    fill_randomly(colour, sizeof *colour);
    for (int i = 0; i < 4; i++)
        if (number == UINT || number == SINT)
            colour->ints[i] >>= below(32);
        else if (below(4))
            colour->reals[i] = ldexpf((float)colour->ints[i], -31 + (below(2) ? 0 : below(44) - 26));
        else
            colour->reals[i] = odd[below(SL_COUNT(odd))];
}

static void check_writes(trial what) {
    const pixel_format *format = &what.image.format;
    for (int item = 0; item < ITEMS; item++)
        choose_colour(format->number, &colours[item]);
    walk_pixels(&what.image);
    run(with_suffix("write", format->number), &what);
    for (int item = 0; (size_t)item < pixel_count(&what.image); item++) {
        double colour[4];
        for (int i = 0; i < 4; i++)
            colour[i] = component(format->number, &colours[item], i);
        if (!is_encoding_of(format, pixels + item * pixel_bytes(format), colour))
            fail_at(&what, item, "wrote the wrong pixel");
    }
}

static trial flat_trial(pixel_format format, const void *api_format) {
    return (trial){.image = {format, 2, .size = {67, 3, 1}}, .api_format = api_format};
}

void check_format(pixel_format format, const void *api_format) {
    check_reads(flat_trial(format, api_format), with_suffix("read", format.number));
    check_writes(flat_trial(format, api_format));
}

void query_format(pixel_format format, const void *api_format, int answers[2]) {
    trial what = flat_trial(format, api_format);
    run("format", &what);
    memcpy(answers, colours, 2 * sizeof *answers);
}

static const picture kinds[] = {
    {.axes = 2, .size = {21, 9, 1}},
    {.axes = 1, .size = {201, 1, 1}},
    {.axes = 3, .size = {9, 7, 3}},
    {.axes = 1, .layered = true, .size = {37, 5, 1}},
    {.axes = 2, .layered = true, .size = {7, 5, 6}},
};

static trial colour_trial(size_t kind, const void *api_format) {
    trial what = {.image = kinds[kind], .api_format = api_format};
    what.image.format = (pixel_format){{8, 8, 8, 8}, UNORM, "abcd"};
    return what;
}

void check_kinds(const void *api_format, int stride) {
    for (size_t kind = 0; kind < SL_COUNT(kinds); kind += stride) {
        trial what = colour_trial(kind, api_format);
        check_reads(what, "readf");
        check_writes(what);
        run("size", &what);
        assert_memory_equal(&colours[ITEMS - 1], what.image.size, sizeof what.image.size);
    }
    trial framed = colour_trial(0, api_format);
    framed.sampler.addressing = ADDRESS_BORDER;
    check_reads(framed, "framed");
}

/* Positions stay clear of the pixels' edges, where a rounding error would choose another. */
static void check_sampler(trial what) {
    fill_randomly(pixels, sizeof pixels);
    for (int item = 0; item < ITEMS; item++)
        for (int axis = 0; axis < 3; axis++) {
            int size = what.image.size[axis], reach = item % 2 ? size + 1 : 1;
            float position = (float)(below(size + 2 * reach) - reach) + (float)(2 * below(8) + 1) / 16;
            bool scales = what.sampler.normalized && axis < what.image.axes;
            coordinates[item].reals[axis] = scales ? position / (float)size : position;
        }
    run("sample", &what);
    for (int item = 0; item < ITEMS; item++)
        check_colour(&what, item, coordinates[item].reals);
}

void check_samplers(const void *api_format, int stride) {
    enum { MODES = ADDRESS_MIRROR + 1 };
    for (size_t i = 0; i < SL_COUNT(kinds) * 4 * MODES; i += stride) {
        trial what = colour_trial(i / 4 / MODES, api_format);
        what.sampler = (sampling){(address_mode)(i / 4 % MODES), i & 1, i & 2};
        check_sampler(what);
    }
}
