/* Finds out what coarsening would do to a kernel, and where it would be wrong. */
#include "compiler/gang/coarsen.h"
#include "compiler/gang/threads.h"
#include "compiler/ir/pointer.h"

#include <math.h>

static double weight_of(const sl_node *node) {
    enum { USUAL_ROUNDS = 16 };
    return node->rare ? 0 : pow(USUAL_ROUNDS, node->loop ? node->loop->loop->depth : 0);
}

/* Arguments are read straight from a bank of constants. */
static LLVMValueRef pointer_to_memory(const sl_value *value) {
    LLVMValueRef pointer = sl_accessed_pointer(value->ref);
    return pointer && sl_op_of(sl_pointer_root(pointer)) != SL_OP_LAUNCH ? pointer : NULL;
}

static bool loads_memory(const sl_value *value) {
    return value->opcode == LLVMLoad && pointer_to_memory(value);
}

static sl_axis survey_axis(sl_graph *graph, unsigned dimension, bool independent) {
    sl_analyse_copies(graph, dimension, 2, independent);
    sl_axis axis = {.possible = sl_copies_keep_step(graph)};
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        double weight = weight_of(value->node), shared = sl_is_uniform(value->shape) ? weight : 0;
        axis.masks_barriers |= value->op == SL_OP_BARRIER && value->node->axes;
        axis.shared_work += shared;
        axis.shared_loads += loads_memory(value) ? shared : 0;
        axis.divergent_work += value->node->axes ? weight : 0;
    }
    sl_values variables = sl_local_variables(graph->job);
    for (uint32_t i = 0; i < variables.count; i++)
        axis.copied_variables |= (uint64_t)!sl_is_uniform(sl_value_of(graph, variables.items[i])->shape) << i;
    return axis;
}

/* Gives whether the work-item may be waiting for another. */
static bool survey_value(sl_job *job, const sl_value *value, sl_survey *survey) {
    LLVMValueRef pointer = pointer_to_memory(value);
    survey->instructions += value->opcode == LLVMPHI ? value->operand_count : 1;
    survey->work += weight_of(value->node);
    survey->loads += loads_memory(value) ? weight_of(value->node) : 0;
    survey->exchanges |= sl_is_exchange(value->op);
    if (value->opcode == LLVMAlloca)
        survey->private_bytes += sl_size_of(job, LLVMGetAllocatedType(value->ref));
    if (pointer && sl_space_of(pointer) == SL_SPACE_GLOBAL)
        survey->moved_bytes += sl_size_of(job, sl_accessed_type(value->ref));
    /* Old programs count on a warp to run in step, and mark such memory as volatile. */
    if (value->opcode == LLVMFence || (pointer && !LLVMIsAtomic(value->ref) && LLVMGetVolatile(value->ref)))
        survey->independent = false;
    return value->opcode == LLVMFence && value->node->loop;
}

sl_status sl_survey_kernel(sl_job *job, sl_survey *out) {
    sl_graph *graph;
    SL_TRY(sl_read_thread(job, &graph));
    sl_values variables = sl_local_variables(job);
    *out = (sl_survey){.independent = sl_shares_nothing(graph) && !variables.count,
                       .has_barriers = graph->has_barriers,
                       .has_loops = graph->cfg->loops.count > 0};
    bool waits = graph->polls;
    for (uint32_t i = 0; i < graph->values.count; i++)
        waits |= survey_value(job, graph->values.items[i], out);
    out->independent &= !out->exchanges;
    /* Local-memory arguments that are still there have no known size. */
    if (waits || graph->uses_local_memory || variables.count > SL_MOST_COPIED_VARIABLES)
        return SL_OK;
    for (uint32_t i = 0; i < variables.count; i++)
        out->variable_bytes[i] = sl_size_of(job, LLVMGlobalGetValueType(variables.items[i]));
    for (unsigned d = 0; d < SL_COUNT(out->axes); d++)
        out->axes[d] = survey_axis(graph, d, out->independent);
    return SL_OK;
}
