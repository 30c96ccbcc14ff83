/* Counting variants. count.c says what each work-item does, as SL_OP_TALLY. A back end turns those into what a
 * whole gang or one thread adds, and totals.c keeps the sums in registers until the code returns. */
#pragma once

#include "compiler/counters.h"
#include "compiler/job.h"

/* In place of a counter: remember the sums, and go back to them. A gang that is turned down has then counted nothing.
 */
enum { SL_TALLY_SAVE = SL_KERNEL_COUNTERS, SL_TALLY_RESTORE };

/* count.c */
void sl_count_operations(sl_job *job);
/* `amount` is an i64, and becomes the call's first operand. */
void sl_build_tally(sl_job *job, unsigned counter, LLVMValueRef amount);
unsigned sl_tallied_counter(LLVMValueRef call);
/* `amount` if `pointer` is in global memory, and else zero. */
LLVMValueRef sl_build_if_global(sl_job *job, LLVMValueRef pointer, LLVMValueRef amount);

/* totals.c: job->kernel's first parameter is the launch block. `add` hands over one sum, at the end of the builder's
 * block. Its `address` is in the first row of the sl_counter_block. */
void sl_total_tallies(sl_job *job, void (*add)(sl_job *job, LLVMValueRef address, LLVMValueRef sum));
void sl_add_atomically(sl_job *job, LLVMValueRef address, LLVMValueRef sum);
