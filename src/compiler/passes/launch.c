/* Ties a kernel to its launch block (compiler/launch.h) and to the facts of its variant.
 *
 * While LLVM optimises, the block is a read-only parameter that nothing aliases, and so is each argument's part of it:
 * LLVM drops the copy of a struct only if its source is a parameter itself. sl_hide_launch then turns the parameters
 * into sl.launch(). */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/passes.h"

static LLVMValueRef field_address(sl_job *job, uint64_t offset) {
    LLVMValueRef index = sl_i64(job, offset);
    return LLVMBuildInBoundsGEP2(job->builder, sl_int(job, 8), LLVMGetParam(job->kernel, 0), &index, 1, "");
}

static LLVMValueRef load_field(sl_job *job, LLVMTypeRef type, uint64_t offset, const char *name) {
    LLVMValueRef load = LLVMBuildLoad2(job->builder, type, field_address(job, offset), name);
    LLVMSetAlignment(load, (unsigned)sl_alignment_at(SL_MAX_ALIGNMENT, offset));
    sl_mark_invariant(job, load);
    return load;
}

static void describe_part(sl_job *job, unsigned parameter, uint64_t offset, uint64_t size) {
    sl_add_attribute(job->kernel, parameter + 1, "noalias", 0);
    sl_add_attribute(job->kernel, parameter + 1, "readonly", 0);
    sl_add_attribute(job->kernel, parameter + 1, "align", sl_alignment_at(SL_MAX_ALIGNMENT, offset));
    sl_add_attribute(job->kernel, parameter + 1, "dereferenceable", SL_MAX(size, 1));
}

static LLVMValueRef load_argument(sl_job *job, unsigned index, LLVMTypeRef type) {
    const sl_arg_info *arg = &job->request->kernel->args[index];
    if (arg->kind == SL_ARG_IMAGE || arg->kind == SL_ARG_SAMPLER)
        return sl_bind_image(job, arg, field_address(job, arg->offset));
    if (arg->kind == SL_ARG_LOCAL)
        return sl_build_offset(job, sl_build_op(job, SL_OP_LOCAL_ARGS, NULL),
                               load_field(job, sl_int(job, 64), arg->offset, arg->name));
    if (arg->kind != SL_ARG_VALUE || LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return load_field(job, type, arg->offset, arg->name);
    describe_part(job, index + 1, arg->offset, arg->size);
    return LLVMGetParam(job->kernel, index + 1);
}

/* bind-launch: makes job->kernel a new function that unpacks the arguments and calls the old one. */
void sl_bind_launch(sl_job *job) {
    const sl_kernel_info *info = job->request->kernel;
    LLVMValueRef body = job->kernel;
    LLVMTypeRef *parts = SL_NEW(job->arena, LLVMTypeRef, info->arg_count + 1);
    for (unsigned i = 0; i <= info->arg_count; i++)
        parts[i] = sl_pointer(job, SL_SPACE_GENERIC);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), parts, info->arg_count + 1, false);
    job->kernel = LLVMAddFunction(job->module, "sl_kernel", type);
    sl_add_attribute(job->kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    sl_add_attribute(job->kernel, LLVMAttributeFunctionIndex, "nounwind", 0);
    describe_part(job, 0, 0, info->launch_bytes);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, job->kernel, "start"));

    LLVMValueRef *args = SL_NEW(job->arena, LLVMValueRef, info->arg_count);
    for (unsigned i = 0; i < info->arg_count; i++) {
        args[i] = load_argument(job, i, LLVMTypeOf(LLVMGetParam(body, i)));
        if (info->args[i].kind == SL_ARG_CONSTANT)
            sl_add_attribute(body, i + 1, "noalias", 0);
    }
    LLVMSetInstructionCallConv(sl_build_call(job, body, args), LLVMGetFunctionCallConv(body));
    LLVMBuildRetVoid(job->builder);
}

static LLVMValueRef load_group_count(sl_job *job, unsigned dimension) {
    return load_field(job, sl_int(job, 64), offsetof(sl_launch_header, group_count[dimension]), "groups");
}

