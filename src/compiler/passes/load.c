/* Takes one kernel, and only what it refers to, out of a module's bitcode. */
#include "compiler/ir/build.h"
#include "compiler/stages.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

sl_status sl_load_kernel(sl_job *job) {
    const sl_kernel_info *kernel = job->request->kernel;
    sl_span bitcode = job->request->program->bitcode;
    LLVMModuleRef whole;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "module", false);
    if (LLVMGetBitcodeModuleInContext2(job->context, buffer, &whole)) {
        LLVMDisposeMemoryBuffer(buffer);
        return SL_INTERNAL;
    }
    LLVMValueRef definition = LLVMGetNamedFunction(whole, kernel->symbol);
    if (!definition)
        return sl_fail(SL_INTERNAL, "kernel %s is missing from its module", kernel->name);

    /* The linker reads a link-once definition only when something refers to it. */
    job->module = LLVMModuleCreateWithNameInContext("kernel", job->context);
    LLVMAddFunction(job->module, kernel->symbol, LLVMGlobalGetValueType(definition));
    if (LLVMLinkModules2(job->module, whole))
        return SL_INTERNAL;
    job->kernel = LLVMGetNamedFunction(job->module, kernel->symbol);
    return SL_OK;
}
