/* What the files behind groups.h share. */
#pragma once

#include "compiler/builtins/lower.h"
#include "compiler/groups/groups.h"

/* lanes.c. A mask is an i64 here, and a lane an i32. */
LLVMValueRef sl_build_lane(sl_job *job);
LLVMValueRef sl_build_lanes_below(sl_job *job, LLVMValueRef lane); /* The lane may be 64. */
LLVMValueRef sl_build_lowest_lane(sl_job *job, LLVMValueRef mask);
LLVMValueRef sl_build_highest_lane(sl_job *job, LLVMValueRef mask);
LLVMValueRef sl_build_wide_mask(sl_job *job, LLVMValueRef mask); /* As four i32. */
LLVMValueRef sl_build_ballot(sl_job *job, sl_across across, LLVMValueRef truth);
/* What `value`, a number or a vector, is in another lane. */
LLVMValueRef sl_build_from_lane(sl_job *job, sl_across across, LLVMValueRef value, LLVMValueRef lane);

/* A fold or a broadcast that is called as the module is read, and defined once the sizes are known. It takes a scalar
 * and an i32: the cluster size, which is zero for none, or the linear id to broadcast from. */
typedef struct {
    sl_group_function function;
    sl_across across;
    sl_fold fold;
} sl_collective;

/* define.c */
LLVMValueRef sl_call_collective(sl_job *job, sl_collective collective, LLVMValueRef value, LLVMValueRef operand);

/* One of those being defined. */
typedef struct {
    sl_job *job;
    sl_fold fold;
    uint32_t items, width; /* Of the group, and of a sub-group. */
} sl_folder;

/* folds.c */
LLVMValueRef sl_fold_two(const sl_folder *f, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef sl_fold_identity(const sl_folder *f, LLVMTypeRef type);
/* Over a sub-group, all of which takes part. If `full`, it has `width` work-items. */
LLVMValueRef sl_fold_sub_group(const sl_folder *f, sl_group_function function, LLVMValueRef value, bool full);
/* Over the lanes that take part and lie in the caller's cluster. */
LLVMValueRef sl_fold_active(const sl_folder *f, sl_group_function function, LLVMValueRef value, LLVMValueRef cluster);

/* work_group.c: for a group of several sub-groups. */
LLVMValueRef sl_fold_work_group(const sl_folder *f, sl_group_function function, LLVMValueRef value);
LLVMValueRef sl_broadcast_in_work_group(const sl_folder *f, LLVMValueRef value, LLVMValueRef from);
