/* The kernel cache on disk: bytes under a key. To the driver, a cache that cannot be used is only empty. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/status.h"

#include <limits.h>

/* The bytes are aligned for any scalar, and may be changed. An entry from another build of the driver is not found. */
bool sl_cache_get(sl_digest key, sl_arena *arena, sl_span *out);
void sl_cache_put(sl_digest key, sl_span bytes);

typedef struct {
    char folder[PATH_MAX];
    size_t entries;
    uint64_t bytes;
} sl_cache_survey;

/* Counts the entries, after deleting them if `clear` is set. Fails if the folder is there but cannot be used. */
sl_status sl_survey_cache(bool clear, sl_cache_survey *out);
