/* vloadn, vstoren and their forms for halves. Each touches exactly as many elements as the vector has. */
#include "compiler/builtins/lower.h"

typedef struct {
    LLVMTypeRef type;
    LLVMValueRef pointer;
    unsigned alignment;
} sl_vector_place;

/* `operands` are the offset and the pointer. The aligned forms give a vector of three the room of four. */
static sl_vector_place locate(const sl_builtin *call, LLVMTypeRef shape, const LLVMValueRef *operands, bool aligned) {
    sl_job *job = call->job;
    unsigned count = sl_component_count(shape);
    unsigned stride = aligned && count == 3 ? 4 : count;
    LLVMValueRef offset = LLVMBuildIntCast2(job->builder, operands[0], sl_int(job, 64), false, "");
    LLVMValueRef index = LLVMBuildMul(job->builder, offset, sl_i64(job, stride), "");
    return (sl_vector_place){
        .type = sl_shaped_like(shape, call->pointee),
        .pointer = LLVMBuildGEP2(job->builder, call->pointee, operands[1], &index, 1, ""),
        .alignment = (unsigned)sl_size_of(job, call->pointee) * (aligned ? stride : 1),
    };
}

static LLVMValueRef load(const sl_builtin *call, bool aligned) {
    sl_vector_place place = locate(call, call->type, call->args, aligned);
    LLVMValueRef value = LLVMBuildLoad2(call->job->builder, place.type, place.pointer, "");
    LLVMSetAlignment(value, place.alignment);
    return sl_build_conversion(call->job, value, call->type, (sl_conversion){0});
}

static LLVMValueRef store(const sl_builtin *call, bool aligned) {
    sl_vector_place place = locate(call, LLVMTypeOf(call->args[0]), call->args + 1, aligned);
    sl_conversion how = {0};
    if (call->count == 4)
        how.rounding = (sl_rounding)(SL_ROUND_EVEN + LLVMConstIntGetZExtValue(call->args[3]));
    LLVMValueRef value = sl_build_conversion(call->job, call->args[0], place.type, how);
    LLVMSetAlignment(LLVMBuildStore(call->job->builder, value, place.pointer), place.alignment);
    return NULL;
}

LLVMValueRef sl_build_vload(sl_builtin *call) {
    return load(call, false);
}

LLVMValueRef sl_build_vloada(sl_builtin *call) {
    return load(call, true);
}

LLVMValueRef sl_build_vstore(sl_builtin *call) {
    return store(call, false);
}

LLVMValueRef sl_build_vstorea(sl_builtin *call) {
    return store(call, true);
}
