/* Bundles whose lanes lie far apart, such as vectors or structs that are looked up by an index. Each lane moves up to
 * 16 bytes at once, and registers are transposed to bring each member's lanes together. That takes about a quarter of
 * the time that a gather or a scatter of each member would. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

enum { GRANULE = SL_PIECE_BYTES };

static int64_t place_of(const sl_access *leader, unsigned member) {
    return (int64_t)(leader->bundle[member]->sum.constant - leader->sum.constant);
}

static bool is_store(const sl_access *leader) {
    return leader->value->opcode == LLVMStore;
}

/* Of the members in `left`, those that lie in the piece. */
static uint32_t members_in(const sl_access *leader, sl_piece piece, uint32_t left) {
    uint32_t members = 0;
    for (unsigned i = 0; i < leader->bundle_count; i++)
        members |= (uint32_t)(place_of(leader, i) >= piece.start && place_of(leader, i) < piece.start + piece.bytes)
                   << i;
    return members & left;
}

static bool has_repeats(const sl_access *leader) {
    for (unsigned i = 0; i < leader->bundle_count; i++)
        for (unsigned k = 0; k < i; k++)
            if (place_of(leader, i) == place_of(leader, k))
                return true;
    return false;
}

/* A load may take in gaps, since they lie inside the same object, but nothing beyond the bundle's ends. */
static sl_piece widest_piece(const sl_graph *graph, const sl_access *leader, unsigned first, uint32_t left) {
    int64_t low = INT64_MAX, end = INT64_MIN;
    for (unsigned i = 0; i < leader->bundle_count; i++) {
        low = SL_MIN(low, place_of(leader, i));
        end = SL_MAX(end, place_of(leader, i) + leader->bytes);
    }
    for (unsigned bytes = graph->layout.lanes >= GRANULE / 4 ? GRANULE : 0; bytes > leader->bytes; bytes /= 2) {
        sl_piece piece = {SL_MIN(place_of(leader, first), end - bytes), bytes, 0};
        piece.members = members_in(leader, piece, left);
        unsigned count = (unsigned)__builtin_popcount(piece.members);
        if (piece.start >= low && (is_store(leader) ? count * leader->bytes == bytes : count > 1))
            return piece;
    }
    return (sl_piece){place_of(leader, first), leader->bytes, 1U << first};
}

unsigned sl_cut_bundle(const sl_graph *graph, const sl_access *leader, sl_piece *pieces) {
    bool keeps_order = is_store(leader) && has_repeats(leader);
    unsigned count = 0;
    for (uint32_t left = (1U << leader->bundle_count) - 1; left; left &= ~pieces[count++].members) {
        unsigned first = (unsigned)__builtin_ctz(left);
        for (unsigned i = first; i < leader->bundle_count && !keeps_order; i++)
            first = left >> i & 1 && place_of(leader, i) < place_of(leader, first) ? i : first;
        pieces[count] = widest_piece(graph, leader, first, keeps_order ? 1U << first : left);
    }
    return count;
}

/* One piece in one row. Each of its words is a vector of integers, with an element for each lane. */
typedef struct {
    sl_emitter *e;
    const sl_access *leader;
    sl_piece piece;
    unsigned row;
    LLVMValueRef booleans;
    unsigned word_bytes, word_count;
    LLVMValueRef words[GRANULE / 4];
} sl_mover;

static LLVMTypeRef word_type(const sl_mover *m) {
    return sl_int(m->e->job, 8 * m->word_bytes);
}

/* Interleaves the low or the high halves of each granule of two registers. */
static LLVMValueRef interleave(const sl_mover *m, LLVMValueRef a, LLVMValueRef b, unsigned high) {
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(a)), n = m->word_count;
    int picks[SL_MAX_LANES];
    for (unsigned i = 0; i < length; i++)
        picks[i] = (int)(i - i % n + high * n / 2 + i % n / 2 + i % 2 * length);
    return sl_shuffle(m->e, a, b, picks, length);
}

/* Within each granule, swaps a word's place with its register's number. */
static void transpose(const sl_mover *m, LLVMValueRef *registers) {
    unsigned n = m->word_count;
    for (unsigned stage = 1; stage < n; stage *= 2) {
        LLVMValueRef mixed[GRANULE / 4];
        for (unsigned i = 0; i < n; i++)
            mixed[i] = interleave(m, registers[i / 2], registers[i / 2 + n / 2], i % 2);
        for (unsigned i = 0; i < n; i++)
            registers[i] = mixed[i];
    }
}

static LLVMValueRef move_granule(const sl_mover *m, LLVMValueRef address, LLVMValueRef value) {
    address = sl_build_offset(m->e->job, address, sl_i64(m->e->job, (uint64_t)m->piece.start));
    return sl_move_plainly(m->e, m->leader, LLVMVectorType(word_type(m), m->word_count), address, value);
}

static unsigned lanes_per_register(const sl_mover *m) {
    return SL_MIN(m->e->lanes, sl_register_bytes(m->e->job) / m->word_bytes);
}

