/* Reads, writes, copies, fills and migrations of buffers. */
#include "core/transfer.h"
#include "api/cl/command.h"

cl_int sl_cl_record_copy(sl_cl_command *command, void *to, const void *from, size_t size) {
    SL_CL_REQUIRE(to && from, CL_INVALID_VALUE, "a pointer of the copy is null");
    SL_CL_REQUIRE(to != from || !size, CL_MEM_COPY_OVERLAP, "a range is copied onto itself");
    return sl_to_cl(sl_record_bytes(command->list, to, from, size, &command->action));
}

cl_int sl_cl_record_fill(sl_cl_command *command, void *address, uintptr_t start, size_t size, const void *pattern,
                         size_t pattern_size) {
    SL_CL_REQUIRE(pattern && sl_is_power_of_two(pattern_size) && pattern_size <= SL_MAX_PATTERN_BYTES, CL_INVALID_VALUE,
                  "the pattern is null, or its size is not a power of two up to %d", SL_MAX_PATTERN_BYTES);
    SL_CL_REQUIRE(address && (start | size) % pattern_size == 0, CL_INVALID_VALUE,
                  "the fill starts at null, or its start or size is not a multiple of %zu", pattern_size);
    sl_fill fill = {.address = address, .size = size, .pattern = pattern, .pattern_bytes = (uint32_t)pattern_size};
    return sl_to_cl(sl_record_fill(command->list, fill, &command->action));
}

/* Memory moves on demand, so a migration is only a hint. */
cl_int sl_cl_record_migration(sl_cl_command *command, const void *address, size_t size, cl_mem_migration_flags flags) {
    SL_CL_REQUIRE(!(flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)), CL_INVALID_VALUE,
                  "%#lx is not a valid set of migration flags", flags);
    if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
        return CL_SUCCESS;
    return sl_to_cl(sl_record_prefetch(command->list, (sl_prefetch){address, size}, &command->action));
}

/* Ranges */

static cl_int record_host_copy(sl_cl_command *command, cl_mem buffer, size_t offset, size_t size, void *host) {
    bool reads = command->type == CL_COMMAND_READ_BUFFER;
    SL_CL_TRY(sl_cl_use_range(command, buffer, offset, size));
    SL_CL_REQUIRE(host, CL_INVALID_VALUE, "the host pointer is null");
    SL_CL_TRY(sl_cl_check_host_access(buffer, reads, !reads));
    char *address = buffer->address + offset;
    /* Clients bring a CL_MEM_USE_HOST_PTR buffer up to date by reading it into itself. */
    if (address == host)
        return CL_SUCCESS;
    return sl_to_cl(
        sl_record_bytes(command->list, reads ? host : address, reads ? address : host, size, &command->action));
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *to, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_READ_BUFFER, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_host_copy(&command, buffer, offset, size, to));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *from, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_WRITE_BUFFER, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record_host_copy(&command, buffer, offset, size, (void *)from));
}

static cl_int record_buffer_copy(sl_cl_command *command, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                                 size_t size) {
    SL_CL_TRY(sl_cl_use_range(command, from, from_offset, size));
    SL_CL_TRY(sl_cl_use_range(command, to, to_offset, size));
    return sl_cl_record_copy(command, to->address + to_offset, from->address + from_offset, size);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COPY_BUFFER, wait_count, waits, event));
    return sl_cl_finish(&command, record_buffer_copy(&command, from, to, from_offset, to_offset, size));
}

static cl_int record_buffer_fill(sl_cl_command *command, cl_mem buffer, const void *pattern, size_t pattern_size,
                                 size_t offset, size_t size) {
    SL_CL_TRY(sl_cl_use_range(command, buffer, offset, size));
    return sl_cl_record_fill(command, buffer->address + offset, offset, size, pattern, pattern_size);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_FILL_BUFFER, wait_count, waits, event));
    return sl_cl_finish(&command, record_buffer_fill(&command, buffer, pattern, pattern_size, offset, size));
}

static cl_int record_migrations(sl_cl_command *command, cl_uint count, const cl_mem *buffers,
                                cl_mem_migration_flags flags) {
    SL_CL_REQUIRE(count && buffers, CL_INVALID_VALUE, "the list of buffers is null or empty");
    for (cl_uint i = 0; i < count; i++) {
        SL_CL_TRY(sl_cl_use(command, buffers[i]));
        SL_CL_TRY(sl_cl_record_migration(command, buffers[i]->address, buffers[i]->size, flags));
    }
    return CL_SUCCESS;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, waits, event));
    return sl_cl_finish(&command, record_migrations(&command, count, buffers, flags));
}
