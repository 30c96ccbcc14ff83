/* Picks a gang's layout: tries those that the kernel and its group size allow, and keeps the cheapest. */
#include "compiler/gang/access.h"

#include <math.h>
#include <stdlib.h>

enum {
    WIDEST_GANG = 4,                /* In registers of 32-bit lanes, unless a wider one holds a whole group. */
    MOST_OPERATIONS = 5000,         /* A gang grows beyond one register only while its code stays this small, */
    MOST_VECTORIZED = 120000,       /* and beyond this even one register takes too long to compile. */
    MOST_PRIVATE_BYTES = 256 << 10, /* For a gang beyond one register: its arrays should stay in the cache. */
};

typedef struct {
    sl_layout layout;
    double cycles;
} sl_candidate;

typedef struct {
    sl_graph *graph;
    const sl_variant *variant;
    sl_layout best;
    unsigned best_registers;
    double best_cycles;
    SL_LIST(sl_candidate) candidates;
    const char *report;
} sl_planner;

static unsigned register_lanes(const sl_job *job) {
    return sl_register_bytes(job) / 4;
}

/* Of a gang that is worth having. */
static unsigned fewest_lanes(const sl_graph *graph) {
    return SL_MAX(register_lanes(graph->job), graph->sub_group);
}

unsigned sl_lanes_together(sl_job *job) {
    const uint32_t *size = job->request->variant.group_size;
    if (!sl_any_call(job, SL_OP_SHUFFLE) && !sl_any_call(job, SL_OP_BALLOT) &&
        !sl_any_call(job, SL_OP_SUB_GROUP_BARRIER))
        return 1;
    return (unsigned)SL_MIN(sl_sub_group_width(job->request->kernel, job->request->target),
                            sl_power_of_two_above((uint64_t)size[0] * size[1] * size[2]));
}

/* Groups that share nothing can be run as one, if their ids fall in the same places in every gang. */
static bool may_merge(const sl_planner *p, unsigned dimension) {
    return p->variant->merge[dimension] && sl_shares_nothing(p->graph) &&
           (!p->graph->uses_group[dimension] || sl_is_power_of_two(p->variant->group_size[dimension]));
}

static unsigned most_lanes(const sl_planner *p, unsigned dimension) {
    unsigned own = (unsigned)sl_power_of_two_above(p->variant->group_size[dimension]);
    /* A range is seldom as long in y as in x, so wide gangs along it are left to trials. */
    bool may_be_wide = dimension == 0 || p->graph->job->request->facts || p->variant->lanes;
    return SL_MIN(may_merge(p, dimension) ? SL_MAX(own, may_be_wide ? 64 : 16) : own, SL_MAX_LANES);
}

static unsigned most_rows(const sl_planner *p, unsigned dimension) {
    uint32_t size = p->variant->group_size[dimension];
    if (may_merge(p, dimension))
        return SL_MAX_ROWS;
    return SL_MIN(size & -size, SL_MAX_ROWS);
}

static uint32_t tile_size(const sl_planner *p, const sl_layout *layout, unsigned dimension) {
    uint32_t size = p->variant->group_size[dimension], extent = sl_gang_extent(layout, dimension);
    /* Without loops there is little for a group to reuse, and memory is best passed row by row. */
    if (dimension != layout->innermost && may_merge(p, layout->innermost) && !p->graph->cfg->loops.count &&
        size % extent == 0)
        return extent;
    return may_merge(p, dimension) ? SL_MAX(size / extent, 1) * extent : size;
}

bool sl_spans_group(const sl_job *job, const sl_layout *layout) {
    for (unsigned dimension = 0; dimension < 3; dimension++)
        if (sl_gang_extent(layout, dimension) < job->request->variant.group_size[dimension])
            return false;
    return true;
}

bool sl_covers_range(const sl_job *job, const sl_layout *layout) {
    for (unsigned dimension = 0; dimension < 3; dimension++)
        if (!(layout->masked && dimension == layout->lane_dimension) &&
            (job->request->variant.group_size[dimension] % layout->tile[dimension] ||
             layout->tile[dimension] % sl_gang_extent(layout, dimension)))
            return false;
    return true;
}

