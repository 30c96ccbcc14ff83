#include "compiler/debug/lines.h"

#include <string.h>

LLVMMetadataRef sl_node_operand(sl_job *job, LLVMMetadataRef node, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(LLVMMetadataAsValue(job->context, node), index);
    return operand ? LLVMValueAsMetadata(operand) : NULL;
}

const char *sl_node_text(sl_job *job, LLVMMetadataRef node, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(LLVMMetadataAsValue(job->context, node), index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return text ? sl_arena_printf(job->arena, "%.*s", (int)length, text) : "";
}

const char *sl_file_name(sl_job *job, LLVMMetadataRef file) {
    const char *name = file ? sl_node_text(job, file, SL_FILE_NAME) : "";
    return strncmp(name, "./", 2) == 0 ? name + 2 : name;
}

/* A file that #line names has no checksum, and the text of the one that names it. */
bool sl_is_embedded(sl_job *job, LLVMMetadataRef file) {
    unsigned length = 0;
    LLVMDIFileGetSource(file, &length);
    return length && *sl_file_name(job, file) != '/' && sl_node_operand(job, file, SL_FILE_CHECKSUM);
}

LLVMMetadataRef sl_subprogram_around(sl_job *job, LLVMMetadataRef scope) {
    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = sl_node_operand(job, scope, SL_SCOPE_PARENT);
    return scope;
}

sl_lines sl_lines_of(sl_job *job, LLVMValueRef inst) {
    sl_lines lines = {0};
    for (LLVMMetadataRef place = LLVMInstructionGetDebugLoc(inst); place; place = LLVMDILocationGetInlinedAt(place)) {
        LLVMMetadataRef scope = LLVMDILocationGetScope(place);
        if (LLVMDILocationGetLine(place))
            SL_PUSH(job->arena, &lines,
                    (sl_line){sl_file_name(job, LLVMDIScopeGetFile(scope)),
                              sl_node_text(job, sl_subprogram_around(job, scope), SL_SUBPROGRAM_NAME),
                              LLVMDILocationGetLine(place), LLVMDILocationGetColumn(place)});
    }
    return lines;
}

void sl_drop_debug_info(sl_job *job) {
    if (sl_has_debug_info(job))
        LLVMStripModuleDebugInfo(job->module);
    sl_forget_line(job);
}

static void add_flag(sl_job *job, const char *name, unsigned value) {
    LLVMAddModuleFlag(job->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(sl_i32(job, value)));
}

LLVMDIBuilderRef sl_debug_builder(sl_job *job) {
    if (!sl_has_debug_info(job)) {
        add_flag(job, "Debug Info Version", LLVMDebugMetadataVersion());
        add_flag(job, "Dwarf Version", 4); /* Version 5 would hold the source's text, in a form that gdb lacks. */
    }
    if (!job->debug_builder)
        job->debug_builder = LLVMCreateDIBuilder(job->module);
    return job->debug_builder;
}
