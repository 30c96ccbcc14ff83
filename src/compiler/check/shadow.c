/* Keeps the shadow of local memory (compiler/checks.h). The code settles what is plainly no race and no read of an
 * unwritten cell, and leaves the rest to the runtime.
 *
 * The lanes of a gang all read a cell before any of them writes it. So each writes its claim and reads the cell again,
 * and those that find another's have met there. These accesses are volatile, as LLVM knows of one work-item only. */
#include "compiler/check/checker.h"
#include "compiler/ir/leaves.h"
#include "compiler/ir/pointer.h"

enum { MOST_CELLS = 4, MOST_READ_CELLS = 16, LONGEST_COMPARED_COPY = 128 };

/* Zero unless that is a constant. */
static uint64_t known_bytes(sl_checker *c, const sl_reach *reach) {
    LLVMValueRef bytes = LLVMIsAMemIntrinsic(reach->inst) ? LLVMGetOperand(reach->inst, 2) : sl_reach_bytes(c, reach);
    return LLVMIsAConstantInt(bytes) ? LLVMConstIntGetZExtValue(bytes) : 0;
}

/* The largest cell that the access cannot cut through. */
static uint64_t granule_of(sl_checker *c, const sl_reach *reach) {
    if (!LLVMIsAMemIntrinsic(reach->inst))
        return sl_alignment_at(LLVMGetAlignment(reach->inst), known_bytes(c, reach));
    return known_bytes(c, reach)
               ? sl_alignment_at(sl_stated_alignment(reach->inst, reach->operand), known_bytes(c, reach))
               : 1;
}

void sl_plan_shadow(sl_checker *c, sl_reaches reaches, sl_values insts) {
    enum { STAGGER = 272 }; /* Keeps the planes out of each other's sets in the cache. */
    sl_shadow_plan *plan = &c->plan;
    uint64_t bytes = plan->variable_bytes;
    uint64_t piece = SL_SHADOW_ALIGNMENT;
    for (uint32_t i = 0; i < reaches.count; i++)
        if (reaches.items[i].shadowed)
            piece = sl_alignment_at(piece, granule_of(c, &reaches.items[i]));
    plan->granule = (uint32_t)SL_MIN(piece, sizeof(uint32_t));
    plan->stride = (uint32_t)piece / plan->granule;
    for (uint32_t i = 0; i < c->roots.count; i++)
        if (LLVMIsAGetElementPtrInst(c->roots.items[i]))
            bytes = plan->variable_bytes + SL_CPU_LOCAL_BYTES;
    plan->capacity = (uint32_t)sl_round_up(bytes / plan->granule, 16) + STAGGER;
    if (!c->local_sites.count)
        return;
    c->epoch = sl_add_counter(c, sl_i32(c->job, SL_EPOCH_STEP));
    bool has_fences = sl_has_fences(insts);
    for (uint32_t i = 0; i < insts.count; i++)
        plan->ordered |= sl_op_of(insts.items[i]) == SL_OP_SUB_GROUP_BARRIER || sl_acquires(insts.items[i], has_fences);
    c->shadow = sl_add_local(
        c, "sl_shadow", sizeof(sl_shadow) + plan->capacity * (SL_PLANES * sizeof(uint32_t) + sizeof(sl_cell_history)));
}

/* One cell, as one work-item comes to it. */
typedef struct {
    sl_checker *c;
    LLVMValueRef address;
    LLVMValueRef may_meet; /* Another work-item may come at the same moment. */
    LLVMValueRef epoch, item, visit;
} sl_cell;

static LLVMValueRef flag(const sl_cell *cell, LLVMValueRef state, uint32_t flags) {
    return SL_BUILD(cell->c, Or, state, sl_i32(cell->c->job, flags));
}

static LLVMValueRef mask(const sl_cell *cell, LLVMValueRef state, uint32_t bits) {
    return SL_BUILD(cell->c, And, state, sl_i32(cell->c->job, bits));
}

