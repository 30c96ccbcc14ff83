/* A rough model of what a gang costs, in cycles. It only has to rank layouts: wider gangs hide latency and spread
 * scalar work, more rows share what is the same in all of them, and both run out of registers. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

#include <math.h>

#define VECTOR_CYCLES 0.3
#define SCALAR_CYCLES 0.25
#define LOAD_CYCLES 0.5
#define STORE_CYCLES 1.0
#define GATHER_CYCLES 1.2  /* For each lane. */
#define SCATTER_CYCLES 2.5 /* For each lane. */
#define SLOW_CYCLES 4.0    /* A division or a square root. */
#define SPILL_CYCLES 0.7   /* To make a value for which no register is free. */
#define BRANCH_CYCLES 1.5  /* With its share of wrong predictions. */
#define GANG_CYCLES 6.0    /* To start a gang, or to stop and resume it. */
#define OVERLAP 1.5        /* How many rounds of a long chain the processor has in flight at once. */
#define ROUNDS 24.0        /* Of a loop, at a guess. */
#define ROW_STREAMS 0.03   /* More rows stream through more places in memory at once. */

/* When a value is ready, in cycles from the start of its innermost loop's round. */
typedef struct {
    double chain;
    double carried; /* Counting only from what the last round left; negative if it needs none of that. */
} sl_timing;

/* The code of one loop without those inside it, or the code outside all loops. */
typedef struct {
    double throughput;
    sl_timing longest;
} sl_region;

typedef struct {
    double cycles, operations;
} sl_work;

static unsigned registers_for(const sl_graph *graph, unsigned bits) {
    return (unsigned)sl_div_up((uint64_t)graph->layout.lanes * bits, 8 * (uint64_t)sl_register_bytes(graph->job));
}

static unsigned registers_of(const sl_graph *graph, const sl_value *value) {
    if (value->shape.lanes != SL_VARYING || (value->bits == 1 && graph->job->request->target.isa == SL_ISA_AVX512))
        return 0;
    return registers_for(graph, value->bits == 1 ? 32 : value->bits) * sl_row_count(sl_extent_of(graph), value->shape);
}

static bool is_slow(const sl_value *value) {
    return value->opcode == LLVMFDiv || sl_is_division(value->ref) || sl_is_intrinsic(value->ref, "llvm.sqrt");
}

static double latency_of(const sl_value *value) {
    bool wide = value->shape.lanes == SL_VARYING;
    if (value->access)
        return value->access->table.bytes ? 12 : value->access->way == SL_WAY_GATHER ? 40 : wide ? 8 : 5;
    if (is_slow(value))
        return 14;
    if (value->opcode == LLVMPHI)
        return 0;
    bool is_integer = sl_is_kind(value->ref, LLVMIntegerTypeKind) && value->bits > 1 && value->opcode != LLVMMul;
    return !is_integer && value->opcode != LLVMSelect ? 4 : wide ? 2 : 1;
}

static bool is_native(const sl_graph *graph, const sl_access *access, bool gathers) {
    return sl_is_native(graph->job, access->bytes, access->value->opcode == LLVMStore, gathers);
}

/* Each lane walks through memory of its own, as along the rows of a matrix. Many such walks thrash the cache. */
static bool streams_apart(const sl_access *access) {
    const sl_gang_loop *loop = access->value->node->loop;
    for (unsigned i = 0; loop && i < access->sum.count; i++) {
        const sl_value *term = access->sum.terms[i].value;
        if (term->shape.lanes == SL_VARYING && term->node->index >= loop->header->index)
            return false;
    }
    return loop;
}

/* A member's share of its bundle's work. */
static sl_work gather_work(const sl_graph *graph, const sl_access *access) {
    bool stores = access->value->opcode == LLVMStore;
    bool fixed = !access->value->node->axes && sl_has_fixed_offsets(graph, access);
    double lanes = graph->layout.lanes, share = 1.0 / access->leader->bundle_count;
    sl_piece pieces[SL_MAX_BUNDLE];
    sl_work work = {0};
    for (unsigned i = 0, count = sl_cut_bundle(graph, access->leader, pieces); i < count; i++) {
        bool transposed = pieces[i].bytes == SL_PIECE_BYTES;
        double each = transposed ? (stores ? STORE_CYCLES : LOAD_CYCLES) + (fixed ? VECTOR_CYCLES : 1)
                      : stores   ? SCATTER_CYCLES
                                 : GATHER_CYCLES;
        bool native = !transposed && sl_is_native(graph->job, pieces[i].bytes, stores, true);
        work.cycles += share * lanes * each;
        work.operations += share * 3 * (native ? registers_for(graph, 8 * pieces[i].bytes) : lanes);
    }
    return work;
}

