/* Functions, their parameters, and calls of every kind. */
#include "compiler/builtins/call.h"
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

#include <llvm-c/Target.h>
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

static sl_status pass_by_value(sl_reader *reader, sl_function *function, const sl_inst *parameter, unsigned index) {
    const sl_type *type;
    if (parameter->type->kind != SL_TYPE_POINTER || parameter->type->llvm != sl_pointer(reader->job, SL_SPACE_GENERIC))
        return sl_refuse("a ByVal parameter must point to storage class Function");
    SL_TRY(sl_spirv_sized_pointee(reader, parameter->type, &type));
    if (sl_size_of(reader->job, type->stored) >= SL_SPIRV_MAX_TYPE_BYTES)
        return sl_refuse("it is too large to pass by value");
    unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAddAttributeAtIndex(function->llvm, index + 1,
                            LLVMCreateTypeAttribute(reader->job->context, kind, type->stored));
    unsigned natural = LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(reader->job->module), type->stored);
    sl_add_attribute(function->llvm, index + 1, "align",
                     SL_MAX(natural, SL_MIN(parameter->decorations->alignment, SL_MAX_ALIGNMENT)));
    return SL_OK;
}

static sl_status declare_parameter(sl_reader *reader, sl_function *function, sl_inst *inst, unsigned index) {
    if (inst->opcode != SpvOpFunctionParameter)
        return sl_refuse("it stands ahead of its function's first OpLabel");
    SL_TRY(sl_spirv_type(reader, inst->type_id, &inst->type));
    if (index >= function->type->count || inst->type->llvm != function->type->members[index]->llvm)
        return sl_refuse("it does not match its function's type");
    function->parameters[index] = inst;
    if (!function->body)
        return SL_OK;
    inst->value = LLVMGetParam(function->llvm, index);
    inst->is_value = true;
    inst->is_volatile = sl_has_decoration(inst, SL_DECOR_VOLATILE);
    inst->state = SL_INST_DONE;
    if (inst->type->kind == SL_TYPE_POINTER && sl_has_decoration(inst, SL_DECOR_RESTRICT))
        sl_add_attribute(function->llvm, index + 1, "noalias", 0);
    return sl_has_decoration(inst, SL_DECOR_BY_VALUE) ? pass_by_value(reader, function, inst, index) : SL_OK;
}

static sl_status declare_parameters(sl_reader *reader, sl_function *function) {
    function->parameters = SL_NEW(reader->job->arena, sl_inst *, function->type->count);
    unsigned count = 0;
    for (sl_inst *inst = function->first + 1; inst < (function->body ? function->body : function->last); inst++) {
        reader->current = inst;
        if (!sl_spirv_is_remark(reader, inst))
            SL_TRY(declare_parameter(reader, function, inst, count++));
    }
    reader->current = function->first;
    if (count != function->type->count)
        return sl_refuse("it has %u parameters, and its type has %zu", count, function->type->count);
    return SL_OK;
}

sl_status sl_spirv_declare_function(sl_reader *reader, sl_function *function) {
    sl_inst *inst = function->first;
    reader->current = inst;
    SL_TRY(sl_spirv_need_words(inst->count, 2));
    SL_TRY(sl_spirv_type(reader, inst->type_id, &inst->type));
    SL_TRY(sl_spirv_type(reader, inst->words[1], &function->type));
    if (function->type->kind != SL_TYPE_FUNCTION || function->type->element->llvm != inst->type->llvm)
        return sl_refuse("%%%u is not the type of a function with this result", inst->words[1]);
    if (!function->body && !inst->decorations->link_name)
        return sl_refuse("it has no body and is not imported");
    if (function->body)
        function->llvm = LLVMAddFunction(reader->job->module, sl_spirv_symbol(reader, inst), function->type->llvm);
    inst->value = function->llvm;
    inst->state = SL_INST_DONE;
    return declare_parameters(reader, function);
}

static void enqueue(sl_linker *linker, sl_function *function, bool contraction_off) {
    if (function->queued || !function->body)
        return;
    function->queued = true;
    function->contraction_off = contraction_off;
    SL_PUSH(linker->job->arena, &linker->queue, function);
}