static sl_cell find_cell(sl_checker *c, const sl_reach *reach, unsigned number) {
    sl_job *job = c->job;
    uint64_t scale = sizeof(uint32_t) / c->plan.granule;
    LLVMValueRef place = SL_BUILD(c, Mul, reach->origin->place, sl_i64(job, scale));
    LLVMValueRef first = sl_i64(job, offsetof(sl_shadow, planes) + number * sizeof(uint32_t));
    LLVMValueRef offset = SL_BUILD(c, Mul, reach->origin->offset, sl_i64(job, scale));
    sl_cell cell = {c,
                    sl_build_offset(job, sl_build_offset(job, sl_build_offset(job, c->shadow, first), place), offset),
                    SL_BUILD(c, Not, sl_build_op(job, SL_OP_APART, (LLVMValueRef[]){SL_BUILD(c, Add, place, offset)})),
                    SL_BUILD(c, Load2, sl_int(job, 32), c->epoch),
                    .item = reach->flags & SL_SITE_COPIER ? sl_i32(job, SL_COPIER) : c->local_id};
    cell.visit = flag(&cell, cell.item, reach->number << SL_SITE_SHIFT);
    return cell;
}

static LLVMValueRef look(const sl_cell *cell) {
    LLVMValueRef load = SL_BUILD(cell->c, Load2, LLVMTypeOf(cell->epoch), cell->address);
    LLVMSetVolatile(load, true);
    return load;
}

static void put(const sl_cell *cell, sl_plane plane, LLVMValueRef value) {
    sl_checker *c = cell->c;
    LLVMValueRef address =
        sl_build_offset(c->job, cell->address, sl_i64(c->job, sizeof(uint32_t) * plane * c->plan.capacity));
    LLVMSetVolatile(LLVMBuildStore(c->builder, value, address), true);
}

/* Whether the state has this epoch, and `flags` among `bits`. */
static LLVMValueRef is_now(const sl_cell *cell, LLVMValueRef state, uint32_t bits, uint32_t flags) {
    return SL_COMPARE(cell->c, EQ, mask(cell, state, SL_EPOCH_MASK | bits), flag(cell, cell->epoch, flags));
}

static LLVMValueRef is_own(const sl_cell *cell, LLVMValueRef state, uint32_t flags) {
    return SL_COMPARE(cell->c, EQ, mask(cell, state, SL_EPOCH_MASK | SL_CELL_MANY | SL_CELL_ITEM | flags),
                      flag(cell, SL_BUILD(cell->c, Or, cell->epoch, cell->item), flags));
}

/* Gives `value` if the work-item went through the body, and otherwise false. */
static LLVMValueRef end_if_with(sl_checker *c, LLVMBasicBlockRef before, LLVMBasicBlockRef after, LLVMValueRef value) {
    LLVMBasicBlockRef from[] = {before, LLVMGetInsertBlock(c->builder)};
    sl_end_if(c, after);
    LLVMValueRef phi = SL_BUILD(c, Phi, LLVMTypeOf(value));
    LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMConstNull(LLVMTypeOf(value)), value}, from, 2);
    return phi;
}

/* Whether the cell no longer holds the claim that was just put there. */
static LLVMValueRef is_lost(const sl_cell *cell, LLVMValueRef claim) {
    sl_checker *c = cell->c;
    LLVMBasicBlockRef before = LLVMGetInsertBlock(c->builder), after = sl_begin_if(c, cell->may_meet, false);
    return end_if_with(c, before, after, SL_COMPARE(c, NE, look(cell), claim));
}

/* These four give whether the runtime must take a look. */

static LLVMValueRef note_read(const sl_cell *cell) {
    enum { ONLY_READ = SL_CELL_HAS_VALUE | SL_CELL_READ };
    sl_checker *c = cell->c;
    LLVMValueRef state = look(cell), shared = flag(cell, cell->epoch, ONLY_READ | SL_CELL_MANY);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(c->builder);
    LLVMValueRef all_shared = sl_build_op(c->job, SL_OP_ALL, (LLVMValueRef[]){SL_COMPARE(c, EQ, state, shared)});
    LLVMBasicBlockRef after = sl_begin_if(c, SL_BUILD(c, Not, all_shared), false);
    LLVMValueRef own = flag(cell, SL_BUILD(c, Or, cell->epoch, cell->item), ONLY_READ);
    LLVMValueRef has_value = SL_BUILD(c, IsNotNull, mask(cell, state, SL_CELL_HAS_VALUE));
    LLVMValueRef first = SL_BUILD(c, And, has_value, SL_BUILD(c, Not, is_now(cell, state, 0, 0)));
    LLVMValueRef only_read = is_now(cell, state, ONLY_READ | SL_CELL_WRITTEN | SL_CELL_ATOMIC, ONLY_READ);
    LLVMValueRef alone = SL_BUILD(c, Or, first, SL_COMPARE(c, EQ, state, own));
    LLVMValueRef claim = SL_BUILD(c, Select, alone, own, SL_BUILD(c, Select, only_read, shared, state));
    put(cell, SL_PLANE_STATE, claim);
    put(cell, SL_PLANE_READ, cell->visit);
    LLVMBasicBlockRef settled = sl_begin_if(c, is_lost(cell, claim), false);
    put(cell, SL_PLANE_STATE, shared);
    sl_end_if(c, settled);
    LLVMValueRef plain = SL_BUILD(c, Or, SL_BUILD(c, Or, first, only_read), is_own(cell, state, SL_CELL_WRITTEN));
    return end_if_with(c, before, after, SL_BUILD(c, Not, plain));
}

