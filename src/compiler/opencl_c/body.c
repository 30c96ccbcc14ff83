/* Copies the instructions of a function. Clang has already reduced shift counts, as OpenCL C asks. */
#include "compiler/debug/lines.h"
#include "compiler/opencl_c/copy.h"
#include "compiler/program/operations.h"

#include <string.h>

typedef struct {
    sl_copier *copier;
    sl_job *job;
    LLVMValueRef function;
    sl_map copies; /* Of parameters, instructions and blocks. */
    sl_map ends;   /* For each original block, the one in which its copy ends. */
    /* In the order in which branches first name them, so each comes after all that dominate it. */
    SL_LIST(LLVMBasicBlockRef) blocks;
    sl_values phis;
    bool has_lines;
} sl_body;

static LLVMBasicBlockRef copy_label(sl_body *body, LLVMBasicBlockRef block) {
    if (!sl_map_get(&body->copies, block)) {
        sl_map_put(&body->copies, block, LLVMAppendBasicBlockInContext(body->job->context, body->function, ""));
        SL_PUSH(body->job->arena, &body->blocks, block);
    }
    return sl_map_get(&body->copies, block);
}

static sl_status copy_value(sl_body *body, LLVMValueRef value, LLVMValueRef *out) {
    if (LLVMIsAConstant(value))
        return sl_copy_constant(body->copier, value, out);
    *out = sl_map_get(&body->copies, value);
    return SL_OK;
}

static bool is_any_intrinsic(LLVMValueRef call, const char *const *names) {
    while (*names && !sl_is_intrinsic(call, *names))
        names++;
    return *names;
}

/* Clang makes these of the language itself and of its __builtin functions. Maths goes to the library instead. */
static bool copy_intrinsic(sl_body *body, LLVMValueRef call, LLVMValueRef *args, LLVMValueRef *out) {
    static const char *const kept[] = {"llvm.fmuladd", "llvm.minnum", "llvm.maxnum", "llvm.is.fpclass", "llvm.abs",
                                       "llvm.smin",    "llvm.smax",   "llvm.umin",   "llvm.umax",       "llvm.ctpop",
                                       "llvm.ctlz",    "llvm.cttz",   "llvm.bswap",  "llvm.bitreverse", "llvm.fshl",
                                       "llvm.fshr",    NULL};
    static const char *const hints[] = {
        "llvm.expect", "llvm.assume", "llvm.prefetch", "llvm.lifetime.start", "llvm.lifetime.end", "llvm.trap", NULL};
    sl_job *job = body->job;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (is_any_intrinsic(call, kept)) {
        LLVMTypeRef type = LLVMTypeOf(args[0]);
        *out = sl_build_call(job, LLVMGetIntrinsicDeclaration(job->module, LLVMGetIntrinsicID(callee), &type, 1), args);
    } else if (is_any_intrinsic(call, hints)) {
        *out = sl_is_kind(call, LLVMVoidTypeKind) ? NULL : args[0];
    } else if (sl_is_intrinsic(call, "llvm.memcpy") || sl_is_intrinsic(call, "llvm.memset")) {
        bool sets = sl_is_intrinsic(call, "llvm.memset");
        LLVMTypeRef types[] = {LLVMTypeOf(args[0]), LLVMTypeOf(args[sets ? 2 : 1]), LLVMTypeOf(args[2])};
        *out = sl_build_intrinsic(job, sets ? "llvm.memset" : "llvm.memcpy", types, sets ? 2 : 3, args);
        for (unsigned i = 1, kind = LLVMGetEnumAttributeKindForName("align", strlen("align")); i <= 2; i++)
            if (LLVMGetCallSiteEnumAttribute(call, i, kind))
                LLVMAddCallSiteAttribute(*out, i, LLVMGetCallSiteEnumAttribute(call, i, kind));
    } else {
        return false;
    }
    return true;
}

