/* Checks one instruction against its rule and hands it to the rule's handler. */
#include "compiler/spirv/blocks.h"

#include <string.h>

enum { RULE_OPCODES = 1 << 13 };

void sl_spirv_load_rules(sl_reader *reader) {
    const sl_rule *const tables[] = {sl_preamble_rules,   sl_type_rules,       sl_constant_rules,  sl_memory_rules,
                                     sl_arithmetic_rules, sl_conversion_rules, sl_composite_rules, sl_sync_rules,
                                     sl_group_rules,      sl_call_rules,       sl_flow_rules,      sl_image_rules};
    reader->rules = SL_NEW(reader->job->arena, const sl_rule *, RULE_OPCODES);
    for (size_t i = 0; i < SL_COUNT(tables); i++)
        for (const sl_rule *rule = tables[i]; rule->signature; rule++)
            reader->rules[rule->opcode] = rule;
}

/* Finds a definition. Outside functions it is translated on demand, since producers do not always keep the order. */
static sl_status find_translated(sl_reader *reader, uint32_t id, sl_inst **out) {
    SL_TRY(sl_spirv_find(reader, id, out));
    if ((*out)->function)
        return SL_OK;
    if ((*out)->state == SL_INST_BUSY)
        return sl_refuse("%%%u is defined in terms of itself", id);
    return sl_spirv_run(reader, *out);
}

sl_status sl_spirv_type(sl_reader *reader, uint32_t id, const sl_type **out) {
    sl_inst *def;
    SL_TRY(find_translated(reader, id, &def));
    if (!def->type || def->type_id)
        return sl_refuse("%%%u is not a type", id);
    *out = def->type;
    return SL_OK;
}

static sl_status find_value(sl_reader *reader, uint32_t id, sl_inst **out) {
    SL_TRY(find_translated(reader, id, out));
    const sl_inst *def = *out;
    if (def->function && def->function != reader->function && def->opcode != SpvOpFunction)
        return sl_refuse("%%%u belongs to another function", id);
    bool hoisted = def->opcode == SpvOpVariable;
    if (def->type_id &&
        (def->state != SL_INST_DONE || (def->block && !hoisted && !sl_spirv_dominates(def->block, reader->block))))
        return sl_refuse("%%%u is used where its definition does not dominate", id);
    if (def->opcode == SpvOpVariable && !def->is_value)
        return sl_refuse("the local variable \"%.700s\" cannot be imported", def->decorations->link_name);
    return def->is_value ? SL_OK : sl_refuse("%%%u is not a value", id);
}

sl_status sl_spirv_value(sl_reader *reader, uint32_t id, sl_inst **out) {
    SL_TRY(find_value(reader, id, out));
    return (*out)->built_in ? sl_refuse("%%%u points to a built-in variable, which can only be loaded", id) : SL_OK;
}

sl_status sl_spirv_number(sl_reader *reader, uint32_t id, uint64_t *out) {
    sl_inst *def;
    SL_TRY(sl_spirv_value(reader, id, &def));
    if (def->type->kind != SL_TYPE_INT || !LLVMIsAConstantInt(def->value))
        return sl_refuse("%%%u is not a constant integer", id);
    *out = LLVMConstIntGetZExtValue(def->value);
    return SL_OK;
}

#define KIND(name) (1U << SL_TYPE_##name)

