#include "compiler/ir/build.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

sl_values sl_instructions(sl_job *job, LLVMValueRef function) {
    sl_values list = {0};
    SL_EACH_BLOCK (block, function)
        SL_EACH_INST (inst, block)
            SL_PUSH(job->arena, &list, inst);
    return list;
}

LLVMValueRef sl_constant(LLVMTypeRef type, uint64_t value) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        LLVMValueRef one = sl_constant(LLVMGetElementType(type), value);
        LLVMTypeRef indices = LLVMVectorType(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), LLVMGetVectorSize(type));
        LLVMValueRef single = LLVMConstVector(&one, 1);
        return LLVMConstShuffleVector(single, single, LLVMConstNull(indices));
    }
    unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value, false);
}

bool sl_is_scaling(LLVMValueRef value, uint64_t *factor) {
    LLVMOpcode opcode = sl_opcode(value);
    if ((opcode != LLVMMul && opcode != LLVMShl) || !LLVMIsAConstantInt(LLVMGetOperand(value, 1)) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    uint64_t constant = (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1));
    *factor = opcode == LLVMMul ? constant : UINT64_C(1) << (constant % 64);
    return opcode == LLVMMul || constant < LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

LLVMValueRef sl_first_non_phi(LLVMBasicBlockRef block) {
    LLVMValueRef inst = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(inst))
        inst = LLVMGetNextInstruction(inst);
    return inst;
}

const char *sl_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

uint64_t sl_size_of(const sl_job *job, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(job->module), type);
}

unsigned sl_bits_of(const sl_job *job, LLVMTypeRef type) {
    return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type);
}

bool sl_is_intrinsic(LLVMValueRef value, const char *name) {
    if (!LLVMIsACallInst(value))
        return false;
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(value));
    size_t length;
    return id && strcmp(LLVMIntrinsicGetName(id, &length), name) == 0;
}

void sl_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, index, LLVMCreateEnumAttribute(context, kind, value));
}

void sl_add_string_attribute(LLVMValueRef function, const char *name, const char *value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}

unsigned sl_metadata_kind(const sl_job *job, const char *name) {
    return LLVMGetMDKindIDInContext(job->context, name, strlen(name));
}

void sl_mark(sl_job *job, LLVMValueRef inst, const char *name) {
    LLVMValueRef empty = LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, NULL, 0));
    LLVMSetMetadata(inst, sl_metadata_kind(job, name), empty);
}

void sl_mark_invariant(sl_job *job, LLVMValueRef load) {
    sl_mark(job, load, "invariant.load");
}

void sl_copy_memory_tags(const sl_job *job, LLVMValueRef to, LLVMValueRef from) {
    const char *const tags[] = {"tbaa", LLVMIsALoadInst(to) ? "invariant.load" : "nontemporal"};
    for (size_t i = 0; i < SL_COUNT(tags); i++) {
        unsigned kind = sl_metadata_kind(job, tags[i]);
        LLVMSetMetadata(to, kind, LLVMGetMetadata(from, kind));
    }
}

LLVMValueRef sl_bound(sl_job *job, LLVMValueRef call, uint64_t limit) {
    unsigned kind = LLVMGetEnumAttributeKindForName("range", strlen("range"));
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(call));
    LLVMAddCallSiteAttribute(call, LLVMAttributeReturnIndex,
                             LLVMCreateConstantRangeAttribute(job->context, kind, bits, &(uint64_t){0}, &limit));
    return call;
}

void sl_before(sl_job *job, LLVMValueRef inst) {
    LLVMPositionBuilderBefore(job->builder, inst);
}

void sl_replace(LLVMValueRef inst, LLVMValueRef value) {
    if (value)
        LLVMReplaceAllUsesWith(inst, value);
    LLVMInstructionEraseFromParent(inst);
}

LLVMBasicBlockRef sl_split_before(sl_job *job, LLVMValueRef inst) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(inst);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(job->context, tail, "");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail)
                LLVMSetSuccessor(branch, i, head);
    }
    LLVMPositionBuilderAtEnd(job->builder, head);
    LLVMSetCurrentDebugLocation2(job->builder, NULL); /* What is moved keeps its own. */
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != inst;) {
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilder(job->builder, first);
    }
    LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(inst));
    return head;
}

