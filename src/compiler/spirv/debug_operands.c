/* The operands of debug instructions, none of which has been checked. */
#include "compiler/spirv/debug.h"

#include <string.h>

enum { FIRST_OPERAND = 2 }; /* After the set and the operation. */

sl_remark sl_remark_of(sl_reader *reader, const sl_inst *inst) {
    static const char shader[] = "NonSemantic.Shader.DebugInfo.";
    sl_remark none = {.reader = reader, .op = UINT32_MAX};
    bool is_extended = inst && (inst->opcode == SpvOpExtInst || inst->opcode == SpvOpExtInstWithForwardRefsKHR);
    if (!is_extended || inst->count < FIRST_OPERAND || !sl_spirv_is_remark(reader, inst))
        return none;
    const char *set = (const char *)reader->ids[inst->words[0]]->words;
    bool has_constants = strncmp(set, shader, strlen(shader)) == 0;
    if (!has_constants && strncmp(set, "NonSemantic.", strlen("NonSemantic.")) == 0)
        return none;
    return (sl_remark){reader, inst, inst->words[1], has_constants, has_constants && set[strlen(shader)] == '2'};
}

uint32_t sl_remark_count(sl_remark remark) {
    return remark.inst ? remark.inst->count - FIRST_OPERAND : 0;
}

static uint32_t word_of(sl_remark remark, uint32_t index) {
    return index < sl_remark_count(remark) ? remark.inst->words[FIRST_OPERAND + index] : 0;
}

const sl_inst *sl_remark_inst(sl_remark remark, uint32_t index) {
    return sl_spirv_lookup(remark.reader, word_of(remark, index));
}

sl_remark sl_remark_operand(sl_remark remark, uint32_t index) {
    return sl_remark_of(remark.reader, sl_remark_inst(remark, index));
}

uint64_t sl_remark_constant(sl_remark remark, uint32_t index) {
    const sl_inst *constant = sl_remark_inst(remark, index);
    uint64_t value = 0;
    if (constant && constant->opcode == SpvOpConstant)
        memcpy(&value, constant->words, SL_MIN(constant->count * sizeof(uint32_t), sizeof value));
    return value;
}

uint32_t sl_remark_number(sl_remark remark, uint32_t index) {
    return remark.has_constants ? (uint32_t)sl_remark_constant(remark, index) : word_of(remark, index);
}

static const char *text_of(const sl_inst *string) {
    const char *text;
    return string && string->opcode == SpvOpString && sl_spirv_string(string, 0, &text, NULL) == SL_OK ? text : "";
}

const char *sl_remark_text(sl_remark remark, uint32_t index) {
    return text_of(sl_remark_inst(remark, index));
}

LLVMMetadataRef sl_spirv_file(sl_reader *reader, uint32_t id) {
    const sl_inst *inst = sl_spirv_lookup(reader, id);
    sl_remark source = sl_remark_of(reader, inst);
    const char *name = source.op == SL_DEBUG_OP(Source) ? sl_remark_text(source, 0) : text_of(inst);
    return *name ? LLVMDIBuilderCreateFile(sl_debug_builder(reader->job), name, strlen(name), "", 0) : NULL;
}

LLVMMetadataRef sl_remark_file(sl_remark remark, uint32_t index) {
    return sl_spirv_file(remark.reader, word_of(remark, index));
}
