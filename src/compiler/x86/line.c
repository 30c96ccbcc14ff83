/* line-up: makes a group one line of work-items, in the order of their linear ids, if its sub-groups would otherwise
 * reach from one row of the group into the next. A gang's lanes then hold whole sub-groups.
 * Needs: sl_lower_for_cpu's result. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/x86/x86.h"

static LLVMValueRef local_id(sl_job *job, unsigned dimension) {
    const uint32_t *size = job->request->variant.group_size;
    LLVMValueRef id = LLVMBuildTrunc(job->builder, sl_build_query(job, SL_OP_LOCAL_ID, 0), sl_int(job, 32), "");
    for (unsigned d = 0; d < dimension; d++)
        id = LLVMBuildUDiv(job->builder, id, sl_i32(job, size[d]), "");
    id = LLVMBuildURem(job->builder, id, sl_i32(job, size[dimension]), "");
    return LLVMBuildZExt(job->builder, id, sl_int(job, 64), "");
}

static LLVMValueRef position(sl_job *job, unsigned dimension) {
    LLVMValueRef size = sl_i64(job, job->request->variant.group_size[dimension]);
    LLVMValueRef first = LLVMBuildNUWMul(job->builder, sl_build_query(job, SL_OP_GROUP_ID, dimension), size, "");
    return LLVMBuildNUWAdd(job->builder, first, local_id(job, dimension), "");
}

static void rewrite_ids(sl_job *job, uint32_t items) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_op op = sl_op_of(insts.items[i]);
        if (op != SL_OP_LOCAL_ID && op != SL_OP_POSITION)
            continue;
        sl_before(job, insts.items[i]);
        sl_replace(insts.items[i], (op == SL_OP_LOCAL_ID ? local_id : position)(job, sl_op_dimension(insts.items[i])));
    }
    insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++)
        if (sl_op_of(insts.items[i]) == SL_OP_LOCAL_ID)
            sl_bound(job, insts.items[i], items);
}

sl_status sl_line_up(sl_job *job) {
    const uint32_t *size = job->request->variant.group_size;
    uint32_t items = size[0] * size[1] * size[2];
    if (size[0] % sl_lanes_together(job) == 0)
        return SL_OK;
    rewrite_ids(job, items);
    sl_request *request = sl_arena_copy(job->arena, job->request, sizeof *request);
    sl_variant *variant = &request->variant;
    variant->group_size[0] = items;
    variant->group_size[1] = variant->group_size[2] = 1;
    variant->merge[0] = variant->merge[1] = variant->merge[2] = false;
    job->request = request;
    return sl_job_passes(job, "function(early-cse," SL_INSTCOMBINE ")");
}
