/* Reads, writes, copies, fills and maps of images. */
#include "api/cl/image.h"
#include "core/transfer.h"

#include <string.h>

static cl_int use_region(sl_cl_command *command, cl_mem image, const size_t *origin, const size_t *size,
                         sl_region *out) {
    SL_CL_CHECK_IMAGE(image);
    SL_CL_TRY(sl_cl_use(command, image));
    SL_CL_REQUIRE(origin && size && size[0] && size[1] && size[2], CL_INVALID_VALUE,
                  "the origin is null, or the region is null or empty");
    *out = (sl_region){{origin[0], origin[1], origin[2]}, {size[0], size[1], size[2]}};
    return sl_to_cl(sl_check_region(&image->image->core, out));
}

static cl_int record(sl_cl_command *command, sl_copy copy) {
    return sl_to_cl(sl_record_copy(command->list, copy, command->list->context, &command->action));
}

/* The host */

static cl_int record_host_copy(sl_cl_command *command, cl_mem image, const size_t *origin, const size_t *size,
                               sl_place host) {
    bool reads = command->type == CL_COMMAND_READ_IMAGE;
    sl_region region;
    SL_CL_TRY(use_region(command, image, origin, size, &region));
    const sl_image *core = &image->image->core;
    SL_CL_REQUIRE(host.address, CL_INVALID_VALUE, "the host pointer is null");
    SL_CL_REQUIRE(!host.row_pitch || host.row_pitch >= size[0] * sl_pixel_bytes(core->mode), CL_INVALID_VALUE,
                  "a row pitch of %zu bytes is less than a row of the region", host.row_pitch);
    SL_CL_TRY(sl_cl_check_host_access(image, reads, !reads));
    if (image->image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && host.slice_pitch)
        host.row_pitch = host.slice_pitch;
    return record(command, sl_image_copy(core, &region, host, reads));
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *to, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
    sl_place host = {to, row_pitch, .slice_pitch = slice_pitch};
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_READ_IMAGE, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_host_copy(&command, image, origin, region, host));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *from,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_place host = {(void *)from, row_pitch, .slice_pitch = slice_pitch};
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_WRITE_IMAGE, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_host_copy(&command, image, origin, region, host));
}

/* Images and buffers */

static cl_int record_copy_image(sl_cl_command *command, cl_mem from, cl_mem to, const size_t *from_origin,
                                const size_t *to_origin, const size_t *region) {
    sl_region source, target;
    SL_CL_TRY(use_region(command, from, from_origin, region, &source));
    SL_CL_TRY(use_region(command, to, to_origin, region, &target));
    SL_CL_REQUIRE(memcmp(&from->image->format, &to->image->format, sizeof(cl_image_format)) == 0,
                  CL_IMAGE_FORMAT_MISMATCH, "the two images differ in format");
    sl_copy copy = sl_image_copy(&from->image->core, &source, sl_image_place(&to->image->core, &target), true);
    SL_CL_REQUIRE(copy.to.address != copy.from.address, CL_MEM_COPY_OVERLAP, "a region is copied onto itself");
    return record(command, copy);
}

static cl_int record_buffer_copy(sl_cl_command *command, cl_mem image, cl_mem buffer, const size_t *origin,
                                 const size_t *size, size_t offset) {
    bool to_buffer = command->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    SL_CL_CHECK(buffer);
    sl_region region;
    SL_CL_TRY(use_region(command, image, origin, size, &region));
    SL_CL_REQUIRE(image->parent != buffer, CL_INVALID_MEM_OBJECT, "the image was made from that buffer");
    const sl_image *core = &image->image->core;
    SL_CL_TRY(sl_cl_use_range(command, buffer, offset, size[0] * size[1] * size[2] * sl_pixel_bytes(core->mode)));
    return record(command, sl_image_copy(core, &region, (sl_place){.address = buffer->address + offset}, to_buffer));
}

/* The colour of a depth image is a single float. */
static cl_int record_fill_image(sl_cl_command *command, cl_mem image, const void *colour, const size_t *origin,
                                const size_t *region) {
    sl_region target;
    SL_CL_TRY(use_region(command, image, origin, region, &target));
    SL_CL_REQUIRE(colour, CL_INVALID_VALUE, "the colour is null");
    uint32_t words[4] = {0};
    memcpy(words, colour, image->image->format.image_channel_order == CL_DEPTH ? sizeof *words : sizeof words);
    return sl_to_cl(sl_record_image_fill(command->list, &image->image->core, &target, words, &command->action));
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COPY_IMAGE, wait_count, waits, event));
    return sl_cl_finish(&command, record_copy_image(&command, from, to, from_origin, to_origin, region));
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, waits, event));
    return sl_cl_finish(&command, record_buffer_copy(&command, image, buffer, origin, region, offset));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, waits, event));
    return sl_cl_finish(&command, record_buffer_copy(&command, image, buffer, origin, region, offset));
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_FILL_IMAGE, wait_count, waits, event));
    return sl_cl_finish(&command, record_fill_image(&command, image, colour, origin, region));
}

/* Maps */

static cl_int plan_map(sl_cl_command *command, cl_mem memory, const size_t *origin, const size_t *size,
                       size_t *row_pitch, size_t *slice_pitch, sl_copy *out) {
    sl_region region;
    SL_CL_TRY(use_region(command, memory, origin, size, &region));
    const sl_cl_image *image = memory->image;
    SL_CL_REQUIRE(row_pitch && (slice_pitch || !sl_cl_slice_pitch(image)), CL_INVALID_VALUE,
                  "there is nowhere to put a pitch of the image");
    *row_pitch = image->client_row_pitch;
    SL_CL_GIVE(slice_pitch, sl_cl_slice_pitch(image));
    sl_place view = {.row_pitch = image->row_pitch, .slice_pitch = image->slice_pitch};
    SL_CL_TRY(sl_cl_find_view(memory, &view.address));
    *out = sl_image_copy(&image->core, &region, sl_region_place(view, &image->core, &region), true);
    return CL_SUCCESS;
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                        cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *error) {
    sl_cl_command command;
    sl_copy show = {0};
    cl_int code = sl_cl_begin(&command, queue, CL_COMMAND_MAP_IMAGE, wait_count, waits, event);
    command.blocking = blocking;
    if (code == CL_SUCCESS)
        code = sl_cl_finish_map(&command, plan_map(&command, image, origin, region, row_pitch, slice_pitch, &show),
                                image, flags, &show);
    SL_CL_GIVE(error, code);
    return code == CL_SUCCESS ? show.to.address : NULL;
}
