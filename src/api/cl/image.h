/* Images and samplers, for the rest of the OpenCL layer. */
#pragma once

#include "api/cl/command.h"
#include "core/image.h"

typedef struct sl_cl_image {
    sl_image core;
    cl_mem_object_type type;
    cl_image_format format;
    /* Of the memory that a map shows, along the core's axes: the rows of a 1-D array are its layers. */
    size_t row_pitch, slice_pitch;
    size_t client_row_pitch; /* It differs only for a 1-D array in the host's memory. */
} sl_cl_image;

/* As a client sees it: the distance between layers or slices, or zero if there are none. */
static inline size_t sl_cl_slice_pitch(const sl_cl_image *image) {
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return image->row_pitch;
    return sl_axes(image->core.mode) == 3 ? image->slice_pitch : 0;
}

struct _cl_sampler {
    sl_cl_object object;
    cl_context context;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    sl_span properties;
};

#define SL_CL_CHECK_IMAGE(handle)                                                                                      \
    SL_CL_REQUIRE(sl_cl_is(handle, CL_INVALID_MEM_OBJECT) && (handle)->image, CL_INVALID_MEM_OBJECT,                   \
                  "%s: %s is not an image", __func__, #handle)

/* One of SL_IMAGE_*, or zero for what is no type of image. */
uint32_t sl_cl_image_kind(cl_mem_object_type type);
cl_int sl_cl_pixel_format(const cl_image_format *format, cl_mem_object_type type, sl_pixel_format *out);

/* Each checks what clSetKernelArg was given, and gives what the core takes. */
cl_int sl_cl_image_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, cl_mem *out);
cl_int sl_cl_sampler_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, uint64_t *out);
