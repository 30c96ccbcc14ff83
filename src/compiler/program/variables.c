/* Lays out the block of program-scope variables. Kernels are compiled one at a time, so whatever they must share lives
 * there: each mutable variable, each one that holds an address, and each one whose address is held. The other
 * constants stay with the code, where LLVM can read them, and have a copy in the block only if they are exported. An
 * imported variable has a word there, which the runtime fills with its address. */
#include "compiler/program/operations.h"
#include "compiler/program/program.h"

#include <inttypes.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { MAX_INITIAL_BYTES = 1 << 28 };
#define MAX_ALL_BYTES (UINT64_C(1) << 47) /* The address space of a process. */

typedef struct {
    sl_job *job;
    sl_arena *arena;
    sl_map offsets; /* For each variable in the block, a pointer to its offset. */
    sl_map holders; /* For each constant that was searched: itself if it holds an address, or else this struct. */
    sl_map copies;  /* The variables that also stay with the code. */
    sl_map imports; /* For each imported variable, a pointer to the index of its symbol. */
    char *initial;
    SL_LIST(uint64_t) pointers;
    SL_LIST(sl_reference) references;
} sl_variable_block;

static void admit(sl_variable_block *block, LLVMValueRef variable) {
    if (!sl_map_get(&block->offsets, variable))
        sl_map_put(&block->offsets, variable, SL_NEW(block->job->arena, uint64_t, 1));
}

static bool is_local(LLVMValueRef variable) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == SL_SPACE_LOCAL;
}

/* Admits the variables whose addresses a constant holds, and tells whether it holds any. */
static bool admit_targets(sl_variable_block *block, LLVMValueRef constant) {
    if (LLVMIsAGlobalVariable(constant)) {
        if (!is_local(constant))
            admit(block, constant);
        return true;
    }
    void *known = LLVMGetNumOperands(constant) ? sl_map_get(&block->holders, constant) : block;
    if (known)
        return known == constant;
    bool holds = false;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        holds |= admit_targets(block, LLVMGetOperand(constant, i));
    sl_map_put(&block->holders, constant, holds ? (void *)constant : block);
    return holds;
}

static bool is_blank(LLVMValueRef constant) {
    return LLVMIsNull(constant) || LLVMIsUndef(constant);
}

/* What the block holds for a variable. */
static LLVMValueRef content_of(LLVMValueRef variable) {
    return LLVMIsDeclaration(variable) ? variable : LLVMGetInitializer(variable);
}

static void assign_offsets(sl_variable_block *block, bool blank, sl_variables *out) {
    SL_EACH_GLOBAL (variable, block->job->module) {
        uint64_t *offset = sl_map_get(&block->offsets, variable);
        if (!offset || is_blank(content_of(variable)) != blank)
            continue;
        uint64_t alignment = LLVMIsDeclaration(variable) ? sizeof(uint64_t) : SL_MAX(LLVMGetAlignment(variable), 1);
        *offset = sl_round_up(out->size, alignment);
        out->size = *offset + SL_MAX(sl_size_of(block->job, LLVMTypeOf(content_of(variable))), 1);
        out->alignment = SL_MAX(out->alignment, alignment);
    }
}

static sl_status write_scalar(sl_variable_block *block, LLVMValueRef constant, uint64_t offset) {
    uint64_t size = sl_size_of(block->job, LLVMTypeOf(constant));
    if (LLVMIsAConstantFP(constant))
        constant = LLVMConstBitCast(constant, sl_int(block->job, 8 * size));
    sl_address address;
    if (size > sizeof address.offset || !sl_resolve_address(block->job, constant, &address))
        return sl_fail(SL_BUILD_FAILED, "the initializer is not made of numbers and addresses");
    const uint32_t *import = address.variable ? sl_map_get(&block->imports, address.variable) : NULL;
    if (import) {
        SL_PUSH(block->arena, &block->references, (sl_reference){offset, *import});
    } else if (address.variable) {
        if (is_local(address.variable))
            return sl_fail(SL_BUILD_FAILED, "the initializer holds the address of a local variable");
        address.offset += *(uint64_t *)sl_map_get(&block->offsets, address.variable);
        SL_PUSH(block->arena, &block->pointers, offset);
    }
    memcpy(block->initial + offset, &address.offset, size);
    return SL_OK;
}