sl_layout sl_edge_layout(const sl_graph *graph, sl_layout main) {
    sl_layout edge = main;
    edge.lanes = SL_MIN(main.lanes, fewest_lanes(graph));
    edge.rows = 1;
    edge.masked = edge.lanes > 1;
    edge.speculates = false;
    return edge;
}

static void cut_tiles(const sl_planner *p, sl_layout *layout) {
    for (unsigned dimension = 0; dimension < 3; dimension++)
        layout->tile[dimension] = tile_size(p, layout, dimension);
    /* Gangs that meet at barriers must all be alike, and one that is wider than its tile is never full. */
    uint32_t width = layout->tile[layout->lane_dimension];
    layout->masked = p->graph->has_barriers ? width % layout->lanes != 0 : width < layout->lanes;
    layout->speculates = !p->graph->has_barriers && !layout->masked && layout->lanes > 1;
}

static sl_layout make_layout(const sl_planner *p, unsigned lanes, unsigned lane_dimension, unsigned rows,
                             unsigned row_dimension) {
    sl_layout layout = {.lanes = lanes, .rows = rows, .lane_dimension = lane_dimension, .row_dimension = row_dimension};
    cut_tiles(p, &layout);
    return layout;
}

static sl_layout smallest_layout(const sl_planner *p) {
    return make_layout(p, p->graph->sub_group, 0, 1, 1);
}

/* A group whose width is no multiple of the gang's leaves lanes idle, or work to the slower edge gang. */
static double idle_factor(const sl_layout *layout) {
    uint32_t width = layout->tile[layout->lane_dimension];
    return (double)sl_round_up(width, layout->lanes) / width;
}

static void say(sl_planner *p, const char *line) {
    if (p->graph->job->request->observer.show)
        p->report = sl_arena_printf(p->graph->job->arena, "%s%s\n", p->report, line);
}

static const char *describe(const sl_planner *p, sl_layout layout) {
    return sl_arena_printf(p->graph->job->arena, "%3u lane%s along %c, %2u row%s along %c", layout.lanes,
                           layout.lanes > 1 ? "s" : " ", 'x' + layout.lane_dimension, layout.rows,
                           layout.rows > 1 ? "s" : " ", 'x' + layout.row_dimension);
}

/* How clearly a layout must beat the best so far. A larger gang must pay for its longer compilation. Neighbours in x
 * usually touch neighbouring memory, which the model sees only in part, and lanes are idle more often than it thinks.
 */
static double margin_for(const sl_planner *p, sl_layout layout) {
    if (layout.lanes == 1 || layout.lane_dimension == p->best.lane_dimension)
        return layout.lanes == 1 ? 1.1 : 0.95;
    return p->graph->uses_local_memory && p->best.lanes < register_lanes(p->graph->job) ? 0.8 : 0.6;
}

/* Returns whether a larger gang is still worth a look. */
static bool consider(sl_planner *p, sl_layout layout, bool is_smallest) {
    sl_graph *graph = p->graph;
    uint64_t private_bytes = graph->private_bytes * layout.lanes * layout.rows;
    if (private_bytes > (is_smallest ? SL_COMPACT_BYTES : MOST_PRIVATE_BYTES))
        return false;
    sl_analyse(graph, layout);
    sl_cost cost = sl_estimate(graph);
    cost.cycles *= idle_factor(&layout);
    bool fits = cost.operations <= (is_smallest ? MOST_VECTORIZED : MOST_OPERATIONS);
    say(p,
        sl_arena_printf(graph->job->arena, "  %s: %9.3f cycles an item, %3u registers, %5.0f operations%s",
                        describe(p, layout), cost.cycles, cost.registers, cost.operations, fits ? "" : " (too many)"));
    /* When it is asked for, a gang of one keeps its vectors whole. */
    if (fits)
        SL_PUSH(graph->job->arena, &p->candidates,
                (sl_candidate){layout, cost.cycles / (layout.lanes == 1 ? graph->job->components : 1)});
    if (fits && cost.cycles < margin_for(p, layout) * p->best_cycles) {
        p->best = layout;
        p->best_cycles = cost.cycles;
        p->best_registers = cost.registers;
    }
    return fits;
}

