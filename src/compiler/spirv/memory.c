/* Variables, loads, stores, copies and address arithmetic. A load or a store goes by the type of its value, never by
 * what its pointer claims to point to. */
#include "compiler/spirv/reader.h"

#include <llvm-c/Target.h>

enum { CHAIN_IN_BOUNDS = 1, CHAIN_HAS_ELEMENT = 2 };

typedef struct {
    unsigned alignment; /* Zero if none is given. */
    bool is_volatile;
} sl_access;

static unsigned natural_alignment(const sl_reader *reader, const sl_type *type) {
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(reader->job->module), type->stored);
}

static unsigned alignment_of(const sl_reader *reader, const sl_inst *pointer, const sl_type *type, sl_access access) {
    if (access.alignment)
        return access.alignment;
    return pointer->is_packed ? 1 : natural_alignment(reader, type);
}

/* Reads the memory operands at `*index`, if the instruction has any there, and moves past them. */
static sl_status read_access(const sl_step *step, uint32_t *index, sl_access *out) {
    const uint32_t with_word =
        SpvMemoryAccessAlignedMask | SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask;
    if (*index >= step->count)
        return SL_OK;
    uint32_t mask = step->words[*index];
    if (mask & ~(with_word | SpvMemoryAccessVolatileMask | SpvMemoryAccessNontemporalMask))
        return sl_refuse("memory operands 0x%x are not supported", mask);
    uint32_t end = *index + 1 + (uint32_t)__builtin_popcount(mask & with_word);
    SL_TRY(sl_spirv_need_words(step->count, end));
    uint32_t alignment = mask & SpvMemoryAccessAlignedMask ? step->words[*index + 1] : 0;
    *out = (sl_access){SL_MIN(alignment, SL_MAX_ALIGNMENT), mask & SpvMemoryAccessVolatileMask};
    *index = end;
    return sl_spirv_check_alignment(alignment);
}

static sl_status count_data(sl_reader *reader, const sl_type *type) {
    reader->data_bytes += SL_MAX(type->scalars, sl_size_of(reader->job, type->stored));
    if (reader->data_bytes > SL_SPIRV_MAX_DATA)
        return sl_refuse("constants and initializers take more than %d bytes", SL_SPIRV_MAX_DATA);
    return SL_OK;
}

static LLVMValueRef add_global(sl_reader *reader, const sl_type *type, unsigned space) {
    const char *symbol = sl_spirv_symbol(reader, reader->current);
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(reader->job->module, type->stored, symbol, space);
    LLVMSetInitializer(global, (space == SL_SPACE_LOCAL ? LLVMGetUndef : LLVMConstNull)(type->stored));
    LLVMSetAlignment(global, natural_alignment(reader, type));
    return global;
}

static void make_volatile(sl_reader *reader, LLVMValueRef memory_intrinsic, bool is_volatile) {
    LLVMSetOperand(memory_intrinsic, 3, sl_constant(sl_int(reader->job, 1), is_volatile));
}

/* LLVM takes a stored value apart into scalars, so a large constant is copied from memory instead. */
static sl_status store_large(sl_reader *reader, LLVMValueRef pointer, const sl_inst *value, sl_access access) {
    sl_job *job = reader->job;
    LLVMValueRef size = sl_i64(job, sl_size_of(job, value->type->stored));
    LLVMValueRef call;
    if (LLVMIsNull(value->value) || LLVMIsUndef(value->value)) {
        call = LLVMBuildMemSet(job->builder, pointer, sl_constant(sl_int(job, 8), 0), size, access.alignment);
    } else {
        SL_TRY(count_data(reader, value->type));
        LLVMValueRef source = add_global(reader, value->type, SL_SPACE_GLOBAL);
        LLVMSetInitializer(source, value->value);
        LLVMSetGlobalConstant(source, true);
        call = LLVMBuildMemCpy(job->builder, pointer, access.alignment, source, LLVMGetAlignment(source), size);
    }
    make_volatile(reader, call, access.is_volatile);
    return SL_OK;
}

static sl_status store_value(sl_reader *reader, LLVMValueRef pointer, const sl_inst *value, sl_access access) {
    if (value->type->scalars > SL_SPIRV_MAX_SCALARS)
        return store_large(reader, pointer, value, access);
    LLVMValueRef store =
        LLVMBuildStore(reader->builder, sl_spirv_to_stored(reader, value->type, value->value), pointer);
    LLVMSetAlignment(store, access.alignment);
    LLVMSetVolatile(store, access.is_volatile);
    return SL_OK;
}

