/* A kernel as the vectorizer sees it: its blocks in the order in which a gang visits them, its values, and what the
 * analysis finds out about both for one layout. */
#pragma once

#include "compiler/gang/gang.h"
#include "compiler/gang/shape.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/ops.h"

typedef struct sl_value sl_value;
typedef struct sl_node sl_node;
typedef SL_LIST(sl_value *) sl_value_list;
typedef SL_LIST(sl_node *) sl_node_list;

/* An instruction, or a constant that one uses. */
struct sl_value {
    LLVMValueRef ref;
    LLVMOpcode opcode; /* Zero for a constant. */
    sl_op op;
    uint32_t index; /* Rises in the order of the nodes; zero for a constant. */
    sl_node *node;
    sl_value **operands; /* Those that carry data. */
    unsigned operand_count;
    unsigned bits; /* Of its type, or zero if that is void or a struct. */
    bool elementwise, has_effects;
    struct sl_access *access;   /* Of a load or a store that is not atomic. */
    struct sl_private *private; /* Of an alloca. */

    /* For one layout. */
    sl_shape shape;
    unsigned changes; /* How often a loop's phi has had to give up part of its shape. */
    bool live;
    LLVMValueRef *rows;  /* The code that stands for it; see sl_scalar and sl_vector. */
    LLVMValueRef *slots; /* Where a phi's edges leave their values. */
};

typedef struct sl_private {
    uint64_t bytes, offset; /* For one work-item. */
    /* If not zero, the array is cut into units of this size and each unit lies beside the same unit of the gang's
     * other work-items, so that the same index in all lanes is one contiguous access. */
    unsigned unit;
} sl_private;

typedef struct sl_gang_loop {
    const sl_loop *loop;
    struct sl_gang_loop *parent;
    sl_node *header, *tail;
    uint32_t last_value; /* The highest index of a value in it. */
    sl_node_list exits;  /* The nodes that edges out of it lead to. */

    /* For one layout. A loop diverges, along these axes, if its work-items may leave at different times or by
     * different exits. */
    unsigned axes;
    bool leaks; /* Some may leave while others stay, and still have work to do. */
} sl_gang_loop;

typedef struct {
    sl_node *to;
    /* For one layout. */
    sl_node *next; /* Where the gang goes, which is earlier than `to` if work-items wait there. */
    bool blends;   /* Other work-items may have reached `to` before, and their values of its phis must be kept. */
} sl_edge;

/* Work-items wait at `node`, and the latest of them were sent there by the node with index `sender`. */
typedef struct {
    sl_node *node;
    uint32_t sender;
} sl_waiting;

typedef enum { SL_BRANCH_UNIFORM, SL_BRANCH_SPECULATED, SL_BRANCH_DIVERGENT } sl_branch;

/* A mask's rows are null when all work-items are on. */
typedef struct {
    LLVMValueRef *rows;
    bool by_row; /* Otherwise the first row stands for all. */
} sl_mask;

/* A block; or a loop's tail, where a divergent loop decides whether to go round again; or the kernel's end. */
struct sl_node {
    uint32_t index;
    const sl_block *block;
    sl_gang_loop *loop;
    sl_node *parent;       /* The last node that always runs before it, not counting loops that it lies outside of. */
    sl_node_list children; /* Those whose parent it is. */
    sl_value_list values;  /* Phis first, without the terminator. */
    sl_value *condition;   /* It picks the first of two edges. */
    sl_edge edges[2];
    unsigned edge_count;
    bool has_barrier;
    bool rare;  /* The kernel says that it seldom runs, as with the slow path of a maths function. */
    bool fresh; /* No way to its end has an effect or a loop, so the gang could still turn back. */

    /* For one layout. */
    SL_LIST(sl_waiting) waiting; /* Elsewhere, while this node runs. Sorted by node. */
    bool reached;
    bool whole;    /* All work-items that ran its parent run it, so it has the same mask. */
    bool joins;    /* Some edge to it blends. */
    unsigned axes; /* Along which branches may have divided its work-items from the rest. */
    sl_branch branch;
    sl_node *skip; /* Where the gang goes if no work-item is here; null if some always is. */
    sl_node *next; /* After a divergent branch, or when a tail's loop is over. */
    LLVMBasicBlockRef start;
    sl_mask mask, mask_slots;
};

