/* The launch that a kernel file describes in its "//!" lines. README.md has the format. */
#pragma once

#include "api.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_ARGS = 32 };

typedef struct {
    void *data; /* A buffer's first contents, or NULL for a scalar or local memory. */
    size_t bytes;
    bool is_output, is_local;
    union {
        int32_t i;
        float f;
        double d;
    } scalar;
} launch_arg;

typedef struct {
    size_t problem_size;
    char options[128];
    api_range range;
    unsigned arg_count;
    launch_arg args[MAX_ARGS];
} launch_plan;

/* `kind` is "cpu" or "gpu". The data is random, and the same in every process. */
void read_launch(const char *path, const char *kind, launch_plan *plan);

/* Random "f32", "f64", "u32", "u16" or "u8" values. A bound other than zero limits the integers. */
launch_arg random_buffer(const char *type, size_t count, uint32_t bound);
