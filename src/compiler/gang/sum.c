/* Takes each address apart into a root pointer and a sum of values times constants. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"
#include "compiler/ir/pointer.h"

enum { DEEPEST_TERM = 8, LARGEST_CONSTANT = 1 << 24 };

typedef struct {
    sl_sum sum;
    bool wraps, overflowed;
} sl_summer;

static void add_term(sl_summer *s, sl_term term) {
    sl_sum *sum = &s->sum;
    unsigned at = 0;
    while (at < sum->count && sum->terms[at].value->index < term.value->index)
        at++;
    if (at < sum->count && sum->terms[at].value == term.value && sum->terms[at].widening == term.widening) {
        sum->terms[at].bytes += term.bytes;
    } else if (sum->count == SL_MAX_TERMS) {
        s->overflowed = true;
    } else {
        for (unsigned i = sum->count++; i > at; i--)
            sum->terms[i] = sum->terms[i - 1];
        sum->terms[at] = term;
    }
    sum->granule = sl_alignment_at(sum->granule, term.bytes);
}

/* Whether widening the operands gives the same as widening the result. */
static bool distributes(const sl_value *value, sl_widening widening) {
    if (widening == SL_AS_IS || value->opcode == LLVMOr)
        return true;
    return widening == SL_SIGN_EXTENDED ? LLVMGetNSW(value->ref) : LLVMGetNUW(value->ref);
}

static uint64_t widen_constant(uint64_t constant, sl_widening widening) {
    return widening == SL_ZERO_EXTENDED ? (uint32_t)constant : constant;
}

static void add(sl_summer *s, sl_term term, unsigned depth);

static bool add_cast(sl_summer *s, sl_term term, unsigned depth) {
    const sl_value *cast = term.value;
    bool extends = (cast->opcode == LLVMSExt || cast->opcode == LLVMZExt) && cast->operands[0]->bits == 32;
    if (!extends && !(s->wraps && cast->opcode == LLVMTrunc && cast->operands[0]->bits == 64))
        return false;
    sl_widening widening = cast->opcode == LLVMZExt && !LLVMGetNNeg(cast->ref) ? SL_ZERO_EXTENDED : SL_SIGN_EXTENDED;
    /* What lies below is known modulo 2^32 only, so no larger factor may be taken out of it. */
    s->sum.granule = sl_alignment_at(s->sum.granule, term.bytes);
    add(s, (sl_term){cast->operands[0], term.bytes, s->wraps ? SL_AS_IS : widening}, depth);
    return true;
}

/* Gives false if the term is no sum or product that may be taken apart. */
static bool add_arithmetic(sl_summer *s, sl_term term, unsigned depth) {
    const sl_value *value = term.value;
    uint64_t factor = 1;
    bool sums = sl_is_sum(value->ref) || value->opcode == LLVMSub;
    if ((!sums && !sl_is_scaling(value->ref, &factor)) || !distributes(value, term.widening))
        return false;
    add(s, (sl_term){value->operands[0], term.bytes * widen_constant(factor, term.widening), term.widening}, depth);
    if (sums)
        add(s, (sl_term){value->operands[1], value->opcode == LLVMSub ? -term.bytes : term.bytes, term.widening},
            depth);
    return true;
}

static void add(sl_summer *s, sl_term term, unsigned depth) {
    LLVMValueRef ref = term.value->ref;
    if (LLVMIsAConstantInt(ref))
        s->sum.constant += term.bytes * widen_constant((uint64_t)LLVMConstIntGetSExtValue(ref), term.widening);
    else if (depth == 0 || !(add_arithmetic(s, term, depth - 1) || add_cast(s, term, depth - 1)))
        add_term(s, term);
}

/* A large constant could take the rest of the sum out of range, so it becomes a term. */
static void limit_constant(sl_graph *graph, sl_summer *s, int64_t limit) {
    int64_t constant = sl_wrap(s->sum.constant, sl_wrapped_bits(&s->sum));
    bool is_small = constant > -limit && constant < limit;
    int64_t bytes = (int64_t)sl_alignment_at(SL_MAX_ALIGNMENT, (uint64_t)constant);
    s->sum.constant = is_small ? (uint64_t)constant : 0;
    if (!is_small)
        add_term(s, (sl_term){sl_value_of(graph, sl_i32(graph->job, (uint64_t)(constant / bytes))), (uint64_t)bytes,
                              SL_AS_IS});
}

static sl_sum sum_between(sl_graph *graph, sl_value *pointer, const sl_value *root, bool wraps) {
    for (unsigned depth = DEEPEST_TERM;; depth /= 2) {
        sl_summer s = {.sum.granule = 1 << 16, .wraps = wraps};
        for (sl_value *step = pointer; step != root; step = step->operands[0])
            if (step->opcode == LLVMGetElementPtr)
                add(&s, (sl_term){step->operands[1], 1, SL_AS_IS}, depth);
        if (wraps)
            limit_constant(graph, &s, LARGEST_CONSTANT / (root->opcode == LLVMAlloca ? SL_MAX_LANES * SL_MAX_ROWS : 1));
        if (!s.overflowed || depth == 0)
            return s.sum;
    }
}

