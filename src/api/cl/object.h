/* What all of OpenCL's handles have in common, and how results are given. */
#pragma once

#include "core/check/check.h"
#include "core/errand.h"
#include "core/list.h"

#include <CL/cl_icd.h>

extern const cl_icd_dispatch sl_cl_dispatch;

/* Results */

/* Logs this thread's message. */
void sl_cl_report(cl_int code);
#define sl_cl_fail(code, ...) (sl_set_message(__VA_ARGS__), sl_cl_report(code), (code))
#define sl_cl_no_memory() sl_cl_fail(CL_OUT_OF_HOST_MEMORY, "out of memory")

/* The code for a status that is not SL_OK. */
cl_int sl_cl_code(sl_status status);

/* The same for any status, with the message logged. */
static inline cl_int sl_to_cl(sl_status status) {
    if (status == SL_OK)
        return CL_SUCCESS;
    cl_int code = sl_cl_code(status);
    sl_cl_report(code);
    __builtin_assume(code != CL_SUCCESS);
    return code;
}

#define SL_CL_TRY(call)                                                                                                \
    do {                                                                                                               \
        cl_int sl_try_code = (call);                                                                                   \
        if (sl_try_code != CL_SUCCESS)                                                                                 \
            return sl_try_code;                                                                                        \
    } while (0)

/* Fails with the code and the message unless the condition holds. */
#define SL_CL_REQUIRE(condition, code, ...)                                                                            \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return sl_cl_fail(code, __VA_ARGS__);                                                                      \
    } while (0)

/* Stores a result through a pointer that the client may leave null. */
#define SL_CL_GIVE(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

/* Objects */

typedef struct sl_cl_object {
    const cl_icd_dispatch *dispatch; /* The loader expects it first. */
    cl_int kind;                     /* The code for a bad handle of this type, such as CL_INVALID_EVENT. */
    sl_refs refs;                    /* The client's and the driver's. */
    _Atomic cl_uint client_refs;
    void (*destroy)(void *object); /* Accepts a half-built object, and does not free it. */
    struct sl_cl_farewell *_Atomic farewells;
    sl_errand ending;
} sl_cl_object;

/* Tells the checker if the object has gone. Gives false. */
bool sl_cl_note_stale(const sl_cl_object *object);

/* Objects of other drivers are told apart by their dispatch pointer. */
static inline bool sl_cl_is(const void *handle, cl_int kind) {
    const sl_cl_object *object = handle;
    return object && object->dispatch == &sl_cl_dispatch && (object->kind == kind || sl_cl_note_stale(object));
}

#define SL_CL_KIND(handle)                                                                                             \
    _Generic(handle,                                                                                                   \
        cl_platform_id: CL_INVALID_PLATFORM,                                                                           \
        cl_device_id: CL_INVALID_DEVICE,                                                                               \
        cl_context: CL_INVALID_CONTEXT,                                                                                \
        cl_command_queue: CL_INVALID_COMMAND_QUEUE,                                                                    \
        cl_mem: CL_INVALID_MEM_OBJECT,                                                                                 \
        cl_sampler: CL_INVALID_SAMPLER,                                                                                \
        cl_program: CL_INVALID_PROGRAM,                                                                                \
        cl_kernel: CL_INVALID_KERNEL,                                                                                  \
        cl_command_buffer_khr: CL_INVALID_COMMAND_BUFFER_KHR,                                                          \
        cl_event: CL_INVALID_EVENT)
#define SL_CL_CHECK(handle)                                                                                            \
    SL_CL_REQUIRE(sl_cl_is(handle, SL_CL_KIND(handle)), SL_CL_KIND(handle), "%s: %s is not a valid handle", __func__,  \
                  #handle)

/* A zeroed object with one reference, the client's, or null. */
void *sl_cl_new(size_t size, cl_int kind, void (*destroy)(void *object));
#define SL_CL_NEW(handle, destroy) ((handle) = sl_cl_new(sizeof *(handle), SL_CL_KIND(handle), destroy))

/* Ends a function that makes an object: reports the code, and gives *made or drops it. */
void *sl_cl_made(cl_int code, void *made, cl_int *error);

/* The driver's own references, which the client's count does not show. Dropping accepts null. */
void *sl_cl_share(void *object);
void sl_cl_drop(void *object);
/* Keeps an object until the list goes. */
cl_int sl_cl_hold(sl_list *list, void *object);

cl_int sl_cl_retain(void *handle, cl_int kind);
cl_int sl_cl_release(void *handle, cl_int kind);

/* A destructor callback, which has the one function that suits its object. */
typedef struct sl_cl_farewell {
    struct sl_cl_farewell *older;
    void (*of_context)(cl_context context, void *data);
    void (*of_buffer)(cl_mem buffer, void *data);
    void *data;
} sl_cl_farewell;

cl_int sl_cl_add_farewell(sl_cl_object *object, sl_cl_farewell given);
/* Calls them, newest first. */
void sl_cl_say_farewells(sl_cl_object *object);

/* Property lists */

/* Keeps a copy of a list of pairs that ends in a zero, for the client to ask for. All the lists have 64-bit items.
 * Fails with `code` if a name repeats. */
cl_int sl_cl_keep_properties(const void *list, cl_int code, sl_span *out);

/* Info queries */

typedef struct {
    cl_uint name;
    size_t size;
    const void *data;
} sl_cl_row;

#define SL_CL_VALUE(name, type, ...)                                                                                   \
    {                                                                                                                  \
        name, sizeof(type), (const void *)(type[]) {                                                                   \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
#define SL_CL_TEXT(name, text) {name, __builtin_strlen(text) + 1, text}
#define SL_CL_ARRAY(name, array, count) {name, (count) * sizeof(typeof(*(array))), (const void *)(array)}

/* Finds the row, checks the size and copies. */
cl_int sl_cl_answer(const sl_cl_row *rows, size_t count, cl_uint name, size_t size, void *value, size_t *size_out);
