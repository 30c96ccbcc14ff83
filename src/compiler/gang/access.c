/* Chooses, for one layout, how each load and store reaches memory. */
#include "compiler/gang/access.h"

#include "compiler/ir/build.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

#include <stdlib.h>

enum {
    FARTHEST_OFFSET = 1 << 24, /* Of a lane or a row from the first; see SL_COMPACT_BYTES. */
    MOST_WINDOWS = 8, /* Beyond that, a gather or a scatter is quicker than moving whole registers and shuffling. */
};

unsigned sl_lanes_per_register(const sl_graph *graph, const sl_access *access) {
    return SL_MAX(SL_MIN(graph->layout.lanes, sl_register_bytes(graph->job) / access->bytes), 1);
}

bool sl_is_contiguous(const sl_graph *graph, const sl_access *access) {
    int64_t stride;
    return access->shape.lanes == SL_AFFINE && sl_usual_stride(sl_extent_of(graph), access->shape, &stride) &&
           stride == access->bytes;
}

/* When a group is one gang, a load of local memory follows the stores at once, and the processor stalls if it has to
 * piece the load together from two of them. */
unsigned sl_misalignment(const sl_graph *graph, const sl_access *access) {
    uint64_t boundary = (uint64_t)sl_lanes_per_register(graph, access) * access->bytes;
    if (access->value->opcode != LLVMLoad || access->root->op != SL_OP_LOCAL_ARGS || access->checked ||
        !sl_spans_group(graph->job, &graph->layout) || !sl_is_contiguous(graph, access) ||
        access->sum.constant % access->bytes)
        return 0;
    for (unsigned i = 0; i < access->sum.count; i++)
        if ((access->sum.terms[i].bytes << SL_MIN(access->sum.terms[i].value->shape.zeros, 32)) % boundary)
            return 0;
    return (unsigned)(access->sum.constant % boundary / access->bytes);
}

static bool is_near(int64_t offset) {
    return offset > -FARTHEST_OFFSET && offset < FARTHEST_OFFSET;
}

bool sl_is_native(const sl_job *job, unsigned bytes, bool stores, bool gathers) {
    switch (job->request->target.isa) {
    case SL_ISA_AVX512: return bytes >= 4 || !gathers;
    case SL_ISA_AVX2: return bytes >= 4 && !(gathers && stores);
    default: return false;
    }
}

/* What a round adds to `value`, if that is a counter of the loop's. */
static int64_t step_of(const sl_value *value, const sl_gang_loop *loop) {
    for (unsigned i = 0; value->opcode == LLVMPHI && value->node == loop->header && i < value->operand_count; i++) {
        const sl_value *next = value->operands[i];
        if (next->opcode == LLVMAdd && next->operands[0] == value && LLVMIsAConstantInt(next->operands[1]->ref) &&
            value->bits <= 64)
            return LLVMConstIntGetSExtValue(next->operands[1]->ref);
    }
    return 0;
}

int64_t sl_loop_step(const sl_access *access) {
    const sl_gang_loop *loop = access->value->node->loop;
    uint64_t bytes = 0;
    if (!loop || (access->root->node && access->root->node->loop == loop))
        return 0;
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_value *term = access->sum.terms[i].value;
        if (term->node && term->node->loop == loop && !step_of(term, loop))
            return 0;
        bytes += (uint64_t)step_of(term, loop) * access->sum.terms[i].bytes;
    }
    return sl_wrap(bytes, 48);
}

bool sl_has_fixed_offsets(const sl_graph *graph, const sl_access *access) {
    bool fixed = access->shape.lanes == SL_AFFINE && !access->guessed;
    for (unsigned lane = 0; fixed && lane < graph->layout.lanes; lane++)
        fixed = is_near(access->shape.offsets[lane]);
    return fixed;
}

