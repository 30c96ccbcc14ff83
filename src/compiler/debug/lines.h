/* Source lines on the scalar form, as LLVM's debug locations. A program has them only if its sl_source asked for them.
 * They last through inlining and optimisation, up to the end of sl_prepare_kernel.
 *
 * What the builder makes gets the line of the instruction that it was last put before, or last split a block at. */
#pragma once

#include "compiler/ir/build.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
    const char *file, *function;
    uint32_t line, column; /* The column may be zero. */
} sl_line;

typedef SL_LIST(sl_line) sl_lines;

/* Where an instruction came from, and then each call through which it was inlined, up to the kernel. Places with no
 * known line are left out, so a built-in function's code is at its call, and the list may be empty. */
sl_lines sl_lines_of(sl_job *job, LLVMValueRef inst);

/* Ends the builder's line. It must not follow the builder into another function. */
static inline void sl_forget_line(sl_job *job) {
    LLVMSetCurrentDebugLocation2(job->builder, NULL);
}

static inline bool sl_has_debug_info(const sl_job *job) {
    return LLVMGetModuleDebugMetadataVersion(job->module) != 0;
}

void sl_drop_debug_info(sl_job *job);

/* For job->module, which the first call marks as having debug information. */
LLVMDIBuilderRef sl_debug_builder(sl_job *job);

/* The operands of LLVM's nodes for which its C interface has no function. */
enum {
    SL_SCOPE_PARENT = 1,
    SL_SUBPROGRAM_NAME = 2,
    SL_SUBPROGRAM_LINK_NAME = 3,
    SL_VARIABLE_NAME = 1,
    SL_VARIABLE_TYPE = 3,
    SL_FILE_NAME = 0,
    SL_FILE_CHECKSUM = 2,
    SL_UNIT_VARIABLES = 6,
};

/* These give null, or an empty text, for an operand that is not set. */
LLVMMetadataRef sl_node_operand(sl_job *job, LLVMMetadataRef node, unsigned index);
const char *sl_node_text(sl_job *job, LLVMMetadataRef node, unsigned index);

const char *sl_file_name(sl_job *job, LLVMMetadataRef file);
/* Whether the node holds the file's text, and its name is one within SL_SOURCE_FOLDER. */
bool sl_is_embedded(sl_job *job, LLVMMetadataRef file);

/* The function's node that a scope lies in. */
LLVMMetadataRef sl_subprogram_around(sl_job *job, LLVMMetadataRef scope);

/* variables.c: puts the builder where it runs ahead of a function's first line. */
void sl_enter_prologue(sl_job *job, LLVMValueRef function);

/* Tells the debugger that a variable of a finished function lies in `storage`, which is a slot or a parameter, or at
 * the address that a slot holds. */
void sl_declare_variable(sl_job *job, LLVMValueRef function, LLVMMetadataRef variable, LLVMValueRef storage,
                         bool indirect);

/* Gives a function a variable that lies elsewhere, unless one of its own has the name. The builder is in its prologue.
 */
void sl_declare_alias(sl_job *job, LLVMValueRef function, const char *name, LLVMMetadataRef type, LLVMValueRef address);
