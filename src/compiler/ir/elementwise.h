/* Instructions that mean the same on a scalar and on each element of a vector. */
#pragma once

#include "compiler/job.h"

enum { SL_MAX_ELEMENTWISE_OPERANDS = 3 };

/* Arithmetic, comparisons, casts other than between vectors of different lengths, selects and most intrinsics. */
bool sl_is_elementwise(LLVMValueRef inst);

/* The operands that carry data come first. A call's callee and its constant flags do not count. */
unsigned sl_data_operand_count(LLVMValueRef inst);

/* Builds the operation of `inst` on other data operands, and without its flags. The result has as many elements as
 * the last of them. */
LLVMValueRef sl_build_like(sl_job *job, LLVMValueRef inst, LLVMValueRef *operands);
