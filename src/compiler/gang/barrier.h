/* Barriers. A function is cut at each, and entered anew behind it. No code is copied, and a value is saved once where
 * it is made, so the result grows in step with the kernel however many barriers it has. */
#pragma once

#include "compiler/job.h"

/* Makes a gang's function return at each barrier, and go on from there when it is called with what it returned.
 * Values that outlive a barrier go to its frame, or are computed again. Returns the bytes that the frame needs. */
uint64_t sl_stop_at_barriers(sl_job *job, LLVMValueRef gang);

/* For a group that is one gang, whose lanes run in step anyway. */
void sl_drop_barriers(sl_job *job, LLVMValueRef gang);

/* Rewrites job->kernel as a loop around one barrier, in which each work-item remembers where it is. All work-items
 * that have not ended then reach the barrier together, whatever ways they took. */
void sl_merge_barriers(sl_job *job);