/* What the letters of a signature stand for. */
static const struct {
    unsigned kinds;
    bool or_vector;
    const char *description;
} classes[] = {
    ['I'] = {KIND(INT), false, "an integer"},
    ['F'] = {KIND(FLOAT), false, "a floating-point number"},
    ['B'] = {KIND(BOOL), false, "a boolean"},
    ['i'] = {KIND(INT), true, "an integer or a vector of them"},
    ['f'] = {KIND(FLOAT), true, "a floating-point number or a vector of them"},
    ['b'] = {KIND(BOOL), true, "a boolean or a vector of them"},
    ['n'] = {KIND(INT) | KIND(BOOL), true, "an integer, a boolean or a vector of them"},
    ['c'] = {KIND(INT) | KIND(BOOL) | KIND(POINTER), true, "an integer or a vector of them"},
    ['x'] = {KIND(INT) | KIND(FLOAT), true, "a number or a vector of them"},
    ['p'] = {KIND(POINTER), false, "a pointer"},
    ['v'] = {KIND(VECTOR), false, "a vector"},
    ['a'] = {KIND(VOID) - 1, false, "of a type that has values"},
    ['*'] = {KIND(VOID) - 1, false, "of a type that has values"},
    ['o'] = {KIND(OPAQUE) - 1, false, "void or of a type that has values"},
};

static bool is_of_class(const sl_type *type, unsigned char letter) {
    return classes[letter].kinds >> (classes[letter].or_vector ? sl_component_type(type) : type)->kind & 1;
}

static uint64_t vector_length(const sl_type *type) {
    return type->kind == SL_TYPE_VECTOR ? type->count : 0;
}

static bool same_type(const sl_type *left, const sl_type *right) {
    return left && right && left->llvm == right->llvm && left->kind == right->kind;
}

static sl_status check_operand(const sl_step *step, const char *signature, uint32_t index, unsigned char letter) {
    const sl_type *type = step->defs[index]->type;
    uint32_t id = step->words[index];
    if (letter == '=')
        return same_type(type, step->type) ? SL_OK : sl_refuse("%%%u does not have the result's type", id);
    if (letter == '1')
        return same_type(type, step->defs[0]->type) ? SL_OK
                                                    : sl_refuse("%%%u and %%%u differ in type", step->words[0], id);
    if (!is_of_class(type, letter))
        return sl_refuse("%%%u is not %s", id, classes[letter].description);
    if (classes[letter].or_vector && step->type && classes[(unsigned char)signature[0]].or_vector &&
        vector_length(type) != vector_length(step->type))
        return sl_refuse("%%%u and the result differ in their number of components", id);
    return SL_OK;
}

static sl_status take_operands(sl_reader *reader, sl_step *step, const char *signature) {
    const char *letters = signature + 2;
    uint32_t fixed = (uint32_t)strcspn(letters, "*.");
    SL_TRY(sl_spirv_need_words(step->count, fixed));
    if (!letters[fixed] && step->count > fixed)
        return sl_refuse("it has %u operand words and takes only %u", step->count, fixed);
    step->defs = SL_NEW(reader->job->arena, sl_inst *, step->count);
    step->args = SL_NEW(reader->job->arena, LLVMValueRef, step->count);
    for (uint32_t i = 0; i < step->count; i++) {
        char letter = letters[SL_MIN(i, fixed)];
        if (letter == '#' || letter == '.')
            continue;
        SL_TRY((i == 0 ? find_value : sl_spirv_value)(reader, step->words[i], &step->defs[i]));
        step->args[i] = step->defs[i]->value;
        SL_TRY(check_operand(step, signature, i, letter));
    }
    return SL_OK;
}

static sl_status take_result_type(sl_reader *reader, sl_step *step, const sl_rule *rule) {
    unsigned char letter = rule->signature[0];
    if (letter == '-')
        return SL_OK;
    SL_TRY(sl_spirv_type(reader, step->inst->type_id, &step->type));
    if (!is_of_class(step->type, letter))
        return sl_refuse("its result is not %s", classes[letter].description);
    if (rule->places & SL_IN_MODULE)
        return SL_OK;
    SL_TRY(sl_spirv_check_value_type(step->type));
    reader->scalars += step->type->kind > SL_TYPE_VECTOR ? step->type->scalars : 0;
    if (reader->scalars > SL_SPIRV_MAX_ALL_SCALARS)
        return sl_refuse("the module's array and struct values have more than %d scalars", SL_SPIRV_MAX_ALL_SCALARS);
    return SL_OK;
}