static LLVMValueRef note_write(const sl_cell *cell) {
    sl_checker *c = cell->c;
    LLVMValueRef state = look(cell), own = is_own(cell, state, 0);
    LLVMValueRef claim = flag(cell, SL_BUILD(c, Select, own, state, SL_BUILD(c, Or, cell->epoch, cell->item)),
                              SL_CELL_HAS_VALUE | SL_CELL_WRITTEN);
    LLVMValueRef is_free = SL_BUILD(c, Or, own, SL_BUILD(c, Not, is_now(cell, state, 0, 0)));
    put(cell, SL_PLANE_STATE, SL_BUILD(c, Select, is_free, claim, state));
    LLVMBasicBlockRef after = sl_begin_if(c, is_free, false);
    put(cell, SL_PLANE_WRITE, cell->visit);
    sl_end_if(c, after);
    LLVMValueRef lost = is_lost(cell, claim);
    return SL_BUILD(c, Or, SL_BUILD(c, Not, is_free), lost);
}

static LLVMValueRef note_atomic(const sl_cell *cell) {
    enum { SHARED = SL_CELL_HAS_VALUE | SL_CELL_ATOMIC | SL_CELL_MANY };
    return SL_BUILD(cell->c, Not, is_now(cell, look(cell), SHARED | SL_CELL_READ | SL_CELL_WRITTEN, SHARED));
}

static LLVMValueRef lacks_value(const sl_cell *cell) {
    return SL_BUILD(cell->c, IsNull, mask(cell, look(cell), SL_CELL_HAS_VALUE));
}

LLVMValueRef sl_note_cells(sl_checker *c, const sl_reach *reach) {
    uint64_t count = known_bytes(c, reach) / c->plan.granule / c->plan.stride;
    bool settles = count && (reach->unrivalled ? count <= MOST_READ_CELLS : count <= MOST_CELLS && !c->plan.ordered);
    LLVMValueRef any = sl_constant(sl_int(c->job, 1), !settles);
    for (unsigned i = 0; settles && i < count; i++) {
        sl_cell cell = find_cell(c, reach, i * c->plan.stride);
        any = SL_BUILD(c, Or, any,
                       (reach->unrivalled              ? lacks_value
                        : reach->deed == SL_DOES_READ  ? note_read
                        : reach->deed == SL_DOES_WRITE ? note_write
                                                       : note_atomic)(&cell));
    }
    return any;
}

/* What a write puts into memory, or null if it is too long to compare. */
static LLVMValueRef written_value(sl_checker *c, const sl_reach *reach) {
    if (LLVMIsAStoreInst(reach->inst))
        return LLVMGetOperand(reach->inst, 0);
    unsigned count = (unsigned)(SL_MIN(known_bytes(c, reach), LONGEST_COMPARED_COPY) / c->plan.granule);
    if (!count)
        return NULL;
    if (LLVMIsAMemSetInst(reach->inst))
        return LLVMGetOperand(reach->inst, 1);
    LLVMValueRef load =
        SL_BUILD(c, Load2, LLVMArrayType2(sl_int(c->job, 8 * c->plan.granule), count), LLVMGetOperand(reach->inst, 1));
    LLVMSetAlignment(load, 1);
    return load;
}

/* The fourth component of a vector of three may hold anything. */
static bool is_left_open(LLVMValueRef value, unsigned member) {
    return LLVMIsAShuffleVectorInst(value) && LLVMGetMaskValue(value, member) == LLVMGetUndefMaskElem();
}

