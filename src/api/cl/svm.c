/* Shared virtual memory is the core's shared memory, so mapping it moves nothing. */
#include "api/cl/command.h"
#include "base/memory.h"

static cl_int allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment, void **out) {
    SL_CL_CHECK(context);
    cl_svm_mem_flags grain = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS), access = flags ^ grain;
    bool valid =
        access == 0 || access == CL_MEM_READ_WRITE || access == CL_MEM_WRITE_ONLY || access == CL_MEM_READ_ONLY;
    SL_CL_REQUIRE(valid && grain != CL_MEM_SVM_ATOMICS, CL_INVALID_VALUE, "%#lx is not a valid set of SVM flags",
                  flags);
    SL_CL_REQUIRE(!grain || (sl_cl_svm_capabilities(context->home) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER), CL_INVALID_VALUE,
                  "%s has no fine-grained SVM", context->home->caps.name);
    SL_CL_TRY(sl_cl_allocate(context, NULL, SL_MEMORY_SHARED, size, alignment, out));
    if (sl_checking)
        sl_check_describe(*out, SL_REGION_ALLOCATION, access == CL_MEM_READ_ONLY);
    return CL_SUCCESS;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void *address = NULL;
    allocate(context, flags, size, alignment, &address);
    return address;
}

void clSVMFree(cl_context context, void *address) {
    clMemFreeINTEL(context, address);
}

/* Freeing in a queue. A marker tells the errand that its turn has come, and the command itself waits for the errand. */

typedef void sl_cl_free_function(cl_command_queue queue, cl_uint count, void *addresses[], void *data);

typedef struct {
    sl_errand errand;
    cl_command_queue queue;
    cl_event turn, freed;
    bool cancelled;
    sl_cl_free_function *function;
    void *data;
    cl_uint count;
    void *addresses[];
} sl_cl_freeing;

static void run_freeing(sl_errand *errand) {
    sl_cl_freeing *freeing = (sl_cl_freeing *)errand;
    bool runs = !freeing->cancelled && errand->waiter.status == SL_OK;
    if (runs && freeing->function)
        freeing->function(freeing->queue, freeing->count, freeing->addresses, freeing->data);
    for (cl_uint i = 0; runs && !freeing->function && i < freeing->count; i++)
        clSVMFree(freeing->queue->context, freeing->addresses[i]);
    if (freeing->freed)
        clSetUserEventStatus(freeing->freed, runs ? CL_COMPLETE : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    sl_cl_drop(freeing->freed);
    sl_cl_drop(freeing->turn);
    sl_free(freeing);
}

static cl_int enqueue_freeing(sl_cl_freeing *freeing, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    cl_command_queue queue = freeing->queue;
    sl_cl_command command;
    SL_CL_TRY(sl_cl_event_create(queue->context, NULL, CL_COMMAND_USER, &freeing->freed));
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_FREE, wait_count, waits, &freeing->turn));
    SL_CL_TRY(sl_cl_finish(&command, CL_SUCCESS));
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_FREE, 1, &freeing->freed, event));
    return sl_cl_finish(&command, CL_SUCCESS);
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *addresses[], sl_cl_free_function *function,
                        void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(!count == !addresses, CL_INVALID_VALUE, "the list of pointers and its length disagree");
    sl_cl_freeing *freeing = sl_calloc(1, sizeof *freeing + count * sizeof *addresses);
    if (!freeing)
        return sl_cl_no_memory();
    *freeing = (sl_cl_freeing){.errand.run = run_freeing, .queue = queue, .function = function, .data = data};
    for (; freeing->count < count; freeing->count++)
        freeing->addresses[freeing->count] = addresses[freeing->count];
    cl_int code = enqueue_freeing(freeing, wait_count, waits, event);
    freeing->cancelled = code != CL_SUCCESS;
    if (freeing->cancelled)
        run_freeing(&freeing->errand);
    else
        sl_errand_await(&freeing->errand, freeing->turn->core);
    return code;
}

/* Other commands */

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                          cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_MEMCPY, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, sl_cl_record_copy(&command, to, from, size));
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *address, const void *pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_MEMFILL, wait_count, waits, event));
    return sl_cl_finish(&command,
                        sl_cl_record_fill(&command, address, (uintptr_t)address, size, pattern, pattern_size));
}

static cl_int check_map(const void *address, size_t size, cl_map_flags flags) {
    SL_CL_REQUIRE(address && size, CL_INVALID_VALUE, "the range of SVM is null or empty");
    return sl_cl_check_map_flags(flags);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *address, size_t size,
                       cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_MAP, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, check_map(address, size, flags));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *address, cl_uint wait_count, const cl_event *waits,
                         cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_UNMAP, wait_count, waits, event));
    return sl_cl_finish(&command, check_map(address, 1, 0));
}

static cl_int record_migrations(sl_cl_command *command, cl_uint count, const void **addresses, const size_t *sizes,
                                cl_mem_migration_flags flags) {
    SL_CL_REQUIRE(count && addresses, CL_INVALID_VALUE, "the list of pointers is null or empty");
    for (cl_uint i = 0; i < count; i++) {
        const sl_allocation *allocation = sl_context_find(command->list->context, addresses[i]);
        size_t size = sizes ? sizes[i] : 0;
        SL_CL_REQUIRE(allocation && size <= sl_allocation_rest(allocation, addresses[i]), CL_INVALID_VALUE,
                      "range %u does not lie in an SVM allocation", i);
        /* A size of zero stands for the whole allocation. */
        SL_CL_TRY(sl_cl_record_migration(command, size ? addresses[i] : allocation->memory.address,
                                         size ? size : allocation->memory.size, flags));
    }
    return CL_SUCCESS;
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **addresses, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                              cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_SVM_MIGRATE_MEM, wait_count, waits, event));
    return sl_cl_finish(&command, record_migrations(&command, count, addresses, sizes, flags));
}
