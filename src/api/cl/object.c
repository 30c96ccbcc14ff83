#include "api/cl/object.h"

#include "base/log.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

void sl_cl_report(cl_int code) {
    sl_log(SL_LOG_ERROR, "%s (OpenCL error %d)", sl_message(), code);
}

cl_int sl_cl_code(sl_status status) {
    switch (status) {
    case SL_INVALID: return CL_INVALID_VALUE;
    case SL_OVERLAP: return CL_MEM_COPY_OVERLAP;
    case SL_UNSUPPORTED: return CL_INVALID_OPERATION;
    case SL_BUILD_FAILED: return CL_INVALID_PROGRAM_EXECUTABLE;
    case SL_NO_HOST_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    case SL_NO_DEVICE_MEMORY: return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case SL_ABORTED: return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    default: return CL_OUT_OF_RESOURCES;
    }
}

/* Objects */

static const char *type_name(cl_int kind) {
    switch (kind) {
    case CL_INVALID_CONTEXT: return "cl_context";
    case CL_INVALID_COMMAND_QUEUE: return "cl_command_queue";
    case CL_INVALID_MEM_OBJECT: return "cl_mem";
    case CL_INVALID_SAMPLER: return "cl_sampler";
    case CL_INVALID_PROGRAM: return "cl_program";
    case CL_INVALID_KERNEL: return "cl_kernel";
    case CL_INVALID_EVENT: return "cl_event";
    default: return "cl_command_buffer_khr";
    }
}

static void report_stale(void) {
    if (sl_checking)
        sl_report_misuse(SL_FOUND_USE_AFTER_FREE, NULL, -1, "an OpenCL handle is used after its last release");
}

bool sl_cl_note_stale(const sl_cl_object *object) {
    if (object->kind == CL_SUCCESS)
        report_stale();
    return false;
}

void *sl_cl_new(size_t size, cl_int kind, void (*destroy)(void *object)) {
    sl_cl_object *object = sl_calloc(1, size);
    if (object)
        *object =
            (sl_cl_object){.dispatch = &sl_cl_dispatch, .kind = kind, .refs = 1, .client_refs = 1, .destroy = destroy};
    if (object && sl_checking)
        sl_check_made(object, type_name(kind));
    return object;
}

void *sl_cl_made(cl_int code, void *made, cl_int *error) {
    void *object;
    memcpy((void *)&object, made, sizeof object);
    SL_CL_GIVE(error, code);
    if (code == CL_SUCCESS)
        return object;
    sl_cl_drop(object);
    return NULL;
}

void *sl_cl_share(void *object) {
    sl_ref(&((sl_cl_object *)object)->refs);
    return object;
}

static void end(sl_cl_object *object) {
    object->kind = CL_SUCCESS; /* So that a stale handle is likely to be refused. */
    if (sl_checking)
        sl_check_gone(object);
    object->destroy(object);
    (sl_checking ? sl_free_later : sl_free)(object);
}

void sl_cl_drop(void *object) {
    if (object && sl_unref(&((sl_cl_object *)object)->refs))
        end(object);
}

static void run_ending(sl_errand *errand) {
    end((sl_cl_object *)((char *)errand - offsetof(sl_cl_object, ending)));
}

/* A list may go on a device's thread, where destructor callbacks must not run. */
static void drop_from_list(void *held) {
    sl_cl_object *object = held;
    if (!sl_unref(&object->refs))
        return;
    object->ending.run = run_ending;
    sl_errand_post(&object->ending);
}

cl_int sl_cl_hold(sl_list *list, void *object) {
    return sl_to_cl(sl_list_hold(list, object, &((sl_cl_object *)object)->refs, drop_from_list));
}

cl_int sl_cl_retain(void *handle, cl_int kind) {
    SL_CL_REQUIRE(sl_cl_is(handle, kind), kind, "the handle to retain is not valid");
    sl_cl_object *object = sl_cl_share(handle);
    if (!object->client_refs++ && sl_checking)
        sl_check_made(object, type_name(kind));
    return CL_SUCCESS;
}

cl_int sl_cl_release(void *handle, cl_int kind) {
    SL_CL_REQUIRE(sl_cl_is(handle, kind), kind, "the handle to release is not valid");
    sl_cl_object *object = handle;
    cl_uint count = object->client_refs;
    while (count && !atomic_compare_exchange_weak(&object->client_refs, &count, count - 1)) {
    }
    if (!count)
        report_stale();
    SL_CL_REQUIRE(count, kind, "the handle has been released more often than retained");
    if (count == 1 && sl_checking)
        sl_check_gone(object);
    sl_cl_drop(object);
    return CL_SUCCESS;
}

cl_int sl_cl_add_farewell(sl_cl_object *object, sl_cl_farewell given) {
    SL_CL_REQUIRE(given.of_context || given.of_buffer, CL_INVALID_VALUE, "the destructor callback is null");
    sl_cl_farewell *farewell = sl_calloc(1, sizeof *farewell);
    if (!farewell)
        return sl_cl_no_memory();
    *farewell = given;
    while (!atomic_compare_exchange_weak(&object->farewells, &farewell->older, farewell)) {
    }
    return CL_SUCCESS;
}

void sl_cl_say_farewells(sl_cl_object *object) {
    for (sl_cl_farewell *farewell = object->farewells, *older; farewell; farewell = older) {
        older = farewell->older;
        if (farewell->of_context)
            farewell->of_context((cl_context)object, farewell->data);
        else
            farewell->of_buffer((cl_mem)object, farewell->data);
        sl_free(farewell);
    }
}

/* Property lists and queries */

cl_int sl_cl_keep_properties(const void *list, cl_int code, sl_span *out) {
    const uint64_t *items = list;
    if (!items)
        return CL_SUCCESS;
    size_t end = 0;
    for (; items[end]; end += 2)
        for (size_t i = 0; i < end; i += 2)
            SL_CL_REQUIRE(items[i] != items[end], code, "property %#" PRIx64 " is given twice", items[i]);
    size_t size = (end + 1) * sizeof *items;
    void *copy = sl_calloc(1, size);
    if (!copy)
        return sl_cl_no_memory();
    *out = (sl_span){memcpy(copy, items, size), size};
    return CL_SUCCESS;
}

cl_int sl_cl_answer(const sl_cl_row *rows, size_t count, cl_uint name, size_t size, void *value, size_t *size_out) {
    const sl_cl_row *row = rows;
    while (row < rows + count && row->name != name)
        row++;
    SL_CL_REQUIRE(row < rows + count, CL_INVALID_VALUE, "%#x is not a query for this object", name);
    SL_CL_REQUIRE(!value || size >= row->size, CL_INVALID_VALUE, "the answer to query %#x takes %zu bytes, not %zu",
                  name, row->size, size);
    if (value && row->size)
        memcpy(value, row->data, row->size);
    SL_CL_GIVE(size_out, row->size);
    return CL_SUCCESS;
}