/* Stops early enough that the offsets on the way fit in a sum, one term each. */
static sl_value *root_of(sl_value *pointer) {
    for (unsigned terms = 1; pointer->opcode == LLVMGetElementPtr || pointer->opcode == LLVMAddrSpaceCast;
         pointer = pointer->operands[0]) {
        terms += pointer->opcode == LLVMGetElementPtr && !LLVMIsAConstantInt(pointer->operands[1]->ref);
        if (terms > SL_MAX_TERMS)
            break;
    }
    return pointer;
}

/* Whether `value` loads from a constant place in the launch block. */
static bool find_place(sl_graph *graph, const sl_value *value, uint64_t *place) {
    if (value->opcode != LLVMLoad)
        return false;
    sl_value *root = root_of(value->operands[0]);
    sl_sum where = sum_between(graph, value->operands[0], root, false);
    *place = where.constant;
    return root->op == SL_OP_LAUNCH && !where.count && where.constant < SL_MAX_LAUNCH_BYTES;
}

static bool find_object(const sl_graph *graph, uint64_t place, uint64_t *object) {
    return sl_find_fact(graph->job->request->facts, (sl_launch_field){(uint16_t)place, sizeof(uint64_t), true}, object);
}

static uint64_t size_behind(sl_graph *graph, const sl_value *root) {
    uint64_t place, object;
    if (LLVMIsAGlobalVariable(root->ref))
        return sl_size_of(graph->job, LLVMGlobalGetValueType(root->ref));
    return find_place(graph, root, &place) && find_object(graph, place, &object) ? object >> SL_OBJECT_SIZE_SHIFT : 0;
}

static bool is_small_argument(sl_graph *graph, const sl_value *load) {
    const sl_request *request = graph->job->request;
    uint64_t place, object;
    if (!find_place(graph, load, &place))
        return false;
    if (place == offsetof(sl_launch_header, variables))
        return request->program->variables.size <= SL_COMPACT_BYTES;
    if (find_object(graph, place, &object))
        return object & SL_OBJECT_COMPACT;
    for (uint32_t i = 0; i < request->kernel->arg_count; i++)
        if (request->kernel->args[i].offset == place && request->kernel->args[i].kind != SL_ARG_VALUE)
            return request->variant.compact;
    return false;
}

static bool is_small_object(sl_graph *graph, sl_value *pointer, sl_map *seen) {
    if (sl_map_get(seen, pointer) || LLVMGetPointerAddressSpace(LLVMTypeOf(pointer->ref)) == SL_SPACE_LOCAL)
        return true;
    switch (pointer->opcode) {
    case LLVMAlloca: return true;
    case LLVMCall: return pointer->op == SL_OP_LAUNCH;
    case LLVMLoad: return is_small_argument(graph, pointer);
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMFreeze: return is_small_object(graph, pointer->operands[0], seen);
    case LLVMSelect:
    case LLVMPHI:
        sl_map_put(seen, pointer, pointer);
        for (unsigned i = pointer->opcode == LLVMSelect; i < pointer->operand_count; i++)
            if (!is_small_object(graph, pointer->operands[i], seen))
                return false;
        return true;
    default: return LLVMIsAGlobalVariable(sl_pointer_root(pointer->ref));
    }
}

void sl_find_accesses(sl_graph *graph) {
    sl_arena *arena = graph->job->arena;
    sl_map by_root = {.arena = arena}; /* An earlier access with the same root. */
    for (uint32_t i = 0; i < graph->values.count; i++) {
        sl_value *value = graph->values.items[i];
        if ((value->opcode != LLVMLoad && value->opcode != LLVMStore) || LLVMIsAtomic(value->ref))
            continue;
        sl_value *pointer = value->operands[value->opcode == LLVMStore];
        sl_access *access = value->access = SL_NEW(arena, sl_access, 1);
        access->value = value;
        access->root = root_of(pointer);
        access->bytes = (unsigned)sl_size_of(graph->job, sl_accessed_type(value->ref));
        access->exact = sum_between(graph, pointer, access->root, false);
        access->wrapped = sum_between(graph, pointer, access->root, true);
        const sl_access *earlier = sl_map_get(&by_root, access->root);
        access->small_object =
            earlier ? earlier->small_object : is_small_object(graph, access->root, &(sl_map){.arena = arena});
        access->object_bytes = earlier ? earlier->object_bytes : size_behind(graph, access->root);
        sl_map_put(&by_root, access->root, access);
    }
}
