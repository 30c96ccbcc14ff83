/* The vocabulary of the scalar form: its address spaces and its sl.* operations. docs/compiler.md has the rules. */
#pragma once

#include "compiler/job.h"

/* These are NVPTX's numbers, which x86 treats as one flat space. Private pointers are generic, and constant ones are
 * global. */
enum { SL_SPACE_GENERIC = 0, SL_SPACE_GLOBAL = 1, SL_SPACE_LOCAL = 3 };

/* Every type that a kernel can store has the same size and alignment in this layout and in both targets'. */
#define SL_DATA_LAYOUT "e-i64:64-i128:128-v16:16-v32:32-n8:16:32:64"

typedef enum {
    SL_OP_NONE,
    /* i64 (i32 dimension), where the dimension is a constant from 0 to 2. */
    SL_OP_GLOBAL_ID, /* Includes the global offset. */
    SL_OP_LOCAL_ID,
    SL_OP_GROUP_ID,
    SL_OP_GROUP_SIZE,
    SL_OP_ENQUEUED_SIZE, /* Of a group that the end of the range does not cut short. */
    SL_OP_GROUP_COUNT,
    SL_OP_GLOBAL_SIZE,
    SL_OP_GLOBAL_OFFSET,

    SL_OP_WORK_DIM,        /* i32 () */
    SL_OP_SUB_GROUP_WIDTH, /* i32 () */
    SL_OP_PRINT_BUFFER,    /* global ptr (): the launch's sl_print_buffer. */
    SL_OP_VARIABLES,       /* global ptr (): the module's block of program-scope variables. */
    SL_OP_BARRIER,         /* void (): all work-items of the group meet, and see each other's earlier accesses. */
    SL_OP_EXIT,            /* void (): the work-item ends here, in whatever function it is. `unreachable` follows. */
    SL_OP_IS_LOCAL,        /* i1 (ptr) */
    SL_OP_IS_PRIVATE,      /* i1 (ptr) */

    /* Among the work-items of a sub-group that get here together. The constant `all` promises that all of them do. */
    SL_OP_SHUFFLE,           /* i32 (i32 value, i32 lane, i1 all): the value in that lane, modulo the width. */
    SL_OP_BALLOT,            /* i64 (i1 truth, i1 all): a bit for each lane. */
    SL_OP_SUB_GROUP_BARRIER, /* void () */

    /* Made by sl_bind_launch. */
    SL_OP_LAUNCH,     /* ptr (): the launch block. */
    SL_OP_LOCAL_ARGS, /* local ptr (): the start of the local-memory arguments. */

    /* (i64 amount, null, null, i32 counter): see passes/count.h. It is an annotation, which LLVM keeps in place but
     * takes to cost nothing, so that loops unroll as they do without it. */
    SL_OP_TALLY,

    /* On the CPU only. */
    SL_OP_POSITION,       /* i64 (i32 dimension): the global id without the global offset. */
    SL_OP_REGION,         /* ptr (i64 address): sl_checked_region of compiler/checks.h. */
    SL_OP_ALL,            /* i1 (i1): true only if that is so for all that run in step. It may be false even then. */
    SL_OP_APART,          /* i1 (i64 offset): true only if no two of those have the same, within a small object. */
    SL_OP_RSQRT_ESTIMATE, /* float (float): AVX-512's, good to 14 bits. */

    /* On a GPU only, while a thread is given several work-items. */
    SL_OP_COPY, /* i64 (i32 dimension): which of them this is. */
    SL_OP_REDO, /* void (i64 columns): those with these bits for x have done nothing, and are to run one by one. */

    SL_OP_COUNT
} sl_op;

static inline bool sl_is_exchange(sl_op op) {
    return op >= SL_OP_SHUFFLE && op <= SL_OP_SUB_GROUP_BARRIER;
}

/* The operation that `value` calls, or SL_OP_NONE for any other value. */
sl_op sl_op_of(LLVMValueRef value);

/* The dimension that a call asks about. */
unsigned sl_op_dimension(LLVMValueRef call);

/* Build a call at the job's builder. `args` has as many values as the operation takes. */
LLVMValueRef sl_build_op(sl_job *job, sl_op op, LLVMValueRef *args);
LLVMValueRef sl_build_query(sl_job *job, sl_op op, unsigned dimension);

LLVMValueRef sl_build_local_linear_id(sl_job *job);
LLVMValueRef sl_build_global_linear_id(sl_job *job);

/* Some call of `op` in the job's module, or NULL. Replace it and ask again to visit them all. */
LLVMValueRef sl_any_call(sl_job *job, sl_op op);
