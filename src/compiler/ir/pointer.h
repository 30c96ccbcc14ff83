/* Questions about pointers and the instructions that use them. */
#pragma once

#include "compiler/job.h"

/* The address operand of a load, a store or an atomic instruction; NULL for any other. */
LLVMValueRef sl_accessed_pointer(LLVMValueRef inst);

/* The type that such an instruction reads or writes. */
LLVMTypeRef sl_accessed_type(LLVMValueRef inst);

/* That of a pointer which a call takes, as for memcpy. */
unsigned sl_stated_alignment(LLVMValueRef call, unsigned operand);

/* What `pointer` was derived from by offsets and casts. */
LLVMValueRef sl_pointer_root(LLVMValueRef pointer);

/* The address space that `pointer` is known to point into, else the generic one. */
unsigned sl_space_of(LLVMValueRef pointer);

/* Builds the number of bytes that a scalar getelementptr instruction adds, as an i64. */
LLVMValueRef sl_build_gep_offset(sl_job *job, LLVMValueRef gep);
