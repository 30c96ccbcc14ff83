#include "compiler/ir/elementwise.h"

#include "compiler/ir/build.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned data_operands;
    const char *overloads; /* The types in its name: r for the result's, a digit for an operand's. */
} sl_intrinsic;

static const sl_intrinsic intrinsics[] = {
    {"fma", 3, "0"},
    {"fmuladd", 3, "0"},
    {"fabs", 1, "0"},
    {"sqrt", 1, "0"},
    {"smin", 2, "0"},
    {"smax", 2, "0"},
    {"umin", 2, "0"},
    {"umax", 2, "0"},
    {"minnum", 2, "0"},
    {"maxnum", 2, "0"},
    {"minimum", 2, "0"},
    {"maximum", 2, "0"},
    {"minimumnum", 2, "0"},
    {"maximumnum", 2, "0"},
    {"copysign", 2, "0"},
    {"canonicalize", 1, "0"},
    {"floor", 1, "0"},
    {"ceil", 1, "0"},
    {"trunc", 1, "0"},
    {"rint", 1, "0"},
    {"nearbyint", 1, "0"},
    {"round", 1, "0"},
    {"roundeven", 1, "0"},
    {"ldexp", 2, "01"},
    {"abs", 1, "0"},
    {"ctlz", 1, "0"},
    {"cttz", 1, "0"},
    {"ctpop", 1, "0"},
    {"fshl", 3, "0"},
    {"fshr", 3, "0"},
    {"bswap", 1, "0"},
    {"bitreverse", 1, "0"},
    {"sadd.sat", 2, "0"},
    {"uadd.sat", 2, "0"},
    {"ssub.sat", 2, "0"},
    {"usub.sat", 2, "0"},
    {"scmp", 2, "r0"},
    {"ucmp", 2, "r0"},
    {"fptosi.sat", 1, "r0"},
    {"fptoui.sat", 1, "r0"},
    {"is.fpclass", 1, "0"},
    {"sadd.with.overflow", 2, "0"},
    {"uadd.with.overflow", 2, "0"},
    {"ssub.with.overflow", 2, "0"},
    {"usub.with.overflow", 2, "0"},
    {"smul.with.overflow", 2, "0"},
    {"umul.with.overflow", 2, "0"},
};

static const sl_intrinsic *intrinsic_of(LLVMValueRef call) {
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
    size_t length;
    const char *name = id ? LLVMIntrinsicGetName(id, &length) + strlen("llvm.") : "";
    for (size_t i = 0; i < SL_COUNT(intrinsics); i++)
        if (strcmp(name, intrinsics[i].name) == 0)
            return &intrinsics[i];
    return NULL;
}

static unsigned length_of(LLVMValueRef value) {
    return sl_is_kind(value, LLVMVectorTypeKind) ? LLVMGetVectorSize(LLVMTypeOf(value)) : 0;
}

bool sl_is_elementwise(LLVMValueRef inst) {
    if (LLVMIsACallInst(inst))
        return intrinsic_of(inst);
    if (LLVMIsACastInst(inst))
        return length_of(inst) == length_of(LLVMGetOperand(inst, 0));
    return LLVMIsABinaryOperator(inst) || LLVMIsACmpInst(inst) || LLVMIsAUnaryOperator(inst) ||
           LLVMIsASelectInst(inst) || LLVMIsAFreezeInst(inst);
}

unsigned sl_data_operand_count(LLVMValueRef inst) {
    if (!LLVMIsACallInst(inst))
        return (unsigned)LLVMGetNumOperands(inst);
    const sl_intrinsic *intrinsic = intrinsic_of(inst);
    return intrinsic ? intrinsic->data_operands : LLVMGetNumArgOperands(inst);
}

static LLVMTypeRef result_type(LLVMValueRef inst, LLVMValueRef operand) {
    LLVMTypeRef element = sl_element_type(LLVMTypeOf(inst));
    return length_of(operand) ? LLVMVectorType(element, length_of(operand)) : element;
}

static LLVMValueRef build_call(sl_job *job, LLVMValueRef call, LLVMValueRef *operands) {
    const sl_intrinsic *intrinsic = intrinsic_of(call);
    LLVMValueRef args[SL_MAX_ELEMENTWISE_OPERANDS];
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        args[i] = i < intrinsic->data_operands ? operands[i] : LLVMGetOperand(call, i);
        if (i >= intrinsic->data_operands && LLVMTypeOf(args[i]) == sl_int(job, 1))
            args[i] = LLVMConstNull(sl_int(job, 1)); /* Such a flag asks for poison at the ends of the range. */
    }
    LLVMTypeRef types[2];
    unsigned count = 0;
    for (const char *c = intrinsic->overloads; *c; c++)
        types[count++] = *c == 'r' ? result_type(call, operands[0]) : LLVMTypeOf(operands[*c - '0']);
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
    return sl_build_call(job, LLVMGetIntrinsicDeclaration(job->module, id, types, count), args);
}

LLVMValueRef sl_build_like(sl_job *job, LLVMValueRef inst, LLVMValueRef *operands) {
    LLVMBuilderRef b = job->builder;
    LLVMOpcode opcode = sl_opcode(inst);
    switch (opcode) {
    case LLVMCall: return build_call(job, inst, operands);
    case LLVMICmp: return LLVMBuildICmp(b, LLVMGetICmpPredicate(inst), operands[0], operands[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(inst), operands[0], operands[1], "");
    case LLVMSelect: return LLVMBuildSelect(b, operands[0], operands[1], operands[2], "");
    case LLVMFNeg: return LLVMBuildFNeg(b, operands[0], "");
    case LLVMFreeze: return LLVMBuildFreeze(b, operands[0], "");
    default:
        return LLVMIsACastInst(inst) ? LLVMBuildCast(b, opcode, operands[0], result_type(inst, operands[0]), "")
                                     : LLVMBuildBinOp(b, opcode, operands[0], operands[1], "");
    }
}
