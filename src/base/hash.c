#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t sl_checksum(sl_span bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

sl_digest sl_digest_add(sl_digest so_far, const void *data, size_t size) {
    XXH128_hash_t piece = XXH3_128bits(data, size);
    uint64_t both[] = {so_far.low, so_far.high, piece.low64, piece.high64};
    XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    return (sl_digest){whole.low64, whole.high64};
}