static void load_granules(sl_mover *m, const LLVMValueRef *addresses) {
    unsigned n = m->word_count, per = lanes_per_register(m);
    LLVMValueRef parts[GRANULE / 4][SL_MAX_LANES / 2], registers[GRANULE / 4], granules[SL_MAX_LANES];
    unsigned count = 0;
    for (unsigned first = 0; first < m->e->lanes; first += per, count++) {
        for (unsigned i = 0; i < n; i++) {
            for (unsigned g = 0; g < per / n; g++)
                granules[g] = move_granule(m, addresses[first + g * n + i], NULL);
            registers[i] = sl_join(m->e, granules, per / n);
        }
        transpose(m, registers);
        for (unsigned i = 0; i < n; i++)
            parts[i][count] = registers[i];
    }
    for (unsigned i = 0; i < n; i++)
        m->words[i] = sl_join(m->e, parts[i], count);
}

static void store_granules(const sl_mover *m, const LLVMValueRef *addresses) {
    unsigned n = m->word_count, per = lanes_per_register(m);
    LLVMValueRef registers[GRANULE / 4];
    for (unsigned first = 0; first < m->e->lanes; first += per) {
        for (unsigned i = 0; i < n; i++)
            registers[i] = sl_slice(m->e, m->words[i], first, per);
        transpose(m, registers);
        for (unsigned lane = 0; lane < per; lane++)
            move_granule(m, addresses[first + lane], sl_slice(m->e, registers[lane % n], lane - lane % n, n));
    }
}

static void move_words(sl_mover *m) {
    sl_emitter *e = m->e;
    LLVMValueRef addresses[SL_MAX_LANES];
    if (m->word_count <= 1) {
        addresses[0] = sl_all_addresses(e, m->leader, m->row, m->piece.start);
        m->words[0] = sl_move(e, m->leader, sl_wide_type(e, word_type(m)), addresses[0], m->booleans, m->words[0]);
        return;
    }
    sl_each_address(e, m->leader, m->row, m->booleans, addresses);
    if (is_store(m->leader))
        store_granules(m, addresses);
    else
        load_granules(m, addresses);
}

/* Between a member's own type and the integers of its size. */
static LLVMValueRef recast(sl_emitter *e, LLVMValueRef value, LLVMTypeRef element) {
    LLVMTypeRef type = LLVMVectorType(element, e->lanes);
    bool to_pointer = LLVMGetTypeKind(element) == LLVMPointerTypeKind;
    bool from_pointer = LLVMGetTypeKind(sl_element_type(LLVMTypeOf(value))) == LLVMPointerTypeKind;
    return LLVMBuildCast(e->builder,
                         to_pointer     ? LLVMIntToPtr
                         : from_pointer ? LLVMPtrToInt
                                        : LLVMBitCast,
                         value, type, "");
}

static void move_piece(sl_mover *m, LLVMValueRef *values) {
    LLVMBuilderRef b = m->e->builder;
    LLVMTypeRef narrow = sl_int(m->e->job, 8 * m->leader->bytes), wide = sl_wide_type(m->e, word_type(m));
    if (!is_store(m->leader))
        move_words(m);
    for (uint32_t left = m->piece.members; left; left &= left - 1) {
        unsigned member = (unsigned)__builtin_ctz(left), at = (unsigned)(place_of(m->leader, member) - m->piece.start);
        LLVMValueRef *word = &m->words[at / m->word_bytes], shift = sl_constant(wide, at % m->word_bytes * UINT64_C(8));
        if (is_store(m->leader)) {
            LLVMValueRef part =
                LLVMBuildShl(b, LLVMBuildZExt(b, recast(m->e, values[member], narrow), wide, ""), shift, "");
            *word = *word ? LLVMBuildOr(b, *word, part, "") : part;
        } else {
            LLVMValueRef part = LLVMBuildTrunc(b, LLVMBuildLShr(b, *word, shift, ""), sl_wide_type(m->e, narrow), "");
            values[member] = recast(m->e, part, sl_accessed_type(m->leader->bundle[member]->value->ref));
        }
    }
    if (is_store(m->leader))
        move_words(m);
}

void sl_move_pieces(sl_emitter *e, const sl_access *leader, unsigned row, LLVMValueRef booleans, LLVMValueRef *values) {
    sl_piece pieces[SL_MAX_BUNDLE];
    for (unsigned i = 0, count = sl_cut_bundle(e->graph, leader, pieces); i < count; i++) {
        sl_mover m = {e, leader, pieces[i], row, booleans, .word_bytes = pieces[i].bytes};
        if (pieces[i].bytes == GRANULE)
            m.word_bytes = SL_MAX(leader->bytes, 4);
        m.word_count = pieces[i].bytes / m.word_bytes;
        if (pieces[i].bytes > leader->bytes) {
            move_piece(&m, values);
            continue;
        }
        unsigned member = (unsigned)__builtin_ctz(pieces[i].members);
        const sl_access *access = leader->bundle[member];
        values[member] = sl_move(e, access, sl_wide_type(e, sl_accessed_type(access->value->ref)),
                                 sl_all_addresses(e, access, row, 0), booleans, values[member]);
    }
}
