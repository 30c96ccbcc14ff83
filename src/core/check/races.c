/* Judges the accesses to local memory that checked code leaves to the runtime. A group runs on one thread, so its
 * shadow needs no lock. compiler/checks.h has the layout. */
#include "core/check/findings.h"

#include <string.h>

/* One work-item at one cell. */
typedef struct {
    sl_shadow *shadow;
    uint32_t sub_group_size, item, visit, epoch;
    uint64_t cell;
    bool differs;
} sl_visitor;

static uint32_t *word_at(const sl_visitor *v, sl_plane plane) {
    return &v->shadow->planes[(uint64_t)plane * v->shadow->plan.capacity + v->cell];
}

static sl_cell_history *history_of(const sl_visitor *v) {
    return (sl_cell_history *)&v->shadow->planes[(uint64_t)SL_PLANES * v->shadow->plan.capacity] + v->cell;
}

static uint32_t item_at(const sl_visitor *v, sl_plane plane) {
    return *word_at(v, plane) & SL_CELL_ITEM;
}

void sl_checked_group(const sl_launch_header *launch, sl_shadow *shadow, const sl_shadow_plan *plan) {
    if (plan)
        shadow->plan = *plan;
    uint64_t bytes = shadow->plan.variable_bytes + sl_checks_of(launch)->local_args_bytes;
    uint64_t cells = SL_MIN(bytes / shadow->plan.granule, shadow->plan.capacity);
    for (uint64_t i = 0; i < cells && !plan; i++)
        shadow->planes[i] &= SL_CELL_HAS_VALUE;
    if (plan)
        memset(shadow->planes, 0, cells * sizeof *shadow->planes);
    if (plan && plan->ordered) {
        shadow->clock = 0;
        memset(shadow->orders, 0, sizeof shadow->orders);
    }
}

void sl_checked_order(sl_shadow *shadow, uint64_t item, uint32_t order) {
    shadow->orders[item % SL_MAX_GROUP_ITEMS][order] = ++shadow->clock;
}

/* Whether the visit in a plane is the work-item's own, or is known to it. Any release is taken to pair with any later
 * acquire. */
static bool comes_before(const sl_visitor *v, sl_plane plane) {
    uint32_t other = item_at(v, plane);
    uint64_t time = history_of(v)->times[plane];
    const uint64_t *own = v->shadow->orders[v->item], *others = v->shadow->orders[other];
    return other == v->item ||
           (other / v->sub_group_size == v->item / v->sub_group_size && own[SL_ORDER_SUB_GROUP] > time) ||
           (others[SL_ORDER_RELEASE] > time && own[SL_ORDER_ACQUIRE] > time);
}

static bool is_open(const sl_visitor *v, sl_plane plane) {
    return !v->shadow->plan.ordered || !comes_before(v, plane);
}

static void leave_visit(const sl_visitor *v, sl_plane plane) {
    *word_at(v, plane) = v->visit;
    if (v->shadow->plan.ordered)
        history_of(v)->times[plane] = ++v->shadow->clock;
}

static bool has_written(const sl_visitor *v, uint32_t state) {
    if (state & SL_CELL_AGREED)
        return history_of(v)->writers[v->item / 64] >> v->item % 64 & 1;
    return (state & SL_CELL_WRITTEN) &&
           (state & SL_CELL_MANY ? item_at(v, SL_PLANE_WRITE) : state & SL_CELL_ITEM) == v->item;
}

/* The plane with a visit that this one races with, or else the plane of states. Work-items that all write one value
 * may all read it, since it cannot matter who comes first. */
static sl_plane find_rival(const sl_visitor *v, sl_deed deed, uint32_t state) {
    bool reads = deed == SL_DOES_READ || deed == SL_DOES_ATOMIC_READ, plain = deed <= SL_DOES_WRITE;
    bool repeats = deed == SL_DOES_WRITE && (state & SL_CELL_WRITTEN) && !v->differs;
    if ((state & SL_CELL_WRITTEN) && !repeats && !(reads && has_written(v, state)) && is_open(v, SL_PLANE_WRITE))
        return SL_PLANE_WRITE;
    if ((state & SL_CELL_ATOMIC) && plain && is_open(v, SL_PLANE_ATOMIC))
        return SL_PLANE_ATOMIC;
    if (!(state & SL_CELL_READ) || reads || repeats)
        return SL_PLANE_STATE;
    if (is_open(v, SL_PLANE_READ))
        return SL_PLANE_READ;
    return is_open(v, SL_PLANE_OLD_READ) ? SL_PLANE_OLD_READ : SL_PLANE_STATE;
}

/* These two give the new state. */

static uint32_t note_read(const sl_visitor *v, uint32_t state) {
    if (v->shadow->plan.ordered && (!(state & SL_CELL_READ) || comes_before(v, SL_PLANE_OLD_READ))) {
        if ((state & SL_CELL_READ) && !comes_before(v, SL_PLANE_READ)) {
            *word_at(v, SL_PLANE_OLD_READ) = *word_at(v, SL_PLANE_READ);
            history_of(v)->times[SL_PLANE_OLD_READ] = history_of(v)->times[SL_PLANE_READ];
        } else {
            leave_visit(v, SL_PLANE_OLD_READ);
        }
    }
    leave_visit(v, SL_PLANE_READ);
    return state | SL_CELL_READ;
}

