#include "base/memory.h"

#include <stdlib.h>

void *sl_calloc(size_t count, size_t size) {
    return calloc(count, size);
}

void *sl_realloc(void *block, size_t count, size_t size) {
    return reallocarray(block, count, size);
}

void sl_free(void *block) {
    free(block);
}
