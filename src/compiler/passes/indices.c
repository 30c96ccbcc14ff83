/* plain-indices: rewrites address arithmetic into the few forms that the vectorizer's analysis reads.
 * - Every getelementptr adds one i64 count of bytes.
 * - A 32-bit index that is widened shows as sext or zext, not as the shifts and masks that LLVM prefers.
 * - A pointer or a 64-bit index that a loop advances is its start plus a counter. The start often differs between
 *   work-items while the counter does not.
 * Needs: scalar values, and loops with a preheader and one latch. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

enum { DEEPEST_SUM = 8 };

/* Bits [shift, shift + 32) of an i64 whose lower bits are plainly zero, or NULL. */
static LLVMValueRef bits_from(sl_job *job, LLVMValueRef value, unsigned shift, unsigned depth) {
    LLVMBuilderRef b = job->builder;
    LLVMOpcode opcode = sl_opcode(value);
    uint64_t factor;
    if (shift == 0)
        return LLVMBuildTrunc(b, value, sl_int(job, 32), "");
    if (LLVMIsAConstantInt(value)) {
        uint64_t constant = LLVMConstIntGetZExtValue(value);
        return constant << (64 - shift) ? NULL : sl_i32(job, constant >> shift);
    }
    if (depth == DEEPEST_SUM)
        return NULL;
    if (sl_is_scaling(value, &factor) && factor << (64 - shift) == 0) {
        LLVMValueRef low = bits_from(job, LLVMGetOperand(value, 0), 0, depth);
        return factor >> shift == 1 ? low : LLVMBuildMul(b, low, sl_i32(job, factor >> shift), "");
    }
    if (opcode != LLVMMul && opcode != LLVMSub && !sl_is_sum(value))
        return NULL;
    for (unsigned side = 0; side < (opcode == LLVMMul ? 2 : 1); side++) {
        LLVMValueRef one = bits_from(job, LLVMGetOperand(value, side), shift, depth + 1);
        LLVMValueRef other =
            one ? bits_from(job, LLVMGetOperand(value, 1 - side), opcode == LLVMMul ? 0 : shift, depth + 1) : NULL;
        if (other)
            return LLVMBuildBinOp(b, opcode == LLVMOr ? LLVMAdd : opcode, one, other, "");
    }
    return NULL;
}

static void show_extension(sl_job *job, LLVMValueRef inst) {
    LLVMOpcode opcode = sl_opcode(inst);
    if ((opcode != LLVMAShr && opcode != LLVMLShr && opcode != LLVMAnd) || LLVMTypeOf(inst) != sl_int(job, 64) ||
        !LLVMIsAConstantInt(LLVMGetOperand(inst, 1)))
        return;
    uint64_t constant = LLVMConstIntGetZExtValue(LLVMGetOperand(inst, 1));
    if (opcode == LLVMAnd ? !constant || constant >> __builtin_ctzll(constant) != UINT32_MAX : constant > 32)
        return;
    unsigned scale = opcode == LLVMAnd ? (unsigned)__builtin_ctzll(constant) : 32 - (unsigned)constant;
    sl_before(job, inst);
    LLVMValueRef index = bits_from(job, LLVMGetOperand(inst, 0), opcode == LLVMAnd ? scale : 32, 0);
    if (!index)
        return;
    LLVMValueRef wide = LLVMBuildIntCast2(job->builder, index, sl_int(job, 64), opcode == LLVMAShr, "");
    sl_replace(inst, scale ? LLVMBuildShl(job->builder, wide, sl_i64(job, scale), "") : wide);
}

static void count_bytes(sl_job *job, LLVMValueRef gep) {
    sl_before(job, gep);
    sl_replace(gep, sl_build_offset(job, LLVMGetOperand(gep, 0), sl_build_gep_offset(job, gep)));
}

/* Builds `counter` plus what `value` adds to `phi`, or gives NULL if it is no such sum. */
static LLVMValueRef advance(sl_job *job, LLVMValueRef value, LLVMValueRef phi, LLVMValueRef counter, unsigned depth) {
    if (value == phi)
        return counter;
    if (depth == DEEPEST_SUM || (!LLVMIsAGetElementPtrInst(value) && !sl_is_sum(value)))
        return NULL;
    for (unsigned side = 0; side < (sl_is_sum(value) ? 2 : 1); side++) {
        LLVMValueRef before = advance(job, LLVMGetOperand(value, side), phi, counter, depth + 1);
        if (before)
            return LLVMBuildAdd(job->builder, before, LLVMGetOperand(value, 1 - side), "");
    }
    return NULL;
}

static void split_induction(sl_job *job, const sl_cfg *cfg, const sl_loop *loop, LLVMValueRef phi) {
    bool is_pointer = sl_is_kind(phi, LLVMPointerTypeKind);
    unsigned back = sl_loop_contains(loop, sl_cfg_block(cfg, LLVMGetIncomingBlock(phi, 1)));
    LLVMValueRef start = LLVMGetIncomingValue(phi, 1 - back);
    if (!is_pointer && (LLVMTypeOf(phi) != sl_int(job, 64) || LLVMIsConstant(start)))
        return;
    LLVMBasicBlockRef blocks[] = {LLVMGetIncomingBlock(phi, 1 - back), LLVMGetIncomingBlock(phi, back)};
    sl_before(job, phi);
    LLVMValueRef counter = LLVMBuildPhi(job->builder, sl_int(job, 64), "advance");
    sl_before(job, LLVMGetBasicBlockTerminator(blocks[1]));
    LLVMValueRef values[] = {sl_i64(job, 0), advance(job, LLVMGetIncomingValue(phi, back), phi, counter, 0)};
    if (!values[1]) {
        sl_replace(counter, NULL);
        return;
    }
    LLVMAddIncoming(counter, values, blocks, 2);
    sl_before(job, sl_first_non_phi(loop->header->ref));
    sl_replace(phi, is_pointer ? sl_build_offset(job, start, counter) : LLVMBuildAdd(job->builder, start, counter, ""));
}

void sl_plain_indices(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        if (LLVMIsAGetElementPtrInst(insts.items[i]))
            count_bytes(job, insts.items[i]);
        else
            show_extension(job, insts.items[i]);
    }
    const sl_cfg *cfg = sl_cfg_of(job, job->kernel);
    for (uint32_t i = 0; i < cfg->loops.count; i++) {
        const sl_loop *loop = cfg->loops.items[i];
        for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->ref), next; LLVMIsAPHINode(phi); phi = next) {
            next = LLVMGetNextInstruction(phi);
            if (LLVMCountIncoming(phi) == 2)
                split_induction(job, cfg, loop, phi);
        }
    }
}
