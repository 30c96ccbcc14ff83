/* Every build that a client sees is made from its stored binary, so a binary that comes back later gives the same
 * program. */
#include "core/build.h"

#include "base/memory.h"
#include "core/cached.h"
#include "core/check/check.h"
#include "core/profile.h"

#include <string.h>

/* Debug information is read only where something will use it. */
static sl_debug_level debug_level(sl_build_options options) {
    if (sl_checking)
        return SL_DEBUG_LINES;
    return options.steppable ? SL_DEBUG_VARIABLES : SL_DEBUG_NONE;
}

/* The stored binary is in place. */
static sl_status open_binary(sl_build *build) {
    sl_stored stored;
    SL_TRY(sl_open_binary(build->binary, &build->arena, &stored));
    build->kind = stored.kind;
    build->options = stored.options;
    build->source = stored.source;
    build->digest = sl_digest_add((sl_digest){0}, build->binary.data, build->binary.size);
    build->source.debug = debug_level(build->options);
    build->digest = sl_digest_add(build->digest, &build->source.debug, sizeof build->source.debug);
    if (build->kind != SL_BUILD_EXECUTABLE)
        return SL_OK;
    return sl_cached_read(build->digest, &build->source, &build->arena, &build->program);
}

static sl_status store(sl_build *build, const sl_stored *stored) {
    SL_TRY(sl_store_binary(stored, &build->arena, &build->binary));
    return open_binary(build);
}

static sl_status begin(sl_build **out) {
    *out = sl_calloc(1, sizeof **out);
    if (!*out)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a program");
    **out = (sl_build){.refs = 1, .log = "", .started = sl_now()};
    return SL_OK;
}

/* Ends the log with the cause of a failure. */
static sl_status end(sl_build *build, sl_arena *scratch, sl_status status) {
    const char *log =
        sl_arena_printf(&build->arena, status == SL_OK ? "%s" : "%serror: %s\n", build->log, sl_message());
    build->log = log ? log : "";
    sl_arena_release(scratch);
    sl_profile_build(build->started);
    return status;
}

void sl_build_release(sl_build *build) {
    if (!build || !sl_unref(&build->refs))
        return;
    sl_arena_release(&build->arena);
    sl_free(build);
}

static sl_status from_text(sl_build *build, sl_arena *scratch, const sl_text *text, const char *words,
                           sl_build_kind kind) {
    sl_options options;
    SL_TRY(sl_parse_options(words, SL_OPTIONS_COMPILE, scratch, &options));
    options.debug_info |= debug_level(options.build) != SL_DEBUG_NONE;
    sl_clang_output output;
    sl_status status = sl_cached_clang(text, &options, scratch, &output);
    build->log = output.log;
    SL_TRY(status);
    return store(build, &(sl_stored){kind, options.build, {.objects = &output.bitcode, .object_count = 1}});
}

sl_status sl_build_text(const sl_text *text, const char *options, sl_build_kind kind, sl_build **out) {
    sl_arena scratch = {0};
    SL_TRY(begin(out));
    return end(*out, &scratch, from_text(*out, &scratch, text, options, kind));
}

sl_status sl_build_spirv(const sl_source *source, const char *options, sl_build_kind kind, sl_build **out) {
    sl_arena scratch = {0};
    SL_TRY(begin(out));
    sl_options parsed;
    sl_status status = sl_parse_options(options, SL_OPTIONS_COMPILE, &scratch, &parsed);
    return end(*out, &scratch, status == SL_OK ? store(*out, &(sl_stored){kind, parsed.build, *source}) : status);
}

static sl_status gather_objects(sl_arena *scratch, sl_build *const *inputs, uint32_t count, sl_source *out) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += inputs[i]->source.object_count;
    sl_span *objects = total <= UINT32_MAX ? SL_NEW(scratch, sl_span, total) : NULL;
    if (!objects)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory to link a program");
    out->objects = objects;
    out->object_count = (uint32_t)total;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < inputs[i]->source.object_count; j++)
            *objects++ = inputs[i]->source.objects[j];
    return SL_OK;
}

static sl_status gather_modules(sl_arena *scratch, sl_build *const *inputs, const sl_unit *units, uint32_t count,
                                sl_source *out) {
    sl_source head = {0}, *last = &head;
    for (uint32_t i = 0; i < count; i++) {
        for (const sl_source *module = &inputs[i]->source; module && sl_has_modules(module); module = module->next) {
            sl_source *copy = sl_arena_copy(scratch, module, sizeof *module);
            if (!copy)
                return sl_fail(SL_NO_HOST_MEMORY, "out of memory to link a program");
            copy->object_count = 0;
            copy->unit = units ? &units[i] : NULL;
            last->next = copy;
            last = copy;
        }
    }
    *out = head.next ? *head.next : head;
    return SL_OK;
}

