/* Entry points and their execution modes. The interface list is ignored, as producers leave variables out of it. */
#include "compiler/spirv/reader.h"

static sl_status find_function(sl_reader *reader, uint32_t id, sl_function **out) {
    sl_inst *inst;
    SL_TRY(sl_spirv_find(reader, id, &inst));
    if (inst->opcode != SpvOpFunction || !inst->function->body)
        return sl_refuse("%%%u is not a function with a body", id);
    *out = inst->function;
    return SL_OK;
}

static const char *spell(sl_reader *reader, const sl_type *type) {
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    static const char *const floats[] = {[2] = "half", [4] = "float", [8] = "double"};
    switch (type->kind) {
    case SL_TYPE_BOOL: return "bool";
    case SL_TYPE_INT: return integers[sl_size_of(reader->job, type->llvm)];
    case SL_TYPE_FLOAT: return floats[sl_size_of(reader->job, type->llvm)];
    case SL_TYPE_POINTER: return "void*";
    case SL_TYPE_VECTOR: return sl_arena_printf(reader->job->arena, "%s%zu", spell(reader, type->element), type->count);
    case SL_TYPE_ARRAY:
    case SL_TYPE_STRUCT: return "struct";
    default: return "void";
    }
}

static sl_status describe_parameter(sl_reader *reader, const sl_inst *parameter, sl_arg_source *out) {
    const sl_type *type = parameter->type;
    reader->current = parameter;
    *out = (sl_arg_source){sl_spirv_name(parameter), .type = spell(reader, type)};
    if (sl_component_type(type)->kind == SL_TYPE_BOOL || type->kind == SL_TYPE_EVENT)
        return sl_refuse("a kernel cannot take a boolean or an event");
    if (type->kind != SL_TYPE_POINTER)
        return sl_spirv_describe_image(reader, parameter, out);
    const sl_type *pointee;
    SL_TRY(sl_spirv_pointee(reader, type, &pointee));
    bool by_value = sl_has_decoration(parameter, SL_DECOR_BY_VALUE);
    if (!by_value && pointee->kind != SL_TYPE_FUNCTION && type->storage != SpvStorageClassGeneric &&
        type->llvm == sl_pointer(reader->job, SL_SPACE_GENERIC))
        return sl_refuse("a kernel cannot take a pointer to storage class %s, unless it is ByVal",
                         SpvStorageClassToString(type->storage));
    out->type = sl_arena_printf(reader->job->arena, "%s%s", spell(reader, pointee), by_value ? "" : "*");
    out->constant = type->storage == SpvStorageClassUniformConstant;
    return SL_OK;
}

static sl_status describe_parameters(sl_reader *reader, sl_function *function) {
    if (function->args)
        return SL_OK; /* It is an entry point under another name too. */
    function->args = SL_NEW(reader->job->arena, sl_arg_source, function->type->count);
    for (uint64_t i = 0; i < function->type->count; i++)
        SL_TRY(describe_parameter(reader, function->parameters[i], &function->args[i]));
    return SL_OK;
}

static sl_status entry_point(sl_reader *reader, const sl_inst *inst) {
    if (inst->words[0] != SpvExecutionModelKernel)
        return sl_refuse("execution model %s is not supported, only Kernel",
                         sl_spirv_spell(reader, SpvExecutionModelToString(inst->words[0]), inst->words[0]));
    if (reader->kernel_count++ == SL_SPIRV_MAX_KERNELS)
        return sl_refuse("the module has more than %d kernels", SL_SPIRV_MAX_KERNELS);
    sl_function *function;
    const char *name;
    SL_TRY(find_function(reader, inst->words[1], &function));
    SL_TRY(sl_spirv_string(inst, 2, &name, NULL));
    if (function->type->element->kind != SL_TYPE_VOID)
        return sl_refuse("kernel \"%.200s\" returns a value", name);
    SL_TRY(describe_parameters(reader, function));
    SL_PUSH(reader->job->arena, &reader->linker->interface.kernels,
            (sl_kernel_source){name, function->llvm, function->args, function->required_group_size,
                               function->hinted_group_size, NULL, false, &function->required_sub_group_size});
    return SL_OK;
}

static sl_status group_size(sl_reader *reader, const sl_inst *inst, bool by_id, uint32_t out[3]) {
    SL_TRY(sl_spirv_need_words(inst->count, 5));
    for (int i = 0; i < 3; i++) {
        uint64_t size = inst->words[2 + i];
        if (by_id)
            SL_TRY(sl_spirv_number(reader, inst->words[2 + i], &size));
        if (size == 0 || size > UINT32_MAX)
            return sl_refuse("a group cannot have size %zu", size);
        out[i] = (uint32_t)size;
    }
    return SL_OK;
}

static sl_status execution_mode(sl_reader *reader, const sl_inst *inst) {
    sl_function *function;
    SL_TRY(find_function(reader, inst->words[0], &function));
    SpvExecutionMode mode = inst->words[1];
    switch (mode) {
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId:
        return group_size(reader, inst, mode == SpvExecutionModeLocalSizeId, function->required_group_size);
    case SpvExecutionModeLocalSizeHint:
    case SpvExecutionModeLocalSizeHintId:
        return group_size(reader, inst, mode == SpvExecutionModeLocalSizeHintId, function->hinted_group_size);
    case SpvExecutionModeFPFastMathDefault: /* It only grants freedoms, so going without them all is right. */
    case SpvExecutionModeContractionOff: function->contraction_off = true; return SL_OK;
    case SpvExecutionModeSubgroupSize:
        SL_TRY(sl_spirv_need_words(inst->count, 3));
        function->required_sub_group_size = inst->words[2];
        return SL_OK;
    case SpvExecutionModeMaxWorkgroupSizeINTEL:
    case SpvExecutionModeMaxWorkDimINTEL:
    case SpvExecutionModeNoGlobalOffsetINTEL:
    case SpvExecutionModeNumSIMDWorkitemsINTEL:
    case SpvExecutionModeSchedulerTargetFmaxMhzINTEL:
    case SpvExecutionModeMaximumRegistersINTEL:
    case SpvExecutionModeMaximumRegistersIdINTEL:
    case SpvExecutionModeNamedMaximumRegistersINTEL:
    case SpvExecutionModeVecTypeHint:
    case SpvExecutionModeDenormPreserve:
    case SpvExecutionModeSignedZeroInfNanPreserve:
    case SpvExecutionModeRoundingModeRTE: return SL_OK;
    default:
        return sl_refuse("execution mode %s is not supported",
                         sl_spirv_spell(reader, SpvExecutionModeToString(mode), mode));
    }
}

sl_status sl_spirv_read_entry_points(sl_reader *reader) {
    for (const sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        reader->current = inst;
        if (inst->function)
            continue;
        if (inst->opcode == SpvOpEntryPoint)
            SL_TRY(entry_point(reader, inst));
        else if (inst->opcode == SpvOpExecutionMode || inst->opcode == SpvOpExecutionModeId)
            SL_TRY(execution_mode(reader, inst));
    }
    return SL_OK;
}
