#include "compiler/compiler.h"

#include "compiler/stages.h"

#include <llvm-c/BitWriter.h>

typedef struct {
    const sl_source *source;
    sl_arena *arena;
    sl_program *out;
} sl_read_call;

typedef struct {
    const sl_request *request;
    sl_arena *arena;
    sl_code *out;
    bool too_coarse;
} sl_compile_call;

static sl_status read_in_job(sl_job *job, void *data) {
    const sl_read_call *call = data;
    SL_TRY(
        (sl_has_modules(call->source) ? sl_read_spirv : sl_read_opencl_c)(job, call->source, call->arena, call->out));
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(job->module);
    sl_span *bitcode = &call->out->bitcode;
    bitcode->size = LLVMGetBufferSize(buffer);
    bitcode->data = sl_arena_copy(call->arena, LLVMGetBufferStart(buffer), bitcode->size);
    LLVMDisposeMemoryBuffer(buffer);
    return SL_OK;
}

static sl_status compile_in_job(sl_job *job, void *data) {
    sl_compile_call *call = data;
    job->request = call->request;
    LLVMContextSetDiscardValueNames(job->context, !call->request->observer.show);
    if (!call->request->kernel)
        return sl_compile_whole_module(job, call->arena, call->out);
    SL_TRY(sl_load_kernel(job));
    sl_job_show(job, "input");
    bool is_for_gpu = call->request->target.isa == SL_ISA_PTX;
    sl_status status = (is_for_gpu ? sl_compile_ptx : sl_compile_x86)(job, call->arena, call->out);
    call->too_coarse = job->too_coarse;
    return status;
}

static sl_status read_module(const sl_source *source, sl_arena *arena, sl_program *out) {
    *out = (sl_program){0};
    return sl_job_run(read_in_job, &(sl_read_call){source, arena, out}, arena);
}

static sl_status compile_kernel(const sl_request *request, sl_arena *arena, sl_code *out) {
    *out = (sl_code){0};
    sl_compile_call call = {request, arena, out, false};
    sl_status status = sl_job_run(compile_in_job, &call, arena);
    if (!call.too_coarse)
        return status;
    sl_request single = *request;
    single.variant.lanes = single.variant.rows = 1;
    return compile_kernel(&single, arena, out);
}

const sl_compiler sealevel_compiler = {.read = read_module, .compile = compile_kernel, .message = sl_message};
