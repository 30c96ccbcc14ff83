/* The front door for OpenCL C: links clang's objects, and copies the kernels and all that they reach. */
#include "compiler/ir/ops.h"
#include "compiler/opencl_c/copy.h"
#include "compiler/stages.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

static sl_status parse(sl_job *job, sl_span object, LLVMModuleRef *out) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data, object.size, "program");
    bool failed = LLVMParseBitcodeInContext2(job->context, buffer, out);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed || LLVMVerifyModule(*out, LLVMReturnStatusAction, NULL) ||
        strncmp(LLVMGetTarget(*out), "spir64", strlen("spir64")) != 0)
        return sl_fail(SL_BUILD_FAILED, "a compiled object is not valid spir64 bitcode");
    return SL_OK;
}

static sl_status link_objects(sl_job *job, const sl_source *source, LLVMModuleRef *out) {
    SL_TRY(parse(job, source->objects[0], out));
    for (uint32_t i = 1; i < source->object_count; i++) {
        LLVMModuleRef next;
        SL_TRY(parse(job, source->objects[i], &next));
        if (LLVMLinkModules2(*out, next))
            return sl_fail(SL_BUILD_FAILED, "cannot link: %s", sl_message());
    }
    return SL_OK;
}

/* Clang puts the body of a kernel into a function of its own, which other kernels can call. */
static sl_status blame(LLVMValueRef original) {
    static const char prefix[] = "__clang_ocl_kern_imp_";
    const char *name = sl_name(original);
    name += strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    return sl_fail(SL_BUILD_FAILED, "in \"%.100s\": %s", name, sl_message());
}

static sl_status define(sl_copier *copier, LLVMValueRef original) {
    LLVMValueRef copy = sl_map_get(&copier->copies, original), initial;
    if (LLVMIsAFunction(original))
        return sl_copy_body(copier, original, copy);
    SL_TRY(sl_copy_constant(copier, LLVMGetInitializer(original), &initial));
    LLVMSetInitializer(copy, initial);
    return SL_OK;
}

sl_status sl_open_objects(sl_job *job, const sl_source *source, sl_copier *out) {
    *out = (sl_copier){job, .copies.arena = job->arena, .originals.arena = job->arena};
    SL_TRY(link_objects(job, source, &out->linked));
    sl_open_debug_info(out, source->debug);
    return SL_OK;
}

LLVMValueRef sl_find_export(const sl_copier *copier, const char *name) {
    if (!copier->linked)
        return NULL;
    LLVMValueRef function = LLVMGetNamedFunction(copier->linked, name);
    LLVMValueRef found = function ? function : LLVMGetNamedGlobal(copier->linked, name);
    return found && !LLVMIsDeclaration(found) && LLVMGetLinkage(found) == LLVMExternalLinkage ? found : NULL;
}

sl_status sl_copy_objects(sl_copier *copier, sl_interface *interface) {
    SL_EACH_FUNCTION (function, copier->linked) {
        if (LLVMIsDeclaration(function) || LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv)
            continue;
        LLVMValueRef copy;
        if (sl_copy_global(copier, function, &copy) != SL_OK)
            return blame(function);
        SL_PUSH(copier->job->arena, &interface->kernels, sl_describe_kernel(copier->job, function, copy));
    }
    for (uint32_t i = 0; i < copier->pending.count; i++)
        if (define(copier, copier->pending.items[i]) != SL_OK)
            return blame(copier->pending.items[i]);
    return SL_OK;
}

sl_status sl_read_opencl_c(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out) {
    job->module = LLVMModuleCreateWithNameInContext("program", job->context);
    LLVMSetDataLayout(job->module, SL_DATA_LAYOUT);
    sl_copier copier;
    sl_interface interface = {0};
    SL_TRY(sl_open_objects(job, source, &copier));
    SL_TRY(sl_copy_objects(&copier, &interface));
    LLVMValueRef culprit = NULL;
    sl_status status = sl_finish_program(job, &interface, arena, out, &culprit);
    if (status != SL_OK)
        return culprit ? blame(sl_map_get(&copier.originals, culprit)) : status;
    return sl_job_verify(job);
}
