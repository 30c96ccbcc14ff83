/* An entry is a result's struct as it lies in memory, followed by all that it points to. That is safe because only
 * the build of the driver that wrote an entry can find it. */
#include "core/cached.h"

#include "base/log.h"
#include "base/thread.h"
#include "core/cache.h"
#include "core/compiler_library.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One function describes a result for both directions, by passing each of its pointers through `move`. */
typedef struct {
    FILE *out;
    char *in; /* If there is no `out`. */
} sl_packer;

typedef void sl_pack(sl_packer *packer, void *result);

/* Gives where the bytes are afterwards. */
static void *move(sl_packer *packer, const void *data, size_t size) {
    size_t padding = -size % sizeof(uint64_t);
    if (!packer->out) {
        packer->in += size + padding;
        return packer->in - size - padding;
    }
    if (size)
        fwrite(data, 1, size, packer->out);
    fwrite(&(uint64_t){0}, 1, padding, packer->out);
    return (void *)data;
}

static void move_span(sl_packer *packer, sl_span *span) {
    span->data = move(packer, span->data, span->size);
}

static void move_text(sl_packer *packer, const char **text) {
    size_t size = packer->out ? strlen(*text) + 1 : strlen(packer->in) + 1;
    *text = move(packer, *text, size);
}

static void pack_clang_output(sl_packer *packer, void *result) {
    sl_clang_output *output = result;
    move_span(packer, &output->bitcode);
    move_text(packer, &output->log);
}

static void pack_kernel(sl_packer *packer, sl_kernel_info *kernel) {
    move_text(packer, &kernel->name);
    move_text(packer, &kernel->symbol);
    move_text(packer, &kernel->attributes);
    sl_arg_info *args = move(packer, kernel->args, kernel->arg_count * sizeof *args);
    kernel->args = args;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        move_text(packer, &args[i].name);
        move_text(packer, &args[i].type);
        move_text(packer, &args[i].declared);
    }
}

static void pack_program(sl_packer *packer, void *result) {
    sl_program *program = result;
    sl_variables *variables = &program->variables;
    move_span(packer, &program->bitcode);
    move_span(packer, &variables->initial);
    variables->pointers = move(packer, variables->pointers, variables->pointer_count * sizeof(uint64_t));
    variables->references = move(packer, variables->references, variables->reference_count * sizeof(sl_reference));
    sl_symbol *symbols = move(packer, program->symbols, program->symbol_count * sizeof *symbols);
    program->symbols = symbols;
    for (uint32_t i = 0; i < program->symbol_count; i++) {
        move_text(packer, &symbols[i].name);
        move_text(packer, &symbols[i].alias);
    }
    sl_kernel_info *kernels = move(packer, program->kernels, program->kernel_count * sizeof *kernels);
    program->kernels = kernels;
    for (uint32_t i = 0; i < program->kernel_count; i++)
        pack_kernel(packer, &kernels[i]);
}

static void pack_code(sl_packer *packer, void *result) {
    sl_code *code = result;
    move_span(packer, &code->image);
    move_text(packer, &code->symbol);
}

static bool fetch(sl_digest key, sl_pack *pack, sl_arena *arena, void *result, size_t size) {
    sl_span entry;
    if (!sl_cache_get(key, arena, &entry))
        return false;
    sl_packer packer = {.in = (char *)entry.data};
    pack(&packer, memcpy(result, move(&packer, NULL, size), size));
    return true;
}

static void keep(sl_digest key, sl_pack *pack, void *result, size_t size) {
    char *bytes = NULL;
    size_t count;
    sl_packer packer = {.out = open_memstream(&bytes, &count)};
    if (!packer.out)
        return;
    pack(&packer, move(&packer, result, size));
    bool whole = !ferror(packer.out);
    if (fclose(packer.out) == 0 && whole && bytes)
        sl_cache_put(key, (sl_span){bytes, count});
    free(bytes);
}

static sl_digest add_text(sl_digest digest, const char *text) {
    return sl_digest_add(digest, text, strlen(text));
}

sl_status sl_cached_clang(const sl_text *text, const sl_options *options, sl_arena *arena, sl_clang_output *out) {
    sl_digest key = add_text(sl_clang_digest(text, options), "bitcode");
    if (fetch(key, pack_clang_output, arena, out, sizeof *out))
        return SL_OK;
    SL_TRY(sl_run_clang(text, options, arena, out));
    if (out->self_contained)
        keep(key, pack_clang_output, out, sizeof *out);
    return SL_OK;
}

sl_status sl_cached_read(sl_digest digest, const sl_source *source, sl_arena *arena, sl_program *out) {
    sl_digest key = add_text(digest, "program");
    if (fetch(key, pack_program, arena, out, sizeof *out))
        return SL_OK;
    const sl_compiler *compiler;
    SL_TRY(sl_load_compiler(&compiler));
    sl_status status = compiler->read(source, arena, out);
    if (status != SL_OK)
        return sl_fail(status, "%s", compiler->message());
    keep(key, pack_program, out, sizeof *out);
    return SL_OK;
}

sl_status sl_cached_compile(sl_digest digest, const sl_request *request, sl_arena *arena, sl_code *out) {
    const char *name = request->kernel->name;
    sl_variant_key variant = sl_key_of_variant(&request->variant);
    sl_digest key = sl_digest_add(add_text(digest, name), &request->target, sizeof request->target);
    key = sl_digest_add(key, &variant, sizeof variant);
    if (request->facts)
        key = sl_digest_add(key, request->facts, sizeof *request->facts);
    if (fetch(key, pack_code, arena, out, sizeof *out))
        return SL_OK;
    const sl_compiler *compiler;
    SL_TRY(sl_load_compiler(&compiler));
    uint64_t start = sl_now();
    sl_status status = compiler->compile(request, arena, out);
    if (status != SL_OK)
        return sl_fail(status, "cannot compile kernel %s: %s", name, compiler->message());
    const uint32_t *size = request->variant.group_size;
    sl_log(SL_LOG_INFO, "compiled %s for groups of %ux%ux%u in %" PRIu64 " ms, with gangs of %ux%u", name, size[0],
           size[1], size[2], (sl_now() - start) / 1000000, out->lanes, out->rows);
    keep(key, pack_code, out, sizeof *out);
    return SL_OK;
}
