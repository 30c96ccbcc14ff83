#include "compiler/gang/threads.h"

#include "compiler/ir/pointer.h"
#include "compiler/ir/variables.h"
#include "compiler/passes/passes.h"

sl_status sl_read_thread(sl_job *job, sl_graph **out) {
    SL_TRY(sl_make_reducible(job));
    SL_TRY(sl_job_passes(job, "function(adce,loop-simplify,lcssa)"));
    sl_expand_constants(job);
    return sl_graph_of(job, out);
}

sl_values sl_local_variables(sl_job *job) {
    sl_values variables = {0};
    SL_EACH_GLOBAL (global, job->module)
        if (sl_space_of(global) == SL_SPACE_LOCAL && sl_instructions_using(job, global).count)
            SL_PUSH(job->arena, &variables, global);
    return variables;
}

/* Whether all copies would leave the same bytes behind `pointer`, which goes nowhere but into loads and stores. */
static bool is_written_alike(sl_graph *graph, LLVMValueRef pointer) {
    sl_values users = sl_instructions_using(graph->job, pointer);
    for (uint32_t i = 0; i < users.count; i++) {
        const sl_value *user = sl_value_of(graph, users.items[i]);
        bool derives = user->opcode == LLVMGetElementPtr || user->opcode == LLVMAddrSpaceCast;
        bool stores_alike = user->opcode == LLVMStore && LLVMGetOperand(user->ref, 0) != pointer && user->node &&
                            sl_is_uniform(user->shape) && !user->node->axes;
        if (derives ? !is_written_alike(graph, user->ref) : !stores_alike && user->opcode != LLVMLoad)
            return false;
    }
    return true;
}

void sl_analyse_copies(sl_graph *graph, unsigned dimension, unsigned count, bool independent) {
    enum { NO_DIMENSION = 3 };
    sl_layout layout = {1, count, NO_DIMENSION, dimension, .speculates = independent};
    sl_values variables = sl_local_variables(graph->job);
    for (uint32_t i = 0; i < variables.count; i++)
        sl_value_of(graph, variables.items[i])->shape = (sl_shape){0};
    for (bool changed = true; changed;) {
        sl_analyse(graph, layout);
        changed = false;
        for (uint32_t i = 0; i < variables.count; i++) {
            sl_value *variable = sl_value_of(graph, variables.items[i]);
            if (sl_is_uniform(variable->shape) && !is_written_alike(graph, variable->ref)) {
                variable->shape.rows = SL_VARYING;
                changed = true;
            }
        }
    }
}

/* Under a mask, the threads of a warp would come to an exchange apart. */
bool sl_copies_keep_step(const sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        if (sl_is_exchange(value->op) && value->node->axes)
            return false;
    }
    return !graph->strands;
}
