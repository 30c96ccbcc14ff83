/* The one allocator behind all of the driver's own objects. Each function gives NULL when memory runs out. */
#pragma once

#include "base/common.h"

void *sl_calloc(size_t count, size_t size);
void *sl_realloc(void *block, size_t count, size_t size);
void sl_free(void *block);
