/* Building vectors, arrays and structs, and taking them apart. */
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

#define UNDEFINED_COMPONENT UINT32_MAX

static LLVMValueRef get_part(sl_reader *reader, LLVMValueRef whole, uint32_t index, const sl_type *part) {
    if (sl_is_kind(whole, LLVMVectorTypeKind))
        return LLVMBuildExtractElement(reader->builder, whole, sl_i32(reader->job, index), "");
    return sl_spirv_from_stored(reader, part, LLVMBuildExtractValue(reader->builder, whole, index, ""));
}

static sl_status set_part(sl_reader *reader, const sl_type *type, LLVMValueRef *whole, uint32_t index,
                          LLVMValueRef value) {
    const sl_type *part;
    SL_TRY(sl_spirv_member(type, index, &part));
    if (LLVMTypeOf(value) != part->llvm)
        return sl_refuse("the value for index %u has the wrong type", index);
    *whole = type->kind == SL_TYPE_VECTOR
                 ? LLVMBuildInsertElement(reader->builder, *whole, value, sl_i32(reader->job, index), "")
                 : LLVMBuildInsertValue(reader->builder, *whole, sl_spirv_to_stored(reader, part, value), index, "");
    return SL_OK;
}

static sl_status extract(sl_reader *reader, sl_step *step) {
    const sl_type *type = step->defs[0]->type;
    step->result = step->args[0];
    for (uint32_t i = 1; i < step->count; i++) {
        SL_TRY(sl_spirv_member(type, step->words[i], &type));
        step->result = get_part(reader, step->result, step->words[i], type);
    }
    return SL_OK;
}

/* Puts the object into `*whole` along the indices from operand word `at`. */
static sl_status insert_from(sl_reader *reader, const sl_step *step, uint32_t at, const sl_type *type,
                             LLVMValueRef *whole) {
    LLVMValueRef value = step->args[0];
    if (at + 1 < step->count) {
        const sl_type *part;
        SL_TRY(sl_spirv_member(type, step->words[at], &part));
        value = get_part(reader, *whole, step->words[at], part);
        SL_TRY(insert_from(reader, step, at + 1, part, &value));
    }
    return set_part(reader, type, whole, step->words[at], value);
}

static sl_status insert(sl_reader *reader, sl_step *step) {
    step->result = step->args[1];
    return insert_from(reader, step, 2, step->defs[1]->type, &step->result);
}

/* A vector may be made of shorter vectors as well as of scalars. */
static sl_status construct(sl_reader *reader, sl_step *step) {
    step->result = sl_build_blank(reader->job, step->type->llvm);
    uint32_t filled = 0;
    for (uint32_t i = 0; i < step->count; i++) {
        const sl_type *type = step->defs[i]->type;
        bool spread = step->type->kind == SL_TYPE_VECTOR && type->kind == SL_TYPE_VECTOR;
        for (uint32_t j = 0; j < (spread ? type->count : 1); j++) {
            LLVMValueRef value = spread ? get_part(reader, step->args[i], j, type->element) : step->args[i];
            SL_TRY(set_part(reader, step->type, &step->result, filled++, value));
        }
    }
    if (step->type->kind < SL_TYPE_VECTOR || filled != step->type->count)
        return sl_refuse("its result is not a composite of %u constituents", filled);
    return SL_OK;
}

/* LLVM shuffles only vectors of one length, so two others are first padded to the longer. */
static LLVMValueRef pad(sl_reader *reader, const sl_inst *vector, uint32_t length) {
    if (vector->type->count == length)
        return vector->value;
    LLVMValueRef mask[16];
    for (uint32_t i = 0; i < length; i++)
        mask[i] = sl_i32(reader->job, SL_MIN(i, vector->type->count - 1));
    return LLVMBuildShuffleVector(reader->builder, vector->value, vector->value, LLVMConstVector(mask, length), "");
}

