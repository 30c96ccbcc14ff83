/* Drives the compiler without a device. A failure fails the running test. */
#pragma once

#include "compiler/compiler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Takes over `spirv`, which comes from producer.h. */
const sl_program *read_program(sl_arena *arena, sl_span spirv);

/* A request for sm_90 and groups of 64. */
sl_request request_for(const sl_program *program, uint32_t kernel);

sl_code compile(sl_arena *arena, const sl_request *request);

/* As for a hot kernel: its buffers are aligned and apart, its local arguments take 1 KiB, and every number is
 * `number`. */
sl_code compile_hot(sl_arena *arena, sl_request request, const uint64_t groups[3], uint64_t number);
