/* Brings clang's debug information over to the copy. Both modules are in one context, so they share its nodes. */
#include "compiler/debug/lines.h"
#include "compiler/opencl_c/copy.h"

#include <string.h>

/* Objects that were compiled apart may have different texts under one name. Later ones move to numbered folders. */
static void tell_files_apart(sl_job *job, LLVMModuleRef linked) {
    sl_map by_name = {.arena = job->arena};
    unsigned folders = 1;
    SL_EACH_FUNCTION (function, linked) {
        LLVMMetadataRef file = LLVMGetSubprogram(function) ? LLVMDIScopeGetFile(LLVMGetSubprogram(function)) : NULL;
        if (!file || !sl_is_embedded(job, file))
            continue;
        LLVMMetadataRef first = sl_map_get(&by_name, sl_node_operand(job, file, SL_FILE_NAME));
        if (first && first != file) {
            const char *name = sl_arena_printf(job->arena, "%u/%s", ++folders, sl_file_name(job, file));
            LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(job->context, file), SL_FILE_NAME,
                                         LLVMMDStringInContext2(job->context, name, strlen(name)));
        }
        sl_map_put(&by_name, sl_node_operand(job, file, SL_FILE_NAME), file);
    }
}

void sl_open_debug_info(sl_copier *copier, sl_debug_level wanted) {
    static const char name[] = "llvm.dbg.cu";
    sl_job *job = copier->job;
    unsigned count = LLVMGetNamedMetadataNumOperands(copier->linked, name);
    if (count && wanted == SL_DEBUG_NONE)
        LLVMStripModuleDebugInfo(copier->linked);
    if (!count || wanted == SL_DEBUG_NONE)
        return;
    copier->debug = wanted;
    sl_debug_builder(job);
    tell_files_apart(job, copier->linked);
    LLVMValueRef *units = SL_NEW(job->arena, LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(copier->linked, name, units);
    for (unsigned i = 0; i < count; i++) {
        LLVMReplaceMDNodeOperandWith(units[i], SL_UNIT_VARIABLES, NULL); /* They would hide their aliases. */
        LLVMAddNamedMetadataOperand(job->module, name, units[i]);
    }
}

/* A kernel only calls its body, which has the same name in the source. It is not to be met twice. */
bool sl_copy_subprogram(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(original);
    if (!subprogram || LLVMGetFunctionCallConv(original) == LLVMSPIRKERNELCallConv)
        return false;
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(copier->job->context, subprogram), SL_SUBPROGRAM_LINK_NAME, NULL);
    LLVMSetSubprogram(copy, subprogram);
    return true;
}

/* Clang names the address space of each variable, in a way that means nothing on the CPU. */
static LLVMMetadataRef in_private_memory(sl_job *job, bool indirect) {
    enum { DW_OP_DEREF = 0x06, DW_OP_CONSTU = 0x10, DW_OP_SWAP = 0x16, DW_OP_XDEREF = 0x18 };
    uint64_t steps[] = {DW_OP_CONSTU, 0, DW_OP_SWAP, DW_OP_XDEREF, DW_OP_DEREF};
    return LLVMDIBuilderCreateExpression(sl_debug_builder(job), steps, SL_COUNT(steps) - !indirect);
}

static void copy_private_variables(sl_job *job, LLVMValueRef original, LLVMValueRef copy, const sl_map *values) {
    sl_values insts = sl_instructions(job, original);
    for (uint32_t i = 0; i < insts.count; i++) {
        for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(insts.items[i]); record;
             record = LLVMGetNextDbgRecord(record)) {
            if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare)
                continue;
            LLVMMetadataRef variable = LLVMDbgVariableRecordGetVariable(record);
            LLVMMetadataRef way = LLVMDbgVariableRecordGetExpression(record);
            LLVMValueRef storage = sl_map_get(values, LLVMDbgVariableRecordGetValue(record, 0));
            bool indirect = way == in_private_memory(job, true);
            if (storage && (indirect || way == in_private_memory(job, false)))
                sl_declare_variable(job, copy, variable, storage, indirect);
        }
    }
}

static LLVMMetadataRef description_of(sl_job *job, LLVMValueRef global) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMMetadataRef variable = NULL;
    for (size_t i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == sl_metadata_kind(job, "dbg"))
            variable = LLVMDIGlobalVariableExpressionGetVariable(LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return variable;
}

/* Local memory and the program's variables have no fixed address, so each function gets those that it can see as
 * variables of its own. `owner` is the function's node for those that it declares, and null for the program's. */
static sl_status alias_globals(sl_copier *copier, LLVMValueRef copy, LLVMMetadataRef owner) {
    sl_job *job = copier->job;
    SL_EACH_GLOBAL (global, copier->linked) {
        LLVMMetadataRef variable = description_of(job, global);
        LLVMMetadataRef scope = variable ? LLVMDIVariableGetScope(variable) : NULL;
        if (!scope || (owner ? scope != owner : LLVMGetMetadataKind(scope) != LLVMDICompileUnitMetadataKind))
            continue;
        const char *name = sl_node_text(job, variable, SL_VARIABLE_NAME);
        if (!*name)
            continue;
        LLVMValueRef address;
        SL_TRY(sl_copy_global(copier, global, &address));
        sl_declare_alias(job, copy, name, sl_node_operand(job, variable, SL_VARIABLE_TYPE), address);
    }
    return SL_OK;
}

sl_status sl_copy_variables(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy, const sl_map *values) {
    sl_job *job = copier->job;
    copy_private_variables(job, original, copy, values);
    sl_enter_prologue(job, copy);
    SL_TRY(alias_globals(copier, copy, LLVMGetSubprogram(copy)));
    return alias_globals(copier, copy, NULL);
}
