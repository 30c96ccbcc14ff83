/* The reader's steps from top to bottom, and the wording of a refusal. */
#include "compiler/spirv/debug.h"
#include "compiler/stages.h"

/* The SPIR-V header has only inline definitions of these, so one file must ask for the external ones. */
// NOLINTBEGIN(readability-redundant-declaration)
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);
extern inline const char *SpvOpToString(SpvOp value);
extern inline const char *SpvCapabilityToString(SpvCapability value);
extern inline const char *SpvStorageClassToString(SpvStorageClass value);
extern inline const char *SpvExecutionModeToString(SpvExecutionMode value);
extern inline const char *SpvExecutionModelToString(SpvExecutionModel value);
extern inline const char *SpvAddressingModelToString(SpvAddressingModel value);
extern inline const char *SpvMemoryModelToString(SpvMemoryModel value);
extern inline const char *SpvBuiltInToString(SpvBuiltIn value);
// NOLINTEND(readability-redundant-declaration)

static sl_status read_declarations(sl_reader *reader) {
    bool has_memory_model = false;
    for (sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        has_memory_model |= inst->opcode == SpvOpMemoryModel;
        if (!inst->function)
            SL_TRY(sl_spirv_run(reader, inst));
    }
    reader->current = NULL;
    if (!has_memory_model)
        return sl_refuse("the module has no OpMemoryModel");
    for (sl_inst *inst = reader->insts; inst < reader->end; inst++)
        if (inst->opcode == SpvOpVariable && !inst->function)
            SL_TRY(sl_spirv_initialize(reader, inst));
    if (reader->linker->debug)
        sl_spirv_list_debug_globals(reader);
    return SL_OK;
}

static sl_status for_each_module(sl_linker *linker, sl_status (*step)(sl_reader *reader)) {
    for (uint32_t i = 0; i < linker->readers.count; i++)
        SL_TRY(step(linker->current = linker->readers.items[i]));
    return SL_OK;
}

/* The builder works out specialization constants by folding. What it cannot fold is refused, but has to land
 * somewhere first. */
static sl_status read_declarations_aside(sl_linker *linker) {
    sl_job *job = linker->job;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef aside = LLVMAddFunction(job->module, "", type);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, aside, ""));
    SL_TRY(for_each_module(linker, read_declarations));
    LLVMClearInsertionPosition(job->builder);
    LLVMDeleteFunction(aside);
    return SL_OK;
}

static sl_status declare_functions(sl_reader *reader) {
    for (uint32_t i = 0; i < reader->functions.count; i++)
        SL_TRY(sl_spirv_declare_function(reader, reader->functions.items[i]));
    return SL_OK;
}

static void find_culprit(sl_linker *linker, LLVMValueRef culprit) {
    for (uint32_t i = 0; i < linker->readers.count; i++) {
        sl_reader *reader = linker->readers.items[i];
        for (const sl_inst *inst = reader->insts; inst < reader->end; inst++) {
            if (inst->value == culprit) {
                reader->current = inst;
                linker->current = reader;
                return;
            }
        }
    }
}

static sl_status finish(sl_linker *linker, sl_arena *arena, sl_program *out) {
    linker->current = NULL;
    for (uint32_t i = 0; i < linker->readers.count; i++)
        sl_spirv_list_symbols(linker->readers.items[i]);
    SL_TRY(sl_resolve_indirect_calls(linker->job, &linker->indirect));
    out->calls_pointers = linker->indirect.choosers.count != 0;
    LLVMValueRef culprit = NULL;
    sl_status status = sl_finish_program(linker->job, &linker->interface, arena, out, &culprit);
    if (status != SL_OK && culprit)
        find_culprit(linker, culprit);
    return status;
}

static sl_status read_modules(sl_linker *linker, sl_arena *arena, sl_program *out) {
    SL_TRY(for_each_module(linker, sl_spirv_split));
    SL_TRY(for_each_module(linker, sl_spirv_decorate));
    SL_TRY(for_each_module(linker, sl_spirv_claim_names));
    SL_TRY(sl_spirv_bind_units(linker));
    SL_TRY(read_declarations_aside(linker));
    SL_TRY(for_each_module(linker, declare_functions));
    SL_TRY(for_each_module(linker, sl_spirv_read_entry_points));
    SL_TRY(sl_spirv_translate_functions(linker));
    if (linker->debug && linker->debug->unit)
        LLVMDIBuilderFinalize(sl_debug_builder(linker->job));
    if (linker->objects.linked)
        SL_TRY(sl_spirv_link_objects(linker));
    SL_TRY(finish(linker, arena, out));
    return sl_job_verify(linker->job);
}

static void blame(sl_reader *reader, const sl_inst *inst) {
    sl_arena *arena = reader->job->arena;
    const char *name = SpvOpToString(inst->opcode);
    const char *opcode = name[0] == 'O' ? name : sl_arena_printf(arena, "Opcode %u", inst->opcode);
    const char *id = inst->id ? sl_arena_printf(arena, " %%%u", inst->id) : "";
    const char *owner = sl_spirv_name(inst->function ? inst->function->first : inst);
    const char *place = *owner ? sl_arena_printf(arena, ", in \"%.100s\"", owner) : "";
    sl_set_message("%s%s at word %u%s: %s", opcode, id, inst->offset, place, sl_message());
}

static void add_readers(sl_linker *linker, const sl_source *source) {
    sl_job *job = linker->job;
    for (const sl_reader *last = NULL; source; source = source->next) {
        sl_reader *reader = SL_NEW(job->arena, sl_reader, 1);
        *reader = (sl_reader){.job = job, .builder = job->builder, .linker = linker, .source = source};
        reader->unit = source->unit ? source->unit->index : 0;
        reader->number = last && last->unit == reader->unit ? last->number + 1 : 0;
        if (last)
            reader->rules = last->rules;
        else
            sl_spirv_load_rules(reader);
        SL_PUSH(job->arena, &linker->readers, reader);
        last = reader;
    }
    linker->scopes = SL_NEW(job->arena, sl_map, linker->readers.count);
    for (uint32_t i = 0; i < linker->readers.count; i++)
        linker->scopes[i].arena = job->arena;
}

sl_status sl_read_spirv(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out) {
    job->module = LLVMModuleCreateWithNameInContext("program", job->context);
    LLVMSetDataLayout(job->module, SL_DATA_LAYOUT);
    sl_linker linker = {.job = job, .interface.has_units = source->unit != NULL};
    sl_spirv_debug debug = {source->debug, .nodes.arena = job->arena, .types.arena = job->arena,
                            .owners.arena = job->arena};
    linker.debug = source->debug == SL_DEBUG_NONE ? NULL : &debug;
    if (source->object_count)
        SL_TRY(sl_open_objects(job, source, &linker.objects));
    add_readers(&linker, source);
    sl_status status = read_modules(&linker, arena, out);
    if (status == SL_OK || !linker.current)
        return status;
    if (linker.current->current)
        blame(linker.current, linker.current->current);
    if (source->next)
        sl_set_message("module %u: %s", linker.current->unit + linker.current->number, sl_message());
    return status;
}
