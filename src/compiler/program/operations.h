/* Operations of the OpenCL execution model that take several steps in the scalar form. Each is built at the job's
 * builder. */
#pragma once

#include "compiler/ir/ops.h"

/* The classes that llvm.is.fpclass tests for. */
enum { SL_CLASS_NAN = 0x003, SL_CLASS_INFINITE = 0x204, SL_CLASS_NORMAL = 0x108, SL_CLASS_FINITE = 0x1f8 };

/* A query of ir/ops.h for a dimension that may be unknown until the kernel runs. Past the last dimension, a size or a
 * count is 1 and all else is 0. */
LLVMValueRef sl_build_any_query(sl_job *job, sl_op op, LLVMValueRef dimension);

/* A vector, an array or a struct to insert every part into. */
LLVMValueRef sl_build_blank(sl_job *job, LLVMTypeRef type);

/* The struct of a value and an i1, as LLVM gives for an overflow or a compare-exchange. */
LLVMValueRef sl_build_flagged_value(sl_job *job, LLVMValueRef value, LLVMValueRef flag);

/* Casts between any two address spaces. */
LLVMValueRef sl_build_pointer_cast(sl_job *job, LLVMValueRef pointer, LLVMTypeRef to);

/* A generic pointer as a pointer to `space`, or null if it points elsewhere. Here SL_SPACE_GENERIC means private. */
LLVMValueRef sl_build_checked_cast(sl_job *job, LLVMValueRef pointer, unsigned space);

/* One of two values: the first for a generic pointer to local memory, the second for global memory, or else zero. */
LLVMValueRef sl_build_space_choice(sl_job *job, LLVMValueRef pointer, LLVMValueRef local, LLVMValueRef global);

typedef enum { SL_SCOPE_GROUP, SL_SCOPE_DEVICE, SL_SCOPE_SYSTEM } sl_scope;

typedef struct {
    sl_scope scope;
    LLVMAtomicOrdering order;
} sl_memory_order;

/* Builds nothing for a relaxed order. */
void sl_build_fence(sl_job *job, sl_memory_order how);

/* A work-group's or a sub-group's barrier, which also orders memory as a fence would. It orders local memory whether
 * the program asks for that or not, and has this metadata if it does not. */
#define SL_NOT_FOR_LOCAL_NOTE "sl.not_for_local"
void sl_build_barrier(sl_job *job, sl_op barrier, sl_memory_order how, bool for_local);

/* All work-items of a cooperative launch meet. In any other launch, only those of a group do. The builder ends up in a
 * new block. */
sl_status sl_build_range_barrier(sl_job *job);

typedef struct {
    LLVMOpcode opcode;         /* LLVMLoad, LLVMStore, LLVMAtomicRMW or LLVMAtomicCmpXchg. */
    LLVMAtomicRMWBinOp change; /* For LLVMAtomicRMW. */
    sl_memory_order how;
    LLVMTypeRef type;
    LLVMValueRef pointer, value, expected; /* The last two have `type`, where the opcode takes them. */
} sl_atomic;

/* Refuses a type that the operation does not take. Except for a store, `*out` is the value that was in memory. */
sl_status sl_build_atomic(sl_job *job, const sl_atomic *atomic, LLVMValueRef *out);

/* The metadata that marks the accesses of a whole group's copy. */
#define SL_GROUP_COPY_NOTE "sl.copy"

/* Makes the work-items of a group share the copying of `count` elements. `stride` counts elements on the side that is
 * not local. Both are i64. The builder ends up in a new block. */
void sl_build_group_copy(sl_job *job, bool by_sub_group, LLVMTypeRef element, LLVMValueRef to, LLVMValueRef from,
                         LLVMValueRef count, LLVMValueRef stride);

/* `args` start with the format. `*out` is an i32, and the builder ends up in a new block. */
sl_status sl_build_printf(sl_job *job, LLVMValueRef *args, unsigned count, LLVMValueRef *out);

/* Between floats and bfloat16 numbers, which are held as 16-bit integers. Both also take vectors. */
LLVMValueRef sl_build_from_bfloat16(sl_job *job, LLVMValueRef value);
LLVMValueRef sl_build_to_bfloat16(sl_job *job, LLVMValueRef value);

/* A failed assertion takes the expression, the file, the line, the function, and three global and three local ids.
 * The builder ends up in a new block. */
enum { SL_ASSERTION_ARGS = 10 };
sl_status sl_build_failed_assertion(sl_job *job, LLVMValueRef args[SL_ASSERTION_ARGS]);

/* Whether sl_build_import knows a function of this name. */
bool sl_is_built_in(sl_job *job, const char *name, LLVMValueRef *args, unsigned count);

/* Builds a call of a function that the program declares and does not define, if it is a built-in function under its
 * mangled name, or one of LLVM's maths intrinsics. Refuses any other. Unless `type` is void, `*out` is the result.
 * The builder may end up in a new block. */
sl_status sl_build_import(sl_job *job, const char *name, LLVMTypeRef type, LLVMValueRef *args, unsigned count,
                          LLVMValueRef *out);
