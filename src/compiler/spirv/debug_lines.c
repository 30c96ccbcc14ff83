/* Turns lines, scopes and inlined calls into LLVM's locations. LLVM insists that each location leads back to the
 * subprogram of its own function, so a scope that does not is left out. */
#include "compiler/spirv/blocks.h"
#include "compiler/spirv/debug.h"

#include <string.h>

static LLVMDWARFSourceLanguage language_of(const sl_reader *reader) {
    for (const sl_inst *inst = reader->insts; inst < reader->end && !inst->function; inst++)
        if (inst->opcode == SpvOpSource && inst->count && inst->words[0] == SpvSourceLanguageOpenCL_C)
            return LLVMDWARFSourceLanguageOpenCL;
    return LLVMDWARFSourceLanguageC_plus_plus_14;
}

static LLVMMetadataRef make_subprogram(sl_reader *reader, const char *name, const char *link_name, LLVMMetadataRef file,
                                       uint32_t line, LLVMMetadataRef result) {
    static const char producer[] = "Sealevel";
    sl_spirv_debug *debug = reader->linker->debug;
    LLVMDIBuilderRef builder = sl_debug_builder(reader->job);
    if (!debug->unit)
        debug->unit =
            LLVMDIBuilderCreateCompileUnit(builder, language_of(reader), file, producer, strlen(producer), false, "", 0,
                                           0, "", 0, LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, &result, 1, LLVMDIFlagZero);
    return LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), link_name, strlen(link_name), file, line,
                                       type, false, true, line, LLVMDIFlagZero, false);
}

static LLVMMetadataRef make_function(sl_remark function) {
    enum { NAME, TYPE, SOURCE, LINE, LINK_NAME = 6, TYPE_RESULT = 1 };
    LLVMMetadataRef file = sl_remark_file(function, SOURCE), result = NULL;
    if (!file)
        return NULL;
    if (function.reader->linker->debug->level == SL_DEBUG_VARIABLES)
        result = sl_spirv_debug_type(sl_remark_operand(sl_remark_operand(function, TYPE), TYPE_RESULT), 0);
    return make_subprogram(function.reader, sl_remark_text(function, NAME), sl_remark_text(function, LINK_NAME), file,
                           sl_remark_number(function, LINE), result);
}

static LLVMMetadataRef make_scope(sl_remark scope, unsigned depth) {
    enum { BLOCK_SOURCE, BLOCK_LINE, BLOCK_COLUMN, BLOCK_PARENT, DISCRIMINATOR_PARENT = 2 };
    if (scope.op == SL_DEBUG_OP(Function))
        return make_function(scope);
    if (scope.op == SL_DEBUG_OP(LexicalBlockDiscriminator))
        return sl_spirv_scope(sl_remark_operand(scope, DISCRIMINATOR_PARENT), depth + 1);
    LLVMMetadataRef file = sl_remark_file(scope, BLOCK_SOURCE);
    LLVMMetadataRef parent = sl_spirv_scope(sl_remark_operand(scope, BLOCK_PARENT), depth + 1);
    if (!parent || !file || !sl_remark_number(scope, BLOCK_LINE))
        return parent;
    return LLVMDIBuilderCreateLexicalBlock(sl_debug_builder(scope.reader->job), parent, file,
                                           sl_remark_number(scope, BLOCK_LINE),
                                           (uint16_t)sl_remark_number(scope, BLOCK_COLUMN));
}

LLVMMetadataRef sl_spirv_scope(sl_remark scope, unsigned depth) {
    if (scope.op < SL_DEBUG_OP(Function) || scope.op > SL_DEBUG_OP(LexicalBlockDiscriminator) ||
        depth > SL_MAX_DEBUG_DEPTH)
        return NULL;
    sl_map *nodes = &scope.reader->linker->debug->nodes;
    if (!sl_map_get(nodes, scope.inst))
        sl_map_put(nodes, scope.inst, make_scope(scope, depth));
    return sl_map_get(nodes, scope.inst);
}

/* Only version 200 has a column, which comes second. */
static LLVMMetadataRef inlined_call(sl_remark call, unsigned depth) {
    if (call.op != SL_DEBUG_OP(InlinedAt) || depth > SL_MAX_DEBUG_DEPTH)
        return NULL;
    sl_map *nodes = &call.reader->linker->debug->nodes;
    LLVMMetadataRef scope = sl_spirv_scope(sl_remark_operand(call, 1 + call.is_200), 0);
    if (scope && !sl_map_get(nodes, call.inst))
        sl_map_put(nodes, call.inst,
                   LLVMDIBuilderCreateDebugLocation(call.reader->job->context, sl_remark_number(call, 0),
                                                    call.is_200 ? sl_remark_number(call, 1) : 0, scope,
                                                    inlined_call(sl_remark_operand(call, 2 + call.is_200), depth + 1)));
    return sl_map_get(nodes, call.inst);
}

