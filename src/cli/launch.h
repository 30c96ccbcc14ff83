/* One kernel on one device, through Level Zero. */
#pragma once

#include "cli/kernel.h"
#include "cli/level_zero.h"
#include "cli/values.h"

typedef struct {
    const cli_kernel *kernel;
    ze_device_handle_t device;
    uint32_t global_size[3], offset[3];
    const cli_array *arguments;
    uint32_t repeats;
} cli_launch;

typedef struct {
    uint32_t group_size[3];
    cli_array *buffers; /* For each argument, its contents after a launch, or no element if it is no buffer. */
    double build_ms, median_ms;
} cli_outcome;

/* Every launch starts from the arguments' own contents. */
cli_outcome cli_launch_kernel(const cli_launch *launch);
