/* Lays out the private arrays that LLVM could not turn into values. A gang keeps each of them once for every
 * work-item, in memory that the runtime provides, so that no kernel can overrun a stack. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

typedef SL_LIST(const sl_access *) sl_access_list;

/* Gives false if the address goes anywhere but into plain loads and stores. */
static bool collect_accesses(sl_graph *graph, LLVMValueRef pointer, sl_access_list *list) {
    SL_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        const sl_value *value = sl_value_of(graph, user);
        if (value->opcode == LLVMGetElementPtr || value->opcode == LLVMAddrSpaceCast) {
            if (!collect_accesses(graph, user, list))
                return false;
        } else if (value->access && (value->opcode == LLVMLoad || LLVMGetOperand(user, 0) != pointer)) {
            SL_PUSH(graph->job->arena, list, value->access);
        } else {
            return false;
        }
    }
    return true;
}

/* Whether the access lies within one unit, at a place in it that is known now. */
static bool fits_unit(const sl_access *access, unsigned unit) {
    const sl_sum *sum = &access->wrapped;
    bool whole_units = true;
    for (unsigned i = 0; i < sum->count; i++)
        whole_units &= sum->terms[i].bytes % unit == 0;
    if (whole_units)
        return sum->constant % unit + access->bytes <= unit;
    return access->bytes == unit && sum->constant % unit == 0 && LLVMGetAlignment(access->value->ref) >= unit;
}

static unsigned choose_unit(sl_graph *graph, const sl_value *alloca) {
    sl_access_list list = {0};
    unsigned unit = 1;
    if (!collect_accesses(graph, alloca->ref, &list))
        return 0;
    for (uint32_t i = 0; i < list.count; i++)
        unit = SL_MAX(unit, list.items[i]->bytes);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->root != alloca || !fits_unit(list.items[i], unit))
            return 0;
    return unit;
}

sl_status sl_place_privates(sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        sl_value *value = graph->values.items[i];
        if (value->opcode != LLVMAlloca)
            continue;
        if (!LLVMIsAConstantInt(value->operands[0]->ref))
            return sl_fail(SL_UNSUPPORTED, "a private array's size is not a constant");
        sl_private *private = value->private = SL_NEW(graph->job->arena, sl_private, 1);
        private->unit = choose_unit(graph, value);
        uint64_t alignment = SL_MAX(LLVMGetAlignment(value->ref), SL_MAX(private->unit, 1));
        uint64_t bytes = sl_size_of(graph->job, LLVMGetAllocatedType(value->ref)) *
                         LLVMConstIntGetZExtValue(value->operands[0]->ref);
        private->bytes = sl_round_up(bytes, alignment);
        private->offset = sl_round_up(graph->private_bytes, SL_MAX(alignment, 4));
        graph->private_bytes = private->offset + private->bytes;
        if (bytes > SL_COMPACT_BYTES || graph->private_bytes > SL_COMPACT_BYTES)
            return sl_fail(SL_NO_RESOURCES, "a work-item needs more private memory than the limit of %lu bytes",
                           SL_COMPACT_BYTES);
    }
    return SL_OK;
}
