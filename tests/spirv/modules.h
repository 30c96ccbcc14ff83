/* Modules written in SPIR-V assembly, around a common frame. */
#pragma once

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The frame declares %void, %bool, %char, %short, %int, %long, %half, %float and %double; the vectors %bool2, %char4,
 * %short2, %int2, %int4, %long3, %half2 and %float2; the pointers %global_int, %global_long, %local_int, %private_int
 * and %generic_int; the constants %true, %i0 to %i4, %l0 and %l1; and %plain, the type of a function with no result
 * and no parameters. Its kernel %k takes the %global_int pointers %out and %in, and starts with the block %entry.
 * Each part may be NULL. */
typedef struct {
    const char *head;      /* Capabilities, execution modes and decorations. */
    const char *globals;   /* Types, constants and variables. */
    const char *body;      /* The frame adds the last OpReturn. */
    const char *functions; /* Others, after the kernel. */
} module_text;

/* Both fail the test if the text is not assembly. The words may be changed. */
sl_span assemble(sl_arena *arena, module_text text);
sl_span assemble_whole(sl_arena *arena, const char *text);

/* The format, printed with each number below `count` and its successor. */
const char *repeat(sl_arena *arena, int count, const char *format);
/* The kernel calls %f0, which calls %f1 once or twice, and so on. The last has the body, which may use the int %v. */
sl_span call_chain(sl_arena *arena, int depth, int calls, const char *body);

/* A module that the reader takes. If `results` is given, running one group of four work-items leaves those numbers in
 * %out, when %in holds 0, 1, 2 and so on. */
typedef struct {
    const char *name;
    module_text text;
    const char *results;
    const char *present, *absent; /* In the scalar form, as LLVM prints it. */
} accepted_module;

extern const accepted_module accepted_modules[];
extern const size_t accepted_module_count;

/* Instructions that make %r from %a, %b and %c, which are loaded from memory. Values are given as their bits. */
typedef struct {
    const char *operand_type, *result_type, *code;
    uint64_t result, operands[3];
    const char *decorations;
} instruction_case;

extern const instruction_case instruction_cases[];
extern const size_t instruction_case_count;

/* Its kernel reads the operands from %in, eight bytes apart, and stores the result at %out. */
sl_span assemble_instruction(sl_arena *arena, const instruction_case *instruction);
