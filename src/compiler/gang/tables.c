/* Look-ups in a small table: the gang loads all of it and each lane picks from the registers, which is several times
 * quicker than a gather. A table is a whole object of known size, or as much of one as the index can reach. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

enum { WORD = 4, DEEPEST_BOUND = 6, FEW_BYTES = 128, MOST_PLAIN_VALUES = 500 };

static uint64_t ones_up_to(uint64_t value) {
    return value ? UINT64_MAX >> __builtin_clzll(value) : 0;
}

static uint64_t bound_of(const sl_value *value, unsigned depth);

static uint64_t bound_by_operands(const sl_value *value, unsigned depth) {
    uint64_t in[3] = {0};
    for (unsigned i = 0; i < SL_MIN(value->operand_count, 3); i++)
        in[i] = bound_of(value->operands[i], depth);
    bool by_constant = value->operand_count == 2 && LLVMIsAConstantInt(value->operands[1]->ref);
    bool are_small = in[0] <= INT32_MAX && in[1] <= INT32_MAX;
    switch (value->opcode) {
    case LLVMZExt:
    case LLVMTrunc: return in[0];
    case LLVMAnd: return SL_MIN(in[0], in[1]);
    case LLVMOr:
    case LLVMXor: return ones_up_to(in[0] | in[1]);
    case LLVMAdd: return are_small ? in[0] + in[1] : UINT64_MAX;
    case LLVMMul: return are_small ? in[0] * in[1] : UINT64_MAX;
    case LLVMShl: return are_small && in[1] < 32 ? in[0] << in[1] : UINT64_MAX;
    case LLVMLShr: return by_constant && in[1] < 64 ? in[0] >> in[1] : in[0];
    case LLVMURem: return by_constant && in[1] ? in[1] - 1 : in[0];
    case LLVMSelect: return SL_MAX(in[1], in[2]);
    default: return sl_is_intrinsic(value->ref, "llvm.umin") ? SL_MIN(in[0], in[1]) : UINT64_MAX;
    }
}

/* The most that an integer can be, taken as unsigned. */
static uint64_t bound_of(const sl_value *value, unsigned depth) {
    if (!sl_is_kind(value->ref, LLVMIntegerTypeKind) || value->bits > 64)
        return UINT64_MAX;
    if (LLVMIsAConstantInt(value->ref))
        return LLVMConstIntGetZExtValue(value->ref);
    uint64_t most = UINT64_MAX >> (64 - value->bits);
    return depth && value->elementwise ? SL_MIN(bound_by_operands(value, depth - 1), most) : most;
}

/* The bytes that lanes can reach beyond the part of the address that all work-items share, if those are few. */
static uint64_t reach_of(const sl_access *access, bool *has_shared_terms) {
    uint64_t reach = access->bytes;
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_term *term = &access->sum.terms[i];
        if (sl_is_uniform(term->value->shape)) {
            *has_shared_terms = true;
            continue;
        }
        uint64_t bound = bound_of(term->value, DEEPEST_BOUND);
        if (term->value->shape.lanes == SL_UNIFORM || bound > SL_MOST_TABLE_BYTES || term->bytes > SL_MOST_TABLE_BYTES)
            return UINT64_MAX;
        reach += bound * term->bytes;
    }
    return reach;
}

/* Whether no element lies across two words. */
static bool is_in_step(const sl_access *access) {
    uint64_t steps = access->sum.constant;
    for (unsigned i = 0; i < access->sum.count; i++)
        steps |= access->sum.terms[i].bytes;
    return steps % SL_MIN(access->bytes, WORD) == 0;
}

/* A pick takes two registers with AVX-512, and one with AVX2. Both of a 64-bit element's words need their own. Many
 * picks take several times as long to compile as a gather, so a long kernel gets them only once it is hot. */
static uint64_t most_bytes(const sl_graph *graph, const sl_access *access) {
    sl_isa isa = graph->job->request->target.isa;
    bool has_picks = isa == SL_ISA_AVX512 || isa == SL_ISA_AVX2;
    bool has_time = graph->job->request->facts || graph->values.count <= MOST_PLAIN_VALUES;
    uint64_t most = isa == SL_ISA_AVX512 && has_time ? SL_MOST_TABLE_BYTES : has_picks ? FEW_BYTES : 0;
    return access->bytes > WORD ? most / 2 : most;
}

sl_table sl_find_table(const sl_graph *graph, const sl_access *access) {
    LLVMValueRef load = access->value->ref;
    bool is_local = sl_space_of(sl_accessed_pointer(load)) == SL_SPACE_LOCAL;
    if (access->value->opcode != LLVMLoad || (!is_local && !access->object_bytes) || access->root->private ||
        !sl_is_uniform(access->root->shape) || LLVMGetVolatile(load) || graph->layout.lanes < 8 ||
        access->bytes > 2 * WORD || access->value->bits != 8 * access->bytes || sl_is_kind(load, LLVMPointerTypeKind) ||
        !is_in_step(access))
        return (sl_table){0};
    bool has_shared_terms = false;
    uint64_t reach = reach_of(access, &has_shared_terms), most = most_bytes(graph, access), size = access->object_bytes;
    bool is_inside = !has_shared_terms && reach <= size && access->sum.constant <= size - reach;
    if (reach <= most && (is_inside || is_local))
        return (sl_table){(unsigned)reach, false};
    return (sl_table){size <= most ? (unsigned)size : 0, true};
}