static sl_status copy_call(sl_body *body, LLVMValueRef call, LLVMValueRef *args, LLVMTypeRef type, LLVMValueRef *out) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee)
        return sl_fail(SL_BUILD_FAILED, "inline assembly and calls through pointers are not supported");
    if (LLVMGetIntrinsicID(callee) && copy_intrinsic(body, call, args, out))
        return SL_OK;
    if (LLVMIsDeclaration(callee) && !sl_map_get(&body->copier->copies, callee))
        return sl_build_import(body->job, sl_name(callee), type, args, LLVMGetNumArgOperands(call), out);
    LLVMValueRef copy;
    SL_TRY(sl_copy_global(body->copier, callee, &copy));
    SL_TRY(sl_copy_type(body->copier, LLVMGetCalledFunctionType(call), &type));
    if (type != LLVMGlobalGetValueType(copy) || LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)))
        return sl_fail(SL_BUILD_FAILED, "\"%.200s\" is declared with one type and defined with another",
                       sl_name(callee));
    *out = sl_build_call(body->job, copy, args);
    return SL_OK;
}

/* A loop's hints are nodes of a name and, for some, a number. */
static LLVMValueRef bound_unrolling(sl_job *job, LLVMValueRef hints) {
    for (int i = 0; hints && i < LLVMGetNumOperands(hints); i++) {
        LLVMValueRef hint = LLVMIsAMDNode(LLVMGetOperand(hints, i));
        LLVMValueRef count = hint && LLVMGetNumOperands(hint) == 2 ? LLVMIsAConstantInt(LLVMGetOperand(hint, 1)) : NULL;
        if (count && LLVMConstIntGetZExtValue(count) > SL_MAX_UNROLL_COUNT)
            LLVMReplaceMDNodeOperandWith(hint, 1, LLVMValueAsMetadata(sl_i32(job, SL_MAX_UNROLL_COUNT)));
    }
    return hints;
}

static LLVMValueRef copy_branch(sl_body *body, LLVMValueRef inst, LLVMValueRef *operands) {
    LLVMBuilderRef builder = body->job->builder;
    LLVMBasicBlockRef first = copy_label(body, LLVMGetSuccessor(inst, 0));
    if (sl_opcode(inst) == LLVMSwitch) {
        LLVMValueRef copy = LLVMBuildSwitch(builder, operands[0], first, LLVMGetNumSuccessors(inst) - 1);
        for (unsigned i = 1; i < LLVMGetNumSuccessors(inst); i++)
            LLVMAddCase(copy, LLVMGetSwitchCaseValue(inst, i), copy_label(body, LLVMGetSuccessor(inst, i)));
        return copy;
    }
    LLVMValueRef copy = LLVMIsConditional(inst)
                            ? LLVMBuildCondBr(builder, operands[0], first, copy_label(body, LLVMGetSuccessor(inst, 1)))
                            : LLVMBuildBr(builder, first);
    unsigned unrolling = sl_metadata_kind(body->job, "llvm.loop");
    LLVMSetMetadata(copy, unrolling, bound_unrolling(body->job, LLVMGetMetadata(inst, unrolling)));
    return copy;
}

/* Clang gives these for __sync and __atomic functions alone. */
static sl_status copy_atomic(sl_body *body, LLVMValueRef inst, LLVMValueRef *operands, LLVMValueRef *out) {
    LLVMOpcode opcode = sl_opcode(inst);
    sl_atomic atomic = {opcode, .how = {SL_SCOPE_SYSTEM, LLVMGetOrdering(inst)},
                        .pointer = operands[opcode == LLVMStore]};
    if (opcode == LLVMAtomicRMW)
        atomic.change = LLVMGetAtomicRMWBinOp(inst);
    if (atomic.change > LLVMAtomicRMWBinOpFMin || atomic.change == LLVMAtomicRMWBinOpNand)
        return sl_fail(SL_BUILD_FAILED, "it uses an atomic operation that OpenCL C does not have");
    if (opcode != LLVMLoad)
        atomic.value = operands[opcode != LLVMStore];
    SL_TRY(sl_copy_type(body->copier, LLVMTypeOf(atomic.value ? atomic.value : inst), &atomic.type));
    return sl_build_atomic(body->job, &atomic, out);
}

static sl_status copy_compare_exchange(sl_job *job, LLVMValueRef inst, LLVMValueRef *operands, LLVMValueRef *out) {
    sl_atomic atomic = {LLVMAtomicCmpXchg,
                        .how = {SL_SCOPE_SYSTEM, LLVMGetCmpXchgSuccessOrdering(inst)},
                        .type = LLVMTypeOf(operands[1]),
                        .pointer = operands[0],
                        .value = operands[2],
                        .expected = operands[1]};
    if (LLVMGetCmpXchgFailureOrdering(inst) != LLVMAtomicOrderingMonotonic)
        atomic.how.order = LLVMAtomicOrderingSequentiallyConsistent;
    LLVMValueRef found;
    SL_TRY(sl_build_atomic(job, &atomic, &found));
    *out = sl_build_flagged_value(job, found, LLVMBuildICmp(job->builder, LLVMIntEQ, found, operands[1], ""));
    return SL_OK;
}