static const char *unsupported_subject(SpvOp opcode) {
    static const char *const subjects[][2] = {
        {"Image", "image operations of this kind"},
        {"Pipe", "pipes"},
        {"ReserveId", "pipes"},
        {"Queue", "device-side queues"},
        {"Enqueue", "device-side queues"},
    };
    for (size_t i = 0; i < SL_COUNT(subjects); i++)
        if (strstr(SpvOpToString(opcode), subjects[i][0]))
            return subjects[i][1];
    return "instructions of this kind";
}

static sl_status find_rule(sl_reader *reader, SpvOp opcode, unsigned place, const sl_rule **out) {
    *out = (uint32_t)opcode < RULE_OPCODES ? reader->rules[opcode] : NULL;
    if (*out && (*out)->places & place)
        return SL_OK;
    if (place == SL_IN_SPEC_CONSTANT)
        return sl_refuse("operation %s cannot make a constant", sl_spirv_spell(reader, SpvOpToString(opcode), opcode));
    if (!*out)
        return sl_refuse("%s are not supported", unsupported_subject(opcode));
    return sl_refuse("it cannot stand %s a function", place == SL_IN_MODULE ? "outside" : "inside");
}

static sl_status record_result(sl_reader *reader, sl_step *step) {
    sl_inst *inst = step->inst;
    LLVMValueRef value = step->result;
    inst->type = step->type;
    if (inst->built_in) {
        inst->value = value;
        inst->is_value = true;
        return SL_OK;
    }
    if (!value && inst->opcode == SpvOpVariable)
        return SL_OK; /* An import of a local variable, which is refused only if it is used. */
    if ((value ? LLVMTypeOf(value) : LLVMVoidTypeInContext(reader->job->context)) != step->type->llvm)
        return sl_refuse("its result type does not follow from its operands");
    /* Left to the builder, arithmetic on addresses would fold into expressions that can double at each step. */
    if (value && reader->function && LLVMIsConstant(value) && !sl_spirv_is_plain(reader, value))
        value = LLVMBuildFreeze(reader->builder, value, "");
    inst->value = value;
    inst->is_value = step->type->kind != SL_TYPE_VOID;
    inst->is_volatile |= sl_has_decoration(inst, SL_DECOR_VOLATILE);
    return SL_OK;
}

sl_status sl_spirv_apply(sl_reader *reader, sl_step *step, unsigned place) {
    const sl_rule *rule;
    SL_TRY(find_rule(reader, step->opcode, place, &rule));
    SL_TRY(take_result_type(reader, step, rule));
    SL_TRY(take_operands(reader, step, rule->signature));
    step->variant = rule->variant;
    if (step->count && step->defs[0] && step->defs[0]->built_in)
        SL_TRY(sl_spirv_use_built_in(reader, step));
    else if (rule->handler)
        SL_TRY(rule->handler(reader, step));
    return step->type ? record_result(reader, step) : SL_OK;
}

sl_status sl_spirv_run(sl_reader *reader, sl_inst *inst) {
    if (inst->state == SL_INST_DONE)
        return SL_OK;
    const sl_inst *outer = reader->current;
    reader->current = inst;
    if (++reader->nesting > SL_SPIRV_MAX_NESTING)
        return sl_refuse("declarations name later ones more than %d deep", SL_SPIRV_MAX_NESTING);
    inst->state = SL_INST_BUSY;
    sl_step step = {.inst = inst, .opcode = inst->opcode, .words = inst->words, .count = inst->count};
    if (!sl_spirv_is_remark(reader, inst))
        SL_TRY(sl_spirv_apply(reader, &step, inst->function ? SL_IN_FUNCTION : SL_IN_MODULE));
    inst->state = SL_INST_DONE;
    reader->nesting--;
    reader->current = outer;
    return SL_OK;
}