double sl_table_operations(const sl_graph *graph, const sl_access *access) {
    unsigned width = sl_register_bytes(graph->job), span = width == 64 ? 2 * width : width;
    double picks = (double)sl_div_up(access->table.bytes, span) * (access->bytes > WORD ? 2 : 1);
    return (2.5 * picks + (access->bytes == WORD ? 0 : 3)) * (double)sl_div_up(graph->layout.lanes, width / WORD);
}

static LLVMValueRef load_table(sl_emitter *e, const sl_access *access) {
    LLVMValueRef start = access->table.is_whole ? sl_scalar(e, access->root, 0) : sl_shared_address(e, access);
    unsigned width = sl_register_bytes(e->job), count = (unsigned)sl_div_up(access->table.bytes, width);
    unsigned padded = (unsigned)sl_power_of_two_above(count);
    LLVMTypeRef type = LLVMVectorType(sl_int(e->job, 32), width / WORD);
    LLVMValueRef registers[SL_MAX_LANES];
    for (unsigned i = 0; i < padded; i++) {
        if (i >= count) {
            registers[i] = LLVMConstNull(type);
            continue;
        }
        unsigned bytes = SL_MIN(width, access->table.bytes - i * width);
        LLVMValueRef part = LLVMBuildLoad2(e->builder, LLVMVectorType(sl_int(e->job, 8), bytes),
                                           sl_build_offset(e->job, start, sl_i64(e->job, (uint64_t)i * width)), "");
        LLVMSetAlignment(part, 1);
        sl_copy_memory_tags(e->job, part, access->value->ref);
        part = LLVMBuildFreeze(e->builder, sl_slice(e, part, 0, width), "");
        registers[i] = LLVMBuildBitCast(e->builder, part, type, "");
    }
    return sl_join(e, registers, padded);
}

/* For each lane, the bytes from the table's start. */
static LLVMValueRef offsets_of(sl_emitter *e, const sl_access *access, unsigned row) {
    LLVMTypeRef type = sl_wide_type(e, sl_int(e->job, 32));
    LLVMValueRef sum = sl_constant(type, access->table.is_whole ? access->sum.constant : 0);
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_term *term = &access->sum.terms[i];
        if (!access->table.is_whole && sl_is_uniform(term->value->shape))
            continue;
        LLVMValueRef part = LLVMBuildIntCast2(e->builder, sl_vector(e, term->value, row), type, true, "");
        sum = LLVMBuildAdd(e->builder, sum, LLVMBuildMul(e->builder, part, sl_constant(type, term->bytes), ""), "");
    }
    return LLVMBuildFreeze(e->builder, sum, "");
}

static LLVMValueRef pick_words(sl_emitter *e, const sl_access *access, LLVMValueRef table, LLVMValueRef indices) {
    unsigned per = sl_register_bytes(e->job) / WORD, count = (unsigned)sl_div_up(e->lanes, per);
    LLVMValueRef pieces[SL_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        pieces[i] = sl_pick(e, table, 0, (access->table.bytes + WORD - 1) / WORD, sl_slice(e, indices, i * per, per));
    return sl_slice(e, sl_join(e, pieces, count), 0, e->lanes);
}

LLVMValueRef sl_look_up(sl_emitter *e, const sl_access *access, unsigned row) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef table = load_table(e, access), offsets = offsets_of(e, access, row);
    LLVMTypeRef words = LLVMTypeOf(offsets), element = sl_wide_type(e, sl_int(e->job, 8 * access->bytes));
    LLVMValueRef indices = LLVMBuildLShr(b, offsets, sl_constant(words, 2), ""),
                 found = pick_words(e, access, table, indices);
    if (access->bytes < WORD) {
        LLVMValueRef bits = LLVMBuildShl(b, offsets, sl_constant(words, 3), "");
        found = LLVMBuildLShr(b, found, LLVMBuildAnd(b, bits, sl_constant(words, 31), ""), "");
    }
    found = LLVMBuildIntCast2(b, found, element, false, "");
    if (access->bytes > WORD) {
        LLVMValueRef high = pick_words(e, access, table, LLVMBuildAdd(b, indices, sl_constant(words, 1), ""));
        high = LLVMBuildShl(b, LLVMBuildZExt(b, high, element, ""), sl_constant(element, 32), "");
        found = LLVMBuildOr(b, found, high, "");
    }
    return LLVMBuildBitCast(b, found, sl_wide_type(e, sl_accessed_type(access->value->ref)), "");
}
