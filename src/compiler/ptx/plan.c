/* Chooses how work-items are dealt out to threads. Plain code gives a thread one and a block one group. For a hot
 * kernel this makes a first guess, and names others for the tuner to measure. */
#include "compiler/gang/coarsen.h"
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/ptx/lower.h"

#include <string.h>

enum {
    WARP = 32,
    BLOCK_THREADS = 256,
    MOST_BLOCKS_IN_Y = 65535,
    MOST_COPIES = 16,            /* Along one dimension. */
    MOST_INSTRUCTIONS = 8000,    /* Of all copies together. */
    MOST_LOCAL_BYTES = 48 << 10, /* Which every card has. */
    /* The driver takes this from the program's memory for every thread that the card can hold, and keeps it. */
    MOST_PRIVATE_BYTES = 2 << 10,
};

/* Values of a shape's `dimension`. A thread's work-items are then apart in x, or also in y and in blocks of one warp.
 * Fewer such warps run at once, so that each has more of the cache. */
enum { APART = 1, THIN = 2 };

typedef struct {
    sl_job *job;
    sl_survey survey;
    sl_dealing single; /* With one work-item for each thread. */
    uint64_t items[3]; /* Zero where it is not known. */
} sl_planner;

/* Bounds checks that the range cannot fail then vanish. */
static sl_status bound_ids(sl_planner *p) {
    sl_job *job = p->job;
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_op op = sl_op_of(insts.items[i]);
        if (op != SL_OP_GROUP_ID && (op != SL_OP_GLOBAL_ID || !job->request->variant.zero_offset))
            continue;
        uint64_t limit = (op == SL_OP_GROUP_ID ? p->single.groups : p->items)[sl_op_dimension(insts.items[i])];
        if (limit)
            sl_bound(job, insts.items[i], limit);
    }
    return sl_job_passes(job, "function(correlated-propagation," SL_INSTCOMBINE ",simplifycfg)");
}

static uint64_t item_count(const sl_planner *p) {
    return p->items[0] * p->items[1] * p->items[2];
}

/* Gives blocks about `count` threads, whatever the size of a group, if the range is large enough. */
static void reshape_blocks(const sl_planner *p, uint32_t count, uint32_t threads[3]) {
    if (!p->survey.independent || item_count(p) < SL_BUSY_THREADS || p->items[0] < WARP)
        return;
    uint32_t rows = 1;
    while (rows < count / WARP && rows * UINT64_C(2) <= p->items[1])
        rows *= 2;
    uint32_t width = (uint32_t)SL_MIN(count / rows, sl_round_up(p->items[0], WARP));
    if (p->items[1] / rows < MOST_BLOCKS_IN_Y && p->items[2] <= MOST_BLOCKS_IN_Y && p->items[0] / width < INT32_MAX)
        memcpy(threads, (uint32_t[3]){width, rows, 1}, 3 * sizeof *threads);
}

/* Groups that are tiny, huge or narrow waste lanes, registers or the width of memory. */
static bool has_poor_groups(const sl_planner *p) {
    const uint32_t *size = p->job->request->variant.group_size, count = size[0] * size[1] * size[2];
    bool is_narrow = size[0] % (WARP / 2) != 0 && size[0] < p->items[0];
    return is_narrow || count < BLOCK_THREADS / 2 || count > BLOCK_THREADS * 2;
}

/* Groups share no variable if one of them may lie beyond the range, since all their stores are then masked. */
static uint64_t local_bytes(const sl_planner *p, const sl_dealing *dealing) {
    uint64_t total = 0;
    for (unsigned i = 0; i < SL_MOST_COPIED_VARIABLES; i++) {
        uint64_t bytes = sl_round_up(p->survey.variable_bytes[i], SL_MAX_ALIGNMENT);
        for (unsigned d = 0; d < 2; d++)
            if (p->survey.axes[d].copied_variables >> i & 1 || sl_ptx_sticks_out(p->job, dealing, d))
                bytes *= dealing->copies[d];
        total += bytes;
    }
    return total;
}

