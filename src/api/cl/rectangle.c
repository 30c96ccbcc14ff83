/* Reads, writes and copies of rectangles. */
#include "api/cl/command.h"
#include "core/transfer.h"

/* One side of a copy, as the client gives it. */
typedef struct {
    bool on_host;
    void *object; /* Host memory or a buffer. */
    const size_t *origin;
    size_t row_pitch, slice_pitch;
} sl_cl_side;

/* The offset of a byte, or SIZE_MAX if that is too large. */
static size_t offset_of(const sl_place *place, const size_t at[3]) {
    size_t rows, slices, offset;
    bool overflows = __builtin_mul_overflow(at[1], place->row_pitch, &rows) ||
                     __builtin_mul_overflow(at[2], place->slice_pitch, &slices) ||
                     __builtin_add_overflow(rows, slices, &offset) || __builtin_add_overflow(offset, at[0], &offset);
    return overflows ? SIZE_MAX : offset;
}

static cl_int find_place(sl_cl_command *command, const sl_cl_side *side, const size_t region[3], sl_place *place) {
    SL_CL_REQUIRE(side->origin, CL_INVALID_VALUE, "an origin is null");
    place->row_pitch = side->row_pitch ? side->row_pitch : region[0];
    size_t slice = offset_of(place, (size_t[]){0, region[1], 0});
    place->slice_pitch = side->slice_pitch ? side->slice_pitch : slice;
    SL_CL_REQUIRE(place->row_pitch >= region[0] && place->slice_pitch >= slice &&
                      place->slice_pitch % place->row_pitch == 0,
                  CL_INVALID_VALUE, "a pitch is too small for the region, or a slice is not a whole number of rows");
    size_t start = offset_of(place, side->origin);
    size_t extent = offset_of(place, (size_t[]){region[0], region[1] - 1, region[2] - 1});
    if (side->on_host)
        SL_CL_REQUIRE(side->object && (start | extent) <= PTRDIFF_MAX, CL_INVALID_VALUE,
                      "the host pointer is null, or its region is out of range");
    else
        SL_CL_TRY(sl_cl_use_range(command, side->object, start, extent));
    place->address = (side->on_host ? (char *)side->object : ((cl_mem)side->object)->address) + start;
    return CL_SUCCESS;
}

static cl_int record_rectangle(sl_cl_command *command, sl_cl_side to, sl_cl_side from, const size_t region[3]) {
    SL_CL_REQUIRE(region && region[0] && region[1] && region[2], CL_INVALID_VALUE, "the region is null or empty");
    sl_copy copy = {.size = {region[0], region[1], region[2]}};
    SL_CL_TRY(find_place(command, &from, region, &copy.from));
    SL_CL_TRY(find_place(command, &to, region, &copy.to));
    if (to.on_host || from.on_host) {
        SL_CL_TRY(sl_cl_check_host_access(to.on_host ? from.object : to.object, to.on_host, from.on_host));
    } else {
        SL_CL_REQUIRE(to.object != from.object || copy.to.row_pitch == copy.from.row_pitch ||
                          copy.to.slice_pitch == copy.from.slice_pitch,
                      CL_INVALID_VALUE, "a copy within one buffer has two different pitches of each kind");
        SL_CL_REQUIRE(copy.to.address != copy.from.address, CL_MEM_COPY_OVERLAP, "a rectangle is copied onto itself");
    }
    return sl_to_cl(sl_record_copy(command->list, copy, command->list->context, &command->action));
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host, cl_uint wait_count,
                               const cl_event *waits, cl_event *event) {
    sl_cl_side to = {true, host, host_origin, host_row_pitch, host_slice_pitch};
    sl_cl_side from = {false, buffer, origin, row_pitch, slice_pitch};
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_READ_BUFFER_RECT, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_rectangle(&command, to, from, region));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host, cl_uint wait_count,
                                const cl_event *waits, cl_event *event) {
    sl_cl_side to = {false, buffer, origin, row_pitch, slice_pitch};
    sl_cl_side from = {true, (void *)host, host_origin, host_row_pitch, host_slice_pitch};
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_rectangle(&command, to, from, region));
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                               const size_t *target_origin, const size_t *region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch, size_t target_slice_pitch,
                               cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_side to = {false, target, target_origin, target_row_pitch, target_slice_pitch};
    sl_cl_side from = {false, source, source_origin, source_row_pitch, source_slice_pitch};
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, waits, event));
    return sl_cl_finish(&command, record_rectangle(&command, to, from, region));
}