/* A function that another one replaces is left without a body, unless it is an entry point. */
static void enqueue_module(sl_reader *reader, bool contraction_off) {
    for (uint32_t i = 0; i < reader->functions.count; i++) {
        sl_function *function = reader->functions.items[i];
        if ((!contraction_off || function->contraction_off) &&
            (function->args || !sl_spirv_is_replaced(reader, function->first)))
            enqueue(reader->linker, function, contraction_off);
    }
}

/* A call queues its callee with the caller's mode. So the first round, which starts from the entry points that have
 * ContractionOff, takes all that they reach. */
sl_status sl_spirv_translate_functions(sl_linker *linker) {
    uint32_t done = 0;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < linker->readers.count; i++)
            enqueue_module(linker->readers.items[i], round == 0);
        while (done < linker->queue.count) {
            sl_function *function = linker->queue.items[done++];
            SL_TRY(sl_spirv_translate_body(linker->current = function->reader, function));
        }
    }
    return SL_OK;
}

/* Follows a link name. `*definition` is null unless the function is an import that nothing defines. */
static sl_status find_callee(sl_reader *reader, uint32_t id, sl_function **out, sl_definition **definition) {
    sl_inst *target;
    SL_TRY(sl_spirv_find(reader, id, &target));
    if (target->opcode != SpvOpFunction)
        return sl_refuse("%%%u is not a function", id);
    *definition = sl_spirv_definition(reader, target);
    bool is_defined = *definition && (*definition)->inst->function->body;
    *out = (is_defined ? (*definition)->inst : target)->function;
    if (is_defined)
        *definition = NULL;
    return (*out)->body || *definition ? SL_OK : sl_refuse("%%%u has no body and is not imported", id);
}

/* A program with an import that is not a built-in function never runs as it is, so any result will do. */
static sl_status call_import(sl_reader *reader, sl_step *step, sl_definition *import) {
    const char *name = import->inst->decorations->link_name;
    if (sl_is_built_in(reader->job, name, step->args + 1, step->count - 1))
        return sl_build_import(reader->job, name, step->type->llvm, step->args + 1, step->count - 1, &step->result);
    import->is_called = true;
    step->result = step->type->kind == SL_TYPE_VOID ? NULL : LLVMGetUndef(step->type->llvm);
    return SL_OK;
}

/* The built-in function that takes the place of a body, or null. DPC++ gives a body to its assertions for a device that
 * has none of its own. The Khronos translator never reads back its bodies for intrinsics, and some are wrong: the
 * checked product always, and the funnel shifts for a count of zero. */
static const char *built_in_for(const sl_function *function) {
    static const char *const prefixes[][2] = {{"__devicelib_assert_fail", "__devicelib_assert_fail"},
                                              {"spirv.llvm_umul_with_overflow_i", "llvm.umul.with.overflow"},
                                              {"spirv.llvm_fshl_", "llvm.fshl"},
                                              {"spirv.llvm_fshr_", "llvm.fshr"}};
    for (size_t i = 0; i < SL_COUNT(prefixes); i++)
        if (strncmp(sl_spirv_name(function->first), prefixes[i][0], strlen(prefixes[i][0])) == 0)
            return prefixes[i][1];
    return NULL;
}

static sl_status call(sl_reader *reader, sl_step *step) {
    sl_function *callee;
    sl_definition *import;
    SL_TRY(find_callee(reader, step->words[0], &callee, &import));
    if (callee->type->llvm != reader->ids[step->words[0]]->function->type->llvm)
        return sl_refuse("\"%.700s\" is defined with another type", callee->first->decorations->link_name);
    if (step->count - 1 != callee->type->count)
        return sl_refuse("it has %u arguments, and %%%u takes %zu", step->count - 1, step->words[0],
                         callee->type->count);
    for (uint32_t i = 1; i < step->count; i++)
        if (step->defs[i]->type->llvm != callee->type->members[i - 1]->llvm)
            return sl_refuse("argument %%%u does not have its parameter's type", step->words[i]);
    const char *built_in = built_in_for(callee);
    if (built_in)
        return sl_build_import(reader->job, built_in, step->type->llvm, step->args + 1, step->count - 1, &step->result);
    LLVMValueRef target = callee->llvm;
    if (import)
        SL_TRY(sl_spirv_find_in_objects(reader->linker, import->inst, &target));
    if (import && !target)
        return call_import(reader, step, import);
    if (LLVMGlobalGetValueType(target) != callee->type->llvm)
        return sl_refuse("\"%.700s\" is defined with another type", callee->first->decorations->link_name);
    enqueue(reader->linker, callee, reader->function->contraction_off);
    step->result = sl_build_call(reader->job, target, step->args + 1);
    return SL_OK;
}

