/* A buffer is one allocation that every device of its context can reach, and a sub-buffer is a range of it. So there
 * is never a second copy to keep up to date, other than the view that a map shows. */
#include "api/cl/image.h"
#include "base/memory.h"
#include "core/transfer.h"
#include "core/wait.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define PLACEMENT (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static void destroy_buffer(void *object) {
    cl_mem buffer = object;
    for (sl_cl_mapping *mapping; (mapping = buffer->mappings); sl_free(mapping))
        buffer->mappings = mapping->next;
    if (buffer->view && buffer->view != buffer->address && buffer->view != buffer->host_ptr)
        sl_context_free(buffer->context->core, buffer->view);
    if (!buffer->parent && buffer->address && buffer->address != buffer->host_ptr)
        sl_context_free(buffer->context->core, buffer->address);
    sl_cl_say_farewells(object);
    sl_free(buffer->image);
    sl_cl_drop(buffer->parent);
    sl_cl_drop(buffer->context);
}

cl_int sl_cl_new_memory(cl_context context, cl_mem_flags flags, size_t size, cl_mem *out) {
    cl_mem buffer = SL_CL_NEW(*out, destroy_buffer);
    if (!buffer)
        return sl_cl_no_memory();
    buffer->context = sl_cl_share(context);
    buffer->flags = flags;
    buffer->size = size;
    pthread_mutex_init(&buffer->lock, NULL);
    return CL_SUCCESS;
}

static cl_int check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
    bool agree = __builtin_popcountl(flags & KERNEL_ACCESS) <= 1 && __builtin_popcountl(flags & HOST_ACCESS) <= 1 &&
                 (!(flags & CL_MEM_USE_HOST_PTR) || (flags & PLACEMENT) == CL_MEM_USE_HOST_PTR);
    SL_CL_REQUIRE(agree && !(flags & ~allowed), CL_INVALID_VALUE, "%#lx is not a valid set of flags here", flags);
    return CL_SUCCESS;
}

cl_int sl_cl_check_flags(cl_mem_flags flags) {
    return check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
}

cl_int sl_cl_give_storage(cl_mem memory, size_t size) {
    cl_context context = memory->context;
    bool shared = context->devices.count > 1;
    sl_allocation plan = sl_context_plan(context->core, shared ? NULL : context->home,
                                         shared ? SL_MEMORY_SHARED : SL_MEMORY_DEVICE, size, 0);
    plan.memory.packed = true;
    SL_CL_TRY(sl_to_cl(sl_cl_context_alloc(context, &plan, (void **)&memory->address)));
    if (sl_checking)
        sl_check_describe(memory->address, SL_REGION_BUFFER, memory->flags & CL_MEM_READ_ONLY);
    if (context->home->caps.host_memory && !memory->view)
        memory->view = memory->address;
    return CL_SUCCESS;
}

cl_int sl_cl_take_host_ptr(cl_mem memory, void *host_ptr, size_t size) {
    memory->view = memory->host_ptr = host_ptr;
    const sl_allocation *svm = sl_context_find(memory->context->core, host_ptr);
    memory->uses_svm = svm && svm->memory.kind == SL_MEMORY_SHARED;
    SL_CL_REQUIRE(!svm || size <= sl_allocation_rest(svm, host_ptr),
                  memory->image ? CL_INVALID_IMAGE_SIZE : CL_INVALID_BUFFER_SIZE,
                  "%zu bytes run past the end of the allocation that the host pointer is in", size);
    return CL_SUCCESS;
}

static cl_int place(cl_mem buffer, void *host_ptr) {
    cl_context context = buffer->context;
    bool on_host = context->home->caps.host_memory;
    if (buffer->flags & CL_MEM_USE_HOST_PTR) {
        SL_CL_TRY(sl_cl_take_host_ptr(buffer, host_ptr, buffer->size));
        /* Kernels count on the alignment of their types, so a poorly aligned pointer is only a view. */
        if (buffer->uses_svm || (on_host && (uintptr_t)host_ptr % SL_MAX_ALIGNMENT == 0)) {
            buffer->address = host_ptr;
            return CL_SUCCESS;
        }
    }
    SL_CL_TRY(sl_cl_give_storage(buffer, buffer->size));
    sl_copy copy = {{.address = buffer->address}, {.address = host_ptr}, {buffer->size, 1, 1}};
    return sl_to_cl(host_ptr ? sl_run_copy(context->core, context->home, copy) : SL_OK);
}

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
                            void *host_ptr, cl_mem *out) {
    SL_CL_CHECK(context);
    SL_CL_REQUIRE(!properties || !properties[0], CL_INVALID_PROPERTY, "buffers take no properties");
    SL_CL_TRY(sl_cl_check_flags(flags));
    uint64_t limit = context->home->caps.max_allocation_bytes;
    SL_CL_REQUIRE(size && size <= limit, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to %lu bytes, not %zu", limit, size);
    SL_CL_REQUIRE(!host_ptr == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)), CL_INVALID_HOST_PTR,
                  "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those");
    SL_CL_TRY(sl_cl_new_memory(context, flags ? flags : CL_MEM_READ_WRITE, size, out));
    (*out)->has_properties = properties != NULL;
    return sl_cl_tell(context, place(*out, host_ptr));
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *host_ptr, cl_int *error) {
    cl_mem buffer = NULL;
    return sl_cl_made(create_buffer(context, properties, flags, size, host_ptr, &buffer), &buffer, error);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr, cl_int *error) {
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, error);
}

