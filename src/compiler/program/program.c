/* Finishes a program: the kernel table, and the rules of the scalar form that no front door has to mind itself. */
#include "compiler/program/program.h"

#include "compiler/groups/groups.h"
#include "compiler/program/images.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

const char *sl_program_symbol(sl_job *job, uint32_t number, const char *hint) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char *symbol = sl_arena_printf(job->arena, "u%u_%.64s", number, hint);
    for (char *letter = symbol; *(letter += strspn(letter, allowed));)
        *letter = '_';
    return symbol;
}

const char *sl_program_name(const char *symbol) {
    size_t digits = *symbol == 'u' ? strspn(symbol + 1, "0123456789") : 0;
    return digits && symbol[digits + 1] == '_' ? symbol + digits + 2 : NULL;
}

static const char *copy_text(sl_arena *arena, const char *text) {
    return sl_arena_printf(arena, "%s", text ? text : "");
}

static sl_arg_kind kind_of(LLVMTypeRef type, const sl_arg_source *source) {
    if (source->kind != SL_ARG_VALUE)
        return source->kind;
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return SL_ARG_VALUE;
    if (LLVMGetPointerAddressSpace(type) == SL_SPACE_LOCAL)
        return SL_ARG_LOCAL;
    return source->constant ? SL_ARG_CONSTANT : SL_ARG_GLOBAL;
}

static LLVMAttributeRef parameter_attribute(LLVMValueRef function, unsigned index, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, index + 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* Puts an argument at the first fitting offset from `*end`, and moves that past it. */
static sl_arg_info place_argument(sl_job *job, const sl_kernel_source *kernel, unsigned index, uint64_t *end) {
    LLVMAttributeRef byval = parameter_attribute(kernel->function, index, "byval");
    LLVMAttributeRef aligned = parameter_attribute(kernel->function, index, "align");
    LLVMTypeRef type = byval ? LLVMGetTypeAttributeValue(byval) : LLVMTypeOf(LLVMGetParam(kernel->function, index));
    if (kernel->args[index].kind == SL_ARG_IMAGE)
        type = sl_image_struct(job);
    uint64_t alignment = LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(job->module), type);
    if (byval && aligned)
        alignment = SL_MAX(alignment, SL_MIN(LLVMGetEnumAttributeValue(aligned), SL_MAX_ALIGNMENT));
    uint64_t offset = sl_round_up(*end, alignment);
    *end = offset + sl_size_of(job, type);
    return (sl_arg_info){.kind = byval ? SL_ARG_VALUE : kind_of(type, &kernel->args[index]),
                         .size = (uint32_t)(*end - offset),
                         .offset = (uint32_t)offset};
}

static sl_status describe_arguments(sl_job *job, const sl_kernel_source *kernel, sl_arena *arena, sl_kernel_info *out) {
    out->arg_count = LLVMCountParams(kernel->function);
    sl_arg_info *args = SL_NEW(arena, sl_arg_info, out->arg_count);
    uint64_t end = sizeof(sl_launch_header);
    for (unsigned i = 0; i < out->arg_count; i++) {
        args[i] = place_argument(job, kernel, i, &end);
        args[i].name = copy_text(arena, kernel->args[i].name);
        args[i].declared = copy_text(arena, kernel->args[i].declared);
        args[i].qualifiers = kernel->args[i].qualifiers;
        args[i].image = kernel->args[i].image;
        args[i].type = copy_text(arena, kernel->args[i].type);
    }
    if (out->prints)
        end = sl_round_up(end, sizeof(uint64_t)) + sizeof(uint64_t);
    if (end > SL_MAX_LAUNCH_BYTES)
        return sl_fail(SL_BUILD_FAILED, "the kernel's arguments take %zu bytes, and the limit is %zu",
                       end - sizeof(sl_launch_header), SL_MAX_LAUNCH_BYTES - sizeof(sl_launch_header));
    out->args = args;
    out->launch_bytes = (uint32_t)end;
    return SL_OK;
}

static sl_status check_group_size(const uint32_t size[3]) {
    uint64_t items = 1;
    for (int i = 0; i < 3; i++)
        items *= SL_MIN(size[i], SL_MAX_GROUP_ITEMS + 1);
    if (items > SL_MAX_GROUP_ITEMS)
        return sl_fail(SL_BUILD_FAILED, "the kernel requires a group of %u x %u x %u work-items, and the limit is %d",
                       size[0], size[1], size[2], SL_MAX_GROUP_ITEMS);
    return SL_OK;
}

