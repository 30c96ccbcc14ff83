/* The x86-64 code for a debugger, which compiler/steps.h describes. Nothing is inlined, optimised or run in gangs. */
#pragma once

#include "base/map.h"
#include "compiler/debug/lines.h"
#include "compiler/steps.h"

/* steps.c: compiles the loaded kernel, once it has a target. */
sl_status sl_compile_steps(sl_job *job, sl_arena *arena, sl_code *out);

/* items.c: builds a call of one of the device's functions. `result` may be null. */
LLVMValueRef sl_call_device(sl_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *args, unsigned count);
/* Gives every sl.* operation a body, and gives whether any of them waits for other work-items. */
bool sl_define_operations(sl_job *job);
/* Gives a function the work-item's ids as variables. */
void sl_show_work_item(sl_job *job, LLVMValueRef function);

/* order.c: lays out all functions as sl_work_item_wait needs them. */
sl_status sl_order_for_waits(sl_job *job);

/* sources.c: the value of sl_code.sources. */
sl_span sl_gather_sources(sl_job *job, sl_arena *arena);
