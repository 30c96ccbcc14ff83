/* Functions of a sub-group or of a whole work-group. Both front doors name them here, and both devices get them as
 * sl.shuffle, sl.ballot, barriers and local memory. */
#pragma once

#include "compiler/ir/ops.h"

typedef enum {
    SL_SUB_GROUP_WIDTH, /* Of one that the end of the group does not cut short. */
    SL_SUB_GROUP_SIZE,
    SL_SUB_GROUP_COUNT,
    SL_SUB_GROUP_ENQUEUED_COUNT,
    SL_SUB_GROUP_ID,
    SL_SUB_GROUP_LANE,
    /* Four i32 with a bit for each lane that compares so with the caller's. */
    SL_SUB_GROUP_EQ_MASK,
    SL_SUB_GROUP_GE_MASK,
    SL_SUB_GROUP_GT_MASK,
    SL_SUB_GROUP_LE_MASK,
    SL_SUB_GROUP_LT_MASK,
} sl_sub_group_query;

/* An i32, or a mask. */
LLVMValueRef sl_build_sub_group_query(sl_job *job, sl_sub_group_query query);

/* Which work-items take part. */
typedef enum {
    SL_ACROSS_GROUP,
    SL_ACROSS_SUB_GROUP,
    SL_ACROSS_ACTIVE, /* Those of the sub-group that get here together. */
} sl_across;

typedef enum {
    SL_FOLD_ADD,
    SL_FOLD_MUL,
    SL_FOLD_MIN, /* Signed, or of reals. */
    SL_FOLD_MAX,
    SL_FOLD_UMIN,
    SL_FOLD_UMAX,
    SL_FOLD_AND,
    SL_FOLD_OR,
    SL_FOLD_XOR,
    /* Of predicates, which may be integers of any width. */
    SL_FOLD_ALL,
    SL_FOLD_ANY,
    SL_FOLD_ODD,
} sl_fold;

/* With their operands; those in brackets may be left out. */
typedef enum {
    SL_GROUP_REDUCE,         /* value, [cluster size] */
    SL_GROUP_INCLUSIVE_SCAN, /* the same */
    SL_GROUP_EXCLUSIVE_SCAN, /* the same */
    SL_GROUP_BROADCAST,      /* value, x or a vector of ids, [y], [z] */
    SL_GROUP_BROADCAST_FIRST,
    SL_GROUP_SHUFFLE_XOR,       /* value, bits */
    SL_GROUP_SHUFFLE_UP,        /* value, distance */
    SL_GROUP_SHUFFLE_DOWN,      /* the same */
    SL_GROUP_SHUFFLE_UP_PAIR,   /* previous, current, distance */
    SL_GROUP_SHUFFLE_DOWN_PAIR, /* current, next, distance */
    SL_GROUP_ROTATE,            /* value, distance, [cluster size] */
    SL_GROUP_ALL_EQUAL,
    SL_GROUP_ELECT,
    SL_GROUP_BALLOT,
    SL_GROUP_MASK_BIT,   /* mask, [lane] */
    SL_GROUP_MASK_COUNT, /* The three forms of counting come in the order of the folds. */
    SL_GROUP_MASK_INCLUSIVE_COUNT,
    SL_GROUP_MASK_EXCLUSIVE_COUNT,
    SL_GROUP_MASK_LOWEST,
    SL_GROUP_MASK_HIGHEST,
    SL_GROUP_BLOCK_READ,  /* pointer */
    SL_GROUP_BLOCK_WRITE, /* pointer, value */
} sl_group_function;

typedef struct {
    sl_group_function function;
    sl_across across;
    sl_fold fold;
    LLVMTypeRef type; /* Of the result. A truth is 0 or 1 in an integer of any width. */
    LLVMValueRef *args;
    unsigned count;
} sl_group_call;

/* Refuses operands that the function does not take. */
sl_status sl_build_group_function(sl_job *job, const sl_group_call *call, LLVMValueRef *out);

/* Whether `inst` calls a function of the whole work-group, which has barriers and takes local memory. */
bool sl_is_work_group_function(LLVMValueRef inst);

/* The local memory that such functions take on a GPU, for sub-groups of at least this width. */
uint64_t sl_work_group_function_bytes(uint32_t width);

/* Defines the functions whose code depends on the sizes of the group and of its sub-groups, which job->request tells.
 */
void sl_define_group_functions(sl_job *job);
