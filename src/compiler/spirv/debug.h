/* Reads a module's debug information, in any of the instruction sets that producers use for it. It never refuses a
 * module: whatever is malformed is taken as absent. */
#pragma once

#include "compiler/debug/lines.h"
#include "compiler/spirv/reader.h"

/* The sets agree on these numbers, and on the operands that are read here unless the code says otherwise. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#define SL_DEBUG_OP(name) NonSemanticShaderDebugInfo100Debug##name

enum { SL_MAX_DEBUG_DEPTH = 200 }; /* Of scopes, inlined calls and types. */

/* A debug instruction. Its operands are numbered from the one after its operation. */
typedef struct {
    sl_reader *reader;
    const sl_inst *inst; /* Null for any other instruction, whose operands then all read as absent. */
    uint32_t op;
    bool has_constants; /* Its numbers are the ids of constants, and not literals. */
    bool is_200;        /* Of NonSemantic.Shader.DebugInfo.200. */
} sl_remark;

typedef struct sl_spirv_debug {
    sl_debug_level level;
    LLVMMetadataRef unit;
    SL_LIST(sl_remark) globals;
    sl_map nodes, types; /* By the instruction that describes each. */
    sl_map owners;       /* For a subprogram, the function that has it. */
    /* Of the function that is being translated. */
    LLVMMetadataRef own; /* Its subprogram, or null if it has no lines. */
    LLVMMetadataRef scope, inlined_at, file;
    uint32_t line, column;
} sl_spirv_debug;

static inline const sl_inst *sl_spirv_lookup(const sl_reader *reader, uint32_t id) {
    return id < reader->bound ? reader->ids[id] : NULL;
}

sl_remark sl_remark_of(sl_reader *reader, const sl_inst *inst);
uint32_t sl_remark_count(sl_remark remark);
/* These give null, zero or an empty text for an operand that is absent. */
const sl_inst *sl_remark_inst(sl_remark remark, uint32_t index);
sl_remark sl_remark_operand(sl_remark remark, uint32_t index);
uint64_t sl_remark_constant(sl_remark remark, uint32_t index);
uint32_t sl_remark_number(sl_remark remark, uint32_t index);
const char *sl_remark_text(sl_remark remark, uint32_t index);
LLVMMetadataRef sl_remark_file(sl_remark remark, uint32_t index);
/* The file that an OpString or a DebugSource names. */
LLVMMetadataRef sl_spirv_file(sl_reader *reader, uint32_t id);

/* debug_lines.c: the translator calls these only if the linker has a `debug`. */
void sl_spirv_begin_lines(sl_reader *reader);
/* Sees each instruction of a block, from its label on, and gives the builder its line. */
void sl_spirv_follow_lines(sl_reader *reader, const sl_inst *inst);
/* The node of a function or a lexical block, or null. */
LLVMMetadataRef sl_spirv_scope(sl_remark scope, unsigned depth);

/* debug_types.c: null for what is no type, or void. */
LLVMMetadataRef sl_spirv_debug_type(sl_remark type, unsigned depth);

/* debug_variables.c: the first follows the module's declarations, and the second a function's body. */
void sl_spirv_list_debug_globals(sl_reader *reader);
void sl_spirv_declare_variables(sl_reader *reader);
