/* cl_intel_global_variable_access, by which SYCL reaches its device globals in a program of SPIR-V. */
#include "api/cl/variables.h"

#include "api/cl/command.h"
#include "core/variables.h"

static cl_int locate(const sl_module *module, const char *name, size_t size, size_t offset, char **out) {
    SL_CL_REQUIRE(module, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the queue's device");
    const sl_symbol *variable = sl_module_variable(module, name);
    SL_CL_REQUIRE(variable, CL_INVALID_ARG_VALUE, "the program has no variable \"%.700s\"", name);
    SL_CL_REQUIRE(offset <= variable->size && size <= variable->size - offset, CL_INVALID_VALUE,
                  "%zu bytes at %zu run past the end of the variable", size, offset);
    *out = (char *)sl_expose_variable(&module->variables, variable) + offset;
    return CL_SUCCESS;
}

static cl_int record(sl_cl_command *command, cl_program program, const char *name, size_t size, size_t offset,
                     void *host) {
    SL_CL_CHECK(program);
    SL_CL_REQUIRE(program->context == command->queue->context, CL_INVALID_CONTEXT, "the program has another context");
    SL_CL_REQUIRE(name && host, CL_INVALID_VALUE, "the name or the pointer is null");
    cl_uint index = sl_cl_device_index(&program->devices, command->queue->device);
    char *place;
    pthread_mutex_lock(&program->lock);
    cl_int code =
        locate(index < program->devices.count ? program->targets[index].module : NULL, name, size, offset, &place);
    pthread_mutex_unlock(&program->lock);
    SL_CL_TRY(code);
    bool reads = command->type == CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL;
    return sl_cl_record_copy(command, reads ? host : place, reads ? place : host, size);
}

cl_int clEnqueueReadGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                                        size_t size, size_t offset, void *to, cl_uint wait_count, const cl_event *waits,
                                        cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record(&command, program, name, size, offset, to));
}

cl_int clEnqueueWriteGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                                         size_t size, size_t offset, const void *from, cl_uint wait_count,
                                         const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, record(&command, program, name, size, offset, (void *)from));
}
