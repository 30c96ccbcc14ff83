/* The reader's steps from top to bottom, and the wording of a refusal. */
#include "compiler/spirv/reader.h"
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
    return SL_OK;
}

/* The builder works out specialization constants by folding. What it cannot fold is refused, but has to land
 * somewhere first. */
static sl_status read_declarations_aside(sl_reader *reader) {
    sl_job *job = reader->job;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef aside = LLVMAddFunction(job->module, "", type);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, aside, ""));
    SL_TRY(read_declarations(reader));
    LLVMClearInsertionPosition(job->builder);
    LLVMDeleteFunction(aside);
    return SL_OK;
}

static sl_status finish(sl_reader *reader, sl_arena *arena, sl_program *out) {
    LLVMValueRef culprit = NULL;
    sl_status status =
        sl_finish_program(reader->job, reader->kernels.items, reader->kernels.count, arena, out, &culprit);
    reader->current = NULL;
    for (const sl_inst *inst = reader->end; status != SL_OK && culprit && inst-- > reader->insts;)
        if (inst->value == culprit)
            reader->current = inst;
    return status;
}

static sl_status read_module(sl_reader *reader, sl_arena *arena, sl_program *out) {
    SL_TRY(sl_spirv_split(reader));
    SL_TRY(sl_spirv_decorate(reader));
    SL_TRY(read_declarations_aside(reader));
    for (uint32_t i = 0; i < reader->functions.count; i++)
        SL_TRY(sl_spirv_declare_function(reader, reader->functions.items[i]));
    SL_TRY(sl_spirv_read_entry_points(reader));
    SL_TRY(sl_spirv_translate_functions(reader));
    SL_TRY(finish(reader, arena, out));
    return sl_job_verify(reader->job);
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

sl_status sl_read_spirv(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out) {
    job->module = LLVMModuleCreateWithNameInContext("program", job->context);
    LLVMSetDataLayout(job->module, SL_DATA_LAYOUT);
    sl_reader reader = {.job = job, .builder = job->builder, .source = source};
    sl_spirv_load_rules(&reader);
    sl_status status = read_module(&reader, arena, out);
    if (status != SL_OK && reader.current)
        blame(&reader, reader.current);
    return status;
}