static LLVMValueRef build_difference(sl_checker *c, LLVMValueRef a, LLVMValueRef b) {
    LLVMTypeRef type = LLVMTypeOf(a), bits = sl_int(c->job, sl_is_compound(type) ? 1 : sl_bits_of(c->job, type));
    if (LLVMIsUndef(a))
        return LLVMConstNull(sl_int(c->job, 1));
    if (sl_is_kind(a, LLVMPointerTypeKind))
        return SL_COMPARE(c, NE, a, b);
    if (!sl_is_compound(type))
        return SL_COMPARE(c, NE, SL_BUILD(c, BitCast, a, bits), SL_BUILD(c, BitCast, b, bits));
    LLVMValueRef any = LLVMConstNull(bits), parts[2];
    for (unsigned i = 0; i < SL_MIN(sl_member_count(type), LONGEST_COMPARED_COPY); i++) {
        for (unsigned side = 0; side < 2; side++)
            parts[side] = sl_is_kind(a, LLVMVectorTypeKind)
                              ? SL_BUILD(c, ExtractElement, side ? b : a, sl_i32(c->job, i))
                              : SL_BUILD(c, ExtractValue, side ? b : a, i);
        any = is_left_open(a, i) ? any : SL_BUILD(c, Or, any, build_difference(c, parts[0], parts[1]));
    }
    return any;
}

/* Whether memory holds something else than the write puts there. */
static LLVMValueRef holds_other_value(sl_checker *c, const sl_reach *reach) {
    LLVMValueRef value = written_value(c, reach);
    if (!value)
        return LLVMConstNull(sl_int(c->job, 1));
    LLVMValueRef held = SL_BUILD(c, Load2, LLVMTypeOf(value), LLVMGetOperand(reach->inst, reach->operand));
    LLVMSetAlignment(held, c->plan.granule);
    LLVMSetVolatile(held, true);
    return build_difference(c, value, held);
}

bool sl_is_always_local(const sl_reach *reach) {
    return !LLVMIsAPHINode(reach->origin->place) && !LLVMIsASelectInst(reach->origin->place);
}

static LLVMValueRef is_local(sl_checker *c, const sl_reach *reach) {
    if (!sl_is_always_local(reach))
        return SL_COMPARE(c, NE, reach->origin->place, sl_i64(c->job, SL_NOT_LOCAL));
    return LLVMConstAllOnes(sl_int(c->job, 1));
}

/* Gives whether a write changes what an earlier one of this epoch has put there. */
LLVMValueRef sl_shadow_before(sl_checker *c, const sl_reach *reach) {
    if (reach->deed != SL_DOES_WRITE || reach->updates)
        return sl_constant(sl_int(c->job, 1), reach->updates);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(c->builder), after = sl_begin_if(c, is_local(c, reach), false);
    sl_cell cell = find_cell(c, reach, 0);
    LLVMValueRef written = is_now(&cell, look(&cell), SL_CELL_WRITTEN, SL_CELL_WRITTEN);
    LLVMBasicBlockRef middle = LLVMGetInsertBlock(c->builder), compared = sl_begin_if(c, written, true);
    LLVMValueRef changes = end_if_with(c, middle, compared, holds_other_value(c, reach));
    return end_if_with(c, before, after, changes);
}

void sl_shadow_after(sl_checker *c, const sl_reach *reach, LLVMValueRef changes) {
    const sl_origin *origin = reach->origin;
    LLVMBasicBlockRef after = sl_begin_if(c, is_local(c, reach), false);
    LLVMBasicBlockRef settled = sl_begin_if(c, sl_note_cells(c, reach), true);
    if (reach->deed == SL_DOES_WRITE && !reach->updates) /* Another lane may have written at the same moment. */
        changes = SL_BUILD(c, Or, changes, holds_other_value(c, reach));
    SL_CALL_RUNTIME(c, sl_checked_local, sl_launch_of(c), reach->site, c->item, origin->object, c->shadow,
                    origin->offset, origin->readable, sl_reach_bytes(c, reach), origin->place,
                    SL_BUILD(c, Load2, sl_int(c->job, 32), c->epoch), SL_BUILD(c, ZExt, changes, sl_int(c->job, 32)));
    sl_end_if(c, settled);
    sl_end_if(c, after);
}
