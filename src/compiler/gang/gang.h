/* The gang vectorizer: turns the code of one work-item into the code of a block of them. docs/compiler.md tells the
 * whole story; graph.h and emit.h have the parts. */
#pragma once

#include "compiler/job.h"

enum { SL_MAX_LANES = 256, SL_MAX_ROWS = 16 };

/* A gang is `rows` rows of `lanes` work-items. A value of one row is one LLVM vector, of as many registers as it
 * takes. */
typedef struct {
    unsigned lanes, rows; /* Powers of two. */
    unsigned lane_dimension, row_dimension;
    uint32_t tile[3];   /* Gangs cover the range tile by tile, and start anew at each tile's corner. */
    bool masked;        /* Only its first SL_GANG_LIVE_LANES lanes are work-items. */
    bool speculates;    /* It may turn down a block that a bounds check would divide. */
    unsigned innermost; /* The dimension along which gangs and tiles follow each other. */
} sl_layout;

/* The dimensions in the order in which they are likely to run through memory, if `first` leads. */
static inline unsigned sl_dimension_by_rank(unsigned first, unsigned rank) {
    return rank <= first ? first - rank : rank;
}

static inline unsigned sl_gang_extent(const sl_layout *layout, unsigned dimension) {
    return dimension == layout->lane_dimension ? layout->lanes : dimension == layout->row_dimension ? layout->rows : 1;
}

/* The parameters of a gang's function. */
enum {
    SL_GANG_LAUNCH,
    SL_GANG_LOCAL_ARGS,
    SL_GANG_PRIVATE,    /* Memory for its private arrays. */
    SL_GANG_FRAME,      /* Memory for the values that outlive a barrier. */
    SL_GANG_RESUME,     /* i32: zero to start, or what the function returned last. */
    SL_GANG_LIVE_LANES, /* i32 */
    /* Three i64 each, for the gang's first work-item. */
    SL_GANG_POSITION,
    SL_GANG_LOCAL_ID = SL_GANG_POSITION + 3,
    SL_GANG_GROUP_ID = SL_GANG_LOCAL_ID + 3,
    SL_GANG_PARAMETERS = SL_GANG_GROUP_ID + 3
};

/* The function returns an i32, which is zero when its work-items have ended. Otherwise it has stopped at a barrier or,
 * if it speculates, has turned the block down and changed nothing. */
typedef struct {
    LLVMValueRef function;
    sl_layout layout;
    uint64_t private_bytes, frame_bytes; /* Multiples of SL_MAX_ALIGNMENT. */
    bool stops;                          /* At barriers. */
} sl_gang;

typedef struct {
    sl_gang main;
    /* A small masked gang for the blocks that the main one cannot fill or turns down. Its function is null if there
     * are none. */
    sl_gang edge;
    bool has_loops, keeps_groups_apart;
    sl_gang_shape others[SL_OTHER_GANGS]; /* For sl_code. */
} sl_gangs;

/* How many neighbours in x must be in one gang: a sub-group, or less if the group is smaller, or 1 if the kernel's
 * work-items exchange nothing. A power of two. */
unsigned sl_lanes_together(sl_job *job);

/* Replaces job->kernel with gang functions.
 * Needs: flatten's result, with no local variables, and no sl.* operation but the position, the local and group ids,
 * sl.barrier, those of sub-groups, sl.launch, sl.local_args, sl.rsqrt_estimate and those of checked code. No sub-group
 * may reach from one row of the group into the next. */
sl_status sl_make_gangs(sl_job *job, sl_gangs *out);
