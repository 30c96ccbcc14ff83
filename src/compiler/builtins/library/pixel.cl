/* Pixels in memory. An image is its address, its mode (compiler/image.h) and a `size` of width, height, depth and
 * pitch. A colour is the bits of four floats, or of four integers if the format holds those.
 *
 * Every branch here is on a mode or a sampler. Except for a bindless image, those are constants by the time that
 * sl_inline_images copies a function named image_*, so only the code for one format reaches a kernel. */
#define SL_POWER(x, y) exp2((y) * log2(x))
#include "compiler/pixel.h"

#define STAGED __attribute__((noinline))
#define EACH_OF_FOUR(i) _Pragma("unroll") for (unsigned i = 0; i < 4; i++)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint2 __attribute__((ext_vector_type(2)));
typedef unsigned uint4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));

static bool is_native_half(unsigned number, unsigned width) {
    return ISA != SSE2 && number == SL_FLOAT && width == 16;
}

STAGED unsigned image_decode(unsigned number, unsigned width, unsigned bits) {
    if (is_native_half(number, width))
        return bits_of(__builtin_astype((ushort)bits, _Float16));
    return sl_decode_channel(number, width, bits);
}

STAGED unsigned image_encode(unsigned number, unsigned width, unsigned component) {
    if (is_native_half(number, width))
        return __builtin_astype((_Float16)from_bits(component), ushort);
    return sl_encode_channel(number, width, component);
}

/* In pixels from the first. */
static long index_of(unsigned mode, int4 size, int x, int y, int z) {
    int row = sl_axes(mode) == 1 ? 0 : sl_axes(mode) == 2 ? y : z * size.y + y;
    if (mode >> SL_MODE_LARGE & 1)
        return (long)row * size.w + x;
    return row * size.w + x;
}

/* A pixel moves as whole words where it can, since a gather costs the same for a byte as for a word. */
STAGED uint4 image_load(global const void *pixels, unsigned bytes, long index) {
    global const uchar *three_bytes = (global const uchar *)pixels + 3 * index;
    global const ushort *three_shorts = (global const ushort *)pixels + 3 * index;
    global const unsigned *three_words = (global const unsigned *)pixels + 3 * index;
    switch (bytes) {
    case 1: return (uint4){((global const uchar *)pixels)[index], 0, 0, 0};
    case 2: return (uint4){((global const ushort *)pixels)[index], 0, 0, 0};
    case 3: return (uint4){three_bytes[0] | three_bytes[1] << 8 | three_bytes[2] << 16, 0, 0, 0};
    case 4: return (uint4){((global const unsigned *)pixels)[index], 0, 0, 0};
    case 6: return (uint4){three_shorts[0] | three_shorts[1] << 16, three_shorts[2], 0, 0};
    case 8: return (uint4)(((global const uint2 *)pixels)[index], 0, 0);
    case 12: return (uint4){three_words[0], three_words[1], three_words[2], 0};
    default: return ((global const uint4 *)pixels)[index];
    }
}

#define STORE_THREE(type, first, second, third)                                                                        \
    ((global type *)pixels)[3 * index] = first, ((global type *)pixels)[3 * index + 1] = second,                       \
                                ((global type *)pixels)[3 * index + 2] = third

STAGED void image_store(global void *pixels, unsigned bytes, long index, uint4 words) {
    switch (bytes) {
    case 1: ((global uchar *)pixels)[index] = words.x; break;
    case 2: ((global ushort *)pixels)[index] = words.x; break;
    case 3: STORE_THREE(uchar, words.x, words.x >> 8, words.x >> 16); break;
    case 4: ((global unsigned *)pixels)[index] = words.x; break;
    case 6: STORE_THREE(ushort, words.x, words.x >> 16, words.y); break;
    case 8: ((global uint2 *)pixels)[index] = words.xy; break;
    case 12: STORE_THREE(unsigned, words.x, words.y, words.z); break;
    default: ((global uint4 *)pixels)[index] = words;
    }
}

/* Unlike an index, this needs no memory if the choice is left until the kernel runs. */
static unsigned one_of(uint4 values, unsigned index, unsigned otherwise) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : index == 3 ? values.w : otherwise;
}

static bool holds_integers(unsigned mode) {
    return sl_number_of(mode) == SL_UINT || sl_number_of(mode) == SL_SINT;
}

STAGED uint4 image_unpack(unsigned mode, uint4 words) {
    uint4 channels = 0, colour;
    unsigned offset = 0, one = holds_integers(mode) ? 1 : bits_of(1);
    EACH_OF_FOUR(i) {
        unsigned width = sl_channel_bits(mode, i);
        if (width)
            channels[i] = image_decode(sl_channel_number(mode, i), width,
                                       one_of(words, offset / 32, 0) >> offset % 32 & sl_all_ones(width));
        offset += width;
    }
    EACH_OF_FOUR(i) {
        colour[i] = one_of(channels, sl_source_of(mode, i), sl_source_of(mode, i) == SL_ONE ? one : 0);
    }
    return colour;
}

STAGED uint4 image_pack(unsigned mode, uint4 colour) {
    uint4 words = 0;
    unsigned offset = 0;
    EACH_OF_FOUR(i) {
        unsigned width = sl_channel_bits(mode, i), bits = 0;
        if (width)
            bits = image_encode(sl_channel_number(mode, i), width, one_of(colour, sl_component_for(mode, i), 0));
        EACH_OF_FOUR(word) {
            words[word] |= offset / 32 == word ? bits << offset % 32 : 0;
        }
        offset += width;
    }
    return words;
}

/* SPIR-V's number for the channels' data type. OpenCL names no type for some formats, which get a near one. */
STAGED unsigned image_data_type(unsigned mode) {
    enum {
        SNORM_8,
        UNORM_8 = 2,
        SHORT_565 = 4,
        SHORT_555,
        INT_101010,
        SINT_8,
        UINT_8 = 10,
        HALF = 13,
        INT_101010_2 = 16
    };
    unsigned layout = sl_layout_of(mode), size = layout < SL_LAYOUT_5_6_5 ? layout / 4 : 1;
    switch (sl_number_of(mode)) {
    case SL_UINT: return UINT_8 + size;
    case SL_SINT: return SINT_8 + size;
    case SL_FLOAT: return HALF + size - 1;
    case SL_SNORM: return SNORM_8 + (size > 0);
    }
    switch (layout) {
    case SL_LAYOUT_5_6_5: return SHORT_565;
    case SL_LAYOUT_5_5_5_1: return SHORT_555;
    case SL_LAYOUT_10_10_10_2: return INT_101010;
    case SL_LAYOUT_2_10_10_10: return INT_101010_2;
    default: return UNORM_8 + (size > 0);
    }
}