unsigned sl_window_count(const sl_graph *graph, const sl_access *access) {
    unsigned per = sl_lanes_per_register(graph, access), most = 0;
    for (unsigned first = 0; first < graph->layout.lanes; first += per) {
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (unsigned lane = first; lane < first + per; lane++) {
            int64_t offset = sl_lane_offset(access->shape, lane);
            if (!is_near(offset) || offset % (int64_t)access->bytes)
                return UINT32_MAX;
            low = SL_MIN(low, offset);
            high = SL_MAX(high, offset);
        }
        most = SL_MAX(most, (unsigned)((uint64_t)(high - low) / access->bytes / per + 1));
    }
    return most;
}

/* Moves the sum from one work-item's view of a private array to the gang's. */
static void spread_private(sl_graph *graph, sl_sum *sum, const sl_private *private) {
    uint64_t items = (uint64_t)graph->layout.lanes * graph->layout.rows;
    uint64_t step = private->unit ? private->unit : private->bytes;
    if (private->unit) {
        for (unsigned i = 0; i < sum->count; i++)
            sum->terms[i].bytes *= items;
        sum->granule *= items;
        sum->constant = (sum->constant - sum->constant % step) * items + sum->constant % step;
    }
    sum->granule = sl_alignment_at(sum->granule, step);
    sum->terms[sum->count++] = (sl_term){&graph->item, step, SL_AS_IS};
}

/* The shape that a term is taken to have, and whether that needs a check. */
static sl_shape assume(sl_extent extent, sl_shape shape, sl_widening widening, bool *checked) {
    if (shape.lanes == SL_VARYING && shape.has_guess) {
        sl_set_stride(extent, &shape, (uint64_t)shape.guess);
        *checked = true;
    }
    if (widening == SL_AS_IS)
        return shape;
    *checked |= shape.lanes == SL_AFFINE;
    for (unsigned lane = 0; lane < extent.lanes && shape.lanes == SL_AFFINE; lane++)
        if (!is_near(shape.offsets[lane]))
            shape = sl_varying(extent, sl_axes_of(shape));
    if (shape.rows == SL_AFFINE) {
        shape.rows = SL_VARYING;
        shape.row_step = 0;
    }
    return shape;
}

static void find_shape(sl_graph *graph, sl_access *access) {
    sl_extent extent = sl_extent_of(graph);
    unsigned bits = access->compact ? sl_wrapped_bits(&access->sum) : 64;
    access->guessed = false;
    sl_shape shape =
        access->root->private ? (sl_shape){0} : assume(extent, access->root->shape, SL_AS_IS, &access->guessed);
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_term *term = &access->sum.terms[i];
        sl_shape part = assume(extent, term->value->shape, term->widening, &access->guessed);
        /* The root's own steps are exact, so they stay out of the wrapping. */
        if (access->compact && i == 0 && shape.rows == SL_AFFINE)
            shape = sl_varying(extent, SL_AXIS_ROWS);
        shape = sl_add_shapes(extent, shape, part, term->bytes, bits);
    }
    if (shape.rows == SL_AFFINE && !is_near((int64_t)((uint64_t)shape.row_step * (extent.rows / 2))))
        shape.rows = SL_VARYING;
    access->shape = shape;
}

static sl_way choose_way(const sl_graph *graph, const sl_access *access) {
    if (access->shape.lanes == SL_VARYING)
        return SL_WAY_GATHER;
    if (access->shape.lanes == SL_UNIFORM)
        return access->guessed ? SL_WAY_BROADCAST : SL_WAY_SCALAR;

    return sl_window_count(graph, access) <= SL_MIN(MOST_WINDOWS, SL_MAX(sl_lanes_per_register(graph, access) / 2, 1))
               ? SL_WAY_WINDOWS
               : SL_WAY_GATHER;
}

void sl_plan_access(sl_graph *graph, sl_access *access) {
    access->compact = access->root->private || (access->small_object && access->root->shape.lanes == SL_UNIFORM);
    access->sum = access->compact ? access->wrapped : access->exact;
    if (access->root->private)
        spread_private(graph, &access->sum, access->root->private);
    find_shape(graph, access);
    access->way = choose_way(graph, access);
    access->checked = access->guessed && access->way != SL_WAY_GATHER;
    access->table = access->way == SL_WAY_GATHER ? sl_find_table(graph, access) : (sl_table){0};

    access->input_count = 0;
    access->inputs[access->input_count++] = access->root;
    for (unsigned i = 0; i < access->sum.count; i++)
        access->inputs[access->input_count++] = access->sum.terms[i].value;
    if (access->value->opcode == LLVMStore)
        access->inputs[access->input_count++] = access->value->operands[0];
}

