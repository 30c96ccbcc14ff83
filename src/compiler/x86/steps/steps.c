#include "compiler/x86/steps/steps.h"

#include "compiler/groups/groups.h"
#include "compiler/passes/passes.h"
#include "compiler/stages.h"
#include "compiler/x86/x86.h"

#include <string.h>

enum {
    PAGE_BYTES = 4096,
    /* For the device's functions and the C library's, a signal's handler, and calls that the debugger makes. */
    SPARE_STACK_BYTES = 64 << 10,
    FRAME_BYTES = 256,
};

/* The inliner reads these from the function alone, but the code generator also from each call. */
static void pass_by_value(LLVMValueRef function) {
    static const char *const names[] = {"byval", "align"};
    for (unsigned i = 1; i <= LLVMCountParams(function); i++) {
        for (size_t j = 0; j < SL_COUNT(names); j++) {
            unsigned kind = LLVMGetEnumAttributeKindForName(names[j], strlen(names[j]));
            LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, i, kind);
            for (LLVMUseRef use = LLVMGetFirstUse(function); attribute && use; use = LLVMGetNextUse(use))
                LLVMAddCallSiteAttribute(LLVMGetUser(use), i, attribute);
        }
    }
}

/* Runs the passes that are otherwise run on the inlined kernel. Gives the bytes of the local variables. */
static uint64_t lower_functions(sl_job *job) {
    LLVMValueRef kernel = job->kernel;
    uint64_t local_bytes = 0;
    SL_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function))
            continue;
        job->kernel = function;
        sl_contract(job);
        local_bytes = sl_lower_for_cpu(job);
        pass_by_value(function);
        if (LLVMGetSubprogram(function))
            sl_show_work_item(job, function);
    }
    job->kernel = kernel;
    return local_bytes;
}

/* Any value may get a place on the stack, in a wider type. */
static uint64_t room_for(sl_job *job, LLVMValueRef value) {
    if (LLVMIsAAllocaInst(value))
        return sl_size_of(job, LLVMGetAllocatedType(value)) + 2 * (uint64_t)LLVMGetAlignment(value);
    return LLVMTypeIsSized(LLVMTypeOf(value)) ? 4 * sl_size_of(job, LLVMTypeOf(value)) + 2 * sizeof(uint64_t) : 0;
}

static uint64_t room_for_parameter(sl_job *job, LLVMValueRef function, unsigned index) {
    LLVMAttributeRef copy =
        LLVMGetEnumAttributeAtIndex(function, index + 1, LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
    return copy ? sl_size_of(job, LLVMGetTypeAttributeValue(copy)) + 2 * SL_MAX_ALIGNMENT
                : room_for(job, LLVMGetParam(function, index));
}

/* At most what a function takes with its deepest calls. The arguments of each call count for its caller. */
static uint64_t stack_of(sl_job *job, sl_map *known, LLVMValueRef function) {
    uint64_t *bytes = sl_map_get(known, function), deepest = 0;
    if (bytes)
        return *bytes;
    sl_map_put(known, function, bytes = SL_NEW(job->arena, uint64_t, 1));
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        *bytes += room_for(job, insts.items[i]);
        LLVMValueRef callee = LLVMIsACallInst(insts.items[i]) ? LLVMGetCalledValue(insts.items[i]) : NULL;
        if (!callee)
            continue;
        deepest = SL_MAX(deepest, stack_of(job, known, callee));
        for (unsigned j = 0; j < LLVMCountParams(callee); j++)
            *bytes += room_for_parameter(job, callee, j);
    }
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        *bytes += room_for_parameter(job, function, i);
    return *bytes += FRAME_BYTES + deepest;
}

static sl_stepped_kernel describe(sl_job *job, uint64_t local_bytes, bool waits) {
    const sl_variant *variant = &job->request->variant;
    const uint32_t *size = variant->group_size;
    uint64_t stack =
        sl_round_up(stack_of(job, &(sl_map){.arena = job->arena}, job->kernel) + SPARE_STACK_BYTES, PAGE_BYTES);
    return (sl_stepped_kernel){stack,
                               stack * (waits ? size[0] * size[1] * size[2] : 1) + local_bytes,
                               {size[0], size[1], size[2]},
                               sl_sub_group_width(job->request->kernel, job->request->target),
                               waits,
                               variant->partial};
}

static void build_entry(sl_job *job, const sl_stepped_kernel *kernel, const char *symbol) {
    LLVMValueRef bytes = LLVMConstStringInContext2(job->context, (const char *)kernel, sizeof *kernel, true);
    LLVMValueRef description = LLVMAddGlobal(job->module, LLVMTypeOf(bytes), "description");
    LLVMSetInitializer(description, bytes);
    LLVMSetGlobalConstant(description, true);
    LLVMSetAlignment(description, _Alignof(sl_stepped_kernel));
    LLVMSetValueName2(job->kernel, "work_item", strlen("work_item"));
    LLVMTypeRef pointer = LLVMTypeOf(description), number = sl_int(job, 64);
    LLVMTypeRef types[] = {pointer, pointer, number, number};
    LLVMValueRef args[] = {[SL_COUNT(types)] = description, job->kernel};
    job->kernel = LLVMAddFunction(job->module, symbol,
                                  LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, SL_COUNT(types), false));
    LLVMGetParams(job->kernel, args);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, job->kernel, ""));
    sl_forget_line(job);
    sl_call_device(job, "sl_run_work_items", NULL, args, SL_COUNT(args));
    LLVMBuildRetVoid(job->builder);
}

/* Leaves only what the kernel reaches, all of it with frames that the device and a debugger can walk. */
static sl_status tidy(sl_job *job) {
    SL_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMSetLinkage(function, function == job->kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
        sl_add_string_attribute(function, "frame-pointer", "all");
    }
    SL_EACH_GLOBAL (global, job->module)
        if (!LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    return sl_job_passes(job, "globaldce");
}

sl_status sl_compile_steps(sl_job *job, sl_arena *arena, sl_code *out) {
    SL_TRY(sl_bind_kernel(job));
    sl_hide_launch(job);
    SL_TRY(tidy(job));
    SL_TRY(sl_order_for_waits(job));
    uint64_t local_bytes = lower_functions(job);
    sl_stepped_kernel kernel = describe(job, local_bytes, sl_define_operations(job));
    *out = (sl_code){.symbol = "sl_kernel",
                     .scratch_bytes = kernel.scratch_bytes,
                     .lanes = 1,
                     .rows = 1,
                     .keeps_groups_apart = true,
                     .flush_denormals = job->request->options.flush_denormals,
                     .steppable = true,
                     .sources = sl_gather_sources(job, arena)};
    memcpy(out->tile, kernel.group_size, sizeof out->tile);
    sl_define_scratch_bytes(job, kernel.scratch_bytes);
    build_entry(job, &kernel, out->symbol);
    SL_TRY(tidy(job));
    SL_TRY(sl_job_verify(job));
    sl_job_show(job, "scalar");
    return sl_job_emit(job, LLVMObjectFile, arena, &out->image);
}
