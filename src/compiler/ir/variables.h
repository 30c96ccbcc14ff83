/* Giving a variable an address that the kernel computes. */
#pragma once

#include "compiler/ir/build.h"

/* An instruction cannot take the place of a variable inside a constant, so this turns the kernel's constant
 * expressions into instructions. */
void sl_expand_constants(sl_job *job);

/* Of the kernel. */
sl_values sl_instructions_using(sl_job *job, LLVMValueRef value);

/* Makes those instructions use `to` in place of `from`. */
void sl_redirect(sl_values users, LLVMValueRef from, LLVMValueRef to);