static sl_status function_pointer(sl_reader *reader, sl_step *step) {
    sl_function *function;
    sl_definition *import;
    SL_TRY(find_callee(reader, step->words[0], &function, &import));
    function->address_taken = true;
    step->result = import
                       ? LLVMConstPointerCast(sl_spirv_placeholder(import), step->type->llvm)
                       : LLVMConstIntToPtr(sl_i64(reader->job, sl_spirv_function_number(function)), step->type->llvm);
    return SL_OK;
}

static sl_status call_pointer(sl_reader *reader, sl_step *step) {
    step->result =
        sl_build_indirect_call(reader->job, &reader->linker->indirect, step->args, step->count, step->type->llvm);
    return SL_OK;
}

/* The instructions of OpenCL.std that end with a literal: a number of components or a rounding mode. */
static bool ends_with_literal(uint32_t instruction) {
    return instruction == OpenCLstd_Vloadn || instruction == OpenCLstd_Vload_halfn ||
           instruction == OpenCLstd_Vloada_halfn || instruction == OpenCLstd_Vstore_half_r ||
           instruction == OpenCLstd_Vstore_halfn_r || instruction == OpenCLstd_Vstorea_halfn_r;
}

static sl_status take_extended_operand(sl_reader *reader, sl_step *step, uint32_t index, LLVMTypeRef *pointee) {
    if (index == step->count - 1 && ends_with_literal(step->words[1])) {
        step->args[index] = sl_i32(reader->job, step->words[index]);
        return SL_OK;
    }
    sl_inst *def;
    SL_TRY(sl_spirv_value(reader, step->words[index], &def));
    step->args[index] = def->value;
    if (def->type->kind == SL_TYPE_POINTER) {
        const sl_type *type;
        SL_TRY(sl_spirv_pointee(reader, def->type, &type));
        *pointee = sl_is_storable(type) ? type->stored : sl_int(reader->job, 8);
    }
    return SL_OK;
}

/* Instructions of any other set that a module may import are remarks, and never come here. */
static sl_status extended(sl_reader *reader, sl_step *step) {
    sl_inst *set;
    SL_TRY(sl_spirv_find(reader, step->words[0], &set));
    if (set->opcode != SpvOpExtInstImport || set->state != SL_INST_DONE)
        return sl_refuse("%%%u is not an instruction set", set->id);
    LLVMTypeRef pointee = NULL;
    for (uint32_t i = 2; i < step->count; i++)
        SL_TRY(take_extended_operand(reader, step, i, &pointee));
    if (step->words[1] == OpenCLstd_Printf)
        return sl_build_printf(reader->job, step->args + 2, step->count - 2, &step->result);
    SL_TRY(sl_build_opencl_std(reader->job, step->words[1], step->type->llvm, step->args + 2, step->count - 2, pointee,
                               &step->result));
    if (step->type->kind == SL_TYPE_VOID)
        step->result = NULL;
    return SL_OK;
}

const sl_rule sl_call_rules[] = {
    {SpvOpFunctionCall, SL_IN_FUNCTION, "o:#*", call, 0},
    {SpvOpConstantFunctionPointerINTEL, SL_IN_MODULE, "p:#", function_pointer, 0},
    {SpvOpFunctionPointerCallINTEL, SL_IN_FUNCTION, "o:p*", call_pointer, 0},
    {SpvOpExtInst, SL_IN_FUNCTION, "o:##.", extended, 0},
    {0},
};
