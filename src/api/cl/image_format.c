/* OpenCL's image formats. Every one that is supported works with every access, on every device. */
#include "api/cl/image.h"

uint32_t sl_cl_image_kind(cl_mem_object_type type) {
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return SL_IMAGE_1D;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return SL_IMAGE_1D_ARRAY;
    case CL_MEM_OBJECT_IMAGE2D: return SL_IMAGE_2D;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return SL_IMAGE_2D_ARRAY;
    case CL_MEM_OBJECT_IMAGE3D: return SL_IMAGE_3D;
    default: return 0;
    }
}

/* For a packed type, the layout is the whole pixel's. Otherwise it is one channel's. */
static const struct {
    cl_channel_type name;
    uint32_t layout, number;
} types[] = {
    {CL_SNORM_INT8, SL_LAYOUT_8, SL_SNORM},
    {CL_SNORM_INT16, SL_LAYOUT_16, SL_SNORM},
    {CL_UNORM_INT8, SL_LAYOUT_8, SL_UNORM},
    {CL_UNORM_INT16, SL_LAYOUT_16, SL_UNORM},
    {CL_SIGNED_INT8, SL_LAYOUT_8, SL_SINT},
    {CL_SIGNED_INT16, SL_LAYOUT_16, SL_SINT},
    {CL_SIGNED_INT32, SL_LAYOUT_32, SL_SINT},
    {CL_UNSIGNED_INT8, SL_LAYOUT_8, SL_UINT},
    {CL_UNSIGNED_INT16, SL_LAYOUT_16, SL_UINT},
    {CL_UNSIGNED_INT32, SL_LAYOUT_32, SL_UINT},
    {CL_HALF_FLOAT, SL_LAYOUT_16, SL_FLOAT},
    {CL_FLOAT, SL_LAYOUT_32, SL_FLOAT},
    {CL_UNORM_SHORT_565, SL_LAYOUT_5_6_5, SL_UNORM},
    {CL_UNORM_SHORT_555, SL_LAYOUT_5_5_5_1, SL_UNORM},
    {CL_UNORM_INT_101010, SL_LAYOUT_10_10_10_2, SL_UNORM},
    {CL_UNORM_INT_101010_2, SL_LAYOUT_2_10_10_10, SL_UNORM},
};

/* Whether the specification lets an order go with a type. */
static bool is_valid(cl_channel_order order, uint32_t layout, uint32_t number) {
    if (layout >= SL_LAYOUT_5_6_5)
        return layout == SL_LAYOUT_2_10_10_10 ? order == CL_RGBA : order == CL_RGB || order == CL_RGBx;
    switch (order) {
    case CL_R:
    case CL_Rx:
    case CL_A:
    case CL_RG:
    case CL_RGx:
    case CL_RA:
    case CL_RGBA: return true;
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR: return layout == SL_LAYOUT_8;
    case CL_INTENSITY:
    case CL_LUMINANCE: return number != SL_UINT && number != SL_SINT;
    case CL_DEPTH:
        return (layout == SL_LAYOUT_16 && number == SL_UNORM) || (layout == SL_LAYOUT_32 && number == SL_FLOAT);
    case CL_sRGB:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA: return layout == SL_LAYOUT_8 && number == SL_UNORM;
    default: return false;
    }
}

/* A packed type has red in its highest bits. Records no message. */
static cl_int translate(cl_image_format format, cl_mem_object_type image, sl_pixel_format *out) {
    size_t row = 0;
    while (row < SL_COUNT(types) && types[row].name != format.image_channel_data_type)
        row++;
    cl_channel_order name = format.image_channel_order;
    if (row == SL_COUNT(types) || !is_valid(name, types[row].layout, types[row].number))
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    *out = (sl_pixel_format){types[row].layout, types[row].number, .order = name - CL_R};
    if (out->layout >= SL_LAYOUT_5_6_5) {
        out->swizzle = name == CL_RGBA ? SL_SWIZZLE(3, 2, 1, 0) : SL_SWIZZLE(2, 1, 0, SL_ONE);
        return name == CL_RGBx ? CL_IMAGE_FORMAT_NOT_SUPPORTED : CL_SUCCESS;
    }
    const sl_channel_order *order = &sl_channel_orders[out->order];
    if (!order->channels ||
        (name == CL_DEPTH && image != CL_MEM_OBJECT_IMAGE2D && image != CL_MEM_OBJECT_IMAGE2D_ARRAY))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    out->layout += order->channels - 1;
    out->number = order->srgb ? SL_SRGB : out->number;
    out->swizzle = order->swizzle;
    return CL_SUCCESS;
}

cl_int sl_cl_pixel_format(const cl_image_format *format, cl_mem_object_type type, sl_pixel_format *out) {
    SL_CL_REQUIRE(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image format is null");
    cl_int code = translate(*format, type, out);
    SL_CL_REQUIRE(code == CL_SUCCESS, code, "channel order %#x with data type %#x is %s", format->image_channel_order,
                  format->image_channel_data_type,
                  code == CL_IMAGE_FORMAT_NOT_SUPPORTED ? "not supported for this type of image"
                                                        : "not a valid format");
    return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                                  cl_image_format *formats, cl_uint *count) {
    SL_CL_CHECK(context);
    SL_CL_TRY(sl_cl_check_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE));
    SL_CL_REQUIRE(sl_cl_image_kind(type), CL_INVALID_VALUE, "%#x is not a type of image", type);
    SL_CL_REQUIRE(room || !formats, CL_INVALID_VALUE, "there is an array for the formats, but no room in it");
    cl_uint found = 0;
    for (size_t i = 0; i < SL_CHANNEL_ORDERS * SL_COUNT(types); i++) {
        cl_image_format format = {CL_R + i / SL_COUNT(types), types[i % SL_COUNT(types)].name};
        if (translate(format, type, &(sl_pixel_format){0}) != CL_SUCCESS)
            continue;
        if (formats && found < room)
            formats[found] = format;
        found++;
    }
    SL_CL_GIVE(count, found);
    return CL_SUCCESS;
}
