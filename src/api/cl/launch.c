#include "api/cl/command.h"

/* A range as the client gives it. */
typedef struct {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
} sl_cl_range;

static cl_int choose_groups(const sl_kernel *kernel, const sl_cl_range *given, const uint64_t global[3],
                            uint32_t size[3]) {
    const sl_caps *caps = &kernel->module->device->caps;
    if (!given->local)
        sl_kernel_suggest_group_size(kernel, global, size);
    for (cl_uint d = 0; given->local && d < 3; d++) {
        size_t local = d < given->dimensions ? given->local[d] : 1;
        SL_CL_REQUIRE(local <= caps->max_group_size[d], CL_INVALID_WORK_ITEM_SIZE,
                      "local size %zu in dimension %u is more than %u", local, d, caps->max_group_size[d]);
        size[d] = (uint32_t)local;
    }
    SL_CL_REQUIRE(sl_kernel_check_group_size(kernel, size) == SL_OK, CL_INVALID_WORK_GROUP_SIZE, "%s", sl_message());
    return CL_SUCCESS;
}

static cl_int read_range(const sl_cl_range *given, uint64_t offset[3], uint64_t global[3]) {
    SL_CL_REQUIRE(given->dimensions >= 1 && given->dimensions <= 3, CL_INVALID_WORK_DIMENSION,
                  "a range has 1 to 3 dimensions, not %u", given->dimensions);
    for (cl_uint d = 0; d < given->dimensions; d++) {
        global[d] = given->global ? given->global[d] : 0;
        offset[d] = given->offset ? given->offset[d] : 0;
        SL_CL_REQUIRE(offset[d] <= SIZE_MAX - global[d], CL_INVALID_GLOBAL_OFFSET,
                      "the ids in dimension %u do not fit in a size_t", d);
    }
    return CL_SUCCESS;
}

static cl_int record_range(sl_cl_command *command, const sl_kernel *kernel, const sl_cl_range *given) {
    sl_range range = {.dimensions = given->dimensions};
    uint64_t global[3] = {1, 1, 1};
    SL_CL_TRY(read_range(given, range.offset, global));
    /* Since OpenCL 2.1, an empty range does nothing. */
    if (!global[0] || !global[1] || !global[2])
        return CL_SUCCESS;
    SL_CL_TRY(choose_groups(kernel, given, global, range.group_size));
    for (cl_uint d = 0; d < 3; d++) {
        range.remainder[d] = (uint32_t)(global[d] % range.group_size[d]);
        SL_CL_REQUIRE(!range.remainder[d] || !kernel->info->uniform_groups, CL_INVALID_WORK_GROUP_SIZE,
                      "local size %u does not divide global size %lu", range.group_size[d], global[d]);
        range.group_count[d] = global[d] / range.group_size[d];
    }
    sl_status status = sl_record_launch(command->list, kernel, &range, &command->action);
    if (status != SL_INVALID)
        return sl_to_cl(status);
    /* All else has been checked, so the fault is in a pointer or in the number of groups. */
    bool reaches = sl_kernel_check_pointers(kernel, command->list->context) == SL_OK;
    return sl_cl_fail(reaches ? CL_INVALID_GLOBAL_WORK_SIZE : CL_INVALID_OPERATION, "%s", sl_message());
}

/* The kernel as the queue's device has it, with all arguments set. */
static cl_int find_ready_kernel(cl_command_queue queue, cl_kernel kernel, const sl_kernel **out) {
    SL_CL_CHECK(kernel);
    cl_program program = kernel->program;
    SL_CL_REQUIRE(program->context == queue->context, CL_INVALID_CONTEXT,
                  "the kernel and the queue belong to different contexts");
    cl_uint index = sl_cl_device_index(&program->devices, queue->device);
    SL_CL_REQUIRE(index < program->devices.count && kernel->cores[index].module, CL_INVALID_PROGRAM_EXECUTABLE,
                  "the program was not built for the queue's device");
    *out = &kernel->cores[index];
    SL_CL_REQUIRE(sl_kernel_check_set(*out) == SL_OK, CL_INVALID_KERNEL_ARGS, "%s", sl_message());
    return CL_SUCCESS;
}

/* A kernel does not keep its buffers. Only the checker makes sure that a handle outlives its object. */
static cl_int use_argument(sl_cl_command *command, cl_kernel kernel, uint32_t index) {
    cl_mem buffer = kernel->buffers[index];
    if (!sl_checking || buffer->object.client_refs)
        return sl_cl_use(command, buffer);
    sl_report_argument(SL_FOUND_USE_AFTER_FREE, kernel->info, index, "is a memory object that has been released");
    SL_CL_REQUIRE(buffer->object.kind, CL_INVALID_MEM_OBJECT, "argument %u of %s has been released", index,
                  kernel->info->name);
    return sl_cl_use(command, buffer);
}

static cl_int record_launch(sl_cl_command *command, cl_kernel kernel, const sl_cl_range *range) {
    const sl_kernel *core;
    SL_CL_TRY(find_ready_kernel(command->queue, kernel, &core));
    for (uint32_t i = 0; i < kernel->info->arg_count; i++)
        if (kernel->buffers[i])
            SL_CL_TRY(use_argument(command, kernel, i));
    return record_range(command, core, range);
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                            const size_t *offset, const size_t *global, size_t *local) {
    SL_CL_CHECK(queue);
    const sl_kernel *core;
    SL_CL_TRY(find_ready_kernel(queue, kernel, &core));
    uint64_t items[3] = {1, 1, 1};
    SL_CL_TRY(read_range(&(sl_cl_range){dimensions, offset, global, NULL}, (uint64_t[3]){0}, items));
    SL_CL_REQUIRE(items[0] && items[1] && items[2], CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    SL_CL_REQUIRE(local, CL_INVALID_VALUE, "there is nowhere to put the local size");
    uint32_t size[3];
    sl_kernel_suggest_group_size(core, items, size);
    for (cl_uint d = 0; d < dimensions; d++)
        local[d] = size[d];
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *waits,
                              cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, waits, event));
    return sl_cl_finish(&command, record_launch(&command, kernel, &(sl_cl_range){dimensions, offset, global, local}));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *waits,
                     cl_event *event) {
    const size_t one = 1;
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_TASK, wait_count, waits, event));
    return sl_cl_finish(&command, record_launch(&command, kernel, &(sl_cl_range){1, NULL, &one, &one}));
}
