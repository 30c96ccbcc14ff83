/* Writes test kernels as text, and runs them. */
#pragma once

#include "numbers.h"
#include "support/harness.h"

#include <stdio.h>

typedef struct {
    FILE *stream; /* To print the kernels to. */
    char *text;
    size_t size;
} kernel_source;

/* Starts a module in which T, T2 and so on are `type` and its vectors, and U is the unsigned integer of its size. */
void start_source(kernel_source *source, const number_type *type);
/* Builds the module and frees its text. */
ze_module_handle_t build_source(sl_test *test, kernel_source *source);

/* Shared memory from fill_with_edges. */
void *make_edges(sl_test *test, const number_type *type, size_t count);

/* Runs the kernel "k" followed by `index`, which takes the two pointers. */
void run_kernel(sl_test *test, ze_module_handle_t module, size_t index, void *out, const void *in, uint32_t items);