cl_int sl_cl_inherit_flags(cl_mem_flags parent, cl_mem_flags *flags) {
    SL_CL_TRY(check_flags(*flags, KERNEL_ACCESS | HOST_ACCESS));
    cl_mem_flags kernel = *flags & KERNEL_ACCESS, host = *flags & HOST_ACCESS;
    bool kernel_fits = !kernel || (kernel & parent) || !(parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY));
    bool host_fits = !host || (host & (parent | CL_MEM_HOST_NO_ACCESS)) || !(parent & HOST_ACCESS);
    SL_CL_REQUIRE(kernel_fits && host_fits, CL_INVALID_VALUE, "an object cannot have access that its parent lacks");
    *flags |= parent & (PLACEMENT | (kernel ? 0 : KERNEL_ACCESS) | (host ? 0 : HOST_ACCESS));
    return CL_SUCCESS;
}

static cl_int create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *out) {
    SL_CL_CHECK(parent);
    SL_CL_REQUIRE(!parent->parent && !parent->image, CL_INVALID_MEM_OBJECT,
                  "a sub-buffer or an image cannot have sub-buffers");
    SL_CL_TRY(sl_cl_inherit_flags(parent->flags, &flags));
    SL_CL_REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && region, CL_INVALID_VALUE, "a sub-buffer needs a region");
    SL_CL_REQUIRE(region->size, CL_INVALID_BUFFER_SIZE, "the region is empty");
    SL_CL_REQUIRE(region->origin <= parent->size && region->size <= parent->size - region->origin, CL_INVALID_VALUE,
                  "the region does not fit in a buffer of %zu bytes", parent->size);
    SL_CL_REQUIRE(region->origin % SL_MAX_ALIGNMENT == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                  "origin %zu is not a multiple of %d bytes", region->origin, SL_MAX_ALIGNMENT);
    SL_CL_TRY(sl_cl_new_memory(parent->context, flags, region->size, out));
    cl_mem buffer = *out;
    buffer->parent = sl_cl_share(parent);
    buffer->origin = region->origin;
    buffer->address = parent->address + region->origin;
    buffer->host_ptr = parent->host_ptr ? parent->host_ptr + region->origin : NULL;
    buffer->uses_svm = parent->uses_svm;
    return CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                         cl_int *error) {
    cl_mem buffer = NULL;
    return sl_cl_made(create_sub_buffer(parent, flags, type, region, &buffer), &buffer, error);
}

cl_int clRetainMemObject(cl_mem buffer) {
    return sl_cl_retain(buffer, CL_INVALID_MEM_OBJECT);
}

cl_int clReleaseMemObject(cl_mem buffer) {
    SL_CL_CHECK(buffer);
    /* From here on only commands may hold it, and a GPU does not report their end unless it is asked to. */
    if (buffer->object.client_refs == 1 && buffer->object.refs > 1)
        sl_queues_observe(buffer->context->core);
    return sl_cl_release(buffer, CL_INVALID_MEM_OBJECT);
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void (*callback)(cl_mem, void *), void *data) {
    SL_CL_CHECK(buffer);
    return sl_cl_add_farewell(&buffer->object, (sl_cl_farewell){.of_buffer = callback, .data = data});
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(buffer);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_MEM_TYPE, cl_mem_object_type, buffer->image ? buffer->image->type : CL_MEM_OBJECT_BUFFER),
        SL_CL_VALUE(CL_MEM_FLAGS, cl_mem_flags, buffer->flags),
        SL_CL_VALUE(CL_MEM_SIZE, size_t, buffer->size),
        SL_CL_VALUE(CL_MEM_HOST_PTR, void *, buffer->host_ptr),
        SL_CL_VALUE(CL_MEM_MAP_COUNT, cl_uint, buffer->map_count),
        SL_CL_VALUE(CL_MEM_REFERENCE_COUNT, cl_uint, buffer->object.client_refs),
        SL_CL_VALUE(CL_MEM_CONTEXT, cl_context, buffer->context),
        SL_CL_VALUE(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, buffer->parent),
        SL_CL_VALUE(CL_MEM_OFFSET, size_t, buffer->origin),
        SL_CL_VALUE(CL_MEM_USES_SVM_POINTER, cl_bool, buffer->uses_svm),
        SL_CL_ARRAY(CL_MEM_PROPERTIES, (cl_mem_properties[]){0}, buffer->has_properties),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}