/* The subprogram that the current scope leads back to, or null. */
static LLVMMetadataRef outermost(sl_job *job, const sl_spirv_debug *debug) {
    LLVMMetadataRef scope = debug->scope;
    for (LLVMMetadataRef call = debug->inlined_at; scope && call; call = LLVMDILocationGetInlinedAt(call))
        scope = LLVMDILocationGetScope(call);
    return scope ? sl_subprogram_around(job, scope) : NULL;
}

/* A line and a scope both end with their block. Gives whether the instruction is one that sets the scope. */
static bool take_remark(sl_reader *reader, const sl_inst *inst) {
    enum { LINE_SOURCE, LINE_FIRST, LINE_COLUMN = 3 };
    sl_spirv_debug *debug = reader->linker->debug;
    sl_remark remark = sl_remark_of(reader, inst);
    if (inst->opcode == SpvOpLine && inst->count >= 3) {
        debug->file = sl_spirv_file(reader, inst->words[0]);
        debug->line = inst->words[1];
        debug->column = inst->words[2];
    } else if (remark.op == SL_DEBUG_OP(Line)) {
        debug->file = sl_remark_file(remark, LINE_SOURCE);
        debug->line = sl_remark_number(remark, LINE_FIRST);
        debug->column = sl_remark_number(remark, LINE_COLUMN);
    } else if (inst->opcode == SpvOpNoLine || inst->opcode == SpvOpLabel || remark.op == SL_DEBUG_OP(NoLine)) {
        debug->file = NULL;
    }
    if (remark.op != SL_DEBUG_OP(Scope) && remark.op != SL_DEBUG_OP(NoScope) && inst->opcode != SpvOpLabel)
        return false;
    debug->scope = sl_spirv_scope(sl_remark_operand(remark, 0), 0);
    debug->inlined_at = inlined_call(sl_remark_operand(remark, 1), 0);
    return true;
}

/* The function has the subprogram of its first scope. If it only has lines, one is made up. */
void sl_spirv_begin_lines(sl_reader *reader) {
    sl_spirv_debug *debug = reader->linker->debug;
    sl_function *function = reader->function;
    LLVMMetadataRef first_file = NULL;
    uint32_t first_line = 0;
    debug->own = NULL;
    for (const sl_inst *inst = function->body; inst < function->last && !debug->own; inst++) {
        LLVMMetadataRef subprogram = take_remark(reader, inst) ? outermost(reader->job, debug) : NULL;
        if (subprogram && !sl_map_get(&debug->owners, subprogram))
            debug->own = subprogram;
        if (!first_file) {
            first_file = debug->file;
            first_line = debug->line;
        }
    }
    if (!debug->own && first_file)
        debug->own = make_subprogram(reader, sl_spirv_name(function->first), "", first_file, first_line, NULL);
    if (!debug->own)
        return;
    sl_map_put(&debug->owners, debug->own, function);
    LLVMSetSubprogram(function->llvm, debug->own);
}

/* A debugger stops at a function's first line, and by then the parameters must be in their variables. */
static bool is_prologue(const sl_reader *reader, const sl_inst *inst) {
    if (inst->opcode != SpvOpStore || inst->count < 2 || reader->block->label != reader->function->body)
        return inst->opcode == SpvOpVariable;
    const sl_inst *target = sl_spirv_lookup(reader, inst->words[0]), *stored = sl_spirv_lookup(reader, inst->words[1]);
    return target && LLVMIsAAllocaInst(target->value) && stored && LLVMIsAArgument(stored->value);
}

static LLVMMetadataRef location(sl_job *job, const sl_spirv_debug *debug) {
    LLVMMetadataRef scope = debug->scope ? debug->scope : debug->own;
    if (debug->file && debug->file != LLVMDIScopeGetFile(scope))
        scope = LLVMDIBuilderCreateLexicalBlockFile(sl_debug_builder(job), scope, debug->file, 0);
    return LLVMDIBuilderCreateDebugLocation(job->context, debug->file ? debug->line : 0,
                                            debug->file ? debug->column : 0, scope,
                                            debug->scope ? debug->inlined_at : NULL);
}

void sl_spirv_follow_lines(sl_reader *reader, const sl_inst *inst) {
    sl_spirv_debug *debug = reader->linker->debug;
    if (!debug->own)
        return;
    if (take_remark(reader, inst) && outermost(reader->job, debug) != debug->own)
        debug->scope = NULL;
    if (inst->opcode == SpvOpLabel || sl_spirv_is_remark(reader, inst))
        return;
    /* A call must have a location, even if its line is not known. */
    bool located = (debug->file && !is_prologue(reader, inst)) || inst->opcode == SpvOpFunctionCall;
    LLVMSetCurrentDebugLocation2(reader->builder, located ? location(reader->job, debug) : NULL);
}
