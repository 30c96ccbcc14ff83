/* An entry with a good seal is a miss, or else all that it points to can be read, and its code loads or is refused.
 * The first byte of an input is its sl_packed kind. */
#include "core/cache.h"

#include "compiler/portable/packing.h"
#include "device/cpu/loader.h"
#include "target.h"

#include <string.h>

static void use(sl_arena *arena, sl_packed kind, sl_span entry) {
    union {
        sl_clang_output output;
        sl_program program;
        sl_code code;
    } result;
    if (!sl_unpack(kind, entry, &result))
        return;
    sl_span again;
    REQUIRE(sl_pack(kind, &result, arena, &again) == SL_OK && again.size == entry.size, "it packs to another size");
    sl_object object;
    result.code.steppable = entry.size % 16; /* Unpacking checks where things lie, and not that a boolean is 0 or 1. */
    if (kind == SL_PACKED_CODE && sl_object_load(&result.code, &object) == SL_OK)
        sl_object_unload(&object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    sl_arena arena = {0};
    sl_span entry;
    sl_cache_put((sl_digest){0}, (sl_span){data + 1, size - 1});
    REQUIRE(sl_cache_get((sl_digest){0}, &arena, &entry) && entry.size == size - 1, "the cache has lost an entry");
    void *exact = malloc(entry.size); /* So that the sanitizer sees its end. */
    use(&arena, data[0] % (SL_PACKED_CODE + 1), (sl_span){memcpy(exact, entry.data, entry.size), entry.size});
    free(exact);
    sl_arena_release(&arena);
    return 0;
}