static bool is_allowed(const sl_planner *p, const sl_dealing *dealing) {
    const sl_survey *survey = &p->survey;
    const uint32_t *copies = dealing->copies;
    bool masks = false, masks_barriers = false;
    for (unsigned d = 0; d < 2; d++) {
        if (copies[d] > 1 && !survey->axes[d].possible)
            return false;
        masks |= sl_ptx_sticks_out(p->job, dealing, d);
        masks_barriers |= survey->axes[d].masks_barriers;
    }
    /* The survey tells of one dimension at a time. */
    bool is_untold = survey->has_barriers && (masks || masks_barriers) && copies[0] > 1 && copies[1] > 1;
    uint64_t count = (uint64_t)copies[0] * copies[1];
    return !is_untold && !(survey->exchanges && masks) && local_bytes(p, dealing) < MOST_LOCAL_BYTES &&
           survey->private_bytes * count <= MOST_PRIVATE_BYTES && survey->instructions * count <= MOST_INSTRUCTIONS;
}

/* As much of the shape as the kernel allows. */
static sl_dealing deal(const sl_planner *p, sl_gang_shape shape) {
    sl_dealing dealing = p->single;
    uint32_t *copies = dealing.copies, wanted[] = {shape.lanes, shape.rows};
    if (shape.dimension == THIN)
        reshape_blocks(p, WARP, dealing.threads);
    for (unsigned d = 0; d < 2; d++) {
        copies[d] = p->survey.axes[d].possible ? SL_MIN(wanted[d], MOST_COPIES) : 1;
        while (copies[d] > 1 && p->items[d] && (uint64_t)copies[d] * dealing.threads[d] > p->items[d])
            copies[d] /= 2;
        dealing.neighbours[d] = dealing.mixes_groups && d >= shape.dimension;
    }
    while (copies[0] * copies[1] > 1 && !is_allowed(p, &dealing))
        copies[copies[1] >= copies[0]] /= 2;
    return dealing;
}

static sl_gang_shape shape_of(const sl_planner *p, const sl_dealing *dealing) {
    bool is_thin = memcmp(dealing->threads, p->single.threads, sizeof dealing->threads) != 0;
    bool is_apart = dealing->copies[0] > 1 && !dealing->neighbours[0];
    return (sl_gang_shape){(uint16_t)dealing->copies[0], (uint16_t)dealing->copies[1], is_thin ? THIN : is_apart};
}

uint64_t sl_ptx_thread_count(const sl_job *job, const sl_dealing *dealing) {
    uint64_t items = 1;
    for (unsigned d = 0; d < 3; d++)
        items *= dealing->groups[d] * job->request->variant.group_size[d];
    return items / ((uint64_t)dealing->copies[0] * dealing->copies[1]);
}

/* The shapes worth trying for each kind of kernel, the likeliest first. */
enum { CHOICES = 1 + SL_OTHER_GANGS };
typedef sl_gang_shape sl_choices[CHOICES];

static const sl_choices products = {{4, 4, 0}, {4, 8, 0}, {8, 8, APART}, {2, 2, 0}, {1, 1, 0}},
                        small_pixels = {{4, 4, 0}, {4, 2, 0}, {8, 1, 0}, {1, 4, 0}, {1, 1, 0}},
                        stencils = {{4, 2, 0}, {1, 4, 0}, {1, 1, 0}, {4, 1, 0}, {2, 4, APART}},
                        wide_stencils = {{2, 4, APART}, {1, 4, 0}, {1, 1, 0}, {1, 8, 0}, {4, 4, 0}},
                        columns = {{1, 4, 0}, {1, 1, 0}, {1, 8, 0}, {1, 2, 0}, {2, 2, APART}},
                        light = {{4, 1, APART}, {2, 1, APART}, {8, 1, APART}, {1, 1, 0}, {4, 1, 0}},
                        bytes = {{4, 1, 0}, {8, 1, 0}, {1, 1, 0}, {4, 1, APART}},
                        middling = {{2, 1, APART}, {1, 1, 0}, {4, 1, APART}, {2, 1, 0}, {1, 2, 0}},
                        heavy = {{1, 1, 0}, {1, 1, THIN}, {2, 1, APART}, {1, 2, 0}};

static bool shares_loads(const sl_planner *p, unsigned dimension) {
    const sl_survey *survey = &p->survey;
    return p->items[dimension] > 1 && survey->axes[dimension].shared_loads * 4 > survey->loads;
}

