/* Image objects. An image is a memory object like a buffer, with a description of its pixels. */
#include "api/cl/image.h"

#include "base/memory.h"
#include "core/transfer.h"

#include <string.h>

typedef struct {
    cl_context context;
    cl_mem_flags flags;
    const cl_image_format *format;
    const cl_image_desc *desc;
    void *host_ptr;
    cl_int bad_desc; /* The code for a size of zero or a bad pitch, which the calls of OpenCL 1.0 name differently. */
} sl_cl_image_request;

static cl_int describe(const sl_cl_image_request *request, sl_cl_image *out) {
    const cl_image_desc *desc = request->desc;
    uint32_t kind = desc ? sl_cl_image_kind(desc->image_type) : 0;
    sl_pixel_format format;
    SL_CL_TRY(sl_cl_pixel_format(request->format, kind ? desc->image_type : CL_MEM_OBJECT_IMAGE2D, &format));
    SL_CL_REQUIRE(kind, CL_INVALID_IMAGE_DESCRIPTOR, "the description is null, or names no type of image");
    SL_CL_REQUIRE(!desc->num_mip_levels && !desc->num_samples, CL_INVALID_IMAGE_DESCRIPTOR,
                  "an image cannot have mipmap levels or samples");
    const uint64_t size[] = {desc->image_width,
                             kind == SL_IMAGE_1D         ? 1
                             : kind == SL_IMAGE_1D_ARRAY ? desc->image_array_size
                                                         : desc->image_height,
                             kind == SL_IMAGE_3D         ? desc->image_depth
                             : kind == SL_IMAGE_2D_ARRAY ? desc->image_array_size
                                                         : 1};
    *out = (sl_cl_image){.type = desc->image_type, .format = *request->format};
    sl_status status = sl_image_describe(&request->context->home->caps, kind, out->type == CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                         format, size, &out->core);
    SL_CL_REQUIRE(status == SL_OK, size[0] && size[1] && size[2] ? CL_INVALID_IMAGE_SIZE : request->bad_desc, "%s",
                  sl_message());
    return CL_SUCCESS;
}

static cl_int take_pitches(const sl_cl_image_request *request, sl_cl_image *image) {
    const cl_image_desc *desc = request->desc;
    bool is_1d_array = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    size_t tight = sl_image_row_pitch(&image->core),
           given = is_1d_array || sl_axes(image->core.mode) == 3 ? desc->image_slice_pitch : 0;
    SL_CL_REQUIRE(request->host_ptr || desc->mem_object || !(desc->image_row_pitch | given), request->bad_desc,
                  "an image without a host pointer takes no pitches");
    size_t row = desc->image_row_pitch ? desc->image_row_pitch : tight;
    SL_CL_REQUIRE(row >= tight && row <= UINT32_MAX && row % sl_pixel_bytes(image->core.mode) == 0, request->bad_desc,
                  "a row pitch of %zu bytes is too small, too large, or not a whole number of pixels", row);
    size_t least = is_1d_array ? row : row * image->core.height, slice = given ? given : least;
    SL_CL_REQUIRE(slice >= least && slice <= PTRDIFF_MAX / SL_MAX_IMAGE_SIDE && slice % row == 0, request->bad_desc,
                  "a slice pitch of %zu bytes is too small, too large, or not a whole number of rows", slice);
    image->client_row_pitch = row;
    image->row_pitch = is_1d_array ? slice : row;
    image->slice_pitch = is_1d_array ? slice * image->core.height : slice;
    return CL_SUCCESS;
}

/* Kernels take an image's slices to follow one another, and its pixels to be aligned. */
static bool use_in_place(cl_mem memory, const char *host_ptr) {
    sl_cl_image *image = memory->image;
    return memory->context->home->caps.host_memory && (uintptr_t)host_ptr % sl_pixel_bytes(image->core.mode) == 0 &&
           image->slice_pitch == image->row_pitch * image->core.height &&
           sl_image_set_pitch(&image->core, image->row_pitch);
}

/* The last row needs no padding. */
static size_t host_bytes(const sl_cl_image *image) {
    const sl_image *core = &image->core;
    return image->slice_pitch * (core->depth - 1) + image->row_pitch * (core->height - 1) +
           (size_t)core->width * sl_pixel_bytes(core->mode);
}

