/* The compiler's large steps. Each folder beside this file provides one. */
#pragma once

#include "compiler/job.h"

/* spirv/: makes job->module, in the scalar form, and describes its kernels and variables in `out`, which lives in
 * `arena`. It leaves out->bitcode to the caller. */
sl_status sl_read_spirv(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out);

/* opencl_c/: the same for a source that has objects. */
sl_status sl_read_opencl_c(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out);

/* builtins/: defines the built-in functions that job->module calls, in the form that suits job->request. */
sl_status sl_link_builtins(sl_job *job);

/* passes/: loads the request's kernel into job->module and job->kernel. */
sl_status sl_load_kernel(sl_job *job);

/* passes/: the start of sl_prepare_kernel, which defines all that the kernel calls and binds it to its launch block. */
sl_status sl_bind_kernel(sl_job *job);

/* passes/: turns the loaded kernel, once it has a target, into one optimised function `void ()` that reads its
 * arguments from sl.launch(). Of the sl.* operations there remain the global, local and group ids, sl.barrier,
 * the three of sub-groups, sl.is_local, sl.is_private, sl.launch and sl.local_args. */
sl_status sl_prepare_kernel(sl_job *job, sl_fields *fields);

/* x86/ and ptx/: compile the loaded kernel. */
sl_status sl_compile_x86(sl_job *job, sl_arena *arena, sl_code *out);
sl_status sl_compile_ptx(sl_job *job, sl_arena *arena, sl_code *out);

/* x86/: for a request without a kernel. */
sl_status sl_compile_whole_module(sl_job *job, sl_arena *arena, sl_code *out);
