/* Some programs vectorize themselves: they compute on types such as uint16, often in groups of one work-item. Splitting
 * those vectors multiplies the code and gains no lanes, so such a kernel runs as a gang of one with its vectors whole.
 */
#include "compiler/builtins/lower.h"
#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/ir/leaves.h"
#include "compiler/ir/pointer.h"
#include "compiler/x86/x86.h"

/* Beyond this many scalar operations, a gang keeps most of the components in memory, and takes seconds to compile. */
enum { MOST_SPLIT_OPERATIONS = 5000 };

/* Counts of operations. The last two are weighted by time, for a work-item that is alone and for one in a gang. */
typedef struct {
    double whole, split, alone, in_gang;
    bool has_barriers;
} sl_tally;

static double length_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static void count(sl_job *job, LLVMValueRef inst, sl_tally *tally) {
    bool moves = LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst), computes = sl_is_elementwise(inst);
    LLVMTypeRef type = moves ? sl_accessed_type(inst) : LLVMTypeOf(inst);
    double length = moves || computes ? length_of(type) : 1, lanes = sl_register_bytes(job) / 4.0;
    tally->whole++;
    tally->split += computes ? length : 1;
    tally->has_barriers |= sl_op_of(inst) == SL_OP_BARRIER;
    /* Scalar integers and pointers have execution units of their own. */
    tally->alone += length > 1                       ? (double)sl_div_up(sl_size_of(job, type), sl_register_bytes(job))
                    : computes && sl_real_bits(type) ? 1
                                                     : 0.3;
    /* A gang transposes the vectors that it moves, and picks a component by comparing the index with each. */
    if (LLVMIsAExtractElementInst(inst) && !LLVMIsConstant(LLVMGetOperand(inst, 1)))
        length = 2 * length_of(LLVMTypeOf(LLVMGetOperand(inst, 0)));
    tally->in_gang += (moves ? length * length : length) / lanes;
}

bool sl_prefers_whole_vectors(sl_job *job) {
    const sl_variant *variant = &job->request->variant;
    uint64_t items = (uint64_t)variant->group_size[0] * variant->group_size[1] * variant->group_size[2];
    job->components = 1;
    if (sl_lanes_together(job) > 1)
        return false;
    if (variant->lanes)
        return variant->lanes == 1;
    if (items == 1 && !variant->merge[0] && !variant->merge[1] && !variant->merge[2])
        return true;
    sl_tally tally = {.alone = 1};
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++)
        if (sl_op_of(insts.items[i]) != SL_OP_TALLY)
            count(job, insts.items[i], &tally);
    job->components = tally.split / tally.whole;
    unsigned lanes = sl_register_bytes(job) / 4;
    bool fills_registers = tally.split >= tally.whole * SL_MAX(lanes / 4, 2);
    if (items < lanes && fills_registers)
        return true;
    if (tally.has_barriers)
        return false;
    /* In a loop, only a gang hides latency. Without one, the processor overlaps one work-item with the next. */
    return (fills_registers && tally.split > MOST_SPLIT_OPERATIONS) ||
           (tally.alone < tally.in_gang && !sl_cfg_of(job, job->kernel)->loops.count);
}
