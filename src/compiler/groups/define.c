/* A collective is declared under a name that tells what it does, and defined when a kernel is compiled. */
#include "compiler/groups/parts.h"

#include <string.h>

/* Three letters follow, for the fields of the sl_collective, and then the type. */
static const char prefix[] = "sl.group.";

LLVMValueRef sl_call_collective(sl_job *job, sl_collective collective, LLVMValueRef value, LLVMValueRef operand) {
    LLVMTypeRef types[] = {LLVMTypeOf(value), sl_int(job, 32)};
    const char *name =
        sl_arena_printf(job->arena, "%s%c%c%c.%c%u", prefix, 'a' + collective.function, 'a' + collective.across,
                        'a' + collective.fold, sl_real_bits(types[0]) ? 'f' : 'i', sl_bits_of(job, types[0]));
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    if (!function) {
        function = LLVMAddFunction(job->module, name, LLVMFunctionType(types[0], types, 2, false));
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    }
    return sl_build_call(job, function, (LLVMValueRef[]){value, operand});
}

static bool read_name(LLVMValueRef function, sl_collective *out) {
    const char *name = sl_name(function);
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    *out = (sl_collective){name[0] - 'a', name[1] - 'a', name[2] - 'a'};
    return true;
}

bool sl_is_work_group_function(LLVMValueRef inst) {
    sl_collective collective;
    return LLVMIsACallInst(inst) && read_name(LLVMGetCalledValue(inst), &collective) &&
           collective.across == SL_ACROSS_GROUP;
}

static LLVMValueRef build_body(const sl_folder *f, sl_collective c, LLVMValueRef value, LLVMValueRef operand) {
    bool one_sub_group = c.across != SL_ACROSS_GROUP || f->items <= f->width;
    if (c.function == SL_GROUP_BROADCAST)
        return one_sub_group ? sl_build_from_lane(f->job, c.across, value, operand)
                             : sl_broadcast_in_work_group(f, value, operand);
    if (c.across == SL_ACROSS_ACTIVE)
        return sl_fold_active(f, c.function, value, operand);
    return one_sub_group ? sl_fold_sub_group(f, c.function, value, f->items % f->width == 0)
                         : sl_fold_work_group(f, c.function, value);
}

void sl_define_group_functions(sl_job *job) {
    const uint32_t *size = job->request->variant.group_size;
    SL_EACH_FUNCTION (function, job->module) {
        sl_collective collective;
        if (!read_name(function, &collective))
            continue;
        sl_folder folder = {job, collective.fold, size[0] * size[1] * size[2],
                            sl_sub_group_width(job->request->kernel, job->request->target)};
        LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, function, ""));
        LLVMBuildRet(job->builder,
                     build_body(&folder, collective, LLVMGetParam(function, 0), LLVMGetParam(function, 1)));
    }
}
