/* The code for an access's addresses, from its root and its sum. */
#include "compiler/gang/emit.h"

static LLVMTypeRef sum_type(const sl_emitter *e, const sl_access *access) {
    return sl_int(e->job, access->compact ? 32 : 64);
}

static LLVMValueRef to_width(sl_emitter *e, LLVMValueRef value, LLVMTypeRef type, sl_widening widening) {
    type = sl_is_kind(value, LLVMVectorTypeKind) ? sl_wide_type(e, type) : type;
    return LLVMBuildIntCast2(e->builder, value, type, widening != SL_ZERO_EXTENDED, "");
}

/* The terms that `wide` picks, in granules: as a vector those whose lanes differ, else the first lane of the rest.
 * With `all`, it picks every term. Gives NULL for none. */
static LLVMValueRef add_terms(sl_emitter *e, const sl_access *access, unsigned row, bool wide, bool all) {
    LLVMValueRef sum = NULL;
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_term *term = &access->sum.terms[i];
        if (!all && (term->value->shape.lanes != SL_UNIFORM) != wide)
            continue;
        LLVMValueRef part =
            to_width(e, (wide ? sl_vector : sl_scalar)(e, term->value, row), sum_type(e, access), term->widening);
        int64_t factor = (int64_t)term->bytes / (int64_t)access->sum.granule;
        if (factor != 1)
            part = LLVMBuildMul(e->builder, part, sl_constant(LLVMTypeOf(part), (uint64_t)factor), "");
        sum = sum ? LLVMBuildAdd(e->builder, sum, part, "") : part;
    }
    return sum;
}

static LLVMValueRef step_by(sl_emitter *e, const sl_access *access, LLVMValueRef base, LLVMValueRef granules) {
    LLVMTypeRef granule = LLVMArrayType2(sl_int(e->job, 8), access->sum.granule);
    return granules ? LLVMBuildGEP2(e->builder, granule, base, &granules, 1, "") : base;
}

/* When the rows lie a constant apart, they share one address. Gives that row, and what to add to it. */
static unsigned shared_row(sl_emitter *e, const sl_access *access, unsigned row, LLVMValueRef *displacement) {
    uint64_t steps = access->shape.rows == SL_AFFINE ? row * (uint64_t)access->shape.row_step : 0;
    *displacement = sl_i64(e->job, access->sum.constant + steps);
    return access->shape.rows == SL_VARYING ? row : 0;
}

/* A private array's root is the first work-item's in every row, as its sum holds the work-item's number. */
static LLVMValueRef first_root(sl_emitter *e, const sl_access *access, unsigned row) {
    return sl_scalar(e, access->root, access->root->private ? 0 : row);
}

LLVMValueRef sl_first_address(sl_emitter *e, const sl_access *access, unsigned row) {
    LLVMValueRef displacement;
    row = shared_row(e, access, row, &displacement);
    LLVMValueRef address = step_by(e, access, first_root(e, access, row), add_terms(e, access, row, false, true));
    return sl_build_offset(e->job, address, displacement);
}

LLVMValueRef sl_shared_address(sl_emitter *e, const sl_access *access) {
    LLVMValueRef address = step_by(e, access, first_root(e, access, 0), add_terms(e, access, 0, false, false));
    return sl_build_offset(e->job, address, sl_i64(e->job, access->sum.constant));
}

LLVMValueRef sl_all_addresses(sl_emitter *e, const sl_access *access, unsigned row, int64_t further) {
    LLVMValueRef displacement;
    row = shared_row(e, access, row, &displacement);
    displacement = LLVMBuildAdd(e->builder, displacement, sl_i64(e->job, (uint64_t)further), "");
    bool roots_differ = !access->root->private && access->root->shape.lanes != SL_UNIFORM;
    LLVMValueRef base = roots_differ ? sl_vector(e, access->root, row) : first_root(e, access, row);
    LLVMValueRef common = add_terms(e, access, row, false, false), each = add_terms(e, access, row, true, false);
    base = sl_build_offset(e->job, base, displacement);
    if (!access->compact) /* Only exact parts may be widened apart. */
        return step_by(e, access, step_by(e, access, base, common), each);
    if (common)
        each = LLVMBuildAdd(e->builder, each, sl_build_splat(e->job, common, e->lanes), "");
    return step_by(e, access, base, each);
}

