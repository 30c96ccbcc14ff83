#include "compiler/gang/barrier.h"

#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"

/* How many instructions it may take to compute a value again, before it is saved instead. */
enum { MOST_REPEATED = 12 };

typedef struct {
    LLVMValueRef slot;       /* A private variable, or an offset into the frame. */
    LLVMBasicBlockRef block; /* Where `copy` was last made, for the uses that follow it there. */
    LLVMValueRef copy;
} sl_carried;

typedef struct {
    sl_job *job;
    LLVMValueRef function;
    LLVMValueRef frame; /* If null, values go to private variables. */
    uint64_t frame_bytes;
    const sl_cfg *cfg;
    sl_map carried;
} sl_cutter;

static sl_values barriers_of(sl_job *job, LLVMValueRef function) {
    sl_values barriers = {0};
    SL_EACH_BLOCK (block, function)
        SL_EACH_INST (inst, block)
            if (sl_op_of(inst) == SL_OP_BARRIER)
                SL_PUSH(job->arena, &barriers, inst);
    return barriers;
}

void sl_drop_barriers(sl_job *job, LLVMValueRef gang) {
    sl_values barriers = barriers_of(job, gang);
    for (uint32_t i = 0; i < barriers.count; i++)
        sl_replace(barriers.items[i], NULL);
}

static bool is_available(const sl_cutter *c, LLVMValueRef value, LLVMBasicBlockRef block) {
    return !LLVMIsAInstruction(value) ||
           sl_dominates(sl_cfg_block(c->cfg, LLVMGetInstructionParent(value)), sl_cfg_block(c->cfg, block));
}

/* Whether the value is the same whenever it is computed, and cheap to compute. It may use what the entry block makes,
 * as that runs only once. */
static bool is_repeatable(const sl_cutter *c, LLVMValueRef value, unsigned *budget) {
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(c->function))
        return true;
    LLVMOpcode opcode = sl_opcode(value);
    bool pure = (sl_is_elementwise(value) && !sl_is_division(value) && opcode != LLVMFDiv && opcode != LLVMCall) ||
                opcode == LLVMGetElementPtr || opcode == LLVMInsertElement || opcode == LLVMShuffleVector ||
                (opcode == LLVMLoad && LLVMGetMetadata(value, sl_metadata_kind(c->job, "invariant.load")));
    if (!pure || *budget == 0)
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_repeatable(c, LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

static LLVMValueRef repeat(sl_cutter *c, LLVMValueRef value) {
    if (is_available(c, value, LLVMGetInsertBlock(c->job->builder)))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, repeat(c, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(c->job->builder, copy);
    return copy;
}

static unsigned slot_alignment(const sl_cutter *c, LLVMTypeRef type) {
    return (unsigned)sl_alignment_at(sl_register_bytes(c->job), sl_size_of(c->job, type));
}

/* At each use, because the entry block runs again for every barrier. */
static LLVMValueRef address_of(const sl_cutter *c, LLVMValueRef slot) {
    return c->frame ? sl_build_offset(c->job, c->frame, slot) : slot;
}

static LLVMValueRef save(sl_cutter *c, LLVMValueRef value) {
    sl_job *job = c->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMValueRef slot;
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(c->function)));
    if (c->frame) {
        c->frame_bytes = sl_round_up(c->frame_bytes, slot_alignment(c, type));
        slot = sl_i64(job, c->frame_bytes);
        c->frame_bytes += sl_size_of(job, type);
    } else {
        slot = LLVMBuildAlloca(job->builder, type, "");
        LLVMSetAlignment(slot, slot_alignment(c, type));
    }
    sl_before(job, LLVMIsAPHINode(value) ? sl_first_non_phi(LLVMGetInstructionParent(value))
                                         : LLVMGetNextInstruction(value));
    LLVMSetAlignment(LLVMBuildStore(job->builder, value, address_of(c, slot)), slot_alignment(c, type));
    return slot;
}

