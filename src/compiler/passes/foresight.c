/* Unrolls the loops whose counters index a private array, so that the indices become constants. */
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

#include <stdlib.h>

enum {
    MOST_ROUNDS = 64,
    DEEPEST_NEST = 3,
    /* The instructions that a kernel may gain. LLVM itself sets no limit on a nest of short loops. */
    MOST_GROWTH = 20000,
    MOST_PLAIN_GROWTH = 3000, /* While someone waits for the code. */
    MOST_GPU_GROWTH = 100000, /* An instruction is not widened there, and open loops are guessed too long. */
};

static const char unroll[] = "function(loop-simplify,lcssa,loop-unroll<upperbound;no-partial;no-peeling;no-runtime;"
                             "full-unroll-max=32>,sroa," SL_INSTCOMBINE ",simplifycfg)";

typedef struct {
    sl_job *job;
    const sl_cfg *cfg;
    uint64_t *rounds; /* For each loop: a guess, or zero unless it counts with small constants only. */
    bool *is_wanted;  /* For each loop. */
} sl_unrolling;

/* A walk back from indices, or from the tests of one loop. */
typedef struct {
    const sl_unrolling *u;
    sl_map verdicts; /* A value that is foreseeable stands for itself. */
    const sl_loop *tested;
    int64_t low, high; /* Of the constants in its tests. */
} sl_foresight;

static bool is_unforeseeable_load(LLVMValueRef value) {
    LLVMValueRef root = LLVMIsALoadInst(value) ? sl_pointer_root(LLVMGetOperand(value, 0)) : NULL;
    return root && !(LLVMIsAGlobalVariable(root) && LLVMIsGlobalConstant(root));
}

/* The loop that carries `value` from round to round, or null. */
static const sl_loop *loop_of_counter(const sl_cfg *cfg, LLVMValueRef value) {
    const sl_block *block = sl_cfg_block(cfg, LLVMGetInstructionParent(value));
    return LLVMIsAPHINode(value) && block && block->loop && block->loop->header == block ? block->loop : NULL;
}

static bool note_constant(sl_foresight *f, int64_t constant) {
    f->low = SL_MIN(f->low, constant);
    f->high = SL_MAX(f->high, constant);
    return f->low >= -MOST_ROUNDS && f->high <= MOST_ROUNDS;
}

/* Whether `value` follows from the rounds of short loops alone. */
static bool is_foreseeable(sl_foresight *f, LLVMValueRef value) {
    if (f->tested && LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64)
        return note_constant(f, LLVMConstIntGetSExtValue(value));
    const void *verdict = LLVMIsAInstruction(value) ? sl_map_get(&f->verdicts, value) : value;
    if (verdict)
        return verdict == value;
    sl_map_put(&f->verdicts, value, value);
    const sl_loop *loop = loop_of_counter(f->u->cfg, value);
    bool joins = LLVMIsAPHINode(value) && LLVMCountIncoming(value) > 1;
    bool is_known = loop ? loop == f->tested || f->u->rounds[loop->index]
                         : !joins && !is_unforeseeable_load(value) && !sl_op_of(value);
    for (int i = 0; is_known && i < LLVMGetNumOperands(value); i++)
        is_known = is_foreseeable(f, LLVMGetOperand(value, i));
    if (!is_known)
        sl_map_put(&f->verdicts, value, f);
    return is_known;
}

/* How many rounds a counter takes to cover `span`. */
static uint64_t rounds_within(LLVMValueRef counter, uint64_t span) {
    for (int i = 0; i < LLVMGetNumOperands(counter); i++) {
        LLVMValueRef next = LLVMGetOperand(counter, i);
        LLVMOpcode opcode = sl_opcode(next);
        if (!LLVMIsABinaryOperator(next) || LLVMGetOperand(next, 0) != counter)
            continue;
        LLVMValueRef step = LLVMIsAConstantInt(LLVMGetOperand(next, 1));
        if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
            return 64 - (uint64_t)__builtin_clzll(span);
        if (opcode == LLVMAdd && step && !LLVMIsNull(step) && LLVMGetIntTypeWidth(LLVMTypeOf(step)) <= 64)
            return sl_div_up(span, (uint64_t)llabs(LLVMConstIntGetSExtValue(step)));
    }
    return span;
}

