/* A work-item's ids, from the numbers of its block and its thread, and its place among the thread's work-items. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ptx/lower.h"

typedef struct {
    LLVMValueRef position, local, group;
} sl_ids;

static LLVMValueRef read_register(sl_job *job, const char *name, unsigned dimension, uint64_t limit) {
    if (limit == 1)
        return sl_i64(job, 0);
    const char *intrinsic = sl_arena_printf(job->arena, "llvm.nvvm.read.ptx.sreg.%s.%c", name, "xyz"[dimension]);
    LLVMValueRef value = sl_build_intrinsic(job, intrinsic, NULL, 0, NULL);
    return LLVMBuildZExt(job->builder, limit ? sl_bound(job, value, limit) : value, sl_int(job, 64), "");
}

static LLVMValueRef scale_and_add(sl_job *job, LLVMValueRef value, uint64_t factor, LLVMValueRef more) {
    return LLVMBuildNUWAdd(job->builder, LLVMBuildNUWMul(job->builder, value, sl_i64(job, factor), ""), more, "");
}

static LLVMValueRef load_header(sl_job *job, uint64_t offset) {
    LLVMValueRef address = sl_build_offset(job, sl_build_op(job, SL_OP_LAUNCH, NULL), sl_i64(job, offset));
    LLVMValueRef field = LLVMBuildLoad2(job->builder, sl_int(job, 64), address, "");
    sl_mark_invariant(job, field);
    return field;
}

static sl_ids build_ids(sl_job *job, const sl_dealing *dealing, unsigned d) {
    uint32_t size = job->request->variant.group_size[d], threads = dealing->threads[d], copies = dealing->copies[d];
    LLVMValueRef block =
        read_register(job, "ctaid", d, sl_div_up(dealing->groups[d] * size, (uint64_t)threads * copies));
    LLVMValueRef thread = read_register(job, "tid", d, threads);
    LLVMValueRef copy = copies > 1 ? sl_build_query(job, SL_OP_COPY, d) : sl_i64(job, 0);
    /* The copy's part comes last, so that it becomes a displacement. */
    LLVMValueRef position =
        dealing->neighbours[d]
            ? scale_and_add(job, scale_and_add(job, block, threads, thread), copies, copy)
            : scale_and_add(job, copy, threads, scale_and_add(job, block, (uint64_t)threads * copies, thread));
    if (threads == size && (copies == 1 || !dealing->neighbours[d]))
        return (sl_ids){position, thread, scale_and_add(job, block, copies, copy)};
    return (sl_ids){position, LLVMBuildURem(job->builder, position, sl_i64(job, size), ""),
                    LLVMBuildUDiv(job->builder, position, sl_i64(job, size), "")};
}

bool sl_ptx_sticks_out(const sl_job *job, const sl_dealing *dealing, unsigned dimension) {
    uint64_t tile = (uint64_t)dealing->threads[dimension] * dealing->copies[dimension];
    return SL_MAX(dealing->groups[dimension], 1) * job->request->variant.group_size[dimension] % tile != 0;
}

static LLVMValueRef build_is_inside(sl_job *job, const sl_dealing *dealing, unsigned d, sl_ids ids) {
    LLVMValueRef count = dealing->groups[d] ? sl_i64(job, dealing->groups[d])
                                            : load_header(job, offsetof(sl_launch_header, group_count[d]));
    LLVMValueRef end = LLVMBuildNUWMul(job->builder, count, sl_i64(job, job->request->variant.group_size[d]), "");
    return LLVMBuildICmp(job->builder, LLVMIntULT, ids.position, end, "");
}

static void answer(sl_job *job, sl_op op, LLVMValueRef answers[3]) {
    for (LLVMValueRef call; (call = sl_any_call(job, op));)
        sl_replace(call, answers[sl_op_dimension(call)]);
}

/* Private arrays must stay in the first block. */
static void return_unless(sl_job *job, LLVMValueRef condition, LLVMValueRef first) {
    LLVMBasicBlockRef body = LLVMGetInstructionParent(first), head = sl_split_before(job, first);
    for (LLVMValueRef inst = first, next; inst; inst = next) {
        next = LLVMGetNextInstruction(inst);
        if (LLVMIsAAllocaInst(inst)) {
            LLVMInstructionRemoveFromParent(inst);
            LLVMInsertIntoBuilder(job->builder, inst);
        }
    }
    LLVMBasicBlockRef outside = LLVMAppendBasicBlockInContext(job->context, job->kernel, "outside");
    LLVMPositionBuilderAtEnd(job->builder, head);
    LLVMBuildCondBr(job->builder, condition, body, outside);
    LLVMPositionBuilderAtEnd(job->builder, outside);
    LLVMBuildRetVoid(job->builder);
}

void sl_ptx_lower_ids(sl_job *job, const sl_dealing *dealing) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel));
    LLVMValueRef global[3], local[3], group[3], inside = NULL;
    sl_before(job, first);
    for (unsigned d = 0; d < 3; d++) {
        sl_ids ids = build_ids(job, dealing, d);
        local[d] = ids.local;
        group[d] = ids.group;
        global[d] = ids.position;
        if (!job->request->variant.zero_offset)
            global[d] = LLVMBuildAdd(job->builder, global[d],
                                     load_header(job, offsetof(sl_launch_header, global_offset[d])), "");
        if (sl_ptx_sticks_out(job, dealing, d)) {
            LLVMValueRef here = build_is_inside(job, dealing, d, ids);
            inside = inside ? LLVMBuildAnd(job->builder, inside, here, "") : here;
        }
    }
    if (inside)
        return_unless(job, inside, first);
    answer(job, SL_OP_GLOBAL_ID, global);
    answer(job, SL_OP_LOCAL_ID, local);
    answer(job, SL_OP_GROUP_ID, group);
}