/* Taking a 32-bit index out of a register is quicker than taking a pointer. */
static LLVMValueRef lane_address(sl_emitter *e, LLVMValueRef addresses, unsigned lane) {
    LLVMValueRef number = sl_i32(e->job, lane);
    if (!LLVMIsAGetElementPtrInst(addresses) || sl_is_kind(LLVMGetOperand(addresses, 0), LLVMVectorTypeKind))
        return LLVMBuildExtractElement(e->builder, addresses, number, "");
    LLVMValueRef index = LLVMBuildExtractElement(e->builder, LLVMGetOperand(addresses, 1), number, "");
    return LLVMBuildGEP2(e->builder, LLVMGetGEPSourceElementType(addresses), LLVMGetOperand(addresses, 0), &index, 1,
                         "");
}

void sl_each_address(sl_emitter *e, const sl_access *access, unsigned row, LLVMValueRef booleans, LLVMValueRef *out) {
    bool fixed = !booleans && sl_has_fixed_offsets(e->graph, access);
    LLVMValueRef start = fixed ? sl_first_address(e, access, row) : sl_all_addresses(e, access, row, 0);
    start = booleans ? sl_divert(e, start, booleans) : start;
    for (unsigned lane = 0; lane < e->lanes; lane++)
        out[lane] = fixed
                        ? sl_build_offset(e->job, start, sl_i64(e->job, (uint64_t)sl_lane_offset(access->shape, lane)))
                        : lane_address(e, start, lane);
}

static LLVMValueRef both(sl_emitter *e, LLVMValueRef a, LLVMValueRef b) {
    return a && b ? LLVMBuildAnd(e->builder, a, b, "") : a ? a : b;
}

/* Whether the lanes that are on follow the first as `shape` says. */
static LLVMValueRef lanes_follow(sl_emitter *e, LLVMValueRef lanes, sl_shape shape, LLVMValueRef mask) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef first = sl_build_splat(e->job, LLVMBuildExtractElement(b, lanes, sl_i64(e->job, 0), ""), e->lanes);
    LLVMValueRef expected = LLVMBuildAdd(b, first, sl_lane_offsets(e, sl_element_type(LLVMTypeOf(lanes)), shape), "");
    LLVMValueRef strays = sl_to_mask(e, LLVMBuildICmp(b, LLVMIntNE, lanes, expected, ""));
    return LLVMBuildNot(b, sl_any(e, both(e, strays, mask)), "");
}

/* Whether a 32-bit value gets from its lowest lane to its highest without wrapping. */
static LLVMValueRef stays_in_range(sl_emitter *e, LLVMValueRef first, sl_shape shape, sl_widening widening) {
    int64_t low = 0, high = 0;
    for (unsigned lane = 0; lane < e->lanes; lane++) {
        low = SL_MIN(low, sl_lane_offset(shape, lane));
        high = SL_MAX(high, sl_lane_offset(shape, lane));
    }
    return LLVMBuildICmp(e->builder, widening == SL_SIGN_EXTENDED ? LLVMIntSLE : LLVMIntULE,
                         LLVMBuildAdd(e->builder, first, sl_i32(e->job, (uint64_t)low), ""),
                         LLVMBuildAdd(e->builder, first, sl_i32(e->job, (uint64_t)high), ""), "");
}

static LLVMValueRef term_holds(sl_emitter *e, const sl_access *access, sl_term term) {
    sl_shape shape = term.value->shape;
    bool guessed = shape.lanes == SL_VARYING;
    if (guessed)
        sl_set_stride(sl_extent_of(e->graph), &shape, (uint64_t)shape.guess);
    bool may_wrap = term.widening != SL_AS_IS && shape.lanes == SL_AFFINE;
    unsigned count = shape.rows == SL_UNIFORM ? 1 : e->rows;
    LLVMValueRef holds = NULL;
    for (unsigned row = 0; row < count; row++) {
        if (guessed) {
            LLVMValueRef lanes = sl_vector(e, term.value, row);
            if (sl_is_kind(term.value->ref, LLVMPointerTypeKind))
                lanes = LLVMBuildPtrToInt(e->builder, lanes, sl_wide_type(e, sl_int(e->job, 64)), "");
            else if (access->compact)
                lanes = to_width(e, lanes, sum_type(e, access), SL_AS_IS);
            holds = both(e, holds, lanes_follow(e, lanes, shape, sl_mask_for(e, e->mask, row, count)));
        }
        if (may_wrap)
            holds = both(e, holds, stays_in_range(e, sl_scalar(e, term.value, row), shape, term.widening));
    }
    return holds;
}

LLVMValueRef sl_guess_holds(sl_emitter *e, const sl_access *access) {
    LLVMValueRef holds = term_holds(e, access, (sl_term){access->root, 1, SL_AS_IS});
    for (unsigned i = 0; i < access->sum.count; i++)
        holds = both(e, holds, term_holds(e, access, access->sum.terms[i]));
    return holds;
}
