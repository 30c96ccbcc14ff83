/* Reading, sampling and writing images, by the formulas of OpenCL's specification. No coordinate reaches outside an
 * image: where OpenCL leaves the result undefined, a read gives the nearest pixel and a write does nothing. */

static int into(int index, int size) {
    return min(max(index, 0), size - 1);
}

/* The layer of an array is clamped whatever the sampler says. */
static bool is_inside(unsigned axes, int4 size, int x, int y, int z) {
    return (unsigned)x < (unsigned)size.x & (axes < 2 | (unsigned)y < (unsigned)size.y) &
           (axes < 3 | (unsigned)z < (unsigned)size.z);
}

/* The border's colour is that of a pixel of zeros, so it is opaque exactly if the format has no alpha. */
STAGED uint4 image_texel(global const void *pixels, unsigned mode, int4 size, unsigned sampler, int x, int y, int z) {
    long index = index_of(mode, size, into(x, size.x), into(y, size.y), into(z, size.z));
    uint4 words = image_load(pixels, sl_pixel_bytes(mode), index);
    if ((sampler & SL_ADDRESS_MASK) == SL_ADDRESS_BORDER)
        words = is_inside(sl_sampled_axes(mode), size, x, y, z) ? words : 0;
    return image_unpack(mode, words);
}

STAGED uint4 image_read(global const void *pixels, unsigned mode, int4 size, unsigned long sampler, int4 at) {
    return image_texel(pixels, mode, size, sampler, at.x, at.y, at.z);
}

STAGED void image_write(global void *pixels, unsigned mode, int4 size, int4 at, uint4 colour) {
    uint4 words = image_pack(mode, colour);
    if (is_inside(sl_axes(mode), size, at.x, at.y, at.z))
        image_store(pixels, sl_pixel_bytes(mode), index_of(mode, size, at.x, at.y, at.z), words);
}

static int to_index(float whole) {
    return (int)sl_confine(whole, -0x1p30, 0x1p30);
}

/* From a coordinate to a position in pixels. OpenCL repeats normalized coordinates only, and Level Zero any. */
static float position_of(unsigned sampler, float coordinate, float size) {
    unsigned addressing = sampler & SL_ADDRESS_MASK;
    if (addressing != SL_ADDRESS_REPEAT && addressing != SL_ADDRESS_MIRROR)
        return sampler & SL_NORMALIZED ? coordinate * size : coordinate;
    float period = sampler & SL_NORMALIZED ? 1 : size, turns = sampler & SL_NORMALIZED ? coordinate : coordinate / size;
    float rest = addressing == SL_ADDRESS_REPEAT ? coordinate - period * floor(turns)
                                                 : fabs(coordinate - 2 * period * rint(0.5 * turns));
    return sampler & SL_NORMALIZED ? rest * size : rest;
}

/* The indices of the two pixels on either side of a coordinate, and the bits of the second one's weight. Without a
 * linear filter, only the first counts. */
STAGED int4 image_taps(unsigned sampler, bool is_layer, float coordinate, int size) {
    if (is_layer)
        return to_index(rint(coordinate));
    float position = position_of(sampler, coordinate, size) - (sampler & SL_LINEAR ? 0.5 : 0), whole = floor(position);
    int first = to_index(whole), second = first + 1;
    if ((sampler & SL_ADDRESS_MASK) == SL_ADDRESS_REPEAT) {
        first += sampler & SL_LINEAR ? sl_either(first < 0, size, 0) : sl_either(first >= size, -size, 0);
        second -= sl_either(second >= size, size, 0);
    }
    return (int4){first, second, bits_of(position - whole), 0};
}

/* In this form nothing overflows, and equal pixels nearly always give their own value. */
static uint4 blend(uint4 first, uint4 second, int4 taps) {
    float weight = from_bits(taps.z);
    EACH_OF_FOUR(i) {
        first[i] = bits_of(mad(weight, from_bits(second[i]), mad(-weight, from_bits(first[i]), from_bits(first[i]))));
    }
    return first;
}

STAGED uint4 image_blend_row(global const void *pixels, unsigned mode, int4 size, unsigned sampler, int4 x, int y,
                             int z) {
    return blend(image_texel(pixels, mode, size, sampler, x.x, y, z),
                 image_texel(pixels, mode, size, sampler, x.y, y, z), x);
}

STAGED uint4 image_blend_slice(global const void *pixels, unsigned mode, int4 size, unsigned sampler, int4 x, int4 y,
                               int z) {
    uint4 first = image_blend_row(pixels, mode, size, sampler, x, y.x, z);
    if (sl_sampled_axes(mode) < 2)
        return first;
    return blend(first, image_blend_row(pixels, mode, size, sampler, x, y.y, z), y);
}

/* A component that the format lacks stays exact. */
static uint4 keep_constants(unsigned mode, uint4 colour) {
    EACH_OF_FOUR(i) {
        colour[i] = sl_either(sl_source_of(mode, i) < SL_ZERO, colour[i], bits_of(sl_source_of(mode, i) == SL_ONE));
    }
    return colour;
}

static uint4 filter(global const void *pixels, unsigned mode, int4 size, unsigned sampler, int4 x, int4 y, int4 z) {
    uint4 colour = image_blend_slice(pixels, mode, size, sampler, x, y, z.x);
    if (sl_sampled_axes(mode) == 3)
        colour = blend(colour, image_blend_slice(pixels, mode, size, sampler, x, y, z.y), z);
    return keep_constants(mode, colour);
}

/* The same in a loop, so that there is one copy of the code that chooses among all formats. */
STAGED uint4 image_gather(global const void *pixels, unsigned mode, int4 size, unsigned sampler, int4 x, int4 y,
                          int4 z) {
    unsigned corners = sampler & SL_LINEAR ? 1 << sl_sampled_axes(mode) : 1, corner = 0;
    uint4 along_x = 0, along_y = 0, along_z = 0, texel;
#pragma nounroll
    do {
        texel = image_texel(pixels, mode, size, sampler, corner & 1 ? x.y : x.x, corner & 2 ? y.y : y.x,
                            corner & 4 ? z.y : z.x);
        along_x = corner & 1 ? blend(along_x, texel, x) : texel;
        if (corner & 1)
            along_y = corner & 2 ? blend(along_y, along_x, y) : along_x;
        if ((corner & 3) == 3)
            along_z = corner & 4 ? blend(along_z, along_y, z) : along_y;
    } while (++corner < corners);
    return corners == 1 ? texel : keep_constants(mode, corners == 2 ? along_x : corners == 4 ? along_y : along_z);
}

/* Integers are never blended. `varies` tells that the mode or the sampler is not a constant. */
STAGED uint4 image_sample(global const void *pixels, unsigned mode, int4 size, unsigned long given, real4 at,
                          int varies) {
    unsigned sampler = holds_integers(mode) ? given & ~SL_LINEAR : given, axes = sl_sampled_axes(mode);
    int4 x = image_taps(sampler, false, at.x, size.x), y = image_taps(sampler, axes < 2, at.y, size.y),
         z = image_taps(sampler, axes < 3, at.z, size.z);
    if (varies)
        return image_gather(pixels, mode, size, sampler, x, y, z);
    if (sampler & SL_LINEAR)
        return filter(pixels, mode, size, sampler, x, y, z);
    return image_texel(pixels, mode, size, sampler, x.x, y.x, z.x);
}

STAGED int image_layers(unsigned mode, int4 size) {
    return sl_kind_of(mode) == SL_IMAGE_1D_ARRAY ? size.y : size.z;
}
