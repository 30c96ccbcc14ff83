/* A map from pointers to pointers, in an arena that has an `exhausted` handler. Start with {.arena = arena}. */
#pragma once

#include "base/arena.h"

typedef struct {
    sl_arena *arena;
    struct sl_map_entry *entries;
    size_t count, capacity;
} sl_map;

/* Gives NULL for a key that was never put. */
void *sl_map_get(const sl_map *map, const void *key);
void sl_map_put(sl_map *map, const void *key, void *value);
