/* XXH3. Stored binaries hold its values, so it must never change. */
#pragma once

#include "base/common.h"

typedef struct {
    uint64_t low, high;
} sl_digest;

uint64_t sl_checksum(sl_span bytes);

/* A digest of all that went into `so_far`, and then of these bytes. Where one piece ends and the next starts counts. */
sl_digest sl_digest_add(sl_digest so_far, const void *data, size_t size);
