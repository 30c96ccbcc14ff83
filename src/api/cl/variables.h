/* What the Khronos headers lack of cl_intel_global_variable_access. */
#pragma once

#include "api/cl/object.h"

enum { CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL = 0x418E, CL_COMMAND_WRITE_GLOBAL_VARIABLE_INTEL = 0x418F };

cl_int clEnqueueReadGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                                        size_t size, size_t offset, void *to, cl_uint wait_count, const cl_event *waits,
                                        cl_event *event);
cl_int clEnqueueWriteGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                                         size_t size, size_t offset, const void *from, cl_uint wait_count,
                                         const cl_event *waits, cl_event *event);