/* Gives `value` as it is just before `place`. */
static LLVMValueRef carry(sl_cutter *c, LLVMValueRef value, LLVMValueRef place) {
    sl_carried *carried = sl_map_get(&c->carried, value);
    if (!carried) {
        carried = SL_NEW(c->job->arena, sl_carried, 1);
        sl_map_put(&c->carried, value, carried);
        if (!is_repeatable(c, value, &(unsigned){MOST_REPEATED}))
            carried->slot = save(c, value);
    }
    if (carried->block == LLVMGetInstructionParent(place))
        return carried->copy;
    sl_before(c->job, place);
    LLVMValueRef copy = carried->slot
                            ? LLVMBuildLoad2(c->job->builder, LLVMTypeOf(value), address_of(c, carried->slot), "")
                            : repeat(c, value);
    if (carried->slot)
        LLVMSetAlignment(copy, slot_alignment(c, LLVMTypeOf(value)));
    /* A phi's copy stands at the end of a block whose own uses may be yet to come. */
    carried->block = LLVMIsATerminatorInst(place) ? NULL : LLVMGetInstructionParent(place);
    return carried->copy = copy;
}

/* Once the edges have changed, a value crosses a barrier exactly where it no longer dominates its use. */
static void carry_values(sl_cutter *c) {
    c->cfg = sl_cfg_of(c->job, c->function);
    c->carried.arena = c->job->arena;
    sl_values insts = sl_instructions(c->job, c->function);
    for (uint32_t n = 0; n < insts.count; n++) {
        LLVMValueRef inst = insts.items[n];
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
            LLVMValueRef value = LLVMGetOperand(inst, i);
            LLVMValueRef place =
                LLVMIsAPHINode(inst) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(inst, i)) : inst;
            if (is_available(c, value, LLVMGetInstructionParent(place)))
                continue;
            /* A switch may lead to a phi twice from one block, and must bring one value. */
            int same = 0;
            while (LLVMIsAPHINode(inst) && LLVMGetIncomingBlock(inst, same) != LLVMGetIncomingBlock(inst, i))
                same++;
            LLVMSetOperand(inst, i,
                           LLVMIsAPHINode(inst) && same < i ? LLVMGetOperand(inst, same) : carry(c, value, place));
        }
    }
}

/* Gives each barrier a block that starts with it. The blocks that led up to them are left without terminators. */
static LLVMBasicBlockRef *split_at(sl_job *job, sl_values barriers) {
    LLVMBasicBlockRef *heads = SL_NEW(job->arena, LLVMBasicBlockRef, barriers.count);
    for (uint32_t i = 0; i < barriers.count; i++)
        heads[i] = sl_split_before(job, barriers.items[i]);
    return heads;
}

/* Builds a switch that goes to `first` for 0, and to behind barrier i for i + 1, and takes the barriers out. */
static void dispatch(sl_job *job, LLVMValueRef number, LLVMBasicBlockRef first, sl_values barriers) {
    LLVMValueRef choice = LLVMBuildSwitch(job->builder, number, first, barriers.count);
    for (uint32_t i = 0; i < barriers.count; i++) {
        LLVMAddCase(choice, sl_i32(job, i + 1), LLVMGetInstructionParent(barriers.items[i]));
        sl_replace(barriers.items[i], NULL);
    }
}

uint64_t sl_stop_at_barriers(sl_job *job, LLVMValueRef gang) {
    sl_values barriers = barriers_of(job, gang), insts = sl_instructions(job, gang);
    LLVMBasicBlockRef *heads = split_at(job, barriers);
    for (uint32_t i = 0; i < barriers.count; i++) {
        LLVMPositionBuilderAtEnd(job->builder, heads[i]);
        LLVMBuildRet(job->builder, sl_i32(job, i + 1));
    }
    LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(gang);
    LLVMPositionBuilderAtEnd(job->builder, LLVMInsertBasicBlockInContext(job->context, first, "resume"));
    for (uint32_t i = 0; i < insts.count; i++)
        if (LLVMIsAAllocaInst(insts.items[i])) {
            LLVMInstructionRemoveFromParent(insts.items[i]);
            LLVMInsertIntoBuilder(job->builder, insts.items[i]);
        }
    dispatch(job, LLVMGetParam(gang, SL_GANG_RESUME), first, barriers);
    sl_cutter c = {.job = job, .function = gang, .frame = LLVMGetParam(gang, SL_GANG_FRAME)};
    carry_values(&c);
    return c.frame_bytes;
}

