/* A map shows a buffer's view. Where that is not the buffer's own memory, mapping and unmapping copy. */
#include "api/cl/command.h"
#include "base/memory.h"
#include "core/transfer.h"

cl_int sl_cl_check_map_flags(cl_map_flags flags) {
    SL_CL_REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE)), CL_INVALID_VALUE,
                  "%#lx is not a valid set of map flags", flags);
    return CL_SUCCESS;
}

cl_int sl_cl_find_view(cl_mem memory, void **out) {
    cl_mem root = memory;
    size_t offset = 0;
    for (; root->parent; root = root->parent)
        offset += root->origin;
    sl_status status = SL_OK;
    pthread_mutex_lock(&root->lock);
    if (!root->view)
        status = sl_context_alloc(root->context->core, NULL, SL_MEMORY_HOST, root->size, 0, (void **)&root->view);
    if (status == SL_OK)
        *out = root->view + offset;
    pthread_mutex_unlock(&root->lock);
    return sl_to_cl(status);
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
    while (*link && (*link)->show.to.address != pointer)
        link = &(*link)->next;
    sl_cl_mapping *mapping = *link;
    if (mapping) {
        *link = mapping->next;
        buffer->map_count--;
    }
    pthread_mutex_unlock(&buffer->lock);
    return mapping;
}

static cl_int record_sync(sl_cl_command *command, sl_copy copy) {
    if (copy.to.address == copy.from.address)
        return CL_SUCCESS;
    return sl_to_cl(sl_record_copy(command->list, copy, command->list->context, &command->action));
}

static cl_int record_map(sl_cl_command *command, cl_mem memory, cl_map_flags flags, const sl_copy *show,
                         sl_cl_mapping **out) {
    SL_CL_TRY(sl_cl_check_map_flags(flags));
    SL_CL_TRY(sl_cl_check_host_access(memory, flags & CL_MAP_READ, flags & ~CL_MAP_READ));
    sl_cl_mapping *mapping = *out = sl_calloc(1, sizeof *mapping);
    if (!mapping)
        return sl_cl_no_memory();
    *mapping = (sl_cl_mapping){.show = *show, .writes = flags != CL_MAP_READ};
    return flags == CL_MAP_WRITE_INVALIDATE_REGION ? CL_SUCCESS : record_sync(command, *show);
}

cl_int sl_cl_finish_map(sl_cl_command *command, cl_int planned, cl_mem memory, cl_map_flags flags,
                        const sl_copy *show) {
    sl_cl_mapping *mapping = NULL;
    cl_int code = sl_cl_finish(command, planned ? planned : record_map(command, memory, flags, show, &mapping));
    if (mapping && code == CL_SUCCESS)
        add_mapping(memory, mapping);
    else
        sl_free(mapping);
    return code;
}

static cl_int plan_map(sl_cl_command *command, cl_mem buffer, size_t offset, size_t size, sl_copy *out) {
    SL_CL_TRY(sl_cl_use_range(command, buffer, offset, size));
    SL_CL_REQUIRE(size, CL_INVALID_VALUE, "the range to map is empty");
    char *view = NULL;
    SL_CL_TRY(sl_cl_find_view(buffer, (void **)&view));
    *out = (sl_copy){{.address = view + offset}, {.address = buffer->address + offset}, {size, 1, 1}};
    return CL_SUCCESS;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *error) {
    sl_cl_command command;
    sl_copy show = {0};
    cl_int code = sl_cl_begin(&command, queue, CL_COMMAND_MAP_BUFFER, wait_count, waits, event);
    command.blocking = blocking;
    if (code == CL_SUCCESS)
        code = sl_cl_finish_map(&command, plan_map(&command, buffer, offset, size, &show), buffer, flags, &show);
    SL_CL_GIVE(error, code);
    return code == CL_SUCCESS ? show.to.address : NULL;
}

static cl_int record_unmap(sl_cl_command *command, cl_mem buffer, const void *pointer, sl_cl_mapping **out) {
    SL_CL_TRY(sl_cl_use(command, buffer));
    const sl_cl_mapping *mapping = *out = take_mapping(buffer, pointer);
    SL_CL_REQUIRE(mapping, CL_INVALID_VALUE, "%p is not a pointer that a map of this object gave", pointer);
    sl_copy back = mapping->show;
    back.to = mapping->show.from;
    back.from = mapping->show.to;
    return mapping->writes ? record_sync(command, back) : CL_SUCCESS;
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
