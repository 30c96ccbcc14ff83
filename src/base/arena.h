/* Memory for things that die together. A zeroed sl_arena is ready for use. */
#pragma once

#include "base/common.h"

typedef struct sl_arena {
    struct sl_arena_chunk *chunks;
    size_t used; /* Of the newest chunk. */
    /* If set, runs in place of returning NULL and does not return. */
    void (*exhausted)(void);
} sl_arena;

/* Zeroed memory with the alignment of malloc, or NULL. */
void *sl_arena_alloc(sl_arena *arena, size_t count, size_t size);
void *sl_arena_copy(sl_arena *arena, const void *data, size_t size);
char *sl_arena_printf(sl_arena *arena, const char *format, ...) SL_PRINTF(2);
void sl_arena_release(sl_arena *arena);

#define SL_NEW(arena, type, count) ((type *)sl_arena_alloc(arena, count, sizeof(type)))

/* A list that grows in an arena. SL_PUSH is for arenas that have an `exhausted` handler. */
#define SL_LIST(type)                                                                                                  \
    struct {                                                                                                           \
        typeof(type) *items;                                                                                           \
        uint32_t count, capacity;                                                                                      \
    }
#define SL_PUSH(arena, list, ...)                                                                                      \
    do {                                                                                                               \
        typeof(*(list)->items) sl_pushed = __VA_ARGS__;                                                                \
        if ((list)->count == (list)->capacity)                                                                         \
            (list)->items =                                                                                            \
                (typeof((list)->items))sl_arena_grow(arena, (list)->items, &(list)->capacity, sizeof sl_pushed);       \
        (list)->items[(list)->count++] = sl_pushed;                                                                    \
    } while (0)

/* Copies a full array into one with more room. */
void *sl_arena_grow(sl_arena *arena, const void *items, uint32_t *capacity, size_t size);