static const sl_gang_shape *choices_for(const sl_planner *p) {
    enum { LONG_CODE = 1000, FEW_BYTES = 16, SOME_BYTES = 32, MANY_BYTES = 64, MUCH_WORK_PER_LOAD = 12 };
    const sl_survey *survey = &p->survey;
    uint64_t moved = survey->moved_bytes;
    bool diverges = survey->axes[0].divergent_work * 4 > survey->work;
    if (survey->private_bytes || survey->instructions > LONG_CODE || (diverges && !survey->has_barriers))
        return heavy;
    if (diverges)
        return middling;
    bool is_product = shares_loads(p, 1) && survey->work < survey->loads * MUCH_WORK_PER_LOAD;
    if (survey->has_loops && (shares_loads(p, 0) || shares_loads(p, 1)))
        return !shares_loads(p, 0) ? columns : is_product ? products : light;
    if (!survey->independent)
        return moved <= SOME_BYTES ? light : middling;
    if (survey->has_loops)
        return heavy;
    if (p->items[1] > 1)
        return moved <= FEW_BYTES ? small_pixels : moved <= SOME_BYTES ? stencils : wide_stencils;
    return moved < FEW_BYTES / 2 ? bytes : moved <= SOME_BYTES ? light : moved <= MANY_BYTES ? middling : heavy;
}

/* As much of the shape as leaves the card busy. */
static sl_gang_shape fit(const sl_planner *p, sl_gang_shape shape) {
    sl_dealing dealing = deal(p, shape);
    while (dealing.copies[0] * dealing.copies[1] > 1 && sl_ptx_thread_count(p->job, &dealing) < SL_BUSY_THREADS)
        dealing.copies[dealing.copies[1] >= dealing.copies[0]] /= 2;
    return shape_of(p, &dealing);
}

static sl_gang_shape guess(const sl_planner *p, sl_gang_shape others[SL_OTHER_GANGS]) {
    const sl_gang_shape *choices = choices_for(p);
    sl_choices kept = {0};
    for (unsigned i = 0, count = 0; i < CHOICES && choices[i].lanes; i++) {
        sl_gang_shape shape = fit(p, choices[i]);
        bool is_new = true;
        for (unsigned k = 0; k < count; k++)
            is_new &=
                kept[k].lanes != shape.lanes || kept[k].rows != shape.rows || kept[k].dimension != shape.dimension;
        if (is_new)
            kept[count++] = shape;
    }
    memcpy(others, kept + 1, SL_OTHER_GANGS * sizeof *others);
    return kept[0];
}

static void report(const sl_planner *p, const sl_dealing *dealing) {
    const sl_observer *observer = &p->job->request->observer;
    const sl_survey *s = &p->survey;
    if (!observer->show)
        return;
    const char *text = sl_arena_printf(
        p->job->arena, "%ux%u work-items for each thread, in blocks of %ux%ux%u threads\n", dealing->copies[0],
        dealing->copies[1], dealing->threads[0], dealing->threads[1], dealing->threads[2]);
    for (unsigned d = 0; d < 2; d++)
        text =
            !s->axes[d].possible
                ? sl_arena_printf(p->job->arena, "%salong %c: they may have to wait for each other\n", text, "xy"[d])
                : sl_arena_printf(p->job->arena, "%salong %c: they share %.0f%% of the loads and %.0f%% of all work\n",
                                  text, "xy"[d], 100 * s->axes[d].shared_loads / SL_MAX(s->loads, 1),
                                  100 * s->axes[d].shared_work / SL_MAX(s->work, 1));
    observer->show(observer->user, "shape", text);
}

sl_status sl_ptx_plan(sl_job *job, sl_dealing *out, sl_gang_shape others[SL_OTHER_GANGS]) {
    const sl_request *request = job->request;
    const sl_variant *variant = &request->variant;
    sl_planner p = {.job = job, .single.copies = {1, 1, 1}};
    memcpy(p.single.threads, variant->group_size, sizeof p.single.threads);
    *out = p.single;
    if (request->options.unoptimized || variant->counts || (!request->facts && !variant->lanes) ||
        sl_has_many_loops(job))
        return SL_OK;
    for (unsigned d = 0; d < 3; d++)
        if (sl_find_fact(request->facts, sl_group_count_field(d), &p.single.groups[d]))
            p.items[d] = p.single.groups[d] * variant->group_size[d];
    SL_TRY(bound_ids(&p));
    SL_TRY(sl_survey_kernel(job, &p.survey));
    p.single.mixes_groups = p.survey.independent;
    if (has_poor_groups(&p))
        reshape_blocks(&p, BLOCK_THREADS, p.single.threads);
    sl_gang_shape forced = {variant->lanes, variant->rows, variant->lane_dimension};
    *out = deal(&p, variant->lanes ? forced : guess(&p, others));
    report(&p, out);
    return SL_OK;
}