static sl_status find_initializer(sl_reader *reader, const sl_inst *variable, const sl_type *type, sl_inst **out) {
    SL_TRY(sl_spirv_value(reader, variable->words[1], out));
    return (*out)->type->llvm == type->llvm ? SL_OK : sl_refuse("its initializer has the wrong type");
}

static sl_status private_variable(sl_reader *reader, sl_step *step, const sl_type *type, unsigned alignment) {
    if (step->type->storage != SpvStorageClassFunction)
        return sl_refuse("a variable inside a function must have storage class Function");
    step->result = sl_build_slot(reader->job, type->stored);
    LLVMSetAlignment(step->result, alignment);
    if (step->count < 2)
        return SL_OK;
    sl_inst *initializer;
    SL_TRY(find_initializer(reader, step->inst, type, &initializer));
    return store_value(reader, step->result, initializer, (sl_access){.alignment = alignment});
}

/* LLVM's producers leave lookup tables in the private address space, outside any function. They are constants. */
static sl_status module_variable(sl_reader *reader, sl_step *step, const sl_type *type, unsigned alignment) {
    SpvStorageClass storage = step->type->storage;
    bool constant = storage == SpvStorageClassUniformConstant || sl_has_decoration(step->inst, SL_DECOR_CONSTANT);
    bool local = storage == SpvStorageClassWorkgroup;
    if (!constant && !local && storage != SpvStorageClassCrossWorkgroup)
        return sl_refuse("a variable outside a function cannot have storage class %s",
                         SpvStorageClassToString(storage));
    LLVMValueRef global = add_global(reader, type, local ? SL_SPACE_LOCAL : SL_SPACE_GLOBAL);
    LLVMSetAlignment(global, alignment);
    LLVMSetGlobalConstant(global, constant && !local && !step->inst->decorations->host_name);
    step->result = LLVMConstPointerCast(global, step->type->llvm);
    return SL_OK;
}

static sl_status imported_variable(sl_reader *reader, sl_step *step, sl_definition *definition) {
    sl_inst *other = NULL;
    if (step->type->llvm == sl_pointer(reader->job, SL_SPACE_LOCAL))
        return SL_OK;
    LLVMValueRef compiled = NULL;
    if (definition->inst->decorations->linkage != SL_LINK_IMPORT)
        SL_TRY(sl_spirv_value(definition->reader, definition->inst->id, &other));
    else
        SL_TRY(sl_spirv_find_in_objects(reader->linker, definition->inst, &compiled));
    LLVMValueRef target = other ? other->value : compiled ? compiled : sl_spirv_placeholder(definition);
    step->result = LLVMConstPointerCast(target, step->type->llvm);
    return SL_OK;
}

static bool is_defined_elsewhere(const sl_reader *reader, const sl_inst *variable) {
    return !variable->function &&
           (variable->decorations->linkage == SL_LINK_IMPORT || sl_spirv_is_replaced(reader, variable));
}

static sl_status variable(sl_reader *reader, sl_step *step) {
    sl_inst *inst = step->inst;
    if (step->words[0] != step->type->storage)
        return sl_refuse("its storage class differs from its type's");
    if (!inst->function && sl_has_decoration(inst, SL_DECOR_BUILT_IN)) {
        inst->built_in = inst;
        step->result = sl_i64(reader->job, 0);
        return SL_OK;
    }
    if (is_defined_elsewhere(reader, inst))
        return imported_variable(reader, step, sl_spirv_definition(reader, inst));
    const sl_type *type;
    SL_TRY(sl_spirv_sized_pointee(reader, step->type, &type));
    unsigned alignment = SL_MAX(inst->decorations->alignment, natural_alignment(reader, type));
    if (alignment > SL_SPIRV_MAX_ALIGNMENT)
        return sl_refuse("its alignment of %u is over the limit of %d", alignment, SL_SPIRV_MAX_ALIGNMENT);
    return (inst->function ? private_variable : module_variable)(reader, step, type, alignment);
}

