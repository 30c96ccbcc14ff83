/* The launch that a kernel file describes in its "//!" lines. README.md has the format. */
#pragma once

#include "api.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_ARGS = 16 };

typedef struct {
    void *data; /* A buffer's first contents, or NULL for a scalar. */
    size_t bytes;
    bool is_output;
    union {
        int32_t i;
        float f;
    } scalar;
} launch_arg;

typedef struct {
    size_t problem_size;
    api_range range;
    unsigned arg_count;
    launch_arg args[MAX_ARGS];
} launch_plan;

/* `kind` is "cpu" or "gpu". The data is random, and the same in every process. */
void read_launch(const char *path, const char *kind, launch_plan *plan);

/* Random "f32", "f64", "u32" or "u8" values. A bound other than zero limits "u32". */
launch_arg random_buffer(const char *type, size_t count, uint32_t bound);
