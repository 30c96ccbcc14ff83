#include "compiler/portable/stored.h"

#include "base/hash.h"

#include <string.h>

#define MAGIC "SEALEVEL"

/* A binary gets the first format that can hold it, so that as many releases as possible open it. */
enum { FORMAT_ONE_MODULE = 1, FORMAT_MANY_MODULES = 2, FORMAT_STEPPABLE = 3 };
enum { PART_ALIGNMENT = 8 };
enum { FLAG_UNOPTIMIZED = 1, FLAG_EXACT_DIVIDE_SQRT = 2, FLAG_FLUSH_DENORMALS = 4, FLAG_STEPPABLE = 8, ALL_FLAGS = 15 };
enum { PART_SPIRV = 1, PART_CONSTANT = 2, PART_BITCODE = 3 };

typedef struct {
    char magic[8];
    uint64_t checksum; /* Of all that follows it. */
    uint32_t version, kind, flags, part_count;
} sl_stored_header;

typedef struct {
    uint32_t type, id;
    uint64_t size;
} sl_part_header;

static uint64_t checksum_of(sl_span binary) {
    size_t start = offsetof(sl_stored_header, version);
    return sl_checksum((sl_span){(const char *)binary.data + start, binary.size - start});
}

typedef struct {
    char *bytes; /* Null while it only measures. */
    size_t size;
    uint32_t part_count;
} sl_part_writer;

static void put_part(sl_part_writer *writer, uint32_t type, uint32_t id, sl_span content) {
    if (writer->bytes) {
        memcpy(writer->bytes + writer->size, &(sl_part_header){type, id, content.size}, sizeof(sl_part_header));
        if (content.size)
            memcpy(writer->bytes + writer->size + sizeof(sl_part_header), content.data, content.size);
    }
    writer->size += sizeof(sl_part_header) + sl_round_up(content.size, PART_ALIGNMENT);
    writer->part_count++;
}

static void put_module(sl_part_writer *writer, const sl_source *source) {
    put_part(writer, PART_SPIRV, 0, source->spirv);
    for (uint32_t i = 0; i < source->constant_count; i++) {
        const sl_spec_constant *constant = &source->constants[i];
        uint64_t value = 0;
        memcpy(&value, constant->value, sl_spec_constant_size(source->spirv, constant->id));
        put_part(writer, PART_CONSTANT, constant->id, (sl_span){&value, sizeof value});
    }
}

static sl_part_writer put_parts(const sl_source *source, char *bytes) {
    sl_part_writer writer = {bytes, sizeof(sl_stored_header), 0};
    for (uint32_t i = 0; i < source->object_count; i++)
        put_part(&writer, PART_BITCODE, 0, source->objects[i]);
    for (; source && sl_has_modules(source); source = source->next)
        put_module(&writer, source);
    return writer;
}

sl_status sl_store_binary(const sl_stored *stored, sl_arena *arena, sl_span *out) {
    sl_stored_header *header = sl_arena_alloc(arena, 1, put_parts(&stored->source, NULL).size);
    if (!header)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a program binary");
    sl_part_writer written = put_parts(&stored->source, (char *)header);
    *header = (sl_stored_header){.kind = stored->kind, .part_count = written.part_count};
    bool is_mixed = stored->source.object_count && stored->source.spirv.data;
    header->version = stored->source.next || is_mixed ? FORMAT_MANY_MODULES : FORMAT_ONE_MODULE;
    if (stored->options.steppable)
        header->version = FORMAT_STEPPABLE;
    memcpy(header->magic, MAGIC, sizeof header->magic);
    header->flags = (stored->options.unoptimized ? FLAG_UNOPTIMIZED : 0) |
                    (stored->options.exact_divide_sqrt ? FLAG_EXACT_DIVIDE_SQRT : 0) |
                    (stored->options.flush_denormals ? FLAG_FLUSH_DENORMALS : 0) |
                    (stored->options.steppable ? FLAG_STEPPABLE : 0);
    *out = (sl_span){header, written.size};
    header->checksum = checksum_of(*out);
    return SL_OK;
}

static sl_status damaged(void) {
    return sl_fail(SL_INVALID, "the program binary is damaged or cut short");
}

static bool take(sl_span *rest, uint64_t size, sl_span *out) {
    if (size > rest->size || sl_round_up(size, PART_ALIGNMENT) > rest->size)
        return false;
    *out = (sl_span){rest->data, size};
    size = sl_round_up(size, PART_ALIGNMENT);
    *rest = (sl_span){(const char *)rest->data + size, rest->size - size};
    return true;
}

static bool take_part(sl_span *rest, sl_part_header *part, sl_span *content) {
    if (!take(rest, sizeof *part, content))
        return false;
    memcpy(part, content->data, sizeof *part);
    return take(rest, part->size, content);
}

static sl_status take_parts(sl_span rest, uint32_t count, sl_arena *arena, sl_source *out) {
    sl_spec_constant *constants = SL_NEW(arena, sl_spec_constant, count);
    sl_span *objects = SL_NEW(arena, sl_span, count), content;
    sl_source *modules = SL_NEW(arena, sl_source, count), *last = NULL;
    if (!constants || !objects || !modules)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a program binary");
    *out = (sl_source){.objects = objects};
    for (uint32_t i = 0; i < count; i++) {
        sl_part_header part;
        if (!take_part(&rest, &part, &content))
            return damaged();
        if (part.type == PART_SPIRV) {
            if (last)
                last->next = &modules[i];
            last = last ? &modules[i] : out;
            last->spirv = content;
            last->constants = &constants[i + 1];
        } else if (part.type == PART_CONSTANT && last && part.size == sizeof(uint64_t)) {
            constants[i] = (sl_spec_constant){part.id, content.data};
            last->constant_count++;
        } else if (part.type == PART_BITCODE && !last) {
            objects[out->object_count++] = content;
        } else {
            return damaged();
        }
    }
    return rest.size ? damaged() : SL_OK;
}

sl_status sl_open_binary(sl_span binary, sl_arena *arena, sl_stored *out) {
    sl_stored_header header;
    sl_span rest = binary, start;
    if (!take(&rest, sizeof header, &start) || memcmp(start.data, MAGIC, sizeof header.magic) != 0)
        return sl_fail(SL_INVALID, "this is not a program binary of Sealevel");
    memcpy(&header, start.data, sizeof header);
    if (header.checksum != checksum_of(binary))
        return damaged();
    if (header.version > FORMAT_STEPPABLE)
        return sl_fail(SL_INVALID, "the program binary has format %u, which needs a later release", header.version);
    if (header.kind > SL_BUILD_LIBRARY || header.flags & ~ALL_FLAGS || !header.part_count ||
        header.part_count > rest.size / sizeof(sl_part_header))
        return damaged();
    out->kind = header.kind;
    out->options = (sl_build_options){.unoptimized = header.flags & FLAG_UNOPTIMIZED,
                                      .exact_divide_sqrt = header.flags & FLAG_EXACT_DIVIDE_SQRT,
                                      .flush_denormals = header.flags & FLAG_FLUSH_DENORMALS,
                                      .steppable = header.flags & FLAG_STEPPABLE};
    return take_parts(rest, header.part_count, arena, &out->source);
}
