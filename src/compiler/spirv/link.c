/* Names that modules import and export. All modules are read into one LLVM module, and an import is replaced by its
 * definition where it is used. The modules of a unit see each other's names; between units, the core has chosen. */
#include "compiler/spirv/reader.h"

#include <string.h>

/* LLVM keeps one copy of each such string, so its address can be a key. */
static const void *key_of(const sl_linker *linker, const char *name) {
    return LLVMMDStringInContext2(linker->job->context, name, strlen(name));
}

static bool is_function(const sl_inst *inst) {
    return inst->opcode == SpvOpFunction;
}

/* Local variables belong to a work-group and built-in ones to a work-item, so neither kind is shared. */
static bool is_program_scope(const sl_inst *inst) {
    return is_function(inst) ||
           (inst->opcode == SpvOpVariable && !inst->function && inst->count &&
            inst->words[0] != SpvStorageClassWorkgroup && !sl_has_decoration(inst, SL_DECOR_BUILT_IN));
}

/* A function's body counts for more than its decoration. The Khronos translator exports its helpers from every module
 * that needs them. */
static sl_linkage linkage_of(const sl_inst *inst) {
    sl_linkage linkage = inst->decorations->linkage;
    if (linkage == SL_LINK_INTERNAL || !is_program_scope(inst))
        return SL_LINK_INTERNAL;
    if (is_function(inst) && !inst->function->body)
        return SL_LINK_IMPORT;
    bool is_helper = strncmp(inst->decorations->link_name, "spirv.", strlen("spirv.")) == 0;
    return is_function(inst) && (linkage == SL_LINK_IMPORT || is_helper) ? SL_LINK_ONCE : linkage;
}

static sl_status refuse_two_kinds(const char *name) {
    return sl_refuse("\"%.700s\" names both a function and a variable", name);
}

static sl_status claim(sl_reader *reader, sl_inst *inst) {
    sl_map *scope = &reader->linker->scopes[reader->unit];
    const void *key = key_of(reader->linker, inst->decorations->link_name);
    sl_definition *held = sl_map_get(scope, key);
    reader->current = inst;
    if (held && held->inst->opcode != inst->opcode)
        return refuse_two_kinds(inst->decorations->link_name);
    if (held && held->reader != reader && is_function(inst) && linkage_of(held->inst) == SL_LINK_EXPORT &&
        linkage_of(inst) == SL_LINK_EXPORT)
        return sl_refuse("\"%.700s\" is exported by module %u too", inst->decorations->link_name, held->reader->number);
    if (!held)
        sl_map_put(scope, key, held = SL_NEW(reader->job->arena, sl_definition, 1));
    if (!held->inst || linkage_of(inst) > linkage_of(held->inst))
        *held = (sl_definition){.reader = reader, .inst = inst};
    return SL_OK;
}

sl_status sl_spirv_claim_names(sl_reader *reader) {
    for (sl_inst *inst = reader->insts; inst < reader->end; inst++)
        if (linkage_of(inst) != SL_LINK_INTERNAL)
            SL_TRY(claim(reader, inst));
    return SL_OK;
}

static sl_status bind_unit(sl_linker *linker, const sl_unit *unit) {
    for (uint32_t i = 0; i < unit->program->symbol_count; i++) {
        const sl_symbol *symbol = &unit->program->symbols[i];
        if (!unit->providers[i])
            continue;
        const void *key = key_of(linker, symbol->name);
        sl_definition *definition = sl_map_get(&linker->scopes[unit->providers[i]->index], key);
        if (!definition || is_function(definition->inst) != symbol->is_function)
            return refuse_two_kinds(symbol->name);
        sl_map_put(&linker->scopes[unit->index], key, definition);
    }
    return SL_OK;
}

sl_status sl_spirv_bind_units(sl_linker *linker) {
    linker->current = NULL;
    for (uint32_t i = 0; linker->interface.has_units && i < linker->readers.count; i++)
        if (linker->readers.items[i]->number == 0)
            SL_TRY(bind_unit(linker, linker->readers.items[i]->source->unit));
    return SL_OK;
}

static sl_definition *look_up(const sl_reader *reader, const sl_inst *inst) {
    if (linkage_of(inst) == SL_LINK_INTERNAL)
        return NULL;
    return sl_map_get(&reader->linker->scopes[reader->unit], key_of(reader->linker, inst->decorations->link_name));
}

/* DPC++ copies an exported variable into every module that it splits a program into, and may link those again. */
sl_definition *sl_spirv_definition(const sl_reader *reader, const sl_inst *inst) {
    sl_definition *definition = look_up(reader, inst);
    return definition && linkage_of(inst) == SL_LINK_EXPORT && definition->reader == reader ? NULL : definition;
}

bool sl_spirv_is_replaced(const sl_reader *reader, const sl_inst *inst) {
    const sl_definition *definition = sl_spirv_definition(reader, inst);
    return definition && definition->inst != inst;
}

LLVMValueRef sl_spirv_placeholder(sl_definition *definition) {
    sl_job *job = definition->reader->job;
    if (!definition->placeholder)
        definition->placeholder = LLVMAddGlobalInAddressSpace(
            job->module, sl_int(job, 8), sl_spirv_symbol(definition->reader, definition->inst), SL_SPACE_GLOBAL);
    return definition->placeholder;
}