static bool is_used(const sl_planner *p, unsigned dimension) {
    return p->graph->uses_position[dimension] || p->graph->uses_group[dimension];
}

/* The first other dimension in which there is something to gain. */
static unsigned row_dimension_for(const sl_planner *p, unsigned lane_dimension) {
    for (unsigned rank = 1; rank < 3; rank++) {
        unsigned dimension = sl_dimension_by_rank(lane_dimension, rank);
        if (is_used(p, dimension) && most_rows(p, dimension) > 1)
            return dimension;
    }
    return (lane_dimension + 1) % 3;
}

static void try_dimension(sl_planner *p, unsigned dimension) {
    const sl_job *job = p->graph->job;
    unsigned across = row_dimension_for(p, dimension), widest = most_lanes(p, dimension);
    unsigned narrowest = SL_MIN(widest, fewest_lanes(p->graph));
    for (unsigned lanes = narrowest; lanes > 1 && lanes <= widest; lanes *= 2)
        for (unsigned rows = 1; rows <= (is_used(p, across) ? most_rows(p, across) : 1); rows *= 2) {
            sl_layout layout = make_layout(p, lanes, dimension, rows, across);
            if (lanes > SL_MAX(WIDEST_GANG * register_lanes(job), narrowest) &&
                !(p->graph->has_barriers && sl_spans_group(job, &layout)))
                continue;
            if (!consider(p, layout, lanes == narrowest && rows == 1))
                break;
        }
}

/* Values of 64 bits take two registers each. If that spills most of them, half the lanes still fill a register. */
static void try_narrower(sl_planner *p) {
    sl_layout best = p->best;
    unsigned registers = p->graph->job->request->target.isa == SL_ISA_AVX512 ? 32 : 16;
    if (best.rows > 1 || best.lanes != register_lanes(p->graph->job) || best.lanes / 2 < p->graph->sub_group ||
        p->best_registers < 2 * registers)
        return;
    consider(p, make_layout(p, best.lanes / 2, best.lane_dimension, 1, best.row_dimension), false);
}

static unsigned roomy_dimension(const sl_planner *p, unsigned first) {
    for (unsigned dimension = first; dimension < 3; dimension++)
        if (most_lanes(p, dimension) > 1)
            return dimension;
    return 0;
}

/* Sub-groups lie along x. */
static sl_layout requested_layout(const sl_planner *p, sl_gang_shape shape) {
    unsigned dimension = p->graph->sub_group > 1 ? 0 : roomy_dimension(p, shape.dimension);
    unsigned across = row_dimension_for(p, dimension);
    unsigned lanes = SL_MIN(sl_power_of_two_above(SL_MAX(shape.lanes, p->graph->sub_group)), most_lanes(p, dimension));
    unsigned rows = lanes > 1 ? SL_MIN(sl_power_of_two_above(shape.rows), most_rows(p, across)) : 1;
    return p->graph->private_bytes * lanes * rows <= SL_COMPACT_BYTES ? make_layout(p, lanes, dimension, rows, across)
                                                                      : p->best;
}

static const char *choose(sl_planner *p) {
    if (p->variant->lanes) {
        p->best = requested_layout(p, (sl_gang_shape){p->variant->lanes, p->variant->rows, p->variant->lane_dimension});
        return "it was asked for, and cut down to what the kernel and the group size allow";
    }
    if (p->graph->job->whole_vectors) {
        unsigned lanes = SL_MIN(most_lanes(p, roomy_dimension(p, 0)), register_lanes(p->graph->job));
        p->graph->others[0] = (sl_gang_shape){lanes > 1 ? (uint16_t)lanes : 0, 1, 0};
        return "the work-item's own vectors are all that can fill the registers";
    }
    say(p, "Layouts tried:");
    try_dimension(p, 0);
    for (unsigned dimension = 1; dimension < 3; dimension++)
        if (is_used(p, dimension) && p->graph->sub_group == 1)
            try_dimension(p, dimension);
    try_narrower(p);
    sl_layout widest = p->best;
    if (widest.lanes > 1 && p->graph->sub_group == 1) /* Gathers can cost more than lanes gain. */
        consider(p, smallest_layout(p), true);
    return widest.lanes > 1 ? "no other is cheaper by enough to pay for its code"
                            : "the groups are too small for lanes, or the kernel is too large";
}