typedef struct {
    sl_job *job;
    sl_cfg *cfg;
    sl_node_list nodes; /* The end is last. */
    sl_gang_loop *loops;
    sl_map node_of, value_of;
    sl_value_list values;   /* The instructions. */
    sl_value item;          /* A work-item's number within its gang. */
    uint64_t private_bytes; /* For one work-item. */
    unsigned sub_group;     /* What sl_lanes_together gives. */
    bool has_barriers, uses_local_memory;
    bool polls;                           /* A loop may be waiting for what another group writes. */
    const char *report;                   /* Why the layout was chosen, if there is an observer. */
    sl_gang_shape others[SL_OTHER_GANGS]; /* The runners-up. */
    bool uses_position[3], uses_group[3]; /* The latter: local or group ids. */

    /* For one layout. */
    sl_layout layout;
    bool speculated;
    bool strands; /* Work-items with work left may wait elsewhere while others run a barrier. */
} sl_graph;

static inline sl_node *sl_end_node(const sl_graph *graph) {
    return graph->nodes.items[graph->nodes.count - 1];
}

/* Whether a group's work-items have no need of each other, nor of other groups. */
static inline bool sl_shares_nothing(const sl_graph *graph) {
    return !graph->has_barriers && !graph->uses_local_memory && !graph->polls;
}

static inline bool sl_is_header(const sl_node *node) {
    return node->loop && node->loop->header == node;
}

static inline sl_extent sl_extent_of(const sl_graph *graph) {
    return (sl_extent){graph->job->arena, graph->layout.lanes, graph->layout.rows};
}

/* On a GPU, a gang is the work-items of one thread. It has one lane, and each row is a copy of the scalar code. */
static inline bool sl_makes_copies(const sl_job *job) {
    return job->request->target.isa == SL_ISA_PTX;
}

/* The width of the target's vector registers in bytes. */
static inline unsigned sl_register_bytes(const sl_job *job) {
    sl_isa isa = job->request->target.isa;
    return isa == SL_ISA_AVX512 ? 64 : isa == SL_ISA_AVX2 ? 32 : 16;
}

/* graph.c: reads job->kernel, whose loops must be natural, simplified and in LCSSA form, with no switch. */
sl_status sl_graph_of(sl_job *job, sl_graph **out);
sl_value *sl_value_of(sl_graph *graph, LLVMValueRef ref);

/* What `phi` is given on the edge from `from`. */
sl_value *sl_incoming(const sl_value *phi, const sl_node *from);

/* order.c: makes the nodes, their edges and their loops. */
sl_status sl_order_nodes(sl_graph *graph);

/* private.c: gives each alloca its place and its layout, once the accesses are known. */
sl_status sl_place_privates(sl_graph *graph);

/* flow.c: fills in all that depends on the layout, but for the code. */
void sl_analyse(sl_graph *graph, sl_layout layout);

/* transfer.c: the shape of a value other than a phi, given those of its operands. */
sl_shape sl_infer_shape(sl_graph *graph, sl_value *value);

/* exchange.c: that of a shuffle or a ballot. */
sl_shape sl_exchange_shape(const sl_graph *graph, const sl_value *value);

/* The shape of a work-item's number within its gang, times `factor`. */
sl_shape sl_item_shape(const sl_graph *graph, uint64_t factor);

/* locks.c: whether a work-item may wait for another of its gang, in the analysed layout. */
bool sl_waits_for_lock(const sl_graph *graph);

/* cost.c: what the analysed layout would cost. */
typedef struct {
    double cycles;      /* For one work-item, with a guess at how often loops go round. */
    double operations;  /* The size of the code. */
    unsigned registers; /* The most that are live at once. */
} sl_cost;

sl_cost sl_estimate(sl_graph *graph);

/* plan.c: picks the main gang's layout, and the edge gang's to go with it. */
sl_layout sl_plan(sl_graph *graph);
sl_layout sl_usual_layout(sl_graph *graph); /* One register of lanes, if the kernel allows it. */
sl_layout sl_edge_layout(const sl_graph *graph, sl_layout main);

/* Whether one gang holds a whole group. */
bool sl_spans_group(const sl_job *job, const sl_layout *layout);

/* Whether gangs of this layout cover every range. A mask cuts lanes short, but not rows. */
bool sl_covers_range(const sl_job *job, const sl_layout *layout);