static sl_status write_constant(sl_variable_block *block, LLVMValueRef constant, uint64_t offset) {
    if (is_blank(constant))
        return SL_OK;
    if (LLVMIsAConstantDataSequential(constant)) {
        size_t size;
        const char *bytes = LLVMGetRawDataValues(constant, &size);
        memcpy(block->initial + offset, bytes, size);
        return SL_OK;
    }
    if (!LLVMIsAConstantArray(constant) && !LLVMIsAConstantStruct(constant) && !LLVMIsAConstantVector(constant))
        return write_scalar(block, constant, offset);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(block->job->module);
    for (int i = 0; i < LLVMGetNumOperands(constant); i++) {
        LLVMValueRef element = LLVMGetOperand(constant, i);
        uint64_t within = sl_is_kind(constant, LLVMStructTypeKind)
                              ? LLVMOffsetOfElement(layout, LLVMTypeOf(constant), i)
                              : i * sl_size_of(block->job, LLVMTypeOf(element));
        SL_TRY(write_constant(block, element, offset + within));
    }
    return SL_OK;
}

sl_status sl_write_plain_constant(sl_job *job, LLVMValueRef constant, char *bytes) {
    return write_constant(&(sl_variable_block){.job = job, .initial = bytes}, constant, 0);
}

/* Builds the instruction that a constant expression stands for, on other operands. */
static LLVMValueRef build_expression(sl_job *job, LLVMValueRef expression, LLVMValueRef *operands, unsigned count) {
    LLVMOpcode opcode = LLVMGetConstOpcode(expression);
    switch (opcode) {
    case LLVMGetElementPtr:
        return LLVMBuildGEPWithNoWrapFlags(job->builder, LLVMGetGEPSourceElementType(expression), operands[0],
                                           operands + 1, count - 1, "", LLVMGEPGetNoWrapFlags(expression));
    case LLVMAdd:
    case LLVMSub:
    case LLVMXor: return LLVMBuildBinOp(job->builder, opcode, operands[0], operands[1], "");
    case LLVMExtractElement: return LLVMBuildExtractElement(job->builder, operands[0], operands[1], "");
    case LLVMInsertElement: return LLVMBuildInsertElement(job->builder, operands[0], operands[1], operands[2], "");
    default: return LLVMBuildCast(job->builder, opcode, operands[0], LLVMTypeOf(expression), "");
    }
}

static LLVMValueRef build_aggregate(sl_job *job, LLVMTypeRef type, LLVMValueRef *elements, unsigned count) {
    LLVMValueRef value = sl_build_blank(job, type);
    for (unsigned i = 0; i < count; i++)
        value = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                    ? LLVMBuildInsertElement(job->builder, value, elements[i], sl_i32(job, i), "")
                    : LLVMBuildInsertValue(job->builder, value, elements[i], i, "");
    return value;
}

/* Null unless the value is a variable that leaves the code. */
static const uint64_t *offset_if_moved(const sl_variable_block *block, LLVMValueRef value) {
    return sl_map_get(&block->copies, value) ? NULL : sl_map_get(&block->offsets, value);
}

static void note_variable(sl_job *job, LLVMValueRef call, LLVMValueRef variable, uint64_t offset) {
    LLVMMetadataRef parts[] = {LLVMValueAsMetadata(sl_i64(job, offset)),
                               LLVMValueAsMetadata(sl_i64(job, sl_size_of(job, LLVMGlobalGetValueType(variable)))),
                               LLVMMDStringInContext2(job->context, sl_name(variable), strlen(sl_name(variable)))};
    LLVMSetMetadata(call, sl_metadata_kind(job, SL_VARIABLE_NOTE),
                    LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, parts, SL_COUNT(parts))));
}

static LLVMValueRef build_address(sl_job *job, LLVMValueRef variable, uint64_t offset) {
    LLVMValueRef block = sl_build_op(job, SL_OP_VARIABLES, NULL),
                 place = sl_build_offset(job, block, sl_i64(job, offset));
    if (!LLVMIsDeclaration(variable)) {
        note_variable(job, block, variable, offset);
        return place;
    }
    LLVMValueRef address = LLVMBuildLoad2(job->builder, LLVMTypeOf(variable), place, "");
    sl_mark_invariant(job, address);
    return address;
}

/* What takes the place of a constant in one function: itself, unless it names a variable of the block. */
static LLVMValueRef relocate(sl_variable_block *block, sl_map *done, LLVMValueRef constant) {
    sl_job *job = block->job;
    const uint64_t *offset = offset_if_moved(block, constant);
    if (!offset && (LLVMIsAGlobalValue(constant) || LLVMGetNumOperands(constant) == 0))
        return constant;
    LLVMValueRef result = sl_map_get(done, constant);
    if (result)
        return result;
    result = offset ? build_address(job, constant, *offset) : constant;
    unsigned count = offset ? 0 : (unsigned)LLVMGetNumOperands(constant);
    LLVMValueRef *operands = SL_NEW(job->arena, LLVMValueRef, count);
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = relocate(block, done, LLVMGetOperand(constant, i));
        changed |= operands[i] != LLVMGetOperand(constant, i);
    }
    if (changed)
        result = LLVMIsAConstantExpr(constant) ? build_expression(job, constant, operands, count)
                                               : build_aggregate(job, LLVMTypeOf(constant), operands, count);
    sl_map_put(done, constant, result);
    return result;
}