static bool gathers(const sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        if (value->live && value->access && value->access->way == SL_WAY_GATHER && !value->access->table.bytes)
            return true;
    }
    return false;
}

/* If all of memory runs along the lanes, gangs follow each other that way too. Groups that may wait for each other
 * keep their order. */
static void follow_lanes(sl_planner *p) {
    if (p->best.lane_dimension == 0 || !sl_shares_nothing(p->graph))
        return;
    sl_analyse(p->graph, p->best);
    if (gathers(p->graph))
        return;
    p->best.innermost = p->best.lane_dimension;
    cut_tiles(p, &p->best);
}

sl_layout sl_usual_layout(sl_graph *graph) {
    sl_planner p = {.graph = graph, .variant = &graph->job->request->variant};
    p.best = smallest_layout(&p);
    return requested_layout(&p, (sl_gang_shape){p.variant->lanes == 1 ? 1 : (uint16_t)register_lanes(graph->job), 1,
                                                p.variant->lane_dimension});
}

/* A gang of one comes first: where it is in the running at all, the model is least sure. */
static int by_promise(const void *left, const void *right) {
    const sl_candidate *a = left, *b = right;
    if (a->layout.lanes == 1 || b->layout.lanes == 1)
        return (b->layout.lanes == 1) - (a->layout.lanes == 1);
    return (a->cycles > b->cycles) - (a->cycles < b->cycles);
}

/* The model ranks rows better than lanes, so these are the best of each width. */
static void list_runners_up(sl_planner *p) {
    const double hopeless = 2.5;
    qsort(p->candidates.items, p->candidates.count, sizeof *p->candidates.items, by_promise);
    unsigned count = 0, widths[3] = {0};
    for (uint32_t i = 0; i < p->candidates.count && count < SL_OTHER_GANGS; i++) {
        sl_layout layout = p->candidates.items[i].layout;
        bool is_best = layout.lanes == p->best.lanes && layout.rows == p->best.rows &&
                       layout.lane_dimension == p->best.lane_dimension;
        if (is_best || widths[layout.lane_dimension] & layout.lanes ||
            p->candidates.items[i].cycles > hopeless * p->best_cycles)
            continue;
        widths[layout.lane_dimension] |= layout.lanes;
        p->graph->others[count++] =
            (sl_gang_shape){(uint16_t)layout.lanes, (uint16_t)layout.rows, (uint8_t)layout.lane_dimension};
    }
}

sl_layout sl_plan(sl_graph *graph) {
    const sl_request *request = graph->job->request;
    sl_planner p = {.graph = graph, .variant = &request->variant, .best_cycles = INFINITY, .report = ""};
    p.best = smallest_layout(&p);
    const char *reason = choose(&p);
    if (graph->polls && p.best.lanes > 1) {
        sl_analyse(graph, p.best);
        if (sl_waits_for_lock(graph)) {
            p.best = smallest_layout(&p);
            p.candidates.count = 0;
            reason = "the kernel waits for a lock, which another lane of the same gang could hold";
        }
    }
    if (p.candidates.count)
        list_runners_up(&p);
    follow_lanes(&p);
    say(&p, sl_arena_printf(graph->job->arena, "Chosen:\n  %s, in tiles of %u x %u x %u work-items,\n  because %s.",
                            describe(&p, p.best), p.best.tile[0], p.best.tile[1], p.best.tile[2], reason));
    graph->report = p.report;
    return p.best;
}
