/* The variables that have a place in memory, as all do in a module that was not optimised. */
#include "compiler/spirv/debug.h"

#include <string.h>

enum { NAME, TYPE, SOURCE, LINE, PARENT = 5, LOCAL_ARGUMENT = 7, GLOBAL_VARIABLE = 7 };

/* Gives how often the debugger must follow the storage, or -1 for an expression that does more. Those that name an
 * address space mean nothing on the CPU. */
static int indirections(sl_remark expression) {
    int count = 0;
    for (uint32_t i = 0; i < sl_remark_count(expression); i++) {
        uint32_t operation = sl_remark_number(sl_remark_operand(expression, i), 0);
        if (operation == NonSemanticShaderDebugInfo100Deref)
            count++;
        else if (operation != NonSemanticShaderDebugInfo100Constu && operation != NonSemanticShaderDebugInfo100Swap &&
                 operation != NonSemanticShaderDebugInfo100Xderef)
            return -1;
    }
    return count;
}

/* Producers differ on how they write a parameter's number, so parameters are counted as they come. */
static LLVMMetadataRef describe(sl_remark variable, unsigned *parameters) {
    sl_job *job = variable.reader->job;
    LLVMMetadataRef scope = sl_spirv_scope(sl_remark_operand(variable, PARENT), 0);
    if (!scope || sl_subprogram_around(job, scope) != variable.reader->linker->debug->own)
        return NULL;
    LLVMMetadataRef type = sl_spirv_debug_type(sl_remark_operand(variable, TYPE), 0), file = LLVMDIScopeGetFile(scope);
    const char *name = sl_remark_text(variable, NAME);
    uint32_t line = sl_remark_number(variable, LINE);
    if (!type)
        return NULL;
    if (sl_remark_count(variable) > LOCAL_ARGUMENT && *parameters < SL_SPIRV_MAX_PARAMETERS)
        return LLVMDIBuilderCreateParameterVariable(sl_debug_builder(job), scope, name, strlen(name), ++*parameters,
                                                    file, line, type, false, LLVMDIFlagZero);
    return LLVMDIBuilderCreateAutoVariable(sl_debug_builder(job), scope, name, strlen(name), file, line, type, false,
                                           LLVMDIFlagZero, 0);
}

/* A cast to the generic space gives the slot itself. */
static bool is_place(const sl_reader *reader, const sl_inst *inst) {
    return inst && inst->function == reader->function && inst->is_value &&
           sl_is_kind(inst->value, LLVMPointerTypeKind) &&
           (LLVMIsAAllocaInst(inst->value) || LLVMIsAArgument(inst->value));
}

static void declare(sl_remark declaration, unsigned *parameters) {
    sl_reader *reader = declaration.reader;
    sl_remark variable = sl_remark_operand(declaration, 0);
    const sl_inst *storage = sl_remark_inst(declaration, 1);
    int steps = indirections(sl_remark_operand(declaration, 2));
    if (variable.op != SL_DEBUG_OP(LocalVariable) || steps < 0 || steps > 1 || !is_place(reader, storage))
        return;
    LLVMMetadataRef node = describe(variable, parameters);
    if (node)
        sl_declare_variable(reader->job, reader->function->llvm, node, storage->value, steps);
}

static bool is_defined_variable(const sl_inst *inst) {
    return inst && inst->opcode == SpvOpVariable && !inst->function && inst->is_value && !inst->built_in &&
           inst->decorations->linkage != SL_LINK_IMPORT;
}

void sl_spirv_list_debug_globals(sl_reader *reader) {
    for (const sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        sl_remark global = sl_remark_of(reader, inst);
        if (global.op == SL_DEBUG_OP(GlobalVariable) && is_defined_variable(sl_remark_inst(global, GLOBAL_VARIABLE)))
            SL_PUSH(reader->job->arena, &reader->linker->debug->globals, global);
    }
}

/* `owner` is the function's node for those that it declares, and null for the program's. Local memory counts against
 * each kernel that names it, so only its own function does. */
static void alias_globals(sl_reader *reader, LLVMMetadataRef owner) {
    const sl_spirv_debug *debug = reader->linker->debug;
    for (uint32_t i = 0; i < debug->globals.count; i++) {
        sl_remark global = debug->globals.items[i];
        const sl_inst *variable = sl_remark_inst(global, GLOBAL_VARIABLE);
        if (global.reader != reader || sl_spirv_scope(sl_remark_operand(global, PARENT), 0) != owner ||
            (!owner && variable->type->storage == SpvStorageClassWorkgroup))
            continue;
        LLVMMetadataRef type = sl_spirv_debug_type(sl_remark_operand(global, TYPE), 0);
        if (type)
            sl_declare_alias(reader->job, reader->function->llvm, sl_remark_text(global, NAME), type, variable->value);
    }
}

void sl_spirv_declare_variables(sl_reader *reader) {
    const sl_spirv_debug *debug = reader->linker->debug;
    if (!debug->own || debug->level != SL_DEBUG_VARIABLES)
        return;
    unsigned parameters = 0;
    for (const sl_inst *inst = reader->function->body; inst < reader->function->last; inst++)
        if (sl_remark_of(reader, inst).op == SL_DEBUG_OP(Declare))
            declare(sl_remark_of(reader, inst), &parameters);
    sl_enter_prologue(reader->job, reader->function->llvm);
    alias_globals(reader, debug->own);
    alias_globals(reader, NULL);
}
