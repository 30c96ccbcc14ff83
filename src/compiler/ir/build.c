#include "compiler/ir/build.h"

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

const char *sl_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

uint64_t sl_size_of(const sl_job *job, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(job->module), type);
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

void sl_mark_invariant(sl_job *job, LLVMValueRef load) {
    LLVMValueRef empty = LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, NULL, 0));
    LLVMSetMetadata(load, sl_metadata_kind(job, "invariant.load"), empty);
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
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != inst;) {
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilder(job->builder, first);
    }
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
