/* Specializes a kernel for the formats of its images and the modes of its samplers. */
#include "compiler/program/images.h"
#include "compiler/builtins/lower.h"
#include "compiler/passes/passes.h"

#include <string.h>

/* An argument that the variant knows nothing of gets the commonest mode, so that there is code to look at. */
static uint32_t mode_of(const sl_job *job, const sl_arg_info *arg) {
    const uint8_t *block = job->request->variant.block;
    if (block)
        return sl_arg_mode(arg, block);
    if (arg->kind == SL_ARG_SAMPLER)
        return SL_ADDRESS_EDGE | SL_NEAREST;
    return (SL_LAYOUT_8 + 3) << SL_MODE_LAYOUT | SL_UNORM << SL_MODE_NUMBER |
           SL_SWIZZLE(0, 1, 2, 3) << SL_MODE_SWIZZLE | (uint32_t)arg->image.kind << SL_MODE_KIND;
}

/* The kernel gets a private copy of the image with a constant mode, which LLVM then takes apart. */
LLVMValueRef sl_bind_image(sl_job *job, const sl_arg_info *arg, LLVMValueRef slot) {
    if (arg->kind == SL_ARG_SAMPLER)
        return sl_i64(job, mode_of(job, arg));
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = sl_image_struct(job);
    LLVMValueRef copy = sl_build_slot(job, type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMValueRef member = sl_i32(job, mode_of(job, arg));
        if (i != SL_IMAGE_MODE) {
            member =
                LLVMBuildLoad2(b, LLVMStructGetTypeAtIndex(type, i), LLVMBuildStructGEP2(b, type, slot, i, ""), "");
            sl_mark_invariant(job, member);
        }
        LLVMBuildStore(b, member, LLVMBuildStructGEP2(b, type, copy, i, ""));
    }
    return copy;
}

bool sl_is_image_function(LLVMValueRef function) {
    static const char prefix[] = SL_LIBRARY_PREFIX "image_";
    return strncmp(sl_name(function), prefix, strlen(prefix)) == 0;
}

static bool is_called_by_kernel(const sl_job *job, LLVMValueRef function) {
    SL_EACH_USE (use, function)
        if (LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))) == job->kernel)
            return true;
    return false;
}

/* Gives whether there is any. */
static bool mark_outermost(sl_job *job) {
    bool any = false;
    SL_EACH_FUNCTION (function, job->module) {
        if (!sl_is_image_function(function) || !is_called_by_kernel(job, function))
            continue;
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       LLVMGetEnumAttributeKindForName("noinline", strlen("noinline")));
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        any = true;
    }
    return any;
}

static void mark_varying_modes(sl_job *job) {
    enum { MODE = 1, SAMPLER = 3, VARIES = 5 }; /* Parameters of image_sample. */
    LLVMValueRef function = LLVMGetNamedFunction(job->module, SL_LIBRARY_PREFIX "image_sample_f32");
    if (!function)
        return;
    SL_EACH_USE (use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsConstant(LLVMGetOperand(call, MODE)) || !LLVMIsConstant(LLVMGetOperand(call, SAMPLER)))
            LLVMSetOperand(call, VARIES, sl_i32(job, true));
    }
}

/* inline-images: inlines the library's image functions from the outside in. LLVM folds constant arguments as it copies
 * a function, so the code for other formats is never copied. Needs: all else inlined. */
sl_status sl_inline_images(sl_job *job) {
    if (!mark_outermost(job))
        return SL_OK;
    SL_TRY(sl_job_passes(job, "function(sroa,instsimplify)"));
    mark_varying_modes(job);
    do
        SL_TRY(sl_job_passes(job, "always-inline,globaldce"));
    while (mark_outermost(job));
    return SL_OK;
}
