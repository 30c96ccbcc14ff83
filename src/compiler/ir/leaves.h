/* A value as the list of scalars at the leaves of its type. */
#pragma once

#include "compiler/ir/build.h"

/* A vector, a struct or an array. */
bool sl_is_compound(LLVMTypeRef type);
uint64_t sl_member_count(LLVMTypeRef type);
LLVMTypeRef sl_member_type(LLVMTypeRef type, unsigned index);
uint64_t sl_leaf_count(LLVMTypeRef type);

/* The same bits as the leaves of `type`, which is a vector or a scalar. The first leaf holds the lowest bits, and
 * bits that `leaves` lacks are zero. */
sl_values sl_repack(sl_job *job, sl_values leaves, LLVMTypeRef type);

/* A load or a store of an integer that is not 1, 2, 4 or 8 whole bytes. */
bool sl_is_odd_access(LLVMValueRef inst);

/* Do what a load or a store does, in pieces of 1, 2, 4 or 8 bytes. */
sl_values sl_load_leaves(sl_job *job, LLVMValueRef load);
void sl_store_leaves(sl_job *job, LLVMValueRef store, sl_values leaves);
