/* What the runner's API has on OpenCL only: programs of many kernels. */
#pragma once

#include "api.h"

#include <stdbool.h>

/* Builds OpenCL C 3.0. The driver's binary is kept in a file, which takes the source's place from then on. */
void api_build_kept(const char *source_path, const char *binary_path);
/* Gives false if the program has no such kernel. */
bool api_choose_kernel(const char *name);