/* Runs once all variables are declared, since initializers may hold each other's addresses. */
sl_status sl_spirv_initialize(sl_reader *reader, sl_inst *variable) {
    if (variable->built_in || is_defined_elsewhere(reader, variable))
        return SL_OK;
    reader->current = variable;
    LLVMValueRef global = LLVMIsAConstantExpr(variable->value) ? LLVMGetOperand(variable->value, 0) : variable->value;
    const sl_type *type;
    sl_inst *initializer = NULL;
    SL_TRY(sl_spirv_pointee(reader, variable->type, &type));
    if (variable->count > 1)
        SL_TRY(find_initializer(reader, variable, type, &initializer));
    bool given = initializer && !LLVMIsUndef(initializer->value);
    if (variable->type->storage == SpvStorageClassWorkgroup)
        return given ? sl_refuse("a Workgroup variable cannot have an initializer") : SL_OK;
    LLVMValueRef value = given ? sl_spirv_to_stored(reader, type, initializer->value) : LLVMConstNull(type->stored);
    if (!LLVMIsConstant(value))
        return sl_refuse("its initializer is not a constant");
    LLVMSetInitializer(global, value);
    return LLVMIsGlobalConstant(global) || !LLVMIsNull(value) ? count_data(reader, type) : SL_OK;
}

static sl_status load(sl_reader *reader, sl_step *step) {
    sl_access access = {0};
    SL_TRY(read_access(step, &(uint32_t){1}, &access));
    LLVMValueRef value = LLVMBuildLoad2(reader->builder, step->type->stored, step->args[0], "");
    LLVMSetAlignment(value, alignment_of(reader, step->defs[0], step->type, access));
    LLVMSetVolatile(value, access.is_volatile || step->defs[0]->is_volatile);
    step->result = sl_spirv_from_stored(reader, step->type, value);
    return SL_OK;
}

static sl_status store(sl_reader *reader, sl_step *step) {
    sl_access access = {0};
    SL_TRY(read_access(step, &(uint32_t){2}, &access));
    access.alignment = alignment_of(reader, step->defs[0], step->defs[1]->type, access);
    access.is_volatile |= step->defs[0]->is_volatile;
    return store_value(reader, step->args[0], step->defs[1], access);
}

/* One set of memory operands serves both sides. With two, the second is the source's. */
static sl_status copy(sl_reader *reader, sl_step *step) {
    bool sized = step->opcode == SpvOpCopyMemorySized;
    uint32_t index = sized ? 3 : 2;
    sl_access to = {0};
    SL_TRY(read_access(step, &index, &to));
    sl_access from = to;
    SL_TRY(read_access(step, &index, &from));
    LLVMValueRef size;
    if (sized) {
        size = LLVMBuildZExt(reader->builder, step->args[2], sl_int(reader->job, 64), "");
    } else {
        const sl_type *type;
        SL_TRY(sl_spirv_sized_pointee(reader, step->defs[0]->type, &type));
        size = sl_i64(reader->job, sl_size_of(reader->job, type->stored));
        to.alignment = alignment_of(reader, step->defs[0], type, to);
        from.alignment = alignment_of(reader, step->defs[1], type, from);
    }
    LLVMValueRef call =
        LLVMBuildMemCpy(reader->builder, step->args[0], to.alignment, step->args[1], from.alignment, size);
    make_volatile(reader, call,
                  to.is_volatile || from.is_volatile || step->defs[0]->is_volatile || step->defs[1]->is_volatile);
    return SL_OK;
}

/* Moves `*type` to the part that an index picks. */
static sl_status descend(sl_reader *reader, sl_step *step, uint32_t index, const sl_type **type) {
    if ((*type)->kind == SL_TYPE_ARRAY || (*type)->kind == SL_TYPE_VECTOR) {
        *type = (*type)->element;
        return SL_OK;
    }
    uint64_t member = 0;
    if ((*type)->kind == SL_TYPE_STRUCT) {
        SL_TRY(sl_spirv_number(reader, step->words[index], &member));
        step->args[index] = sl_i32(reader->job, member);
        step->inst->is_packed |= LLVMIsPackedStruct((*type)->llvm);
    }
    return sl_spirv_member(*type, member, type);
}

/* In a constant, LLVM's back end writes "n bytes past a variable" as the indices 0 and n, whatever the variable's
 * type, and gives the result the type of a pointer to a byte. */
