/* Writes a gang's function from an analysed graph. The parts share this header. */
#pragma once

#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

typedef struct {
    sl_job *job;
    LLVMBuilderRef builder;
    sl_graph *graph;
    LLVMValueRef function;
    unsigned lanes, rows;
    /* One row of a mask, and of any varying boolean. Without AVX-512's mask registers, LLVM keeps a vector of i1 in
     * narrow lanes and converts it at every use, so there it is a vector of i32 instead. */
    LLVMTypeRef mask_type;
    sl_mask mask;       /* Of the node being written. Some work-item is always on. */
    LLVMValueRef spare; /* For sl_divert; null until it is needed. */
} sl_emitter;

/* Stands for all rows at once, where a function takes a row. */
enum { SL_ANY_ROW = SL_MAX_ROWS };

/* control.c: the function returns SL_TURNED_DOWN where it speculated and lost, and still calls sl.barrier. */
enum { SL_TURNED_DOWN = 1 };
LLVMValueRef sl_emit_gang(sl_graph *graph, const char *name);

/* mask.c. A null row has all lanes on. */
LLVMValueRef sl_mask_row(sl_emitter *e, sl_mask mask, unsigned row);
LLVMValueRef sl_to_mask(sl_emitter *e, LLVMValueRef booleans);
LLVMValueRef sl_to_booleans(sl_emitter *e, LLVMValueRef row); /* A vector of i1. */
LLVMValueRef sl_to_bits(sl_emitter *e, LLVMValueRef row);     /* An integer with a bit for each lane. */
LLVMValueRef sl_any(sl_emitter *e, LLVMValueRef row);
LLVMValueRef sl_all(sl_emitter *e, LLVMValueRef row);

/* The mask for one row of code that is written `count` times: once for all rows, or once for each. */
static inline LLVMValueRef sl_mask_for(sl_emitter *e, sl_mask mask, unsigned row, unsigned count) {
    return sl_mask_row(e, mask, count > 1 ? row : SL_ANY_ROW);
}

/* value.c */
LLVMTypeRef sl_wide_type(const sl_emitter *e, LLVMTypeRef type);
LLVMValueRef sl_scalar(sl_emitter *e, const sl_value *value, unsigned row); /* The first lane. */
LLVMValueRef sl_vector(sl_emitter *e, const sl_value *value, unsigned row); /* Of the wide type. */
LLVMValueRef sl_lane_offsets(sl_emitter *e, LLVMTypeRef type, sl_shape shape);
void sl_emit_value(sl_emitter *e, sl_value *value);

/* A copy of `value`'s instruction with other data operands. */
LLVMValueRef sl_emit_copy(sl_emitter *e, const sl_value *value, LLVMValueRef *operands);

/* divide.c: an integer division or remainder, on the vectors of its operands. */
bool sl_divides_as_reals(const sl_graph *graph, const sl_value *value);
LLVMValueRef sl_divide_as_reals(sl_emitter *e, const sl_value *value, LLVMValueRef a, LLVMValueRef b);

/* vector.c */
LLVMValueRef sl_shuffle(sl_emitter *e, LLVMValueRef a, LLVMValueRef b, const int *picks, unsigned count);
LLVMValueRef sl_slice(sl_emitter *e, LLVMValueRef vector, unsigned first, unsigned count); /* May pad. */
LLVMValueRef sl_join(sl_emitter *e, LLVMValueRef *pieces, unsigned count);                 /* Spoils `pieces`. */

/* One register of 32-bit `sources` picks from `count` lanes of the data, from `first` on. Needs AVX2. */
LLVMValueRef sl_pick(sl_emitter *e, LLVMValueRef data, unsigned first, unsigned count, LLVMValueRef sources);

/* One access to memory by a vector of `type`. `address` is a pointer or a vector of them, `booleans` may be null, and
 * a null `value` loads. */
LLVMValueRef sl_move(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                     LLVMValueRef booleans, LLVMValueRef value);

/* The same for a pointer and no mask, and always through the cache. */
LLVMValueRef sl_move_plainly(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                             LLVMValueRef value);

/* Gives the lanes that are off an address at which they can do no harm, with room for a piece on either side. */
LLVMValueRef sl_divert(sl_emitter *e, LLVMValueRef addresses, LLVMValueRef booleans);

/* address.c */
LLVMValueRef sl_first_address(sl_emitter *e, const sl_access *access, unsigned row); /* The first lane's. */
LLVMValueRef sl_all_addresses(sl_emitter *e, const sl_access *access, unsigned row, int64_t further);
LLVMValueRef sl_shared_address(sl_emitter *e, const sl_access *access); /* Without the terms whose lanes differ. */
/* A pointer for each lane, which is diverted if the lane is off. */
void sl_each_address(sl_emitter *e, const sl_access *access, unsigned row, LLVMValueRef booleans, LLVMValueRef *out);
LLVMValueRef sl_guess_holds(sl_emitter *e, const sl_access *access);

/* memory.c */
void sl_emit_access(sl_emitter *e, const sl_access *access);

/* prefetch.c. The second comes at the end of a node. */
void sl_prefetch_far_step(sl_emitter *e, const sl_access *access);
void sl_prefetch_later_walks(sl_emitter *e, const sl_node *node);

/* window.c: one row of a bundle. `values` has a vector for each member, to store or as loaded. Gives false, having
 * written nothing, if several lanes share an address where that matters. */
bool sl_move_windows(sl_emitter *e, const sl_access *leader, unsigned row, LLVMValueRef mask, LLVMValueRef *values);

/* pieces.c: the same for any addresses. */
void sl_move_pieces(sl_emitter *e, const sl_access *leader, unsigned row, LLVMValueRef booleans, LLVMValueRef *values);

/* tables.c: one row of a load that has a table. */
LLVMValueRef sl_look_up(sl_emitter *e, const sl_access *access, unsigned row);

/* exchange.c: one row of a shuffle or a ballot. */
LLVMValueRef sl_emit_exchange(sl_emitter *e, const sl_value *value, unsigned row);

/* tally.c. The last two write nothing unless the variant counts. */
void sl_emit_tally(sl_emitter *e, const sl_value *value);
void sl_tally_gather(sl_emitter *e, const sl_access *leader);
/* Comes at the start of the gang, and where it turns its block down. */
void sl_tally_attempt(sl_emitter *e, bool failed);
/* A gang of one is often chosen because lanes would gather, so those accesses still count as gathers. */
void sl_note_avoided_gathers(sl_graph *graph);

/* copies.c: all of a node's values after its phis, on a GPU. */
void sl_emit_copies(sl_emitter *e, const sl_node *node);

/* whole_gang.c */
LLVMValueRef sl_emit_all(sl_emitter *e, const sl_value *value);
LLVMValueRef sl_emit_apart(sl_emitter *e, const sl_value *value);

/* serial.c: what work-items must do one after another, such as atomics. */
void sl_emit_serial(sl_emitter *e, sl_value *value);