static cl_int place(cl_mem memory, void *host_ptr) {
    sl_cl_image *image = memory->image;
    sl_place host = {host_ptr, image->row_pitch, .slice_pitch = image->slice_pitch};
    bool uses_host = memory->flags & CL_MEM_USE_HOST_PTR;
    if (uses_host)
        SL_CL_TRY(sl_cl_take_host_ptr(memory, host_ptr, host_bytes(image)));
    if (uses_host && use_in_place(memory, host_ptr))
        memory->address = host_ptr;
    if (!uses_host) {
        image->client_row_pitch = image->row_pitch = sl_image_row_pitch(&image->core);
        image->slice_pitch = sl_image_slice_pitch(&image->core);
    }
    memory->size = image->slice_pitch * image->core.depth;
    if (!memory->address) {
        SL_CL_REQUIRE(sl_image_bytes(&image->core) <= memory->context->home->caps.max_allocation_bytes,
                      CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image is larger than an allocation can be");
        SL_CL_TRY(sl_cl_give_storage(memory, sl_image_bytes(&image->core)));
    }
    image->core.address = memory->address;
    sl_region whole = sl_whole_image(&image->core);
    if (!host_ptr || host_ptr == memory->address)
        return CL_SUCCESS;
    cl_context context = memory->context;
    return sl_to_cl(sl_run_copy(context->core, context->home, sl_image_copy(&image->core, &whole, host, false)));
}

/* Images that share memory */

static cl_int fit_buffer(cl_mem buffer, sl_cl_image *image) {
    SL_CL_REQUIRE(sl_image_set_pitch(&image->core, image->row_pitch) && sl_image_bytes(&image->core) <= buffer->size,
                  CL_INVALID_IMAGE_SIZE, "the image does not fit in a buffer of %zu bytes", buffer->size);
    SL_CL_REQUIRE((uintptr_t)buffer->address % sl_pixel_bytes(image->core.mode) == 0,
                  CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the buffer's memory is not aligned to a pixel");
    return CL_SUCCESS;
}

/* The only orders that may stand for each other are those with and without sRGB, and depth and red. */
static cl_int fit_image(const sl_cl_image *other, const cl_image_desc *desc, sl_cl_image *image) {
    SL_CL_REQUIRE(other->type == CL_MEM_OBJECT_IMAGE2D && image->type == other->type &&
                      image->core.width == other->core.width && image->core.height == other->core.height &&
                      (!desc->image_row_pitch || desc->image_row_pitch == other->row_pitch),
                  CL_INVALID_IMAGE_DESCRIPTOR, "an image can be made only from a 2D image of its own size and pitch");
    bool agree = image->format.image_channel_data_type == other->format.image_channel_data_type;
    for (unsigned i = 0; i < 4; i++)
        agree = agree && sl_source_of(image->core.mode, i) == sl_source_of(other->core.mode, i);
    SL_CL_REQUIRE(agree, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the formats of the two images are not compatible");
    sl_image_set_pitch(&image->core, sl_image_row_pitch(&other->core));
    image->client_row_pitch = image->row_pitch = other->row_pitch;
    image->slice_pitch = other->slice_pitch;
    return CL_SUCCESS;
}

static cl_int share(cl_mem memory, const cl_image_desc *desc) {
    cl_mem parent = desc->mem_object;
    sl_cl_image *image = memory->image;
    SL_CL_TRY(parent->image ? fit_image(parent->image, desc, image) : fit_buffer(parent, image));
    memory->parent = sl_cl_share(parent);
    memory->size = image->slice_pitch;
    memory->address = image->core.address = parent->address;
    memory->host_ptr = parent->host_ptr;
    memory->uses_svm = parent->uses_svm;
    return CL_SUCCESS;
}

/* Creation */

static cl_int check_source(sl_cl_image_request *request) {
    cl_mem parent = request->desc->mem_object;
    cl_mem_object_type type = request->desc->image_type;
    bool is_memory = sl_cl_is(parent, CL_INVALID_MEM_OBJECT) && parent->context == request->context;
    SL_CL_REQUIRE(type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? is_memory && !parent->image
                                                       : !parent || (is_memory && type == CL_MEM_OBJECT_IMAGE2D),
                  CL_INVALID_IMAGE_DESCRIPTOR, "the description's memory object does not suit the type of image");
    bool takes_pointer = request->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    if (parent)
        SL_CL_TRY(sl_cl_inherit_flags(parent->flags, &request->flags));
    SL_CL_REQUIRE(!request->host_ptr == !takes_pointer, CL_INVALID_HOST_PTR,
                  "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those");
    return CL_SUCCESS;
}

static cl_int create_image(sl_cl_image_request request, const cl_mem_properties *properties, cl_mem *out) {
    SL_CL_CHECK(request.context);
    SL_CL_REQUIRE(!properties || !properties[0], CL_INVALID_PROPERTY, "images take no properties");
    request.flags &= ~CL_MEM_KERNEL_READ_AND_WRITE; /* It belongs to the query for formats, but clients pass it on. */
    SL_CL_TRY(sl_cl_check_flags(request.flags));
    sl_cl_image image;
    SL_CL_TRY(describe(&request, &image));
    SL_CL_TRY(check_source(&request));
    SL_CL_TRY(take_pitches(&request, &image));
    SL_CL_TRY(sl_cl_new_memory(request.context, request.flags ? request.flags : CL_MEM_READ_WRITE, 0, out));
    cl_mem memory = *out;
    memory->has_properties = properties != NULL;
    memory->image = sl_calloc(1, sizeof image);
    if (!memory->image)
        return sl_cl_no_memory();
    *memory->image = image;
    return sl_cl_tell(request.context,
                      request.desc->mem_object ? share(memory, request.desc) : place(memory, request.host_ptr));
}

static cl_mem make_image(sl_cl_image_request request, const cl_mem_properties *properties, cl_int *error) {
    cl_mem image = NULL;
    return sl_cl_made(create_image(request, properties, &image), &image, error);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *desc, void *host_ptr,
                                   cl_int *error) {
    return make_image((sl_cl_image_request){context, flags, format, desc, host_ptr, CL_INVALID_IMAGE_DESCRIPTOR},
                      properties, error);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc,
                     void *host_ptr, cl_int *error) {
    return clCreateImageWithProperties(context, NULL, flags, format, desc, host_ptr, error);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host_ptr, cl_int *error) {
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    return make_image((sl_cl_image_request){context, flags, format, &desc, host_ptr, CL_INVALID_IMAGE_SIZE}, NULL,
                      error);
}

/* This call refuses a depth of one, as it does zero. */
cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host_ptr,
                       cl_int *error) {
    cl_image_desc desc = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth == 1 ? 0 : depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return make_image((sl_cl_image_request){context, flags, format, &desc, host_ptr, CL_INVALID_IMAGE_SIZE}, NULL,
                      error);
}

cl_int clGetImageInfo(cl_mem memory, cl_image_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK_IMAGE(memory);
    const sl_cl_image *image = memory->image;
    const sl_image *core = &image->core;
    uint32_t kind = sl_kind_of(core->mode);
    bool is_1d_array = kind == SL_IMAGE_1D_ARRAY;
    const sl_cl_row rows[] = {
        SL_CL_ARRAY(CL_IMAGE_FORMAT, &image->format, 1),
        SL_CL_VALUE(CL_IMAGE_ELEMENT_SIZE, size_t, sl_pixel_bytes(core->mode)),
        SL_CL_VALUE(CL_IMAGE_ROW_PITCH, size_t, image->client_row_pitch),
        SL_CL_VALUE(CL_IMAGE_SLICE_PITCH, size_t, sl_cl_slice_pitch(image)),
        SL_CL_VALUE(CL_IMAGE_WIDTH, size_t, core->width),
        SL_CL_VALUE(CL_IMAGE_HEIGHT, size_t, sl_sampled_axes(core->mode) > 1 ? core->height : 0),
        SL_CL_VALUE(CL_IMAGE_DEPTH, size_t, kind == SL_IMAGE_3D ? core->depth : 0),
        SL_CL_VALUE(CL_IMAGE_ARRAY_SIZE, size_t,
                    is_1d_array                 ? core->height
                    : kind == SL_IMAGE_2D_ARRAY ? core->depth
                                                : 0),
        SL_CL_VALUE(CL_IMAGE_BUFFER, cl_mem, memory->parent),
        SL_CL_VALUE(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0),
        SL_CL_VALUE(CL_IMAGE_NUM_SAMPLES, cl_uint, 0),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int sl_cl_image_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value, cl_mem *out) {
    const sl_arg_info *arg = &kernel->info->args[index];
    SL_CL_REQUIRE(size == sizeof *out, CL_INVALID_ARG_SIZE, "argument %u of %s takes a cl_mem, not %zu bytes", index,
                  kernel->info->name, size);
    SL_CL_REQUIRE(value, CL_INVALID_ARG_VALUE, "argument %u of %s needs an image", index, kernel->info->name);
    cl_mem image = *(cl_mem *)memcpy((void *)out, value, size);
    SL_CL_CHECK_IMAGE(image);
    SL_CL_REQUIRE(image->context == kernel->program->context && sl_kind_of(image->image->core.mode) == arg->image.kind,
                  CL_INVALID_MEM_OBJECT, "argument %u of %s needs an %s of the kernel's context", index,
                  kernel->info->name, arg->type);
    SL_CL_REQUIRE(!(image->flags & (arg->image.writes ? 0 : CL_MEM_WRITE_ONLY)) &&
                      !(image->flags & (arg->image.reads ? 0 : CL_MEM_READ_ONLY)),
                  CL_INVALID_ARG_VALUE, "the image's flags forbid what argument %u of %s does with it", index,
                  kernel->info->name);
    return CL_SUCCESS;
}
