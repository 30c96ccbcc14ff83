#include "base/arena.h"

#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The first holds a small launch, and with its header is of a size that malloc caches. */
enum { FIRST_CHUNK_BYTES = 1008, LARGEST_CHUNK_BYTES = 1 << 20 };

typedef struct sl_arena_chunk {
    struct sl_arena_chunk *older;
    size_t size;
    alignas(max_align_t) char bytes[];
} sl_arena_chunk;

static bool add_chunk(sl_arena *arena, size_t needed) {
    size_t usual = arena->chunks ? SL_MIN(2 * arena->chunks->size, LARGEST_CHUNK_BYTES) : FIRST_CHUNK_BYTES;
    size_t size = sl_round_up(SL_MAX(needed, usual), alignof(max_align_t));
    sl_arena_chunk *chunk = sl_calloc(1, sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->used = 0;
    return true;
}

void *sl_arena_alloc(sl_arena *arena, size_t count, size_t size) {
    size_t bytes;
    bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX;
    if (fits && (!arena->chunks || arena->chunks->size - arena->used < bytes))
        fits = add_chunk(arena, bytes);
    if (!fits) {
        if (arena->exhausted)
            arena->exhausted();
        return NULL;
    }
    void *block = arena->chunks->bytes + arena->used;
    arena->used += sl_round_up(bytes, alignof(max_align_t));
    return block;
}

void *sl_arena_copy(sl_arena *arena, const void *data, size_t size) {
    void *copy = sl_arena_alloc(arena, 1, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *sl_arena_printf(sl_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = sl_arena_alloc(arena, 1, size);
    if (!text)
        return NULL;
    va_start(args, format);
    (void)vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void *sl_arena_grow(sl_arena *arena, const void *items, uint32_t *capacity, size_t size) {
    uint32_t larger = *capacity ? 2 * *capacity : 4;
    void *copy = sl_arena_alloc(arena, larger, size);
    if (copy && items)
        memcpy(copy, items, *capacity * size);
    *capacity = larger;
    return copy;
}

void sl_arena_release(sl_arena *arena) {
    while (arena->chunks) {
        sl_arena_chunk *older = arena->chunks->older;
        sl_free(arena->chunks);
        arena->chunks = older;
    }
    arena->used = 0;
}
