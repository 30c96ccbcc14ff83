#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct sl_map_entry {
    const void *key;
    void *value;
} sl_map_entry;

static sl_map_entry *entry_for(const sl_map *map, const void *key) {
    size_t index = XXH3_64bits((const void *)&key, sizeof key);
    for (;; index++) {
        sl_map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

static void grow(sl_map *map) {
    sl_map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 64;
    map->entries = SL_NEW(map->arena, sl_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *entry_for(map, old.entries[i].key) = old.entries[i];
}

void *sl_map_get(const sl_map *map, const void *key) {
    return map->capacity ? entry_for(map, key)->value : NULL;
}

void sl_map_put(sl_map *map, const void *key, void *value) {
    if (2 * map->count >= map->capacity)
        grow(map);
    sl_map_entry *entry = entry_for(map, key);
    map->count += !entry->key;
    *entry = (sl_map_entry){key, value};
}