static LLVMValueRef copy_member(sl_job *job, LLVMValueRef inst, LLVMValueRef whole) {
    for (unsigned i = 0; i < LLVMGetNumIndices(inst); i++)
        whole = LLVMBuildExtractValue(job->builder, whole, LLVMGetIndices(inst)[i], "");
    return whole;
}

static sl_status copy_access(sl_body *body, LLVMValueRef inst, LLVMValueRef *operands, LLVMTypeRef type,
                             LLVMValueRef *out) {
    if (LLVMGetOrdering(inst) != LLVMAtomicOrderingNotAtomic)
        return copy_atomic(body, inst, operands, out);
    *out = LLVMIsALoadInst(inst) ? LLVMBuildLoad2(body->job->builder, type, operands[0], "")
                                 : LLVMBuildStore(body->job->builder, operands[0], operands[1]);
    LLVMSetVolatile(*out, LLVMGetVolatile(inst));
    return sl_copy_alignment(inst, *out);
}

static sl_status copy_slot(sl_body *body, LLVMValueRef inst, LLVMValueRef count, LLVMValueRef *out) {
    if (!LLVMIsAConstantInt(count) || LLVMConstIntGetZExtValue(count) != 1)
        return sl_fail(SL_BUILD_FAILED, "memory cannot be allocated while a kernel runs");
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(body->copier, LLVMGetAllocatedType(inst), &type));
    *out = LLVMBuildAlloca(body->job->builder, type, "");
    return sl_copy_alignment(inst, *out);
}

static LLVMValueRef copy_shuffle(sl_job *job, LLVMValueRef inst, LLVMValueRef *operands) {
    unsigned count = LLVMGetNumMaskElements(inst);
    LLVMValueRef *mask = SL_NEW(job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        int index = LLVMGetMaskValue(inst, i);
        mask[i] = index == LLVMGetUndefMaskElem() ? LLVMGetPoison(sl_int(job, 32)) : sl_i32(job, index);
    }
    return LLVMBuildShuffleVector(job->builder, operands[0], operands[1], LLVMConstVector(mask, count), "");
}

/* An index outside the vector picks some component, and gives no poison. */
static LLVMValueRef in_vector(sl_job *job, LLVMValueRef vector, LLVMValueRef index) {
    LLVMValueRef last = sl_constant(LLVMTypeOf(index), LLVMGetVectorSize(LLVMTypeOf(vector)) - 1);
    return LLVMBuildSelect(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, index, last, ""), index, last, "");
}

static sl_status build_copy(sl_body *body, LLVMValueRef inst, LLVMValueRef *in, LLVMTypeRef type, LLVMValueRef *out) {
    sl_job *job = body->job;
    LLVMBuilderRef b = job->builder;
    switch (sl_opcode(inst)) {
    case LLVMCall: return copy_call(body, inst, in, type, out);
    case LLVMAlloca: return copy_slot(body, inst, in[0], out);
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW: return copy_access(body, inst, in, type, out);
    case LLVMAtomicCmpXchg: return copy_compare_exchange(job, inst, in, out);
    case LLVMExtractValue: *out = copy_member(job, inst, in[0]); break;
    case LLVMFence: sl_build_fence(job, (sl_memory_order){SL_SCOPE_SYSTEM, LLVMGetOrdering(inst)}); break;
    case LLVMBr:
    case LLVMSwitch: *out = copy_branch(body, inst, in); break;
    case LLVMRet: *out = LLVMGetNumOperands(inst) ? LLVMBuildRet(b, in[0]) : LLVMBuildRetVoid(b); break;
    case LLVMUnreachable: *out = LLVMBuildUnreachable(b); break;
    case LLVMPHI: *out = LLVMBuildPhi(b, type, ""); break;
    case LLVMFNeg: *out = LLVMBuildFNeg(b, in[0], ""); break;
    case LLVMFreeze: *out = LLVMBuildFreeze(b, in[0], ""); break;
    case LLVMICmp: *out = LLVMBuildICmp(b, LLVMGetICmpPredicate(inst), in[0], in[1], ""); break;
    case LLVMFCmp: *out = LLVMBuildFCmp(b, LLVMGetFCmpPredicate(inst), in[0], in[1], ""); break;
    case LLVMSelect: *out = LLVMBuildSelect(b, in[0], in[1], in[2], ""); break;
    case LLVMExtractElement: *out = LLVMBuildExtractElement(b, in[0], in_vector(job, in[0], in[1]), ""); break;
    case LLVMInsertElement: *out = LLVMBuildInsertElement(b, in[0], in[1], in_vector(job, in[0], in[2]), ""); break;
    case LLVMShuffleVector: *out = copy_shuffle(job, inst, in); break;
    default: return sl_copy_operation(body->copier, inst, sl_opcode(inst), in, out);
    }
    return SL_OK;
}

