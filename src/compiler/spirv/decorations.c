/* Gathers names and decorations ahead of all else. Those that the reader does not know are hints: a decoration that
 * changes the meaning comes with a capability, which is refused. */
#include "compiler/spirv/reader.h"

/* Of SPV_INTEL_global_variable_decorations, which the SPIR-V headers never took in. */
enum { DECORATION_FIRST_HOST_ACCESS = 6147 };

const char *sl_spirv_name(const sl_inst *inst) {
    const sl_decorations *decorations = inst->decorations;
    if (decorations->name)
        return decorations->name;
    return decorations->link_name ? decorations->link_name : "";
}

const char *sl_spirv_symbol(sl_reader *reader, const sl_inst *inst) {
    return sl_program_symbol(reader->job, inst->offset, sl_spirv_name(inst));
}

sl_status sl_spirv_check_alignment(uint64_t alignment) {
    if (alignment && !sl_is_power_of_two(alignment))
        return sl_refuse("alignment %zu is not a power of two", alignment);
    return SL_OK;
}

/* Producers leave names and decorations on ids that they have removed, so a missing target is no fault. */
static void add(sl_reader *reader, uint32_t id, const sl_decorations *more) {
    sl_inst *target = id < reader->bound ? reader->ids[id] : NULL;
    if (!target)
        return;
    sl_decorations *all = sl_arena_copy(reader->job->arena, target->decorations, sizeof *all);
    all->flags |= more->flags;
    all->built_in = more->flags & SL_DECOR_BUILT_IN ? more->built_in : all->built_in;
    all->spec_id = more->flags & SL_DECOR_SPEC_ID ? more->spec_id : all->spec_id;
    all->rounding = more->flags & SL_DECOR_ROUNDING ? more->rounding : all->rounding;
    all->alignment = SL_MAX(all->alignment, more->alignment);
    all->fast_math |= more->fast_math;
    all->name = more->name ? more->name : all->name;
    all->host_name = more->host_name ? more->host_name : all->host_name;
    all->linkage = more->link_name ? more->linkage : all->linkage;
    all->link_name = more->link_name ? more->link_name : all->link_name;
    target->decorations = all;
}

static uint32_t flag_of(SpvDecoration decoration) {
    switch (decoration) {
    case SpvDecorationBuiltIn: return SL_DECOR_BUILT_IN;
    case SpvDecorationSpecId: return SL_DECOR_SPEC_ID;
    case SpvDecorationFPRoundingMode: return SL_DECOR_ROUNDING;
    case SpvDecorationSaturatedConversion: return SL_DECOR_SATURATED;
    case SpvDecorationCPacked: return SL_DECOR_PACKED;
    case SpvDecorationConstant: return SL_DECOR_CONSTANT;
    case SpvDecorationVolatile: return SL_DECOR_VOLATILE;
    case SpvDecorationRestrict: return SL_DECOR_RESTRICT;
    case SpvDecorationNoContraction: return SL_DECOR_NO_CONTRACTION;
    case SpvDecorationNoSignedWrap: return SL_DECOR_NO_SIGNED_WRAP;
    case SpvDecorationNoUnsignedWrap: return SL_DECOR_NO_UNSIGNED_WRAP;
    case SpvDecorationReferencedIndirectlyINTEL: return SL_DECOR_INDIRECT;
    default: return 0;
    }
}

static sl_status read_linkage(const sl_inst *inst, sl_decorations *out) {
    uint32_t next;
    SL_TRY(sl_spirv_string(inst, 2, &out->link_name, &next));
    SL_TRY(sl_spirv_need_words(inst->count, next + 1));
    out->linkage = inst->words[next] == SpvLinkageTypeExport   ? SL_LINK_EXPORT
                   : inst->words[next] == SpvLinkageTypeImport ? SL_LINK_IMPORT
                                                               : SL_LINK_ONCE;
    return SL_OK;
}

