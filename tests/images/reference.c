#include "reference.h"

#include <math.h>
#include <string.h>

size_t pixel_bytes(const pixel_format *format) {
    return (size_t)(format->widths[0] + format->widths[1] + format->widths[2] + format->widths[3]) / 8;
}

size_t pixel_count(const picture *image) {
    return (size_t)image->size[0] * image->size[1] * image->size[2];
}

static uint64_t channel_bits(const pixel_format *format, const uint8_t *pixel, int channel) {
    unsigned __int128 all = 0;
    memcpy(&all, pixel, pixel_bytes(format));
    for (int i = 0; i < channel; i++)
        all >>= format->widths[i];
    return (uint64_t)all & ((UINT64_C(1) << format->widths[channel]) - 1);
}

static int fraction_bits(int width) {
    return width == 32 ? 23 : width == 16 ? 10 : width - 5;
}

static double real_of(uint64_t bits, int width) {
    int fraction = fraction_bits(width), top = width == 32 ? 255 : 31, exponent = (int)(bits >> fraction) & top;
    double part = ldexp((double)(bits % (1U << fraction)), -fraction);
    double size =
        exponent == top ? (part > 0 ? NAN : INFINITY) : ldexp(part + (exponent > 0), SL_MAX(exponent, 1) - top / 2);
    return width >= 16 && bits >> (width - 1) ? -size : size;
}

static number_kind number_of(const pixel_format *format, int channel) {
    return format->number == SRGB && format->swizzle[3] == 'a' + channel ? UNORM : format->number;
}

/* As a whole number, unless it is a float. */
static double stored_value(const pixel_format *format, const uint8_t *pixel, int channel) {
    uint64_t bits = channel_bits(format, pixel, channel);
    int width = format->widths[channel];
    if (format->number == REAL)
        return real_of(bits, width);
    bool negative = (format->number == SINT || format->number == SNORM) && bits >> (width - 1);
    return (double)bits - (negative ? ldexp(1, width) : 0);
}

static double largest_of(const pixel_format *format, int channel) {
    return ldexp(1, format->widths[channel] - (format->number == SINT || format->number == SNORM)) - 1;
}

static double decode_channel(const pixel_format *format, const uint8_t *pixel, int channel) {
    double value = stored_value(format, pixel, channel), share = fmax(value / largest_of(format, channel), -1);
    switch (number_of(format, channel)) {
    case UNORM:
    case SNORM: return share;
    case SRGB: return share <= 0.04045 ? share / 12.92 : pow((share + 0.055) / 1.055, 2.4);
    default: return value;
    }
}

void decode_pixel(const pixel_format *format, const uint8_t *pixel, double colour[4]) {
    for (int i = 0; i < 4; i++) {
        char source = format->swizzle[i];
        colour[i] = source >= 'a' ? decode_channel(format, pixel, source - 'a') : source - '0';
    }
}

static double rounded_real(double value, int width) {
    if (width == 32 || isnan(value))
        return value;
    value = width == 16 ? value : fmax(value, 0);
    double step = ldexp(1, SL_MAX(ilogb(fmin(fabs(value), 0x1p20)), -14) - fraction_bits(width));
    double nearest = rint(value / step) * step;
    return fabs(nearest) < 0x1p16 ? nearest : copysign(INFINITY, value);
}

static bool is_channel_of(const pixel_format *format, const uint8_t *pixel, int channel, double value) {
    double stored = stored_value(format, pixel, channel), largest = largest_of(format, channel);
    number_kind number = number_of(format, channel);
    if (number == REAL)
        return isnan(value) ? isnan(stored) : stored == rounded_real(value, format->widths[channel]);
    if (number == UINT || number == SINT)
        return stored == fmin(fmax(value, -largest - 1), largest);
    value = isnan(value) ? 0 : fmin(fmax(value, number == SNORM ? -1 : 0), 1);
    if (number == SRGB)
        value = value < 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
    return fabs(stored - value * largest) <= fmax(0.6, 0x1p-23 * largest);
}

bool is_encoding_of(const pixel_format *format, const uint8_t *pixel, const double colour[4]) {
    for (int channel = 0; channel < 4; channel++) {
        const char *component = strchr(format->swizzle, 'a' + channel);
        if (component && !is_channel_of(format, pixel, channel, colour[component - format->swizzle]))
            return false;
    }
    return true;
}

/* Gives -1 for the border. */
static int resolve(address_mode addressing, double whole, int size) {
    int index = (int)fmod(whole, 2.0 * size);
    index += index < 0 ? 2 * size : 0;
    switch (addressing) {
    case ADDRESS_REPEAT: return index % size;
    case ADDRESS_MIRROR: return index < size ? index : 2 * size - 1 - index;
    case ADDRESS_BORDER: return whole < 0 || whole >= size ? -1 : index;
    default: return (int)fmin(fmax(whole, 0), size - 1);
    }
}

/* Gives the weight of the first pixel along an axis, or of the second. */
static double tap(const picture *image, sampling sampler, int axis, double at, int second, int *index) {
    int size = image->size[axis];
    if (axis >= image->axes) {
        *index = resolve(ADDRESS_EDGE, rint(at), size);
        return !second;
    }
    double position = at * (sampler.normalized ? size : 1) - (sampler.linear ? 0.5 : 0);
    double share = sampler.linear ? position - floor(position) : 0;
    *index = resolve(sampler.addressing, floor(position) + second, size);
    return second ? share : 1 - share;
}

void sample_picture(const picture *image, sampling sampler, const float at[3], double colour[4]) {
    static const uint8_t border[16];
    memset(colour, 0, 4 * sizeof *colour);
    for (int corner = 0; corner < 8; corner++) {
        int index[3];
        double weight = 1, part[4];
        for (int axis = 0; axis < 3; axis++)
            weight *= tap(image, sampler, axis, at[axis], corner >> axis & 1, &index[axis]);
        size_t place = ((size_t)index[2] * image->size[1] + index[1]) * image->size[0] + index[0];
        bool outside = (index[0] | index[1] | index[2]) < 0;
        decode_pixel(&image->format, outside ? border : image->pixels + place * pixel_bytes(&image->format), part);
        for (int i = 0; i < 4 && weight > 0; i++)
            colour[i] += weight * part[i];
    }
}
