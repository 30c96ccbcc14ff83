/* A rough model of what a gang costs, in cycles of a core that does two vector operations and four scalar ones in
 * each. It only has to rank layouts: wider gangs hide latency and spread scalar work, more rows share what is the
 * same in all of them, and both run out of registers. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

#include <math.h>

#define VECTOR_CYCLES 0.5
#define SCALAR_CYCLES 0.25
#define ROUNDS 24.0      /* Of a loop, at a guess. */
#define GANG_CYCLES 6.0  /* To start a gang, or to stop and resume it. */
#define SPILL_CYCLES 1.5 /* For a register's worth that does not fit, each time its block runs. */
#define DIVERGENCE 0.06  /* The share of lanes that a divergent loop idles, for each doubling of the gang. */
#define ROW_STREAMS 0.02 /* More rows stream through more places in memory at once. */

typedef struct {
    sl_graph *graph;
    uint32_t *last_use; /* By a value's index. */
    double *ready;      /* Cycles from the start of the innermost loop's round, through vectors; negative if none. */
    int *pressure;      /* The change in live registers at each value. */
} sl_model;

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
    if (value->access)
        return value->access->way == SL_WAY_GATHER ? 30 : 8;
    if (is_slow(value))
        return 14;
    bool is_integer = sl_is_kind(value->ref, LLVMIntegerTypeKind) && value->bits > 1 && value->opcode != LLVMMul;
    return value->opcode == LLVMPHI ? 0 : is_integer || value->opcode == LLVMSelect ? 2 : 4;
}

typedef struct {
    double cycles, operations;
} sl_work;

static sl_work access_work(const sl_graph *graph, const sl_access *access) {
    const sl_value *value = access->value;
    bool stores = value->opcode == LLVMStore;
    bool by_row = access->shape.rows != SL_UNIFORM || (stores && value->operands[0]->shape.rows != SL_UNIFORM);
    double rows = by_row ? graph->layout.rows : 1, registers = registers_for(graph, 8 * access->bytes);
    double addresses = (access->shape.rows == SL_VARYING ? rows : 1) * (1 + access->sum.count) * SCALAR_CYCLES;
    bool is_masked = value->node->axes || graph->layout.masked;
    sl_isa isa = graph->job->request->target.isa;
    bool is_native = isa == SL_ISA_AVX512
                         ? access->bytes >= 4 || access->way != SL_WAY_GATHER
                         : isa == SL_ISA_AVX2 && access->bytes >= 4 && !(stores && access->way == SL_WAY_GATHER);
    double lane_by_lane = is_native ? registers : 3.0 * graph->layout.lanes;
    if (access->way == SL_WAY_GATHER)
        return (sl_work){rows * graph->layout.lanes * (stores ? 2.5 : 1.2), rows * 3 * lane_by_lane};
    double moves = access->way == SL_WAY_WINDOWS ? registers * sl_window_count(graph, access) : 1;
    sl_work work = {addresses + rows * moves * (stores ? 1 : VECTOR_CYCLES), rows * (1 + moves)};
    if (is_masked && !is_native && access->way == SL_WAY_WINDOWS)
        work = (sl_work){rows * graph->layout.lanes, rows * lane_by_lane};
    if (access->checked) {
        work.cycles += 1 + registers * VECTOR_CYCLES;
        work.operations += 8 + rows * 2 * lane_by_lane;
    }
    return work;
}

static sl_work work_of(const sl_graph *graph, const sl_value *value) {
    double rows = sl_row_count(sl_extent_of(graph), value->shape);
    if (value->access)
        return access_work(graph, value->access);
    if (value->opcode == LLVMPHI && !value->node->joins)
        return (sl_work){0, 0};
    if (value->shape.lanes != SL_VARYING)
        return (sl_work){rows * (is_slow(value) ? 6 : SCALAR_CYCLES), rows};
    if (value->has_effects)
        return (sl_work){rows * (8 + graph->layout.lanes * 3.0), rows * 16};
    unsigned bits = SL_MAX(value->bits, value->operands[value->operand_count - 1]->bits);
    double registers = rows * registers_for(graph, bits == 1 ? 16 : bits);
    return (sl_work){registers * (is_slow(value) ? 5 : VECTOR_CYCLES), registers};
}

static void note_use(sl_model *m, const sl_value *value, uint32_t at) {
    m->last_use[value->index] = SL_MAX(m->last_use[value->index], at);
}