/* It is never null, and it is even, as C++ keeps a flag in the lowest bit of a pointer to a member function. */
uint64_t sl_spirv_function_number(const sl_function *function) {
    return (function->reader->checksum | UINT64_C(1) << 60) * 2 ^ function->first->id * UINT64_C(2);
}

static void add_symbol(sl_reader *reader, const sl_inst *inst, sl_symbol symbol, LLVMValueRef variable) {
    symbol.name = symbol.linkage == SL_LINK_INTERNAL
                      ? sl_arena_printf(reader->job->arena, "\1%u.%u", reader->number, inst->id)
                      : inst->decorations->link_name;
    symbol.unit = reader->unit;
    symbol.is_function = is_function(inst);
    /* A unit's own program has all of its definitions already. */
    if (variable && reader->linker->interface.has_units && !LLVMIsGlobalConstant(variable)) {
        LLVMSetInitializer(variable, NULL);
        symbol.linkage = SL_LINK_IMPORT;
    }
    if (symbol.linkage == SL_LINK_IMPORT || !reader->linker->interface.has_units)
        SL_PUSH(reader->job->arena, &reader->linker->interface.symbols, (sl_symbol_source){symbol, variable});
}

static void list_import(sl_reader *reader, const sl_inst *inst, const sl_definition *definition) {
    bool is_named = definition->placeholder && LLVMGetFirstUse(definition->placeholder);
    if (definition->placeholder && !is_named)
        LLVMDeleteGlobal(definition->placeholder);
    if (is_named || definition->is_called)
        add_symbol(reader, inst, (sl_symbol){.linkage = SL_LINK_IMPORT}, is_named ? definition->placeholder : NULL);
}

static void list_function(sl_reader *reader, const sl_inst *inst, sl_linkage linkage) {
    sl_call_target target = {inst->function->llvm, sl_spirv_function_number(inst->function)};
    bool is_callable =
        linkage == SL_LINK_EXPORT || inst->function->address_taken || sl_has_decoration(inst, SL_DECOR_INDIRECT);
    if (is_callable)
        SL_PUSH(reader->job->arena, &reader->linker->indirect.targets, target);
    if (linkage != SL_LINK_INTERNAL)
        add_symbol(reader, inst, (sl_symbol){.linkage = linkage, .is_callable = is_callable, .address = target.number},
                   NULL);
}

static void list_variable(sl_reader *reader, const sl_inst *inst, sl_linkage linkage) {
    LLVMValueRef variable = LLVMIsAConstantExpr(inst->value) ? LLVMGetOperand(inst->value, 0) : inst->value;
    const char *alias = inst->decorations->host_name ? inst->decorations->host_name : inst->decorations->name;
    if (linkage != SL_LINK_INTERNAL || !LLVMIsGlobalConstant(variable))
        add_symbol(reader, inst, (sl_symbol){.alias = alias, .linkage = linkage}, variable);
}

void sl_spirv_list_symbols(sl_reader *reader) {
    for (const sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        if (!is_program_scope(inst) || sl_spirv_is_replaced(reader, inst))
            continue;
        /* Of two exports of one name in one module, others see the first. */
        const sl_definition *definition = look_up(reader, inst);
        sl_linkage linkage = definition && definition->inst == inst ? linkage_of(inst) : SL_LINK_INTERNAL;
        if (linkage == SL_LINK_IMPORT)
            list_import(reader, inst, definition);
        else
            (is_function(inst) ? list_function : list_variable)(reader, inst, linkage);
    }
}

sl_status sl_spirv_find_in_objects(sl_linker *linker, const sl_inst *import, LLVMValueRef *out) {
    *out = sl_find_export(&linker->objects, import->decorations->link_name);
    if (*out && is_function(import) != (LLVMIsAFunction(*out) != NULL))
        return refuse_two_kinds(import->decorations->link_name);
    return *out ? sl_copy_global(&linker->objects, *out, out) : SL_OK;
}

static sl_status offer(sl_linker *linker, LLVMValueRef original) {
    const char *name = sl_name(original);
    const sl_definition *definition = sl_map_get(&linker->scopes[0], key_of(linker, name));
    if (!definition || linkage_of(definition->inst) == SL_LINK_IMPORT)
        return SL_OK;
    if (sl_find_export(&linker->objects, name) && linkage_of(definition->inst) == SL_LINK_EXPORT)
        return sl_refuse("\"%.700s\" is defined both in SPIR-V and in OpenCL C", name);
    if (!LLVMIsDeclaration(original))
        return SL_OK;
    if (is_function(definition->inst) != (LLVMIsAFunction(original) != NULL))
        return refuse_two_kinds(name);
    sl_map_put(&linker->objects.copies, original, definition->inst->value);
    return SL_OK;
}

sl_status sl_spirv_link_objects(sl_linker *linker) {
    linker->current = NULL;
    SL_EACH_FUNCTION (function, linker->objects.linked)
        SL_TRY(offer(linker, function));
    SL_EACH_GLOBAL (variable, linker->objects.linked)
        SL_TRY(offer(linker, variable));
    return sl_copy_objects(&linker->objects, &linker->interface);
}
