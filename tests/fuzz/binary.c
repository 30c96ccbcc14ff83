/* A stored binary opens or is refused with a log, as the driver does it. What opens is stored again without loss. */
#include "base/hash.h"
#include "core/build.h"
#include "target.h"

#include <string.h>

enum { CHECKSUM_AT = 8, CHECKED_FROM = 16 };

static void store_again(sl_arena *arena, const sl_build *build) {
    sl_span first, second;
    sl_stored stored = {build->kind, build->options, build->source};
    REQUIRE(sl_store_binary(&stored, arena, &first) == SL_OK, sl_message());
    REQUIRE(sl_open_binary(first, arena, &stored) == SL_OK, sl_message());
    REQUIRE(sl_store_binary(&stored, arena, &second) == SL_OK, sl_message());
    REQUIRE(first.size == second.size && memcmp(first.data, second.data, first.size) == 0, "the copies differ");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sl_arena arena = {0};
    char *bytes = sl_arena_copy(&arena, data, size);
    if (size >= CHECKED_FROM) { /* Or no change would get past it. */
        uint64_t checksum = sl_checksum((sl_span){bytes + CHECKED_FROM, size - CHECKED_FROM});
        memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    }
    sl_build *build;
    sl_status status = sl_build_load((sl_span){bytes, size}, &build);
    REQUIRE(status == SL_OK || strstr(build->log, "error: "), "a failure has no log");
    if (status != SL_INVALID)
        store_again(&arena, build);
    sl_build_release(build);
    sl_arena_release(&arena);
    return 0;
}
