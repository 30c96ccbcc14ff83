/* Type declarations. */
#include "compiler/spirv/reader.h"

sl_type *sl_spirv_declare_type(sl_reader *reader, sl_step *step, sl_type_kind kind, LLVMTypeRef llvm) {
    sl_type *type = SL_NEW(reader->job->arena, sl_type, 1);
    *type = (sl_type){.kind = kind, .llvm = llvm, .stored = llvm, .scalars = 1, .nodes = 1, .depth = 1};
    step->inst->type = type;
    return type;
}

static sl_status storable_type(sl_reader *reader, uint32_t id, const sl_type **out) {
    SL_TRY(sl_spirv_type(reader, id, out));
    return sl_is_storable(*out) ? SL_OK : sl_refuse("type %%%u has no size", id);
}

sl_status sl_spirv_pointee(sl_reader *reader, const sl_type *pointer, const sl_type **out) {
    return sl_spirv_type(reader, pointer->pointee, out);
}

sl_status sl_spirv_sized_pointee(sl_reader *reader, const sl_type *pointer, const sl_type **out) {
    return storable_type(reader, pointer->pointee, out);
}

sl_status sl_spirv_member(const sl_type *composite, uint64_t index, const sl_type **out) {
    if (composite->kind < SL_TYPE_VECTOR || composite->kind > SL_TYPE_STRUCT)
        return sl_refuse("it indexes a type that is not a composite");
    if (index >= composite->count)
        return sl_refuse("index %zu is outside a composite of %zu", index, composite->count);
    *out = composite->kind == SL_TYPE_STRUCT ? composite->members[index] : composite->element;
    return SL_OK;
}

sl_status sl_spirv_check_value_type(const sl_type *type) {
    if (type->scalars > SL_SPIRV_MAX_SCALARS)
        return sl_refuse("a value of %zu scalars is over the limit of %d", type->scalars, SL_SPIRV_MAX_SCALARS);
    return SL_OK;
}

LLVMValueRef sl_spirv_to_stored(sl_reader *reader, const sl_type *type, LLVMValueRef value) {
    return type->stored == type->llvm ? value : LLVMBuildZExt(reader->builder, value, type->stored, "");
}

LLVMValueRef sl_spirv_from_stored(sl_reader *reader, const sl_type *type, LLVMValueRef value) {
    return type->stored == type->llvm ? value : LLVMBuildIsNotNull(reader->builder, value, "");
}

static sl_status sizeless(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, (sl_type_kind)step->variant, LLVMVoidTypeInContext(reader->job->context));
    return SL_OK;
}

static sl_status boolean(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, SL_TYPE_BOOL, sl_int(reader->job, 1))->stored = sl_int(reader->job, 8);
    return SL_OK;
}

static sl_status event(sl_reader *reader, sl_step *step) {
    sl_spirv_declare_type(reader, step, SL_TYPE_EVENT, sl_pointer(reader->job, SL_SPACE_GENERIC));
    return SL_OK;
}

static sl_status integer(sl_reader *reader, sl_step *step) {
    if (step->words[0] < 2 || step->words[0] > 64)
        return sl_refuse("integers of %u bits are not supported, only of 2 to 64", step->words[0]);
    sl_spirv_declare_type(reader, step, SL_TYPE_INT, sl_int(reader->job, step->words[0]));
    return SL_OK;
}

static sl_status floating(sl_reader *reader, sl_step *step) {
    LLVMContextRef context = reader->job->context;
    uint32_t bits = step->words[0];
    if (step->count > 1 || (bits != 16 && bits != 32 && bits != 64))
        return sl_refuse("only IEEE floating-point numbers of 16, 32 and 64 bits are supported");
    LLVMTypeRef wide = bits == 32 ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context);
    sl_spirv_declare_type(reader, step, SL_TYPE_FLOAT, bits == 16 ? LLVMHalfTypeInContext(context) : wide);
    return SL_OK;
}

static sl_status vector(sl_reader *reader, sl_step *step) {
    const sl_type *element;
    SL_TRY(sl_spirv_type(reader, step->words[0], &element));
    uint32_t count = step->words[1];
    unsigned bits = element->kind == SL_TYPE_INT ? LLVMGetIntTypeWidth(element->llvm) : 8;
    if (element->kind > SL_TYPE_FLOAT || bits < 8 || !sl_is_power_of_two(bits))
        return sl_refuse("a component must be a boolean or a number of 8, 16, 32 or 64 bits");
    if (count > 16 || (count != 3 && !sl_is_power_of_two(count)))
        return sl_refuse("vectors of %u components are not supported", count);
    sl_type *type = sl_spirv_declare_type(reader, step, SL_TYPE_VECTOR, LLVMVectorType(element->llvm, count));
    type->stored = LLVMVectorType(element->stored, count);
    type->element = element;
    type->count = type->scalars = count;
    return SL_OK;
}

static sl_status too_large(void) {
    return sl_refuse("the type is larger than the limit of %zu bytes", SL_SPIRV_MAX_TYPE_BYTES);
}

static sl_status check_limits(sl_reader *reader, const sl_type *type) {
    if (type->depth > SL_SPIRV_MAX_NESTING)
        return sl_refuse("types nest more than %d deep", SL_SPIRV_MAX_NESTING);
    if (type->nodes > SL_SPIRV_MAX_MEMBERS)
        return sl_refuse("the type has more than %d members, with those of the types in it", SL_SPIRV_MAX_MEMBERS);
    bool fits =
        type->scalars <= SL_SPIRV_MAX_TYPE_BYTES && sl_size_of(reader->job, type->llvm) <= SL_SPIRV_MAX_TYPE_BYTES;
    return fits ? SL_OK : too_large();
}