/* A value that a loop only reads, or that passes it by, can wait in memory at little cost. So only uses within the
 * value's own loop count. */
static void find_pressure(sl_model *m) {
    const sl_graph *graph = m->graph;
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        sl_value_list inputs = value->live ? sl_inputs_of(value) : (sl_value_list){0};
        for (uint32_t k = 0; k < inputs.count; k++) {
            const sl_value *input = inputs.items[k];
            if (input->node && input->node->loop == value->node->loop)
                note_use(m, input, input->index < value->index ? value->index : value->node->loop->last_value + 1);
        }
    }
    for (uint32_t i = 1; i <= graph->values.count; i++) {
        int registers = (int)registers_of(graph, graph->values.items[i - 1]);
        if (graph->values.items[i - 1]->live && m->last_use[i] > i) {
            m->pressure[i] += registers;
            m->pressure[m->last_use[i]] -= registers;
        }
    }
}

static double weight_of(const sl_graph *graph, const sl_gang_loop *loop) {
    double weight = 1, items = graph->layout.lanes * graph->layout.rows;
    for (unsigned depth = 0; loop; loop = loop->parent, depth++)
        weight *= (depth < 3 ? ROUNDS : 1) * (loop->axes ? 1 + DIVERGENCE * log2(items) : 1);
    return weight;
}

/* A loop cannot go round faster than the chain from its phis back to them. Elsewhere, the next gang overlaps. */
static double finish_time(sl_model *m, const sl_value *value) {
    bool starts = value->node->loop ? value->opcode == LLVMPHI && sl_is_header(value->node) : true;
    double ready = starts && value->shape.lanes == SL_VARYING ? 0 : -1;
    sl_value_list inputs = sl_inputs_of(value);
    for (uint32_t k = 0; k < inputs.count; k++)
        if (inputs.items[k]->node && inputs.items[k]->index < value->index &&
            inputs.items[k]->node->loop == value->node->loop)
            ready = SL_MAX(ready, m->ready[inputs.items[k]->index]);
    return m->ready[value->index] = ready < 0 ? ready : ready + latency_of(value);
}

typedef struct {
    double throughput, latency;
} sl_region;

static sl_region *region_of(sl_region *regions, const sl_gang_loop *loop) {
    return &regions[loop ? loop->loop->index + 1 : 0];
}

sl_cost sl_estimate(sl_graph *graph) {
    sl_arena *arena = graph->job->arena;
    uint32_t size = graph->values.count + 2;
    sl_model m = {graph, SL_NEW(arena, uint32_t, size), SL_NEW(arena, double, size), SL_NEW(arena, int, size)};
    sl_region *regions = SL_NEW(arena, sl_region, graph->cfg->loops.count + 1);
    const int available = graph->job->request->target.isa == SL_ISA_AVX512 ? 28 : 14;
    sl_cost cost = {0};
    int live = 0;
    find_pressure(&m);
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        live += m.pressure[value->index];
        if (!value->live)
            continue;
        sl_region *region = region_of(regions, value->node->loop);
        sl_work work = work_of(graph, value);
        double spilled = live > available ? 1 - (double)available / live : 0;
        region->throughput += work.cycles + spilled * registers_of(graph, value) * SPILL_CYCLES;
        if (value->op == SL_OP_BARRIER && !sl_spans_group(graph->job, &graph->layout))
            region->throughput += GANG_CYCLES + live;
        region->latency = SL_MAX(region->latency, finish_time(&m, value));
        cost.operations += work.operations;
        cost.registers = SL_MAX(cost.registers, (unsigned)live);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const sl_node *node = graph->nodes.items[i];
        double masks = (node->axes & SL_AXIS_ROWS ? graph->layout.rows : 1) * registers_for(graph, 32);
        if (node->block && !node->whole) {
            region_of(regions, node->loop)->throughput += 1 + masks * VECTOR_CYCLES;
            cost.operations += 4 + 2 * masks;
        }
    }
    cost.cycles = GANG_CYCLES + SL_MAX(regions[0].throughput, regions[0].latency / 2);
    for (uint32_t i = 0; i < graph->cfg->loops.count; i++)
        cost.cycles +=
            weight_of(graph, &graph->loops[i]) * SL_MAX(regions[i + 1].throughput + 1, regions[i + 1].latency);
    cost.cycles *= (1 + ROW_STREAMS * log2(graph->layout.rows)) / (graph->layout.lanes * graph->layout.rows);
    return cost;
}