/* The copy may have been folded, or may be all that is left of a built-in function. */
static void copy_flags(LLVMValueRef inst, LLVMValueRef copy) {
    LLVMOpcode opcode = sl_opcode(inst);
    if (sl_opcode(copy) != opcode || opcode == LLVMCall)
        return;
    if (LLVMCanValueUseFastMathFlags(inst))
        LLVMSetFastMathFlags(copy, LLVMGetFastMathFlags(inst));
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) {
        LLVMSetNSW(copy, LLVMGetNSW(inst));
        LLVMSetNUW(copy, LLVMGetNUW(inst));
    }
}

static sl_status copy_instruction(sl_body *body, LLVMValueRef inst) {
    int count = LLVMIsAPHINode(inst) ? 0 : LLVMGetNumOperands(inst);
    LLVMValueRef *operands = SL_NEW(body->job->arena, LLVMValueRef, count), copy = NULL;
    if (body->has_lines)
        LLVMSetCurrentDebugLocation2(body->job->builder, LLVMInstructionGetDebugLoc(inst));
    for (int i = 0; i < count; i++)
        SL_TRY(copy_value(body, LLVMGetOperand(inst, i), &operands[i]));
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(body->copier, LLVMTypeOf(inst), &type));
    SL_TRY(build_copy(body, inst, operands, type, &copy));
    if (!copy)
        return SL_OK;
    copy_flags(inst, copy);
    sl_map_put(&body->copies, inst, copy);
    if (LLVMIsAPHINode(inst))
        SL_PUSH(body->job->arena, &body->phis, inst);
    return SL_OK;
}

static sl_status fill_phi(sl_body *body, LLVMValueRef phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = sl_map_get(&body->ends, LLVMGetIncomingBlock(phi, i));
        if (!from)
            continue; /* Nothing reaches it. */
        LLVMValueRef value;
        SL_TRY(copy_value(body, LLVMGetIncomingValue(phi, i), &value));
        LLVMAddIncoming(sl_map_get(&body->copies, phi), &value, &from, 1);
    }
    return SL_OK;
}

sl_status sl_copy_body(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy) {
    sl_job *job = copier->job;
    sl_body body = {copier, job, copy, .copies.arena = job->arena, .ends.arena = job->arena};
    body.has_lines = sl_copy_subprogram(copier, original, copy);
    for (unsigned i = 0; i < LLVMCountParams(original); i++)
        sl_map_put(&body.copies, LLVMGetParam(original, i), LLVMGetParam(copy, i));
    copy_label(&body, LLVMGetEntryBasicBlock(original));
    for (uint32_t i = 0; i < body.blocks.count; i++) {
        LLVMPositionBuilderAtEnd(job->builder, copy_label(&body, body.blocks.items[i]));
        SL_EACH_INST (inst, body.blocks.items[i])
            SL_TRY(copy_instruction(&body, inst));
        sl_map_put(&body.ends, body.blocks.items[i], LLVMGetInsertBlock(job->builder));
    }
    for (uint32_t i = 0; i < body.phis.count; i++)
        SL_TRY(fill_phi(&body, body.phis.items[i]));
    sl_forget_line(job);
    bool has_variables = body.has_lines && copier->debug == SL_DEBUG_VARIABLES;
    return has_variables ? sl_copy_variables(copier, original, copy, &body.copies) : SL_OK;
}