sl_value_list sl_inputs_of(const sl_value *value) {
    if (value->access)
        return (sl_value_list){.items = value->access->inputs, .count = value->access->input_count};
    return (sl_value_list){.items = value->operands, .count = value->operand_count};
}

bool sl_are_neighbours(const sl_access *a, const sl_access *b) {
    int64_t distance = (int64_t)(a->sum.constant - b->sum.constant);
    int64_t reach = a->way == SL_WAY_GATHER ? SL_MAX_BUNDLE : MOST_WINDOWS;
    bool alike = a->way == SL_WAY_GATHER ? a->bytes == b->bytes
                                         : sl_accessed_type(a->value->ref) == sl_accessed_type(b->value->ref);
    if (a->root != b->root || a->sum.count != b->sum.count || a->sum.granule != b->sum.granule || !alike ||
        !is_near(distance) || distance % (int64_t)a->bytes || labs(distance) >= reach * a->bytes)
        return false;
    for (unsigned i = 0; i < a->sum.count; i++) {
        const sl_term *x = &a->sum.terms[i], *y = &b->sum.terms[i];
        if (x->value != y->value || x->bytes != y->bytes || x->widening != y->widening)
            return false;
    }
    return true;
}

static bool may_bundle(const sl_graph *graph, const sl_access *access) {
    bool apart = access->way == SL_WAY_GATHER || (access->way == SL_WAY_WINDOWS && !sl_is_contiguous(graph, access));
    return apart && !access->table.bytes && !LLVMGetVolatile(access->value->ref);
}

/* Adds the accesses that follow values[0] and can move up to it, or that it can move down to. */
static void gather_bundle(const sl_graph *graph, sl_value **values, uint32_t count) {
    enum { FARTHEST = 200 };
    sl_access *first = values[0]->access;
    bool stores = values[0]->opcode == LLVMStore;
    for (uint32_t i = 1; i < SL_MIN(count, FARTHEST) && first->bundle_count < SL_MAX_BUNDLE; i++) {
        sl_access *next = values[i]->access;
        if (!values[i]->live)
            continue;
        if (next && !next->leader && values[i]->opcode == values[0]->opcode && may_bundle(graph, next) &&
            sl_are_neighbours(first, next))
            first->bundle[first->bundle_count++] = next;
        else if ((values[i]->has_effects || (stores && values[i]->opcode == LLVMLoad)) &&
                 !sl_reach_apart(graph->job, values[0]->ref, values[i]->ref))
            break;
    }
}

static void start_bundle(const sl_graph *graph, sl_value **values, uint32_t count) {
    sl_access *first = values[0]->access;
    first->bundle[0] = first;
    first->bundle_count = 1;
    if (may_bundle(graph, first))
        gather_bundle(graph, values, count);
    sl_access *leader = values[0]->opcode == LLVMStore ? first->bundle[first->bundle_count - 1] : first;
    leader->bundle_count = first->bundle_count;
    for (unsigned i = 0; i < first->bundle_count; i++) {
        leader->bundle[i] = first->bundle[i];
        first->bundle[i]->leader = leader;
    }
}

void sl_bundle_accesses(sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++)
        if (graph->values.items[i]->access)
            graph->values.items[i]->access->leader = NULL;
    for (uint32_t n = 0; n < graph->nodes.count; n++) {
        sl_value_list values = graph->nodes.items[n]->values;
        for (uint32_t i = 0; i < values.count; i++)
            if (values.items[i]->access && values.items[i]->live && !values.items[i]->access->leader)
                start_bundle(graph, values.items + i, values.count - i);
    }
}
