/* The code for loads and stores. Work-items that are switched off touch no memory. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

#include <stdlib.h>

/* For each row of code, what each member of a bundle loaded. */
typedef LLVMValueRef sl_loaded[SL_MAX_ROWS][SL_MAX_BUNDLE];

static const sl_value *stored_value(const sl_access *access) {
    return access->value->opcode == LLVMStore ? access->value->operands[0] : NULL;
}

static unsigned row_count(const sl_emitter *e, const sl_access *leader) {
    bool differ = leader->shape.rows != SL_UNIFORM;
    for (unsigned i = 0; i < leader->bundle_count && stored_value(leader); i++)
        differ |= stored_value(leader->bundle[i])->shape.rows != SL_UNIFORM;
    return differ ? e->rows : 1;
}

/* Any lane that is on will do: if several store different values to one address, they race. */
static LLVMValueRef one_lane(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef mask) {
    if (!mask || value->shape.lanes == SL_UNIFORM)
        return sl_scalar(e, value, row);
    LLVMValueRef lane = SL_CALL(e->job, "llvm.cttz", sl_to_bits(e, mask), LLVMConstNull(sl_int(e->job, 1)));
    lane = LLVMBuildAnd(e->builder, LLVMBuildIntCast2(e->builder, lane, sl_int(e->job, 32), false, ""),
                        sl_i32(e->job, e->lanes - 1), "");
    return LLVMBuildExtractElement(e->builder, sl_vector(e, value, row), lane, "");
}

static LLVMValueRef move_scalar(sl_emitter *e, const sl_access *access, unsigned row, unsigned count) {
    LLVMTypeRef type = sl_accessed_type(access->value->ref);
    LLVMValueRef address = sl_first_address(e, access, row), mask = sl_mask_for(e, e->mask, row, count);
    if (count > 1 && e->mask.by_row) { /* A row that is wholly off uses a spare word. */
        LLVMValueRef spare = LLVMBuildPointerCast(e->builder, sl_build_slot(e->job, type), LLVMTypeOf(address), "");
        address = LLVMBuildSelect(e->builder, sl_any(e, mask), address, spare, "");
    }
    const sl_value *value = stored_value(access);
    LLVMValueRef moved = sl_move(e, access, type, address, NULL, value ? one_lane(e, value, row, mask) : NULL);
    return value || access->way == SL_WAY_SCALAR ? moved : sl_build_splat(e->job, moved, e->lanes);
}

static void move_row(sl_emitter *e, const sl_access *leader, sl_way way, unsigned row, LLVMValueRef *values) {
    unsigned count = row_count(e, leader);
    if (leader->table.bytes) {
        values[0] = sl_look_up(e, leader, row);
        return;
    }
    if (way == SL_WAY_SCALAR || way == SL_WAY_BROADCAST) {
        values[0] = move_scalar(e, leader, row, count);
        return;
    }
    LLVMTypeRef type = sl_wide_type(e, sl_accessed_type(leader->value->ref));
    LLVMValueRef mask = sl_to_booleans(e, sl_mask_for(e, e->mask, row, count));
    for (unsigned i = 0; i < leader->bundle_count; i++)
        values[i] = stored_value(leader) ? sl_vector(e, stored_value(leader->bundle[i]), row) : NULL;
    if (way == SL_WAY_WINDOWS && sl_is_contiguous(e->graph, leader) && !sl_misalignment(e->graph, leader))
        values[0] = sl_move(e, leader, type, sl_first_address(e, leader, row), mask, values[0]);
    else if (way == SL_WAY_GATHER || !sl_move_windows(e, leader, row, mask, values))
        sl_move_pieces(e, leader, row, mask, values);
}

static void move_rows(sl_emitter *e, const sl_access *leader, sl_way way, sl_loaded loaded) {
    if (way == SL_WAY_GATHER || leader->avoids_gather)
        sl_tally_gather(e, leader);
    for (unsigned row = 0; row < row_count(e, leader); row++)
        move_row(e, leader, way, row, loaded[row]);
}

static void move_checked(sl_emitter *e, const sl_access *leader, sl_loaded loaded) {
    LLVMBasicBlockRef done = sl_new_block(e->job, "accessed");
    LLVMBasicBlockRef ways[2];
    ways[1] = sl_new_block(e->job, "scattered");
    ways[0] = sl_new_block(e->job, "regular");
    sl_build_likely_branch(e->job, sl_guess_holds(e, leader), ways[0], ways[1]);
    sl_loaded results[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(e->builder, ways[i]);
        move_rows(e, leader, i ? SL_WAY_GATHER : leader->way, results[i]);
        ways[i] = LLVMGetInsertBlock(e->builder);
        LLVMBuildBr(e->builder, done);
    }
    LLVMPositionBuilderAtEnd(e->builder, done);
    for (unsigned row = 0; row < row_count(e, leader) && !stored_value(leader); row++)
        for (unsigned i = 0; i < leader->bundle_count; i++) {
            loaded[row][i] = LLVMBuildPhi(e->builder, LLVMTypeOf(results[0][row][i]), "");
            LLVMAddIncoming(loaded[row][i], (LLVMValueRef[]){results[0][row][i], results[1][row][i]}, ways, 2);
        }
}

/* Keeps LLVM from merging or hoisting a volatile access, whatever form it takes. It costs no instruction. */
static void pin(sl_emitter *e, const sl_access *access) {
    if (LLVMGetVolatile(access->value->ref))
        LLVMBuildFence(e->builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
}

void sl_emit_access(sl_emitter *e, const sl_access *access) {
    sl_loaded loaded = {0};
    sl_prefetch_far_step(e, access);
    pin(e, access);
    if (access->checked)
        move_checked(e, access, loaded);
    else
        move_rows(e, access, access->way, loaded);
    pin(e, access);
    for (unsigned i = 0; i < access->bundle_count && !stored_value(access); i++) {
        sl_value *value = access->bundle[i]->value;
        value->rows = SL_NEW(e->job->arena, LLVMValueRef, row_count(e, access));
        for (unsigned row = 0; row < row_count(e, access); row++)
            value->rows[row] = loaded[row][i];
    }
}
