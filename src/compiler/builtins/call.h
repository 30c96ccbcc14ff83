/* How a front door builds calls to the built-in library. Each function builds at the job's builder, and the calls get
 * their bodies from sl_link_builtins when a kernel is compiled. The builder's block stays the same. */
#pragma once

#include "compiler/job.h"

/* Builds an instruction of the OpenCL.std set. `args` are its operands in order, with literals as i32 constants.
 * `pointee` is the type that its pointer operand points to, or NULL if it has none. Everything is untrusted: a wrong
 * number, count or type gives SL_BUILD_FAILED and a message with the cause. Unless `result_type` is void, `*out` has
 * that type. */
sl_status sl_build_opencl_std(sl_job *job, uint32_t instruction, LLVMTypeRef result_type, LLVMValueRef *args,
                              unsigned count, LLVMTypeRef pointee, LLVMValueRef *out);

/* The number of the instruction with this name, such as "sin" or "u_max", or -1. */
int sl_find_opencl_std(const char *name);

/* The default is toward zero for an integer result, and to the nearest even value for a floating-point one. The
 * others follow in the order of SPIR-V's FPRoundingMode. */
typedef enum { SL_ROUND_DEFAULT, SL_ROUND_EVEN, SL_ROUND_ZERO, SL_ROUND_UP, SL_ROUND_DOWN } sl_rounding;

typedef struct {
    bool from_signed, to_signed; /* Ignored for a floating-point side. */
    bool saturate;               /* Ignored for a floating-point result. */
    sl_rounding rounding;
} sl_conversion;

/* Converts between integer and floating-point types: two scalars, or two vectors of one length. Integers have from 2
 * to 64 bits. The result is never poison. */
LLVMValueRef sl_build_conversion(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how);

/* Shifts integers by a count that is reduced to their width, so that the result is never poison. The count is a scalar
 * or has their shape. */
LLVMValueRef sl_build_shift(sl_job *job, LLVMOpcode opcode, LLVMValueRef value, LLVMValueRef count);

/* Two scalar integers, which give the same bits of every component. */
typedef struct {
    LLVMValueRef offset, count;
} sl_field;

/* `shift` is LLVMAShr for a signed field, and else LLVMLShr. */
LLVMValueRef sl_build_extract_field(sl_job *job, LLVMValueRef base, sl_field field, LLVMOpcode shift);
LLVMValueRef sl_build_insert_field(sl_job *job, LLVMValueRef base, LLVMValueRef insert, sl_field field);

typedef struct {
    LLVMValueRef *args; /* Two vectors, or two words that each pack four bytes. */
    bool is_signed[2];
    bool accumulates; /* A third argument is added, with saturation. */
} sl_integer_dot;

/* Refuses types that do not go together. */
sl_status sl_build_integer_dot(sl_job *job, const sl_integer_dot *dot, LLVMTypeRef type, LLVMValueRef *out);

/* A built-in function may fuse its steps, whatever the program says of contraction. */
LLVMValueRef sl_build_real_dot(sl_job *job, LLVMValueRef a, LLVMValueRef b);