static bool is_byte_offset(sl_reader *reader, const sl_step *step) {
    const sl_type *pointee = reader->ids[step->type->pointee]->type;
    return reader->generator == SL_SPIRV_LLVM_BACK_END && !reader->function && step->variant & CHAIN_HAS_ELEMENT &&
           step->count == 3 && LLVMIsNull(step->args[1]) && LLVMTypeOf(step->args[2]) == sl_int(reader->job, 64) &&
           pointee && pointee->llvm == sl_int(reader->job, 8);
}

static sl_status access_chain(sl_reader *reader, sl_step *step) {
    if (is_byte_offset(reader, step)) {
        step->result = sl_build_offset(reader->job, step->args[0], step->args[2]);
        return SL_OK;
    }
    const sl_type *base;
    SL_TRY(sl_spirv_sized_pointee(reader, step->defs[0]->type, &base));
    const sl_type *type = base;
    bool has_element = step->variant & CHAIN_HAS_ELEMENT;
    for (uint32_t i = 1; i < step->count; i++) {
        if (step->defs[i]->type->kind != SL_TYPE_INT)
            return sl_refuse("index %%%u is not an integer", step->words[i]);
        if (i > 1 || !has_element)
            SL_TRY(descend(reader, step, i, &type));
    }
    LLVMValueRef pointer = step->args[0];
    step->args[0] = sl_i64(reader->job, 0);
    step->result = LLVMBuildGEPWithNoWrapFlags(reader->builder, base->stored, pointer, step->args + has_element,
                                               step->count - has_element, "",
                                               step->variant & CHAIN_IN_BOUNDS ? LLVMGEPFlagInBounds : 0);
    step->inst->is_volatile = step->defs[0]->is_volatile;
    step->inst->is_packed |= step->defs[0]->is_packed;
    return SL_OK;
}

static sl_status size_of(sl_reader *reader, sl_step *step) {
    const sl_type *type;
    SL_TRY(sl_spirv_sized_pointee(reader, step->defs[0]->type, &type));
    step->result = sl_constant(step->type->llvm, sl_size_of(reader->job, type->stored));
    return SL_OK;
}

static sl_status difference(sl_reader *reader, sl_step *step) {
    const sl_type *type;
    SL_TRY(sl_spirv_sized_pointee(reader, step->defs[0]->type, &type));
    if (sl_size_of(reader->job, type->stored) == 0)
        return sl_refuse("it counts elements of no size");
    LLVMValueRef elements = LLVMBuildPtrDiff2(reader->builder, type->stored, step->args[0], step->args[1], "");
    step->result = LLVMBuildTrunc(reader->builder, elements, step->type->llvm, "");
    return SL_OK;
}

const sl_rule sl_memory_rules[] = {
    {SpvOpVariable, SL_IN_MODULE | SL_IN_FUNCTION, "p:#.", variable, 0},
    {SpvOpLoad, SL_IN_FUNCTION, "a:p.", load, 0},
    {SpvOpStore, SL_IN_FUNCTION, "-:pa.", store, 0},
    {SpvOpCopyMemory, SL_IN_FUNCTION, "-:pp.", copy, 0},
    {SpvOpCopyMemorySized, SL_IN_FUNCTION, "-:ppI.", copy, 0},
    {SpvOpAccessChain, SL_PURE, "p:p*", access_chain, 0},
    {SpvOpInBoundsAccessChain, SL_PURE, "p:p*", access_chain, CHAIN_IN_BOUNDS},
    {SpvOpPtrAccessChain, SL_PURE, "p:pI*", access_chain, CHAIN_HAS_ELEMENT},
    {SpvOpInBoundsPtrAccessChain, SL_PURE, "p:pI*", access_chain, CHAIN_HAS_ELEMENT | CHAIN_IN_BOUNDS},
    {SpvOpSizeOf, SL_IN_MODULE | SL_IN_FUNCTION, "I:p", size_of, 0},
    {SpvOpPtrDiff, SL_IN_FUNCTION, "I:p1", difference, 0},
    /* A variable may always live longer than these say. LLVM takes them only on a whole variable, and SPIR-V on any
     * pointer, so keeping some and not others could end a life that never began. */
    {SpvOpLifetimeStart, SL_IN_FUNCTION, "-:p#", NULL, 0},
    {SpvOpLifetimeStop, SL_IN_FUNCTION, "-:p#", NULL, 0},
    {SpvOpSubgroupBlockPrefetchINTEL, SL_IN_FUNCTION, "-:pI.", NULL, 0},
    {0},
};
