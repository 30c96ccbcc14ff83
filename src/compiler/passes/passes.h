/* Passes on the scalar form. Each works on job->kernel unless it says otherwise; its file states its contract. */
#pragma once

#include "compiler/job.h"

/* For both targets. */
void sl_guard_division(sl_job *job);
void sl_bind_launch(sl_job *job);
void sl_lower_queries(sl_job *job);
void sl_hide_launch(sl_job *job);
void sl_tag_spaces(sl_job *job);
/* Tells LLVM which object a load or a store reaches, by SL_OBJECT_NUMBER. */
void sl_tag_object(sl_job *job, LLVMValueRef access, unsigned number);
/* Whether those tags show that two instructions are plain accesses to different memory. */
bool sl_reach_apart(const sl_job *job, LLVMValueRef a, LLVMValueRef b);
/* Marks loads from the launch block as invariant, and makes those of addresses load pointers. */
void sl_mark_fields(sl_job *job);
void sl_list_fields(sl_job *job, sl_fields *out);
void sl_apply_facts(sl_job *job);

static inline sl_launch_field sl_group_count_field(unsigned dimension) {
    return (sl_launch_field){offsetof(sl_launch_header, group_count[dimension]), sizeof(uint64_t), false};
}

static inline sl_launch_field sl_local_args_field(void) {
    return (sl_launch_field){offsetof(sl_launch_header, local_args_bytes), sizeof(uint32_t), false};
}

/* Whether a pointer's root is an array whose indices should become constants. */
typedef bool sl_array_test(const sl_job *job, LLVMValueRef root);
sl_status sl_unroll_for_indices(sl_job *job, sl_array_test *is_meant);

sl_status sl_promote_arrays(sl_job *job);
void sl_contract(sl_job *job);
sl_status sl_make_reducible(sl_job *job);

/* What a kernel is given for an image or a sampler, whose place in the launch block is `slot`. */
LLVMValueRef sl_bind_image(sl_job *job, const sl_arg_info *arg, LLVMValueRef slot);
/* Such a function is left to sl_inline_images. */
bool sl_is_image_function(LLVMValueRef function);
sl_status sl_inline_images(sl_job *job);

/* LLVM's passes on loops then take too long: each change to one loop visits all that come after it. */
bool sl_has_many_loops(sl_job *job);

/* Ahead of the gang vectorizer. */
void sl_expand_bulk_memory(sl_job *job);
sl_status sl_flatten(sl_job *job);
void sl_plain_indices(sl_job *job);

/* LLVM's pass, with the check that would otherwise end the process turned off. */
#define SL_INSTCOMBINE "instcombine<no-verify-fixpoint>"
