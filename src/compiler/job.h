/* One run of the compiler: its LLVM context, its memory and the thread that shields the caller from it. */
#pragma once

#include "base/arena.h"
#include "base/status.h"
#include "compiler/compiler.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* A small object that a kernel only adds to, with atomics whose results it ignores. */
typedef struct {
    uint64_t field, bytes; /* Where the launch block holds its address, and its size. */
    LLVMTypeRef type;
    unsigned mark; /* The kind of metadata on those atomics. */
} sl_deferred_sums;

typedef struct sl_job {
    sl_arena *arena; /* Scratch memory. It never gives NULL: running out ends the job. */
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMDIBuilderRef debug_builder; /* NULL until sl_debug_builder is called. */
    LLVMModuleRef module;           /* The context owns it, like every other module. */
    LLVMTargetMachineRef machine;   /* NULL until a back end calls sl_job_target. */
    const sl_request *request;      /* NULL while a module is read. */
    LLVMValueRef kernel;            /* The function that the passes work on. */
    double components;              /* Of the kernel's operations, on average, before they were split. */
    bool whole_vectors;             /* The CPU runs it as a gang of one, so its vectors are not split. */
    bool too_coarse;  /* The job has failed, but would not with one work-item for each of a GPU's threads. */
    bool llvm_failed; /* LLVM has reported an error, which is in sl_message(). */
    SL_LIST(sl_deferred_sums) deferrals;
} sl_job;

/* Runs `work` on a fresh thread with a large stack and the default floating-point mode, and releases the job after
 * it. A fatal error in LLVM, or an exhausted arena, comes back as a status. While `work` runs, `results` never gives
 * NULL either. */
sl_status sl_job_run(sl_status (*work)(sl_job *job, void *data), void *data, sl_arena *results);

/* Makes the target machine and gives the module its triple. */
sl_status sl_job_target(sl_job *job, const char *triple, const char *cpu, const char *features,
                        LLVMCodeGenOptLevel level);

/* Runs LLVM passes, written as for opt's -passes, on the module. */
sl_status sl_job_passes(sl_job *job, const char *pipeline);

sl_status sl_job_verify(sl_job *job);

/* Shows the module to the request's observer, if there is one. */
void sl_job_show(sl_job *job, const char *stage);

/* Generates code into `arena`. Assembly ends with a NUL, which its size counts. The observer sees an object as
 * assembly. */
sl_status sl_job_emit(sl_job *job, LLVMCodeGenFileType type, sl_arena *arena, sl_span *out);
