/* Asks for memory that the processor would not foresee. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

#include <stdlib.h>

enum { LINE = 64 };

static void fetch_lines(sl_emitter *e, LLVMValueRef base, int64_t distance, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LINE) {
        LLVMValueRef address = sl_build_offset(e->job, base, sl_i64(e->job, (uint64_t)(distance + at)));
        SL_CALL(e->job, "llvm.prefetch", address, sl_i32(e->job, 0), sl_i32(e->job, 2), sl_i32(e->job, 1));
    }
}

static bool may_miss(const sl_access *access) {
    return !access->root->private && sl_space_of(sl_accessed_pointer(access->value->ref)) != SL_SPACE_LOCAL;
}

/* For steps that leave the page, as in a loop over `i += get_global_size(0)`. What rows share is usually in the cache
 * already. */
void sl_prefetch_far_step(sl_emitter *e, const sl_access *access) {
    enum { LEAST_STEP = 2048, ROUNDS_AHEAD = 6, MOST_LINES = 16 };
    int64_t step = sl_loop_step(access), stride;
    if (labs(step) >= LEAST_STEP && access->way == SL_WAY_WINDOWS && may_miss(access) && e->rows == 1 &&
        sl_usual_stride(sl_extent_of(e->graph), access->shape, &stride))
        fetch_lines(e, sl_first_address(e, access, 0), step * ROUNDS_AHEAD,
                    SL_MIN(stride * e->lanes, MOST_LINES * (int64_t)LINE));
}

static LLVMValueRef start_of_walk(sl_emitter *e, sl_access access, const sl_node *before) {
    for (unsigned i = 0; i < access.sum.count; i++)
        if (access.sum.terms[i].value->node == access.value->node)
            access.sum.terms[i].value = sl_incoming(access.sum.terms[i].value, before);
    return sl_first_address(e, &access, 0);
}

/* In a gang of one, work-items often walk along short rows that follow each other, with gaps between them. So each asks
 * for the start of a later one. */
void sl_prefetch_later_walks(sl_emitter *e, const sl_node *node) {
    enum { DISTANCE = 1024, MOST_WALKS = 4 };
    const sl_node *header = node->edge_count == 1 ? node->edges[0].to : NULL;
    if (e->lanes > 1 || node->loop || !header || !sl_is_header(header))
        return;
    sl_map seen = {.arena = e->job->arena};
    for (uint32_t i = 0, walks = 0; i < header->values.count && walks < MOST_WALKS; i++) {
        const sl_access *access = header->values.items[i]->access;
        int64_t step = access && access->value->live && access->value->opcode == LLVMLoad ? sl_loop_step(access) : 0;
        if (step <= 0 || step > SL_PIECE_BYTES || !may_miss(access) || sl_map_get(&seen, access->root))
            continue;
        sl_map_put(&seen, access->root, access->root);
        fetch_lines(e, start_of_walk(e, *access, node), DISTANCE, 2 * (int64_t)LINE);
        walks++;
    }
}