static LLVMValueRef answer(sl_job *job, sl_op op, unsigned dimension) {
    const sl_variant *variant = &job->request->variant;
    LLVMValueRef size = sl_i64(job, variant->group_size[dimension]);
    switch (op) {
    case SL_OP_GROUP_SIZE:
    case SL_OP_ENQUEUED_SIZE: return size;
    case SL_OP_GROUP_COUNT: return load_group_count(job, dimension);
    case SL_OP_GLOBAL_SIZE: return LLVMBuildNUWMul(job->builder, load_group_count(job, dimension), size, "");
    case SL_OP_GLOBAL_OFFSET:
        if (variant->zero_offset)
            return sl_i64(job, 0);
        return load_field(job, sl_int(job, 64), offsetof(sl_launch_header, global_offset[dimension]), "offset");
    case SL_OP_WORK_DIM: return load_field(job, sl_int(job, 32), offsetof(sl_launch_header, work_dim), "work_dim");
    case SL_OP_SUB_GROUP_WIDTH: return sl_i32(job, sl_sub_group_width(job->request->kernel, job->request->target));
    case SL_OP_PRINT_BUFFER:
        return load_field(job, sl_pointer(job, SL_SPACE_GLOBAL), job->request->kernel->launch_bytes - sizeof(uint64_t),
                          "print_buffer");
    case SL_OP_VARIABLES:
        return load_field(job, sl_pointer(job, SL_SPACE_GLOBAL), offsetof(sl_launch_header, variables), "variables");
    case SL_OP_LOCAL_ID:
        if (variant->group_size[dimension] == 1)
            return sl_i64(job, 0);
        return sl_bound(job, sl_build_query(job, op, dimension), variant->group_size[dimension]);
    default: return sl_build_query(job, op, dimension);
    }
}

static LLVMValueRef load_whole(sl_job *job, unsigned bits, uint64_t array, unsigned dimension) {
    uint64_t offset = offsetof(sl_launch_header, whole) + array + dimension * bits / 8;
    return LLVMBuildZExt(job->builder, load_field(job, sl_int(job, bits), offset, "whole"), sl_int(job, 64), "");
}

/* A part has its own group size, and an offset that makes its global ids right. The rest comes from the whole. */
static LLVMValueRef answer_for_part(sl_job *job, sl_op op, unsigned dimension) {
    switch (op) {
    case SL_OP_ENQUEUED_SIZE: return load_whole(job, 32, offsetof(sl_whole_range, group_size), dimension);
    case SL_OP_GROUP_COUNT: return load_whole(job, 32, offsetof(sl_whole_range, group_count), dimension);
    case SL_OP_GLOBAL_SIZE: return load_whole(job, 64, offsetof(sl_whole_range, global_size), dimension);
    case SL_OP_GLOBAL_OFFSET: return load_whole(job, 64, offsetof(sl_whole_range, global_offset), dimension);
    case SL_OP_GROUP_ID: {
        LLVMValueRef first = load_whole(job, 32, offsetof(sl_whole_range, first_group), dimension);
        return LLVMBuildNUWAdd(job->builder, answer(job, op, dimension), first, "");
    }
    default: return answer(job, op, dimension);
    }
}

/* lower-queries: asks each question about the range once, at the kernel's start, and answers from the variant or the
 * launch block all but those for ids. Needs: everything inlined. Keeps: the CFG. */
void sl_lower_queries(sl_job *job) {
    LLVMValueRef answers[SL_OP_VARIABLES + 1][3] = {0};
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_op op = sl_op_of(insts.items[i]);
        if (op == SL_OP_NONE || op > SL_OP_VARIABLES)
            continue;
        unsigned dimension = op <= SL_OP_GLOBAL_OFFSET ? sl_op_dimension(insts.items[i]) : 0;
        if (!answers[op][dimension]) {
            sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)));
            answers[op][dimension] = (job->request->variant.partial ? answer_for_part : answer)(job, op, dimension);
        }
        sl_replace(insts.items[i], answers[op][dimension]);
    }
}

void sl_hide_launch(sl_job *job) {
    LLVMValueRef old = job->kernel;
    LLVMSetValueName2(old, "", 0);
    job->kernel = sl_new_kernel(job);
    sl_move_blocks(old, job->kernel);
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)));
    LLVMValueRef launch = sl_build_op(job, SL_OP_LAUNCH, NULL);
    LLVMReplaceAllUsesWith(LLVMGetParam(old, 0), launch);
    for (unsigned i = 1; i < LLVMCountParams(old); i++)
        if (LLVMGetFirstUse(LLVMGetParam(old, i)))
            LLVMReplaceAllUsesWith(LLVMGetParam(old, i),
                                   sl_build_offset(job, launch, sl_i64(job, job->request->kernel->args[i - 1].offset)));
    LLVMDeleteFunction(old);
}