/* Work-items that end go round to `meet` as well. Their last stores then lie inside the loop, and come before the
 * barrier that they count as having reached. */
static void redirect_returns(sl_job *job, LLVMBasicBlockRef meet, LLVMValueRef stopped_at) {
    SL_EACH_BLOCK (block, job->kernel) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (!last || sl_opcode(last) != LLVMRet)
            continue;
        sl_before(job, last);
        LLVMBuildBr(job->builder, meet);
        sl_replace(last, NULL);
        LLVMAddIncoming(stopped_at, (LLVMValueRef[]){sl_i32(job, 0)}, &block, 1);
    }
}

/* Builds the way from `heads` through one barrier to `header`. Gives where each work-item stopped. */
static LLVMValueRef build_meeting(sl_job *job, LLVMBasicBlockRef *heads, uint32_t count, LLVMBasicBlockRef header) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef meet = LLVMAppendBasicBlockInContext(job->context, job->kernel, "meet");
    LLVMPositionBuilderAtEnd(b, meet);
    LLVMValueRef stopped_at = LLVMBuildPhi(b, sl_int(job, 32), "");
    redirect_returns(job, meet, stopped_at);
    for (uint32_t i = 0; i < count; i++) {
        LLVMPositionBuilderAtEnd(b, heads[i]);
        LLVMBuildBr(b, meet);
        LLVMAddIncoming(stopped_at, (LLVMValueRef[]){sl_i32(job, i + 1)}, &heads[i], 1);
    }
    LLVMPositionBuilderAtEnd(b, meet);
    LLVMBasicBlockRef ended = sl_new_block(job, "ended"), wait = sl_new_block(job, "wait");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, stopped_at, ""), ended, wait);
    LLVMPositionBuilderAtEnd(b, ended);
    LLVMBuildRetVoid(b);
    LLVMPositionBuilderAtEnd(b, wait);
    sl_build_op(job, SL_OP_BARRIER, NULL);
    LLVMBuildBr(b, header);
    return stopped_at;
}

void sl_merge_barriers(sl_job *job) {
    LLVMBuilderRef b = job->builder;
    sl_values barriers = barriers_of(job, job->kernel);
    /* The entry block, up to its first barrier, stays ahead of the loop, so its values keep their shapes. */
    LLVMValueRef stop = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel));
    while (!LLVMIsATerminatorInst(stop) && sl_op_of(stop) != SL_OP_BARRIER)
        stop = LLVMGetNextInstruction(stop);
    LLVMBasicBlockRef entry = sl_split_before(job, stop);
    LLVMBasicBlockRef *heads = split_at(job, barriers), first = LLVMGetNextBasicBlock(entry);
    LLVMBasicBlockRef header = LLVMAppendBasicBlockInContext(job->context, job->kernel, "resume");
    LLVMPositionBuilderAtEnd(b, entry);
    LLVMBuildBr(b, header);
    LLVMValueRef stopped_at = build_meeting(job, heads, barriers.count, header);
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(b);

    LLVMPositionBuilderAtEnd(b, header);
    LLVMValueRef number = LLVMBuildPhi(b, sl_int(job, 32), "");
    LLVMAddIncoming(number, (LLVMValueRef[]){sl_i32(job, 0), stopped_at}, (LLVMBasicBlockRef[]){entry, latch}, 2);
    dispatch(job, number, first, barriers);
    carry_values(&(sl_cutter){.job = job, .function = job->kernel});
}