static sl_status array(sl_reader *reader, sl_step *step) {
    const sl_type *element;
    uint64_t count;
    SL_TRY(storable_type(reader, step->words[0], &element));
    SL_TRY(sl_spirv_number(reader, step->words[1], &count));
    if (count > SL_SPIRV_MAX_TYPE_BYTES / SL_MAX(element->scalars, sl_size_of(reader->job, element->stored)))
        return too_large();
    sl_type *type = sl_spirv_declare_type(reader, step, SL_TYPE_ARRAY, LLVMArrayType2(element->stored, count));
    type->element = element;
    type->count = count;
    type->scalars = SL_MAX(count, 1) * element->scalars;
    type->nodes += element->nodes;
    type->depth += element->depth;
    return check_limits(reader, type);
}

static sl_status structure(sl_reader *reader, sl_step *step) {
    const sl_type **members = SL_NEW(reader->job->arena, const sl_type *, step->count);
    LLVMTypeRef *stored = SL_NEW(reader->job->arena, LLVMTypeRef, step->count);
    for (uint32_t i = 0; i < step->count; i++) {
        SL_TRY(storable_type(reader, step->words[i], &members[i]));
        stored[i] = members[i]->stored;
    }
    bool packed = sl_has_decoration(step->inst, SL_DECOR_PACKED);
    sl_type *type = sl_spirv_declare_type(reader, step, SL_TYPE_STRUCT,
                                          LLVMStructTypeInContext(reader->job->context, stored, step->count, packed));
    type->members = members;
    type->count = step->count;
    type->scalars = step->count == 0;
    for (uint32_t i = 0; i < step->count; i++) {
        type->scalars += members[i]->scalars;
        type->nodes += members[i]->nodes;
        type->depth = SL_MAX(type->depth, members[i]->depth + 1);
    }
    return check_limits(reader, type);
}

static sl_status address_space(sl_reader *reader, SpvStorageClass storage, unsigned *out) {
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput:
    case SpvStorageClassCodeSectionINTEL:
    case SpvStorageClassGeneric: *out = SL_SPACE_GENERIC; return SL_OK;
    case SpvStorageClassCrossWorkgroup:
    case SpvStorageClassDeviceOnlyINTEL:
    case SpvStorageClassHostOnlyINTEL:
    case SpvStorageClassUniformConstant: *out = SL_SPACE_GLOBAL; return SL_OK;
    case SpvStorageClassWorkgroup: *out = SL_SPACE_LOCAL; return SL_OK;
    default:
        return sl_refuse("storage class %s is not supported",
                         sl_spirv_spell(reader, SpvStorageClassToString(storage), storage));
    }
}

/* The pointee is left for whoever needs it. That lets a struct point to itself, with OpTypeForwardPointer or without.
 */
static sl_status pointer(sl_reader *reader, sl_step *step) {
    unsigned space;
    sl_inst *pointee;
    SL_TRY(address_space(reader, step->words[0], &space));
    SL_TRY(sl_spirv_find(reader, step->words[1], &pointee));
    sl_type *type = sl_spirv_declare_type(reader, step, SL_TYPE_POINTER, sl_pointer(reader->job, space));
    type->storage = step->words[0];
    type->pointee = pointee->id;
    return SL_OK;
}

static sl_status function(sl_reader *reader, sl_step *step) {
    uint32_t count = step->count - 1;
    if (count > SL_SPIRV_MAX_PARAMETERS)
        return sl_refuse("it has %u parameters, and the limit is %d", count, SL_SPIRV_MAX_PARAMETERS);
    const sl_type **types = SL_NEW(reader->job->arena, const sl_type *, step->count);
    LLVMTypeRef *llvm = SL_NEW(reader->job->arena, LLVMTypeRef, step->count);
    for (uint32_t i = 0; i < step->count; i++) {
        SL_TRY(sl_spirv_type(reader, step->words[i], &types[i]));
        if (i > 0 || types[i]->kind != SL_TYPE_VOID)
            SL_TRY(storable_type(reader, step->words[i], &types[i]));
        SL_TRY(sl_spirv_check_value_type(types[i]));
        llvm[i] = types[i]->llvm;
    }
    sl_type *type =
        sl_spirv_declare_type(reader, step, SL_TYPE_FUNCTION, LLVMFunctionType(llvm[0], llvm + 1, count, false));
    type->element = types[0];
    type->members = types + 1;
    type->count = count;
    return SL_OK;
}

const sl_rule sl_type_rules[] = {
    {SpvOpTypeVoid, SL_IN_MODULE, "-:", sizeless, SL_TYPE_VOID},
    {SpvOpTypeOpaque, SL_IN_MODULE, "-:.", sizeless, SL_TYPE_OPAQUE},
    {SpvOpTypeBool, SL_IN_MODULE, "-:", boolean, 0},
    {SpvOpTypeEvent, SL_IN_MODULE, "-:", event, 0},
    {SpvOpTypeInt, SL_IN_MODULE, "-:##", integer, 0},
    {SpvOpTypeFloat, SL_IN_MODULE, "-:#.", floating, 0},
    {SpvOpTypeVector, SL_IN_MODULE, "-:##", vector, 0},
    {SpvOpTypeArray, SL_IN_MODULE, "-:##", array, 0},
    {SpvOpTypeStruct, SL_IN_MODULE, "-:.", structure, 0},
    {SpvOpTypePointer, SL_IN_MODULE, "-:##", pointer, 0},
    {SpvOpTypeForwardPointer, SL_IN_MODULE, "-:##", NULL, 0},
    {SpvOpTypeFunction, SL_IN_MODULE, "-:#.", function, 0},
    {0},
};
