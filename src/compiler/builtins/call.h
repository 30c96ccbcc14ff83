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
