/* Constants. Specialization constants take their final values here, so nothing later tells them from the others. */
#include "compiler/spirv/reader.h"

#include <string.h>

enum { PLAIN, SPECIALIZABLE };

bool sl_spirv_is_plain(sl_reader *reader, LLVMValueRef constant) {
    for (int i = 0; LLVMIsAConstantVector(constant) && i < LLVMGetNumOperands(constant); i++)
        if (LLVMIsAConstantExpr(LLVMGetOperand(constant, i)))
            return false;
    sl_address address;
    return !LLVMIsAConstantExpr(constant) || sl_resolve_address(reader->job, constant, &address);
}

/* Replaces `*bits` if the caller has given this constant a value. The last value for an id counts. */
static void specialize(sl_reader *reader, const sl_step *step, uint64_t *bits) {
    if (step->variant != SPECIALIZABLE || !sl_has_decoration(step->inst, SL_DECOR_SPEC_ID))
        return;
    for (uint32_t i = 0; i < reader->source->constant_count; i++) {
        const sl_spec_constant *given = &reader->source->constants[i];
        if (given->id == step->inst->decorations->spec_id) {
            *bits = 0;
            memcpy(bits, given->value, sl_size_of(reader->job, step->type->stored));
        }
    }
}

static sl_status boolean(sl_reader *reader, sl_step *step) {
    uint64_t bits = step->opcode == SpvOpConstantTrue || step->opcode == SpvOpSpecConstantTrue;
    specialize(reader, step, &bits);
    step->result = sl_constant(step->type->llvm, bits != 0);
    return SL_OK;
}

static sl_status number(sl_reader *reader, sl_step *step) {
    if (step->type->kind == SL_TYPE_VECTOR)
        return sl_refuse("its result is not a number");
    uint64_t size = sl_size_of(reader->job, step->type->llvm);
    SL_TRY(sl_spirv_need_words(step->count, size > sizeof(uint32_t) ? 2 : 1));
    uint64_t bits = 0;
    memcpy(&bits, step->words, size);
    specialize(reader, step, &bits);
    if (step->type->kind == SL_TYPE_INT)
        step->result = sl_constant(step->type->llvm, bits);
    else
        step->result = LLVMConstBitCast(sl_constant(sl_int(reader->job, 8 * size), bits), step->type->llvm);
    return SL_OK;
}

static sl_status blank(sl_reader *reader, sl_step *step) {
    (void)reader;
    step->result = (step->opcode == SpvOpUndef ? LLVMGetUndef : LLVMConstNull)(step->type->llvm);
    return SL_OK;
}

static sl_status take_constituents(sl_reader *reader, sl_step *step) {
    if (step->type->kind < SL_TYPE_VECTOR || step->type->count != step->count)
        return sl_refuse("its result is not a composite of %u constituents", step->count);
    for (uint32_t i = 0; i < step->count; i++) {
        const sl_type *member;
        SL_TRY(sl_spirv_member(step->type, i, &member));
        if (member->llvm != step->defs[i]->type->llvm)
            return sl_refuse("constituent %%%u has the wrong type", step->words[i]);
        if (step->type->kind != SL_TYPE_VECTOR)
            step->args[i] = sl_spirv_to_stored(reader, member, step->args[i]);
        if (!LLVMIsConstant(step->args[i]))
            return sl_refuse("constituent %%%u is not a constant", step->words[i]);
    }
    return SL_OK;
}

static sl_status composite(sl_reader *reader, sl_step *step) {
    SL_TRY(take_constituents(reader, step));
    const sl_type *type = step->type;
    if (type->kind == SL_TYPE_VECTOR)
        step->result = LLVMConstVector(step->args, step->count);
    else if (type->kind == SL_TYPE_ARRAY)
        step->result = LLVMConstArray2(type->element->stored, step->args, step->count);
    else
        step->result = LLVMConstNamedStruct(type->llvm, step->args, step->count);
    return sl_spirv_is_plain(reader, step->result) ? SL_OK : sl_refuse("a constant vector cannot hold an address");
}

/* Runs the operation as a function would, and counts on the builder to fold it. */
static sl_status operation(sl_reader *reader, sl_step *step) {
    sl_step inner = {.inst = step->inst, .opcode = step->words[0], .words = step->words + 1, .count = step->count - 1};
    SL_TRY(sl_spirv_apply(reader, &inner, SL_IN_SPEC_CONSTANT));
    step->result = step->inst->value;
    if (!LLVMIsConstant(step->result) || !sl_spirv_is_plain(reader, step->result))
        return sl_refuse("the result of %s cannot be worked out before the kernel runs", SpvOpToString(inner.opcode));
    return SL_OK;
}

const sl_rule sl_constant_rules[] = {
    {SpvOpUndef, SL_IN_MODULE | SL_IN_FUNCTION, "a:", blank, 0},
    {SpvOpConstantNull, SL_IN_MODULE, "a:", blank, 0},
    {SpvOpConstantTrue, SL_IN_MODULE, "B:", boolean, PLAIN},
    {SpvOpConstantFalse, SL_IN_MODULE, "B:", boolean, PLAIN},
    {SpvOpConstant, SL_IN_MODULE, "x:#.", number, PLAIN},
    {SpvOpConstantComposite, SL_IN_MODULE, "a:*", composite, 0},
    {SpvOpSpecConstantTrue, SL_IN_MODULE, "B:", boolean, SPECIALIZABLE},
    {SpvOpSpecConstantFalse, SL_IN_MODULE, "B:", boolean, SPECIALIZABLE},
    {SpvOpSpecConstant, SL_IN_MODULE, "x:#.", number, SPECIALIZABLE},
    {SpvOpSpecConstantComposite, SL_IN_MODULE, "a:*", composite, 0},
    {SpvOpSpecConstantOp, SL_IN_MODULE, "a:#.", operation, 0},
    {0},
};