/* The field that takes a decoration's one operand, or NULL. */
static uint32_t *field_of(SpvDecoration decoration, sl_decorations *decorations, uint32_t *attribute) {
    switch (decoration) {
    case SpvDecorationBuiltIn: return &decorations->built_in;
    case SpvDecorationSpecId: return &decorations->spec_id;
    case SpvDecorationFPRoundingMode: return &decorations->rounding;
    case SpvDecorationAlignment: return &decorations->alignment;
    case SpvDecorationFPFastMathMode: return &decorations->fast_math;
    case SpvDecorationFuncParamAttr: return attribute;
    default: return NULL;
    }
}

static sl_status read_decoration(const sl_inst *inst, sl_decorations *out) {
    SL_TRY(sl_spirv_need_words(inst->count, 2));
    SpvDecoration decoration = inst->words[1];
    if (decoration == SpvDecorationLinkageAttributes)
        return read_linkage(inst, out);
    if (decoration == SpvDecorationHostAccessINTEL || inst->words[1] == DECORATION_FIRST_HOST_ACCESS)
        return sl_spirv_string(inst, 3, &out->host_name, NULL);
    uint32_t attribute = SpvFunctionParameterAttributeMax;
    uint32_t *field = field_of(decoration, out, &attribute);
    if (field) {
        SL_TRY(sl_spirv_need_words(inst->count, 3));
        *field = inst->words[2];
    }
    out->flags = flag_of(decoration) | (attribute == SpvFunctionParameterAttributeByVal ? SL_DECOR_BY_VALUE : 0) |
                 (attribute == SpvFunctionParameterAttributeNoAlias ? SL_DECOR_RESTRICT : 0);
    if (out->rounding > SpvFPRoundingModeRTN)
        return sl_refuse("rounding mode %u is unknown", out->rounding);
    if (out->alignment == (uint32_t)INT8_MIN) /* Clang 22 extends the sign of double16's alignment from a byte. */
        out->alignment = SL_MAX_ALIGNMENT;
    return sl_spirv_check_alignment(out->alignment);
}

/* The constant is not translated yet, so only a plain one can be read. */
static sl_status read_alignment_id(sl_reader *reader, const sl_inst *inst, sl_decorations *out) {
    SL_TRY(sl_spirv_need_words(inst->count, 3));
    sl_inst *constant;
    SL_TRY(sl_spirv_find(reader, inst->words[2], &constant));
    if (constant->opcode != SpvOpConstant || constant->count == 0)
        return sl_refuse("%%%u is not an OpConstant", constant->id);
    out->alignment = constant->words[0];
    return sl_spirv_check_alignment(out->alignment);
}

static sl_status decorate_group(sl_reader *reader, const sl_inst *inst) {
    sl_inst *group;
    SL_TRY(sl_spirv_need_words(inst->count, 1));
    SL_TRY(sl_spirv_find(reader, inst->words[0], &group));
    if (group->opcode != SpvOpDecorationGroup)
        return sl_refuse("%%%u is not a decoration group", group->id);
    sl_decorations shared = *group->decorations;
    shared.name = NULL;
    for (uint32_t i = 1; i < inst->count; i++)
        add(reader, inst->words[i], &shared);
    return SL_OK;
}

static sl_status annotate(sl_reader *reader, const sl_inst *inst) {
    sl_decorations one = {0};
    if (inst->opcode == SpvOpName)
        SL_TRY(sl_spirv_string(inst, 1, &one.name, NULL));
    else if (inst->opcode == SpvOpDecorate)
        SL_TRY(read_decoration(inst, &one));
    else if (inst->opcode == SpvOpDecorateId && inst->count > 1 && inst->words[1] == SpvDecorationAlignmentId)
        SL_TRY(read_alignment_id(reader, inst, &one));
    else
        return inst->opcode == SpvOpGroupDecorate ? decorate_group(reader, inst) : SL_OK;
    add(reader, inst->words[0], &one);
    return SL_OK;
}

sl_status sl_spirv_decorate(sl_reader *reader) {
    for (const sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        reader->current = inst;
        SL_TRY(annotate(reader, inst));
    }
    return SL_OK;
}
