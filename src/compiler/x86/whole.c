/* Some programs vectorize themselves: they compute on types such as uint16, often in groups of one work-item. Splitting
 * those vectors multiplies the code and gains no lanes, so such a kernel runs as a gang of one with its vectors whole. */
#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/ir/leaves.h"
#include "compiler/x86/x86.h"

/* Beyond this many scalar operations, a gang keeps most of the components in memory, and takes seconds to compile. */
enum { MOST_SPLIT_OPERATIONS = 5000 };

bool sl_prefers_whole_vectors(sl_job *job) {
    const sl_variant *variant = &job->request->variant;
    uint64_t items = (uint64_t)variant->group_size[0] * variant->group_size[1] * variant->group_size[2];
    if (variant->lanes)
        return variant->lanes == 1;
    if (items == 1 && !variant->merge[0] && !variant->merge[1])
        return true;
    sl_values insts = sl_instructions(job, job->kernel);
    uint64_t split = 0, lanes = sl_register_bytes(job) / 4;
    for (uint32_t i = 0; i < insts.count; i++)
        split += sl_is_elementwise(insts.items[i]) ? sl_leaf_count(LLVMTypeOf(insts.items[i])) : 1;
    bool fills_registers = split >= insts.count * SL_MAX(lanes / 4, 2);
    return fills_registers && (items < lanes || split > MOST_SPLIT_OPERATIONS);
}
