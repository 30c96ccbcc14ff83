/* The tests that call the reader with no device. Each has an sl_arena as its state. */
#pragma once

#include "compiler/compiler.h"
#include "modules.h"

/* Fails the test unless the module is read. */
sl_program read_program(sl_arena *arena, sl_span spirv);
/* Fails the test unless the module is refused with a message that matches a pattern of fnmatch. */
void expect_refusal(sl_arena *arena, sl_span spirv, const char *pattern);
/* The scalar form as text. */
const char *print_program(sl_arena *arena, const sl_program *program);

/* tables.c */
void lays_out_arguments(void **state);
void sums_memory_over_calls(void **state);
void lays_out_variables(void **state);
void specializes_constants(void **state);
void reads_many_kernels_with_long_names(void **state);

/* refusals.c */
void refuses_bad_instructions(void **state);
void refuses_bad_binaries(void **state);

/* limits.c */
void limits_types(void **state);
void limits_calls(void **state);
void reads_long_functions(void **state);

/* mutations.c */
void survives_mutations(void **state);
