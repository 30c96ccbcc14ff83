/* A map shows a buffer's view. Where that is not the buffer's own memory, mapping and unmapping copy. */
#include "api/cl/command.h"
#include "base/memory.h"
#include "core/transfer.h"

cl_int sl_cl_check_map_flags(cl_map_flags flags) {
    SL_CL_REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE)), CL_INVALID_VALUE,
                  "%#lx is not a valid set of map flags", flags);
    return CL_SUCCESS;
}

static sl_status find_view(cl_mem buffer, size_t offset, void **out) {
    cl_mem root = buffer->parent ? buffer->parent : buffer;
    sl_status status = SL_OK;
    pthread_mutex_lock(&root->lock);
    if (!root->view)
        status = sl_context_alloc(root->context->core, NULL, SL_MEMORY_HOST, root->size, 0, (void **)&root->view);
    if (status == SL_OK)
        *out = root->view + buffer->origin + offset;
    pthread_mutex_unlock(&root->lock);
    return status;
}

static void add_mapping(cl_mem buffer, sl_cl_mapping *mapping) {
    pthread_mutex_lock(&buffer->lock);
    mapping->next = buffer->mappings;
    buffer->mappings = mapping;
    buffer->map_count++;
    pthread_mutex_unlock(&buffer->lock);
}

/* The newest with this pointer, or null. */
static sl_cl_mapping *take_mapping(cl_mem buffer, const void *pointer) {
    pthread_mutex_lock(&buffer->lock);
    sl_cl_mapping **link = &buffer->mappings;
    while (*link && (*link)->pointer != pointer)
        link = &(*link)->next;
    sl_cl_mapping *mapping = *link;
    if (mapping) {
        *link = mapping->next;
        buffer->map_count--;
    }
    pthread_mutex_unlock(&buffer->lock);
    return mapping;
}

static cl_int record_sync(sl_cl_command *command, void *to, const void *from, size_t size) {
    return sl_to_cl(to == from ? SL_OK : sl_record_bytes(command->list, to, from, size, &command->action));
}

static cl_int record_map(sl_cl_command *command, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size,
                         sl_cl_mapping **out) {
    SL_CL_TRY(sl_cl_use_range(command, buffer, offset, size));
    SL_CL_REQUIRE(size, CL_INVALID_VALUE, "the range to map is empty");
    SL_CL_TRY(sl_cl_check_map_flags(flags));
    SL_CL_TRY(sl_cl_check_host_access(buffer, flags & CL_MAP_READ, flags & ~CL_MAP_READ));
    sl_cl_mapping *mapping = *out = sl_calloc(1, sizeof *mapping);
    if (!mapping)
        return sl_cl_no_memory();
    *mapping = (sl_cl_mapping){.offset = offset, .size = size, .writes = flags != CL_MAP_READ};
    SL_CL_TRY(sl_to_cl(find_view(buffer, offset, &mapping->pointer)));
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        return CL_SUCCESS;
    return record_sync(command, mapping->pointer, buffer->address + offset, size);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *error) {
    sl_cl_command command;
    sl_cl_mapping *mapping = NULL;
    cl_int code = sl_cl_begin(&command, queue, CL_COMMAND_MAP_BUFFER, wait_count, waits, event);
    command.blocking = blocking;
    if (code == CL_SUCCESS)
        code = sl_cl_finish(&command, record_map(&command, buffer, flags, offset, size, &mapping));
    SL_CL_GIVE(error, code);
    if (code != CL_SUCCESS || !mapping) {
        sl_free(mapping);
        return NULL;
    }
    void *pointer = mapping->pointer;
    add_mapping(buffer, mapping);
    return pointer;
}

static cl_int record_unmap(sl_cl_command *command, cl_mem buffer, const void *pointer, sl_cl_mapping **out) {
    SL_CL_TRY(sl_cl_use(command, buffer));
    const sl_cl_mapping *mapping = *out = take_mapping(buffer, pointer);
    SL_CL_REQUIRE(mapping, CL_INVALID_VALUE, "%p is not a pointer that a map of this buffer gave", pointer);
    return record_sync(command, buffer->address + mapping->offset, pointer, mapping->writes ? mapping->size : 0);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer, cl_uint wait_count,
                               const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    sl_cl_mapping *mapping = NULL;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, waits, event));
    cl_int code = sl_cl_finish(&command, record_unmap(&command, buffer, pointer, &mapping));
    if (mapping && code != CL_SUCCESS)
        add_mapping(buffer, mapping);
    else
        sl_free(mapping);
    return code;
}