static sl_status shuffle(sl_reader *reader, sl_step *step) {
    const sl_type *first = step->defs[0]->type;
    const sl_type *second = step->defs[1]->type;
    if (first->element->llvm != second->element->llvm)
        return sl_refuse("%%%u and %%%u differ in their components' type", step->words[0], step->words[1]);
    if (step->count - 2 != step->type->count)
        return sl_refuse("it picks %u components for a result of %zu", step->count - 2, step->type->count);
    uint32_t length = (uint32_t)SL_MAX(first->count, second->count);
    LLVMValueRef *mask = step->args + 2;
    for (uint32_t i = 0; i < step->type->count; i++) {
        uint32_t pick = step->words[2 + i];
        if (pick != UNDEFINED_COMPONENT && pick >= first->count + second->count)
            return sl_refuse("component %u is outside both vectors", pick);
        mask[i] = pick == UNDEFINED_COMPONENT
                      ? LLVMGetPoison(sl_int(reader->job, 32))
                      : sl_i32(reader->job, pick < first->count ? pick : pick - first->count + length);
    }
    step->result =
        LLVMBuildShuffleVector(reader->builder, pad(reader, step->defs[0], length), pad(reader, step->defs[1], length),
                               LLVMConstVector(mask, step->type->count), "");
    return SL_OK;
}

/* An index outside the vector would give poison, so it picks the first component instead. */
static LLVMValueRef safe_index(sl_reader *reader, const sl_type *vector, LLVMValueRef index) {
    index = LLVMBuildIntCast2(reader->builder, index, sl_int(reader->job, 32), false, "");
    LLVMValueRef inside = LLVMBuildICmp(reader->builder, LLVMIntULT, index, sl_i32(reader->job, vector->count), "");
    return LLVMBuildSelect(reader->builder, inside, index, sl_i32(reader->job, 0), "");
}

static sl_status extract_dynamic(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildExtractElement(reader->builder, step->args[0],
                                           safe_index(reader, step->defs[0]->type, step->args[1]), "");
    return SL_OK;
}

static sl_status insert_dynamic(sl_reader *reader, sl_step *step) {
    if (step->defs[1]->type->llvm != step->type->element->llvm)
        return sl_refuse("%%%u does not have the components' type", step->words[1]);
    step->result = LLVMBuildInsertElement(reader->builder, step->args[0], step->args[1],
                                          safe_index(reader, step->type, step->args[2]), "");
    return SL_OK;
}

static sl_status copy(sl_reader *reader, sl_step *step) {
    (void)reader;
    step->result = step->args[0];
    step->inst->is_volatile = step->defs[0]->is_volatile;
    step->inst->is_packed = step->defs[0]->is_packed;
    return SL_OK;
}

const sl_rule sl_composite_rules[] = {
    {SpvOpCompositeExtract, SL_PURE, "a:a#.", extract, 0},
    {SpvOpCompositeInsert, SL_PURE, "a:a=#.", insert, 0},
    {SpvOpCompositeConstruct, SL_IN_FUNCTION, "a:*", construct, 0},
    {SpvOpVectorShuffle, SL_PURE, "v:vv.", shuffle, 0},
    {SpvOpVectorExtractDynamic, SL_IN_FUNCTION, "a:vI", extract_dynamic, 0},
    {SpvOpVectorInsertDynamic, SL_IN_FUNCTION, "v:=aI", insert_dynamic, 0},
    {SpvOpCopyObject, SL_IN_FUNCTION, "a:=", copy, 0},
    {SpvOpFPGARegINTEL, SL_IN_FUNCTION, "a:=", copy, 0},
    {SpvOpCopyLogical, SL_IN_FUNCTION, "a:=", copy, 0},
    /* Hints. */
    {SpvOpExpectKHR, SL_IN_FUNCTION, "n:==", copy, 0},
    {SpvOpAssumeTrueKHR, SL_IN_FUNCTION, "-:B", NULL, 0},
    {0},
};
