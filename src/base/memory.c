#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *sl_calloc(size_t count, size_t size) {
    /* glibc's calloc passes the thread's cache by and takes a lock, which a launch cannot afford. */
    enum { CACHED_BYTES = 1024 };
    if (count != 1 || size > CACHED_BYTES)
        return calloc(count, size);
    void *block = malloc(size);
    if (block)
        explicit_bzero(block, size); /* The compiler would turn a memset back into calloc. */
    return block;
}

void *sl_realloc(void *block, size_t count, size_t size) {
    return reallocarray(block, count, size);
}

void sl_free(void *block) {
    free(block);
}
