/* Calls through pointers. Every call is inlined later, so a pointer to a function is only a number, and a call through
 * it is a choice among the functions of the right type. A number that is none of theirs ends the work-item. */
#pragma once

#include "compiler/program/program.h"

typedef struct {
    LLVMValueRef function;
    uint64_t number;
} sl_call_target;

typedef struct {
    sl_values choosers; /* A function for each call, which gets its body last. */
    SL_LIST(sl_call_target) targets;
} sl_indirect_calls;

/* `args` start with the pointer, and there are `count` in all. */
LLVMValueRef sl_build_indirect_call(sl_job *job, sl_indirect_calls *calls, LLVMValueRef *args, unsigned count,
                                    LLVMTypeRef result);

/* Runs when all functions have their bodies and all targets are known. */
sl_status sl_resolve_indirect_calls(sl_job *job, const sl_indirect_calls *calls);