static uint32_t note_write(const sl_visitor *v, uint32_t state) {
    uint64_t *writers = history_of(v)->writers;
    if (!(state & SL_CELL_WRITTEN) || v->differs) {
        state &= ~(uint32_t)SL_CELL_AGREED;
    } else if (state & SL_CELL_MANY) {
        if (!(state & SL_CELL_AGREED)) {
            memset(writers, 0, sizeof history_of(v)->writers);
            writers[item_at(v, SL_PLANE_WRITE) / 64] |= UINT64_C(1) << item_at(v, SL_PLANE_WRITE) % 64;
        }
        writers[v->item / 64] |= UINT64_C(1) << v->item % 64;
        state |= SL_CELL_AGREED;
    }
    leave_visit(v, SL_PLANE_WRITE);
    return state | SL_CELL_WRITTEN | SL_CELL_HAS_VALUE;
}

static uint32_t note(const sl_visitor *v, sl_deed deed, uint32_t state) {
    if (deed == SL_DOES_READ || deed == SL_DOES_WRITE)
        return (deed == SL_DOES_READ ? note_read : note_write)(v, state);
    if (deed == SL_DOES_ATOMIC_READ)
        return state;
    leave_visit(v, SL_PLANE_ATOMIC);
    return state | SL_CELL_ATOMIC | SL_CELL_HAS_VALUE;
}

typedef struct {
    uint64_t cells, unwritten;
    bool races;
    uint32_t rival; /* A visit. */
} sl_verdict;

static void visit_cell(const sl_visitor *v, sl_deed deed, sl_verdict *verdict) {
    uint32_t *word = word_at(v, SL_PLANE_STATE), state = *word;
    if ((state & SL_EPOCH_MASK) != v->epoch)
        state = v->epoch | (state & SL_CELL_HAS_VALUE) | v->item;
    if ((state & SL_CELL_ITEM) != v->item)
        state |= SL_CELL_MANY;
    verdict->cells++;
    verdict->unwritten += !(state & SL_CELL_HAS_VALUE);
    sl_plane rival = state & SL_CELL_MANY && !verdict->races ? find_rival(v, deed, state) : SL_PLANE_STATE;
    if (rival != SL_PLANE_STATE) {
        verdict->races = true;
        verdict->rival = *word_at(v, rival);
    }
    *word = note(v, deed, state);
}

static bool reads_unwritten(const sl_site *site, sl_verdict verdict) {
    return site->deed != SL_DOES_WRITE && site->deed != SL_DOES_ATOMIC_WRITE && verdict.unwritten &&
           !(site->flags & SL_SITE_BLIND) && (verdict.unwritten == verdict.cells || !(site->flags & SL_SITE_PADDED));
}

void sl_checked_local(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                      const sl_source_object *object, sl_shadow *shadow, uint64_t offset, uint64_t size, uint64_t bytes,
                      uint64_t place, uint32_t epoch, uint32_t differs) {
    uint32_t own = site->flags & SL_SITE_COPIER ? SL_COPIER : item % SL_MAX_GROUP_ITEMS;
    unsigned shift = (unsigned)__builtin_ctz(shadow->plan.granule);
    sl_visitor v = {shadow, sl_checks_of(launch)->sub_group_size,
                    own,    site->number << SL_SITE_SHIFT | own,
                    epoch,  (place + offset) >> shift,
                    differs};
    sl_verdict verdict = {0};
    for (uint64_t end = v.cell + (bytes >> shift); v.cell < end; v.cell += shadow->plan.stride)
        visit_cell(&v, site->deed, &verdict);
    if (!verdict.races && !reads_unwritten(site, verdict))
        return;
    sl_finding finding;
    sl_finding_texts texts;
    uint64_t key = sl_begin_finding(launch, site, item, object, &finding, &texts);
    finding.kind = verdict.races ? SL_FOUND_RACE : SL_FOUND_UNINITIALIZED;
    finding.offset = (int64_t)offset;
    finding.size = size;
    finding.bytes = bytes;
    if (verdict.races) {
        const sl_site *rival = shadow->plan.sites[verdict.rival >> SL_SITE_SHIFT];
        uint32_t other = verdict.rival & SL_CELL_ITEM;
        finding.other = sl_describe_doing(launch, rival, item - item % SL_MAX_GROUP_ITEMS + other % SL_MAX_GROUP_ITEMS);
        /* Of many that have read a cell, only the last is known. */
        finding.other.has_item = other != own && other != SL_COPIER;
        finding.rank = 2 * item + !finding.other.has_item * (UINT64_MAX / 2);
        texts.lines[1] = rival->line;
        key = sl_mix_key(key, rival->key);
    }
    sl_add_finding(key, 1, &finding, &texts);
}