LLVMValueRef sl_build_call(sl_job *job, LLVMValueRef function, LLVMValueRef *args) {
    return LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(function), function, args, LLVMCountParams(function),
                          "");
}

LLVMValueRef sl_build_intrinsic(sl_job *job, const char *name, LLVMTypeRef *types, unsigned type_count,
                                LLVMValueRef *args) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return sl_build_call(job, LLVMGetIntrinsicDeclaration(job->module, id, types, type_count), args);
}

LLVMValueRef sl_build_simple_intrinsic(sl_job *job, const char *name, LLVMValueRef *args) {
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    return sl_build_intrinsic(job, name, &type, 1, args);
}

LLVMValueRef sl_build_offset(sl_job *job, LLVMValueRef pointer, LLVMValueRef bytes) {
    return LLVMBuildGEP2(job->builder, sl_int(job, 8), pointer, &bytes, 1, "");
}

LLVMValueRef sl_build_splat(sl_job *job, LLVMValueRef scalar, unsigned count) {
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
    LLVMValueRef first = LLVMBuildInsertElement(job->builder, empty, scalar, sl_i64(job, 0), "");
    return LLVMBuildShuffleVector(job->builder, first, empty, LLVMConstNull(LLVMVectorType(sl_int(job, 32), count)),
                                  "");
}

LLVMValueRef sl_build_slot(sl_job *job, LLVMTypeRef type) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(job->builder)));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef slot = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return slot;
}

void sl_build_likely_branch(sl_job *job, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef unlikely) {
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(job->context, "branch_weights", strlen("branch_weights")),
                                 LLVMValueAsMetadata(sl_i32(job, 100)), LLVMValueAsMetadata(sl_i32(job, 1))};
    LLVMSetMetadata(LLVMBuildCondBr(job->builder, condition, likely, unlikely), sl_metadata_kind(job, "prof"),
                    LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, weights, SL_COUNT(weights))));
}

bool sl_is_unlikely(sl_job *job, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);
    LLVMValueRef weights = LLVMGetMetadata(branch, sl_metadata_kind(job, "prof"));
    if (!weights || LLVMGetNumSuccessors(branch) != 2)
        return false;
    unsigned first = LLVMGetMDNodeNumOperands(weights) - 2, side = LLVMGetSuccessor(branch, 1) == to;
    return 50 * LLVMConstIntGetZExtValue(LLVMGetOperand(weights, first + side)) <
           LLVMConstIntGetZExtValue(LLVMGetOperand(weights, first + 1 - side));
}

LLVMValueRef sl_new_kernel(sl_job *job) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef kernel = LLVMAddFunction(job->module, "sl_kernel", type);
    sl_add_attribute(kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    sl_add_attribute(kernel, LLVMAttributeFunctionIndex, "nounwind", 0);
    return kernel;
}

void sl_move_blocks(LLVMValueRef from, LLVMValueRef to) {
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(from));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
}

LLVMBasicBlockRef sl_new_block(sl_job *job, const char *name) {
    LLVMBasicBlockRef current = LLVMGetInsertBlock(job->builder);
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, LLVMGetBasicBlockParent(current), name);
    LLVMMoveBasicBlockAfter(block, current);
    return block;
}

sl_counted_loop sl_begin_loop(sl_job *job, LLVMValueRef first, LLVMValueRef end, uint64_t step) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(job->builder);
    sl_counted_loop loop = {.end = end, .step = step, .done = sl_new_block(job, "done")};
    loop.body = sl_new_block(job, "loop");
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, first, end, ""), loop.body, loop.done);
    LLVMPositionBuilderAtEnd(job->builder, loop.body);
    loop.counter = LLVMBuildPhi(job->builder, LLVMTypeOf(first), "counter");
    LLVMAddIncoming(loop.counter, &first, &before, 1);
    return loop;
}

void sl_end_loop(sl_job *job, sl_counted_loop loop) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(job->builder);
    LLVMValueRef next = LLVMBuildNUWAdd(job->builder, loop.counter, sl_constant(LLVMTypeOf(loop.end), loop.step), "");
    LLVMAddIncoming(loop.counter, &next, &latch, 1);
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, next, loop.end, ""), loop.body, loop.done);
    LLVMPositionBuilderAtEnd(job->builder, loop.done);
}