static void relocate_function(sl_variable_block *block, LLVMValueRef function) {
    sl_map done = {.arena = block->job->arena};
    sl_values insts = sl_instructions(block->job, function);
    sl_before(block->job, insts.items[0]);
    for (uint32_t i = 0; i < insts.count; i++) {
        for (int j = 0; j < LLVMGetNumOperands(insts.items[i]); j++) {
            LLVMValueRef operand = LLVMGetOperand(insts.items[i], j);
            if (LLVMIsAConstant(operand))
                LLVMSetOperand(insts.items[i], j, relocate(block, &done, operand));
        }
    }
}

static void remove_variables(sl_variable_block *block) {
    LLVMModuleRef module = block->job->module;
    SL_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            relocate_function(block, function);
    SL_EACH_GLOBAL (variable, module)
        if (offset_if_moved(block, variable))
            LLVMSetInitializer(variable, NULL);
    LLVMValueRef next;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = next) {
        next = LLVMGetNextGlobal(variable);
        if (offset_if_moved(block, variable))
            LLVMDeleteGlobal(variable); /* The constants that name it have no users now, and go with it. */
    }
}

static void choose_variables(sl_variable_block *block, const sl_interface *interface) {
    SL_EACH_GLOBAL (variable, block->job->module)
        if (!is_local(variable) && (admit_targets(block, content_of(variable)) || !LLVMIsGlobalConstant(variable)))
            admit(block, variable);
    for (uint32_t i = 0; i < interface->symbols.count; i++) {
        LLVMValueRef variable = interface->symbols.items[i].variable;
        if (variable && LLVMIsDeclaration(variable)) {
            sl_map_put(&block->imports, variable, sl_arena_copy(block->job->arena, &i, sizeof i));
        } else if (variable && !sl_map_get(&block->offsets, variable)) {
            sl_map_put(&block->copies, variable, variable);
            admit(block, variable);
        }
    }
}

static void locate_symbols(const sl_variable_block *block, sl_interface *interface) {
    for (uint32_t i = 0; i < interface->symbols.count; i++) {
        sl_symbol_source *source = &interface->symbols.items[i];
        if (!source->variable || LLVMIsDeclaration(source->variable))
            continue;
        source->symbol.address = *(uint64_t *)sl_map_get(&block->offsets, source->variable);
        source->symbol.size = sl_size_of(block->job, LLVMGlobalGetValueType(source->variable));
    }
}

/* Those that stay with the code count too, as do local ones. No later sum of sizes can then wrap around. */
static sl_status check_sizes(sl_job *job, LLVMValueRef *culprit) {
    uint64_t initial = 0, all = 0;
    SL_EACH_GLOBAL (variable, job->module) {
        *culprit = variable;
        uint64_t size = sl_size_of(job, LLVMTypeOf(content_of(variable)));
        initial += LLVMIsGlobalConstant(variable) || !is_blank(content_of(variable)) ? size : 0;
        all += size;
        if (initial > MAX_INITIAL_BYTES)
            return sl_fail(SL_BUILD_FAILED, "constants and initializers take more than %d bytes", MAX_INITIAL_BYTES);
        if (all > MAX_ALL_BYTES)
            return sl_fail(SL_BUILD_FAILED, "the variables take more than %" PRIu64 " bytes", MAX_ALL_BYTES);
    }
    return SL_OK;
}

sl_status sl_place_variables(sl_job *job, sl_interface *interface, sl_arena *arena, sl_variables *out,
                             LLVMValueRef *culprit) {
    SL_TRY(check_sizes(job, culprit));
    sl_map empty = {.arena = job->arena};
    sl_variable_block block = {job, arena, empty, empty, empty, empty, .initial = NULL};
    choose_variables(&block, interface);
    *out = (sl_variables){.alignment = 1};
    *culprit = NULL;
    assign_offsets(&block, false, out);
    block.initial = SL_NEW(arena, char, out->size);
    out->initial = (sl_span){block.initial, out->size};
    assign_offsets(&block, true, out);
    SL_EACH_GLOBAL (variable, job->module) {
        const uint64_t *offset = sl_map_get(&block.offsets, variable);
        *culprit = variable;
        if (offset)
            SL_TRY(write_constant(&block, content_of(variable), *offset));
    }
    out->pointers = block.pointers.items;
    out->pointer_count = block.pointers.count;
    out->references = block.references.items;
    out->reference_count = block.references.count;
    locate_symbols(&block, interface);
    if (block.offsets.count > block.copies.count)
        remove_variables(&block);
    return SL_OK;
}
