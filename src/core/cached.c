/* An entry is a packed result, which is safe because only the build of the driver that wrote it can find it. */
#include "core/cached.h"

#include "base/log.h"
#include "base/thread.h"
#include "core/cache.h"
#include "core/compiler_process.h"

#include <inttypes.h>
#include <string.h>

static bool fetch(sl_digest key, sl_packed kind, sl_arena *arena, void *result) {
    sl_span entry;
    return sl_cache_get(key, arena, &entry) && sl_unpack(kind, entry, result);
}

static sl_status keep(sl_digest key, sl_packed kind, sl_span packed, void *result) {
    sl_cache_put(key, packed);
    return sl_unpack(kind, packed, result)
               ? SL_OK
               : sl_fail(SL_INTERNAL, "the driver and its compiler are of different builds");
}

static sl_digest add_text(sl_digest digest, const char *text) {
    return sl_digest_add(digest, text, strlen(text));
}

sl_status sl_cached_clang(const sl_text *text, const sl_options *options, sl_arena *arena, sl_clang_output *out) {
    sl_digest key = add_text(sl_clang_digest(text, options), "bitcode");
    if (fetch(key, SL_PACKED_CLANG_OUTPUT, arena, out))
        return SL_OK;
    SL_TRY(sl_run_clang(text, options, arena, out));
    sl_span packed;
    if (out->self_contained && sl_pack(SL_PACKED_CLANG_OUTPUT, out, arena, &packed) == SL_OK)
        sl_cache_put(key, packed);
    return SL_OK;
}

sl_status sl_cached_read(sl_digest digest, const sl_source *source, sl_arena *arena, sl_program *out) {
    sl_digest key = add_text(digest, "program");
    if (fetch(key, SL_PACKED_PROGRAM, arena, out))
        return SL_OK;
    sl_span packed;
    SL_TRY(sl_run_compiler(SL_PACKED_SOURCE, source, arena, &packed));
    return keep(key, SL_PACKED_PROGRAM, packed, out);
}

sl_status sl_cached_compile(sl_digest digest, const sl_request *request, sl_arena *arena, sl_code *out) {
    const char *name = request->kernel ? request->kernel->name : "(all)";
    sl_variant_key variant = sl_key_of_variant(&request->variant);
    sl_digest key = sl_digest_add(add_text(digest, name), &request->target, sizeof request->target);
    key = sl_digest_add(key, &variant, sizeof variant);
    if (request->facts)
        key = sl_digest_add(key, request->facts, sizeof *request->facts);
    if (fetch(key, SL_PACKED_CODE, arena, out))
        return SL_OK;
    uint64_t start = sl_now();
    sl_span packed;
    sl_status status = sl_run_compiler(SL_PACKED_REQUEST, request, arena, &packed);
    if (status != SL_OK)
        return sl_fail(status, "cannot compile kernel %s: %s", name, sl_message());
    SL_TRY(keep(key, SL_PACKED_CODE, packed, out));
    const uint32_t *size = request->variant.group_size;
    sl_log(SL_LOG_INFO, "compiled %s for groups of %ux%ux%u in %" PRIu64 " ms, with gangs of %ux%u", name, size[0],
           size[1], size[2], (sl_now() - start) / 1000000, out->lanes, out->rows);
    return SL_OK;
}
