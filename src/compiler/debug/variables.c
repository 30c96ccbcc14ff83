/* A function's variables are all declared at the end of its first block. */
#include "compiler/debug/lines.h"

#include <string.h>

void sl_enter_prologue(sl_job *job, LLVMValueRef function) {
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    sl_forget_line(job);
}

static LLVMValueRef end_of_entry(LLVMValueRef function) {
    return LLVMGetLastInstruction(LLVMGetEntryBasicBlock(function));
}

/* An address in a slot outlasts the registers, and each pass that moves what it points to finds it in the store. */
static LLVMValueRef keep_address(sl_job *job, LLVMValueRef address) {
    LLVMValueRef slot = sl_build_slot(job, LLVMTypeOf(address));
    LLVMBuildStore(job->builder, address, slot);
    return slot;
}

void sl_declare_variable(sl_job *job, LLVMValueRef function, LLVMMetadataRef variable, LLVMValueRef storage,
                         bool indirect) {
    enum { DW_OP_DEREF = 6 };
    if (LLVMIsAArgument(storage) && !indirect) {
        sl_enter_prologue(job, function);
        storage = keep_address(job, storage);
        indirect = true;
    }
    LLVMDIBuilderRef builder = sl_debug_builder(job);
    LLVMMetadataRef place = LLVMDIBuilderCreateDebugLocation(job->context, LLVMDIVariableGetLine(variable), 0,
                                                             LLVMDIVariableGetScope(variable), NULL);
    LLVMDIBuilderInsertDeclareRecordBefore(builder, storage, variable,
                                           LLVMDIBuilderCreateExpression(builder, &(uint64_t){DW_OP_DEREF}, indirect),
                                           place, end_of_entry(function));
}

static bool has_variable(sl_job *job, LLVMValueRef function, const char *name) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(end_of_entry(function)); record;
         record = LLVMGetNextDbgRecord(record)) {
        LLVMMetadataRef variable = LLVMDbgVariableRecordGetVariable(record);
        if (LLVMDIVariableGetScope(variable) == LLVMGetSubprogram(function) &&
            strcmp(sl_node_text(job, variable, SL_VARIABLE_NAME), name) == 0)
            return true;
    }
    return false;
}

void sl_declare_alias(sl_job *job, LLVMValueRef function, const char *name, LLVMMetadataRef type,
                      LLVMValueRef address) {
    if (!*name || has_variable(job, function, name))
        return;
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    LLVMMetadataRef variable =
        LLVMDIBuilderCreateAutoVariable(sl_debug_builder(job), scope, name, strlen(name), LLVMDIScopeGetFile(scope),
                                        LLVMDISubprogramGetLine(scope), type, false, LLVMDIFlagZero, 0);
    sl_declare_variable(job, function, variable, keep_address(job, address), true);
}
