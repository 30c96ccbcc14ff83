/* The kernel cache on disk: bytes under a key. Nothing here fails, since a cache that cannot be used is only empty. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

/* The bytes are aligned for any scalar, and may be changed. An entry from another build of the driver is not found. */
bool sl_cache_get(sl_digest key, sl_arena *arena, sl_span *out);
void sl_cache_put(sl_digest key, sl_span bytes);
