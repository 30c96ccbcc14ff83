/* Masks: which work-items of a gang are switched on. */
#include "compiler/gang/emit.h"

LLVMValueRef sl_mask_row(sl_emitter *e, sl_mask mask, unsigned row) {
    if (!mask.rows)
        return NULL;
    if (!mask.by_row || row != SL_ANY_ROW)
        return mask.rows[mask.by_row ? row : 0];
    LLVMValueRef any = mask.rows[0];
    for (unsigned r = 1; r < e->rows; r++)
        any = LLVMBuildOr(e->builder, any, mask.rows[r], "");
    return any;
}

LLVMValueRef sl_to_mask(sl_emitter *e, LLVMValueRef booleans) {
    return LLVMBuildSExtOrBitCast(e->builder, booleans, e->mask_type, "");
}

LLVMValueRef sl_to_booleans(sl_emitter *e, LLVMValueRef row) {
    if (!row || LLVMGetElementType(LLVMTypeOf(row)) == sl_int(e->job, 1))
        return row;
    return LLVMBuildICmp(e->builder, LLVMIntSLT, row, LLVMConstNull(LLVMTypeOf(row)), "");
}

LLVMValueRef sl_to_bits(sl_emitter *e, LLVMValueRef row) {
    LLVMTypeRef type = sl_int(e->job, e->lanes);
    return row ? LLVMBuildBitCast(e->builder, sl_to_booleans(e, row), type, "") : LLVMConstAllOnes(type);
}

LLVMValueRef sl_any(sl_emitter *e, LLVMValueRef row) {
    return LLVMBuildIsNotNull(e->builder, sl_to_bits(e, row), "any");
}

LLVMValueRef sl_all(sl_emitter *e, LLVMValueRef row) {
    return LLVMBuildICmp(e->builder, LLVMIntEQ, sl_to_bits(e, row), sl_to_bits(e, NULL), "all");
}