static uint64_t guess_rounds(const sl_unrolling *u, const sl_loop *loop) {
    sl_foresight f = {u, {.arena = u->job->arena}, .tested = loop};
    for (uint32_t i = loop->header->index; i < u->cfg->blocks.count; i++) {
        const sl_block *block = u->cfg->blocks.items[i];
        for (uint32_t k = 0; sl_loop_contains(loop, block) && k < block->succs.count; k++)
            if (!sl_loop_contains(loop, block->succs.items[k]) &&
                !is_foreseeable(&f, LLVMGetBasicBlockTerminator(block->ref)))
                return 0;
    }
    uint64_t rounds = 2;
    SL_EACH_INST (inst, loop->header->ref)
        if (LLVMIsAPHINode(inst) && sl_map_get(&f.verdicts, inst))
            rounds = SL_MAX(rounds, rounds_within(inst, (uint64_t)SL_MAX(f.high - f.low, 1)));
    return rounds;
}

/* Wants each loop whose rounds `value` follows. Gives whether there is one. */
static bool want_loops_behind(sl_unrolling *u, sl_map *seen, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || is_unforeseeable_load(value) || sl_map_get(seen, value))
        return false;
    sl_map_put(seen, value, value);
    const sl_loop *loop = loop_of_counter(u->cfg, value);
    if (loop)
        u->is_wanted[loop->index] = true;
    bool any = loop;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        any |= want_loops_behind(u, seen, LLVMGetOperand(value, i));
    return any;
}

/* The CPU gains less: rounds that work-items may leave early become masks there. */
static bool takes_any_loop(const sl_job *job) {
    return job->request->target.isa == SL_ISA_PTX;
}

static bool want_loops(sl_unrolling *u, sl_array_test *is_meant) {
    for (uint32_t i = u->cfg->loops.count; i-- > 0;)
        u->rounds[u->cfg->loops.items[i]->index] = guess_rounds(u, u->cfg->loops.items[i]);
    sl_foresight f = {u, .verdicts.arena = u->job->arena};
    sl_map seen = {.arena = u->job->arena};
    bool any = false;
    SL_EACH_BLOCK (block, u->job->kernel)
        SL_EACH_INST (inst, block) {
            LLVMValueRef pointer = sl_accessed_pointer(inst);
            if (pointer && is_meant(u->job, sl_pointer_root(pointer)) &&
                (takes_any_loop(u->job) || is_foreseeable(&f, pointer)))
                any |= want_loops_behind(u, &seen, pointer);
        }
    return any;
}

/* Without tallies, so that code that counts is unrolled as the usual code is. */
static double growth_of(const sl_unrolling *u) {
    double growth = 0;
    for (uint32_t i = 0; i < u->cfg->blocks.count; i++) {
        const sl_block *block = u->cfg->blocks.items[i];
        double copies = 1;
        for (const sl_loop *loop = block->loop; loop; loop = loop->parent)
            if (u->is_wanted[loop->index])
                copies *= (double)(u->rounds[loop->index] ? u->rounds[loop->index] : MOST_ROUNDS);
        SL_EACH_INST (inst, block->ref)
            growth += sl_op_of(inst) == SL_OP_TALLY ? 0 : copies - 1;
    }
    return growth;
}

/* Marks all loops or none, as one index that stays unknown keeps its array in memory. */
static bool mark_loops(sl_job *job, sl_array_test *is_meant, double *room) {
    const sl_cfg *cfg = sl_cfg_of(job, job->kernel);
    sl_unrolling u = {job, cfg, SL_NEW(job->arena, uint64_t, cfg->loops.count),
                      SL_NEW(job->arena, bool, cfg->loops.count)};
    if (!want_loops(&u, is_meant))
        return false;
    *room -= growth_of(&u);
    for (uint32_t i = 0; *room >= 0 && i < cfg->loops.count; i++)
        if (u.is_wanted[cfg->loops.items[i]->index])
            sl_ask_to_unroll(job, cfg->loops.items[i], 0);
    return *room >= 0;
}

sl_status sl_unroll_for_indices(sl_job *job, sl_array_test *is_meant) {
    double room = takes_any_loop(job) ? MOST_GPU_GROWTH : job->request->facts ? MOST_GROWTH : MOST_PLAIN_GROWTH;
    for (int round = 0; round < DEEPEST_NEST && !sl_has_many_loops(job) && mark_loops(job, is_meant, &room); round++)
        SL_TRY(sl_job_passes(job, unroll));
    return SL_OK;
}