static sl_status describe_kernel(sl_job *job, const sl_kernel_source *kernel, sl_summary *summary, sl_arena *arena,
                                 sl_kernel_info *out) {
    if (summary->instructions > SL_MAX_KERNEL_INSTRUCTIONS)
        return sl_fail(SL_BUILD_FAILED, "the kernel has more than %d instructions once its calls are inlined",
                       SL_MAX_KERNEL_INSTRUCTIONS);
    if (summary->private_bytes > SL_COMPACT_BYTES)
        return sl_fail(SL_BUILD_FAILED, "the kernel's private variables take %zu bytes, and the limit is %zu",
                       summary->private_bytes, (size_t)SL_COMPACT_BYTES);
    SL_TRY(check_group_size(kernel->required_group_size));
    out->attributes = copy_text(arena, kernel->attributes);
    out->symbol = copy_text(arena, sl_name(kernel->function));
    memcpy(out->required_group_size, kernel->required_group_size, sizeof out->required_group_size);
    memcpy(out->hinted_group_size, kernel->hinted_group_size, sizeof out->hinted_group_size);
    uint32_t width = out->required_sub_group_size = *kernel->required_sub_group_size;
    out->local_bytes = sl_local_bytes(job, summary);
    if (summary->uses_group_functions)
        out->local_bytes += sl_work_group_function_bytes(width ? width : SL_CPU_SUB_GROUP);
    out->private_bytes = summary->private_bytes;
    out->uniform_groups = kernel->uniform_groups;
    out->prints = summary->prints;
    return describe_arguments(job, kernel, arena, out);
}

static sl_status describe_kernels(sl_job *job, const sl_kernel_source *kernels, uint32_t count, const sl_map *summaries,
                                  sl_arena *arena, sl_program *out, LLVMValueRef *culprit) {
    sl_kernel_info *table = SL_NEW(arena, sl_kernel_info, count);
    sl_map described = {.arena = job->arena}; /* One function may have many names. */
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef function = *culprit = kernels[i].function;
        const sl_kernel_info *twin = sl_map_get(&described, function);
        if (twin)
            table[i] = *twin;
        else
            SL_TRY(describe_kernel(job, &kernels[i], sl_map_get(summaries, function), arena, &table[i]));
        table[i].name = copy_text(arena, kernels[i].name);
        sl_map_put(&described, function, &table[i]);
    }
    out->kernels = table;
    out->kernel_count = count;
    return SL_OK;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const sl_kernel_source *)left)->name, ((const sl_kernel_source *)right)->name);
}

static sl_status check_names(sl_job *job, const sl_kernel_source *kernels, uint32_t count, LLVMValueRef *culprit) {
    sl_kernel_source *sorted = sl_arena_copy(job->arena, kernels, count * sizeof *kernels);
    qsort(sorted, count, sizeof *sorted, by_name);
    for (uint32_t i = 1; i < count; i++) {
        if (by_name(&sorted[i - 1], &sorted[i]) == 0) {
            *culprit = sorted[i].function;
            return sl_fail(SL_BUILD_FAILED, "two kernels are named \"%.200s\"", sorted[i].name);
        }
    }
    return SL_OK;
}

static void finish_function(sl_job *job, LLVMValueRef function, const sl_summary *summary) {
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    /* Other work-items write through their own copy of a restrict pointer, and a barrier makes that visible. To LLVM,
     * noalias would mean that the barrier leaves the memory alone. */
    unsigned noalias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
    for (unsigned i = 0; summary->uses_barriers && i < LLVMCountParams(function); i++)
        LLVMRemoveEnumAttributeAtIndex(function, i + 1, noalias);
    SL_EACH_BLOCK (block, function) {
        if (sl_opcode(LLVMGetLastInstruction(block)) == LLVMUnreachable) {
            sl_before(job, LLVMGetLastInstruction(block));
            sl_build_op(job, SL_OP_EXIT, NULL);
        }
    }
}

static int by_symbol_name(const void *left, const void *right) {
    const sl_symbol *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)a->unit - (int)b->unit;
}

static void describe_symbols(const sl_interface *interface, sl_arena *arena, sl_program *out) {
    sl_symbol *symbols = SL_NEW(arena, sl_symbol, interface->symbols.count);
    for (uint32_t i = 0; i < interface->symbols.count; i++) {
        symbols[i] = interface->symbols.items[i].symbol;
        symbols[i].name = copy_text(arena, symbols[i].name);
        symbols[i].alias = copy_text(arena, symbols[i].alias);
    }
    out->symbols = symbols;
    out->symbol_count = interface->symbols.count;
}

sl_status sl_finish_program(sl_job *job, sl_interface *interface, sl_arena *arena, sl_program *out,
                            LLVMValueRef *culprit) {
    const sl_kernel_source *kernels = interface->kernels.items;
    if (!interface->has_units)
        SL_TRY(check_names(job, kernels, interface->kernels.count, culprit));
    sl_map summaries = {.arena = job->arena};
    SL_TRY(sl_summarize_calls(job, &summaries, culprit));
    SL_TRY(describe_kernels(job, kernels, interface->kernels.count, &summaries, arena, out, culprit));
    sl_expose_strings(job);
    if (interface->symbols.count)
        qsort(interface->symbols.items, interface->symbols.count, sizeof(sl_symbol_source), by_symbol_name);
    SL_TRY(sl_place_variables(job, interface, arena, &out->variables, culprit));
    describe_symbols(interface, arena, out);
    SL_EACH_FUNCTION (function, job->module)
        if (!LLVMIsDeclaration(function))
            finish_function(job, function, sl_map_get(&summaries, function));
    SL_EACH_GLOBAL (global, job->module)
        LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
    return SL_OK;
}