/* `units` is null for a static link. */
static sl_status gather(sl_arena *scratch, sl_build *const *inputs, const sl_unit *units, uint32_t count,
                        sl_stored *out) {
    bool has_objects = false;
    out->options.flush_denormals = true; /* A kernel has one mode, and no input may lose its denormals unasked. */
    for (uint32_t i = 0; i < count; i++) {
        has_objects |= inputs[i]->source.object_count != 0;
        out->options.flush_denormals &= inputs[i]->options.flush_denormals;
        out->options.unoptimized |= inputs[i]->options.unoptimized;
        out->options.steppable |= inputs[i]->options.steppable;
        out->options.exact_divide_sqrt |= inputs[i]->options.exact_divide_sqrt;
    }
    if (has_objects && units)
        return sl_fail(SL_BUILD_FAILED, "a program in OpenCL C cannot be linked once it is loaded");
    SL_TRY(gather_modules(scratch, inputs, units, count, &out->source));
    return has_objects ? gather_objects(scratch, inputs, count, &out->source) : SL_OK;
}

static sl_status from_inputs(sl_build *build, sl_arena *scratch, sl_build *const *inputs, uint32_t count,
                             const char *words) {
    sl_options options;
    SL_TRY(sl_parse_options(words, SL_OPTIONS_LINK, scratch, &options));
    if (!count)
        return sl_fail(SL_INVALID, "there is nothing to link");
    sl_stored stored = {.kind = options.library ? SL_BUILD_LIBRARY : SL_BUILD_EXECUTABLE};
    SL_TRY(gather(scratch, inputs, NULL, count, &stored));
    stored.options.flush_denormals |= options.build.flush_denormals;
    return store(build, &stored);
}

sl_status sl_build_link(sl_build *const *inputs, uint32_t count, const char *options, sl_build **out) {
    sl_arena scratch = {0};
    SL_TRY(begin(out));
    return end(*out, &scratch, from_inputs(*out, &scratch, inputs, count, options));
}

static sl_status from_units(sl_build *build, sl_arena *scratch, sl_build *const *inputs, const sl_unit *units,
                            uint32_t count) {
    sl_stored stored = {.kind = SL_BUILD_EXECUTABLE};
    SL_TRY(gather(scratch, inputs, units, count, &stored));
    build->options = stored.options;
    stored.source.debug = debug_level(build->options);
    for (uint32_t i = 0; i < count; i++) {
        build->digest = sl_digest_add(build->digest, &inputs[i]->digest, sizeof(sl_digest));
        for (uint32_t j = 0; j < units[i].program->symbol_count; j++)
            if (units[i].providers[j])
                build->digest = sl_digest_add(build->digest, &units[i].providers[j]->index, sizeof(uint32_t));
    }
    return sl_cached_read(build->digest, &stored.source, &build->arena, &build->program);
}

sl_status sl_build_units(sl_build *const *inputs, const sl_unit *units, uint32_t count, sl_build **out) {
    sl_arena scratch = {0};
    SL_TRY(begin(out));
    return end(*out, &scratch, from_units(*out, &scratch, inputs, units, count));
}

static sl_status from_binary(sl_build *build, sl_span binary) {
    build->binary = (sl_span){sl_arena_copy(&build->arena, binary.data, binary.size), binary.size};
    return build->binary.data ? open_binary(build) : sl_fail(SL_NO_HOST_MEMORY, "out of memory for a program binary");
}

sl_status sl_build_load(sl_span binary, sl_build **out) {
    SL_TRY(begin(out));
    return end(*out, &(sl_arena){0}, from_binary(*out, binary));
}

sl_status sl_build_debug_object(const sl_build *build, sl_target target, sl_arena *arena, sl_span *out) {
    if (target.isa == SL_ISA_PTX)
        return sl_fail(SL_UNSUPPORTED, "code for a GPU has no debug information");
    sl_source source = build->source;
    source.debug = SL_DEBUG_VARIABLES;
    sl_digest digest = sl_digest_add(build->digest, &source.debug, sizeof source.debug);
    sl_program program;
    sl_code code;
    SL_TRY(sl_cached_read(digest, &source, arena, &program));
    SL_TRY(sl_cached_compile(digest, &(sl_request){&program, .target = target}, arena, &code));
    *out = code.image;
    return SL_OK;
}

sl_status sl_check_build_options(const char *options) {
    sl_arena scratch = {0};
    sl_status status = sl_parse_options(options, SL_OPTIONS_COMPILE, &scratch, &(sl_options){0});
    sl_arena_release(&scratch);
    return status;
}