/* For one row. */
static sl_work move_work(const sl_graph *graph, const sl_access *access) {
    double lanes = graph->layout.lanes, each = access->value->opcode == LLVMStore ? STORE_CYCLES : LOAD_CYCLES;
    sl_work gather = gather_work(graph, access), work = {each, 1};
    if (access->table.bytes)
        return (sl_work){sl_table_operations(graph, access) * VECTOR_CYCLES, sl_table_operations(graph, access)};
    if (access->way == SL_WAY_GATHER)
        return (sl_work){gather.cycles * (streams_apart(access) ? 1 + lanes / 64 : 1), gather.operations};
    if (access->way == SL_WAY_WINDOWS) {
        double moves = (double)registers_for(graph, 8 * access->bytes) * sl_window_count(graph, access);
        work = (sl_work){moves * each, moves};
        if ((access->value->node->axes || graph->layout.masked) && !is_native(graph, access, false))
            work = (sl_work){lanes, 4 * lanes};
    }
    if (access->checked) { /* The wider the gang, the likelier it is to hold the place where a guess fails. */
        work.cycles += gather.cycles * lanes / 1024;
        work.operations += gather.operations;
    }
    return work;
}

static bool is_only_copied(const sl_value *value) {
    if (value->opcode == LLVMStore)
        return value->operands[0]->opcode == LLVMLoad;
    LLVMUseRef use = LLVMGetFirstUse(value->ref);
    return use && !LLVMGetNextUse(use) && LLVMIsAStoreInst(LLVMGetUser(use));
}

/* In a gang of one, LLVM packs the words of a struct's copy into wide moves. */
static bool joins_earlier_move(const sl_graph *graph, const sl_access *access) {
    enum { FARTHEST = 4 };
    const sl_value *value = access->value;
    if (graph->layout.lanes > 1 || !is_only_copied(value))
        return false;
    for (uint32_t back = 1; back <= FARTHEST && back < value->index; back++) {
        const sl_value *earlier = graph->values.items[value->index - 1 - back];
        if (earlier->opcode == value->opcode && earlier->access && earlier->node == value->node &&
            sl_are_neighbours(earlier->access, access))
            return true;
    }
    return false;
}

static sl_work access_work(const sl_graph *graph, const sl_access *access) {
    const sl_value *value = access->value;
    bool by_row = access->shape.rows != SL_UNIFORM ||
                  (value->opcode == LLVMStore && value->operands[0]->shape.rows != SL_UNIFORM);
    double rows = by_row ? graph->layout.rows : 1;
    double addresses = (double)sl_row_count(sl_extent_of(graph), access->shape) * access->sum.count;
    double checks = access->checked ? 3 + 2.0 * registers_for(graph, 32) : 0;
    sl_work move = move_work(graph, access);
    if (sl_row_count(sl_extent_of(graph), access->shape) > 8) /* They no longer fit in the scalar registers. */
        addresses *= 2;
    if (access->leader != access || graph->layout.lanes == 1) /* Neighbours share, or fold it into the instruction. */
        addresses /= 4;
    return (sl_work){rows * move.cycles + addresses * SCALAR_CYCLES + checks * VECTOR_CYCLES,
                     rows * move.operations + addresses + 2 * checks};
}

static sl_work work_of(const sl_graph *graph, const sl_value *value) {
    double rows = sl_row_count(sl_extent_of(graph), value->shape);
    if (value->access)
        return joins_earlier_move(graph, value->access) ? (sl_work){STORE_CYCLES / 8, 1}
                                                        : access_work(graph, value->access);
    if ((value->opcode == LLVMPHI && !value->node->joins) || value->op == SL_OP_TALLY)
        return (sl_work){0, 0};
    if (value->has_effects && !value->op)
        return (sl_work){rows * (8 + graph->layout.lanes * 3.0), rows * 16};
    if (value->shape.lanes != SL_VARYING)
        return (sl_work){rows * (is_slow(value) ? SLOW_CYCLES : SCALAR_CYCLES), rows};
    unsigned bits = SL_MAX(value->bits, value->operands[value->operand_count - 1]->bits);
    double registers = rows * registers_for(graph, bits == 1 ? 16 : bits);
    return (sl_work){registers * (is_slow(value) ? SLOW_CYCLES : VECTOR_CYCLES), registers};
}

/* The change in the number of live registers at each value's index. A value that a loop only reads, or that passes it
 * by, can wait in memory at little cost, so only uses within the value's own loop count. */
static int *find_pressure(const sl_graph *graph) {
    uint32_t *last_use = SL_NEW(graph->job->arena, uint32_t, graph->values.count + 1);
    int *change = SL_NEW(graph->job->arena, int, graph->values.count + 2);
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        sl_value_list inputs = value->live ? sl_inputs_of(value) : (sl_value_list){0};
        for (uint32_t k = 0; k < inputs.count; k++) {
            const sl_value *input = inputs.items[k];
            if (!input->node || input->node->loop != value->node->loop)
                continue;
            uint32_t at = input->index < value->index ? value->index : value->node->loop->last_value + 1;
            last_use[input->index] = SL_MAX(last_use[input->index], at);
        }
    }
    for (uint32_t i = 1; i <= graph->values.count; i++) {
        int registers = last_use[i] ? (int)registers_of(graph, graph->values.items[i - 1]) : 0;
        change[i] += registers;
        change[last_use[i]] -= registers;
    }
    return change;
}

