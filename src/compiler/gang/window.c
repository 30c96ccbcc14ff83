/* Strided, reversed and repeated accesses, as moves of whole registers and shuffles.
 *
 * Each register of lanes covers a stretch of memory, which is moved in *windows* of one register. When all lanes are
 * on, a load may read the gaps between them, since those lie inside the same object. Otherwise a window is masked
 * down to the elements of the lanes that are on. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

enum { MOST_PER_REGISTER = 64 };

/* One register of lanes. */
typedef struct {
    sl_emitter *e;
    const sl_access *leader;
    LLVMTypeRef element;
    LLVMValueRef address; /* Of the leader's first lane in the row. */
    LLVMValueRef mask;    /* Of these lanes; may be null. */
    unsigned count;
    int64_t at[SL_MAX_BUNDLE][MOST_PER_REGISTER]; /* Where each member's lanes are, in elements from `address`. */
    int64_t low, high;
    unsigned length; /* Of a window. */
} sl_stretch;

static void measure(sl_stretch *s, unsigned first) {
    const sl_access *leader = s->leader;
    s->low = INT64_MAX;
    s->high = INT64_MIN;
    for (unsigned member = 0; member < leader->bundle_count; member++)
        for (unsigned lane = 0; lane < s->count; lane++) {
            int64_t apart = (int64_t)(leader->bundle[member]->sum.constant - leader->sum.constant);
            int64_t at = (sl_lane_offset(leader->shape, first + lane) + apart) / (int64_t)leader->bytes;
            s->at[member][lane] = at;
            s->low = SL_MIN(s->low, at);
            s->high = SL_MAX(s->high, at);
        }
    unsigned misalignment = sl_misalignment(s->e->graph, leader);
    s->low -= misalignment;
    s->high += misalignment ? s->count - misalignment : 0;
    for (s->length = s->count; s->length > s->high - s->low + 1;)
        s->length /= 2;
}

static bool shares_addresses(const sl_stretch *s) {
    unsigned total = s->leader->bundle_count * s->count;
    for (unsigned i = 0; i < total; i++)
        for (unsigned j = 0; j < i; j++)
            if (s->at[i / s->count][i % s->count] == s->at[j / s->count][j % s->count])
                return true;
    return false;
}

/* Fills picks[element] with the lane of `member` that is there. Returns whether any is. */
static bool find_lanes(const sl_stretch *s, unsigned member, int64_t start, int offset, int *picks) {
    bool any = false;
    for (unsigned lane = 0; lane < s->count; lane++) {
        int64_t element = s->at[member][lane] - start;
        if (element >= 0 && element < s->length) {
            picks[element] = offset + (int)lane;
            any = true;
        }
    }
    return any;
}

static LLVMValueRef window_mask(const sl_stretch *s, int64_t start) {
    LLVMTypeRef type = LLVMVectorType(sl_int(s->e->job, 1), s->count);
    int picks[MOST_PER_REGISTER];
    for (unsigned i = 0; i < s->length; i++)
        picks[i] = (int)s->count;
    for (unsigned member = 0; member < s->leader->bundle_count; member++)
        find_lanes(s, member, start, 0, picks);
    return sl_shuffle(s->e, s->mask ? s->mask : LLVMConstAllOnes(type), LLVMConstNull(type), picks, s->length);
}

static LLVMValueRef move_window(const sl_stretch *s, int64_t start, LLVMValueRef value) {
    sl_job *job = s->e->job;
    LLVMValueRef address = sl_build_offset(job, s->address, sl_i64(job, (uint64_t)start * s->leader->bytes));
    return sl_move(s->e, s->leader, LLVMVectorType(s->element, s->length), address,
                   s->mask || value ? window_mask(s, start) : NULL, value);
}

static void keep_all(int *picks, unsigned count, bool has_earlier) {
    for (unsigned i = 0; i < count; i++)
        picks[i] = has_earlier ? (int)i : -1;
}

/* The last window moves back, so that it ends with the stretch. */
static int64_t window_start(const sl_stretch *s, int64_t wanted) {
    return SL_MIN(wanted, s->high + 1 - s->length);
}

static void load_stretch(const sl_stretch *s, LLVMValueRef *members) {
    for (int64_t wanted = s->low; wanted <= s->high; wanted += s->length) {
        int64_t start = window_start(s, wanted);
        LLVMValueRef window = sl_slice(s->e, move_window(s, start, NULL), 0, s->count);
        for (unsigned member = 0; member < s->leader->bundle_count; member++) {
            int picks[MOST_PER_REGISTER];
            keep_all(picks, s->count, members[member]);
            for (unsigned lane = 0; lane < s->count; lane++)
                if (s->at[member][lane] >= wanted && s->at[member][lane] < wanted + s->length)
                    picks[lane] = (int)(s->count + s->at[member][lane] - start);
            members[member] = sl_shuffle(s->e, members[member] ? members[member] : window, window, picks, s->count);
        }
    }
}

static void store_stretch(const sl_stretch *s, LLVMValueRef *members) {
    for (int64_t wanted = s->low; wanted <= s->high; wanted += s->length) {
        int64_t start = window_start(s, wanted);
        LLVMValueRef window = NULL;
        for (unsigned member = 0; member < s->leader->bundle_count; member++) {
            int picks[MOST_PER_REGISTER];
            keep_all(picks, s->count, window);
            if (find_lanes(s, member, start, (int)s->count, picks))
                window = sl_shuffle(s->e, window ? window : members[member], members[member], picks, s->count);
        }
        if (window)
            move_window(s, start, sl_slice(s->e, window, 0, s->length));
    }
}

bool sl_move_windows(sl_emitter *e, const sl_access *leader, unsigned row, LLVMValueRef mask, LLVMValueRef *values) {
    bool stores = leader->value->opcode == LLVMStore;
    sl_stretch s = {.e = e,
                    .leader = leader,
                    .element = sl_accessed_type(leader->value->ref),
                    .count = sl_lanes_per_register(e->graph, leader)};
    for (unsigned first = 0; first < e->lanes && (stores || mask); first += s.count) {
        measure(&s, first);
        if (shares_addresses(&s))
            return false;
    }
    s.address = sl_first_address(e, leader, row);
    LLVMValueRef pieces[SL_MAX_BUNDLE][SL_MAX_LANES / 2];
    for (unsigned first = 0; first < e->lanes; first += s.count) {
        LLVMValueRef members[SL_MAX_BUNDLE] = {0};
        measure(&s, first);
        s.mask = mask ? sl_slice(e, mask, first, s.count) : NULL;
        for (unsigned member = 0; member < leader->bundle_count && stores; member++)
            members[member] = sl_slice(e, values[member], first, s.count);
        (stores ? store_stretch : load_stretch)(&s, members);
        for (unsigned member = 0; member < leader->bundle_count; member++)
            pieces[member][first / s.count] = members[member];
    }
    for (unsigned member = 0; member < leader->bundle_count && !stores; member++)
        values[member] = sl_join(e, pieces[member], e->lanes / s.count);
    return true;
}