/* A counter runs ahead of the work that it steers. */
static bool is_counter(const sl_value *phi) {
    for (unsigned i = 0; i < phi->operand_count; i++)
        if (phi->operands[i]->opcode == LLVMAdd && phi->operands[i]->operands[0] == phi)
            return true;
    return false;
}

static sl_timing time_value(const sl_timing *timings, const sl_value *value) {
    bool is_carried = value->opcode == LLVMPHI && sl_is_header(value->node) && !is_counter(value);
    sl_timing timing = {0, is_carried ? 0 : -1};
    sl_value_list inputs = sl_inputs_of(value);
    for (uint32_t k = 0; k < inputs.count; k++) {
        const sl_value *input = inputs.items[k];
        if (input->node && input->index < value->index && input->node->loop == value->node->loop) {
            timing.chain = SL_MAX(timing.chain, timings[input->index].chain);
            timing.carried = SL_MAX(timing.carried, timings[input->index].carried);
        }
    }
    timing.chain += value->shape.lanes == SL_VARYING ? latency_of(value) : 0;
    timing.carried += timing.carried < 0 ? 0 : latency_of(value);
    return timing;
}

static sl_region *region_of(sl_region *regions, const sl_gang_loop *loop) {
    return &regions[loop ? loop->loop->index + 1 : 0];
}

static void add_values(const sl_graph *graph, sl_region *regions, sl_cost *cost) {
    const int available = graph->job->request->target.isa == SL_ISA_AVX512 ? 28 : 14;
    const int *change = find_pressure(graph);
    sl_timing *timings = SL_NEW(graph->job->arena, sl_timing, graph->values.count + 1);
    int live = 0;
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        live += change[value->index];
        sl_work work = value->live ? work_of(graph, value) : (sl_work){0};
        cost->operations += work.operations;
        timings[value->index].carried = -1;
        if (!value->live || value->node->rare)
            continue;
        sl_region *region = region_of(regions, value->node->loop);
        double spilled = live > available ? 1 - (double)available / live : 0;
        region->throughput += work.cycles + spilled * registers_of(graph, value) * SPILL_CYCLES;
        if (value->op == SL_OP_BARRIER && !sl_spans_group(graph->job, &graph->layout))
            region->throughput += GANG_CYCLES + live;
        sl_timing timing = timings[value->index] = time_value(timings, value);
        region->longest.chain = SL_MAX(region->longest.chain, timing.chain);
        region->longest.carried = SL_MAX(region->longest.carried, timing.carried);
        cost->registers = SL_MAX(cost->registers, (unsigned)live);
    }
}

static void add_branches(const sl_graph *graph, sl_region *regions, sl_cost *cost) {
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const sl_node *node = graph->nodes.items[i];
        double masks = (node->axes & SL_AXIS_ROWS ? graph->layout.rows : 1) * registers_for(graph, 32);
        bool is_masked = node->block && !node->whole;
        region_of(regions, node->loop)->throughput +=
            (node->condition ? BRANCH_CYCLES : 0) + (is_masked ? masks * VECTOR_CYCLES : 0);
        cost->operations += is_masked ? 4 + 2 * masks : 0;
    }
}

static double cycles_of(sl_region region) {
    return SL_MAX(region.throughput, SL_MAX(region.longest.carried, region.longest.chain / OVERLAP));
}

/* A divergent loop runs until its slowest lane is done. Most of that loss comes with the first few lanes. */
static double weight_of(const sl_graph *graph, const sl_gang_loop *loop) {
    double weight = 1, items = graph->layout.lanes * graph->layout.rows;
    for (unsigned depth = 0; loop; loop = loop->parent, depth++)
        weight *= (depth < 3 ? ROUNDS : 1) * (loop->axes ? 1.5 + 0.03 * log2(items) : 1);
    return weight;
}

sl_cost sl_estimate(sl_graph *graph) {
    sl_region *regions = SL_NEW(graph->job->arena, sl_region, graph->cfg->loops.count + 1);
    sl_cost cost = {0};
    add_values(graph, regions, &cost);
    add_branches(graph, regions, &cost);
    cost.cycles = GANG_CYCLES + cycles_of(regions[0]);
    for (uint32_t i = 0; i < graph->cfg->loops.count; i++)
        cost.cycles += weight_of(graph, &graph->loops[i]) * cycles_of(regions[i + 1]);
    cost.cycles *= (1 + ROW_STREAMS * log2(graph->layout.rows)) / (graph->layout.lanes * graph->layout.rows);
    return cost;
}
