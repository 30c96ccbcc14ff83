/* Splits a module into instructions, and finds which one defines each id and which function each is part of. */
#include "base/hash.h"
#include "compiler/spirv/reader.h"

#include <string.h>

enum { HEADER_WORDS = 5, NEWEST_MINOR_VERSION = 6 };

sl_status sl_spirv_find(sl_reader *reader, uint32_t id, sl_inst **out) {
    if (id >= reader->bound || !reader->ids[id])
        return sl_refuse("%%%u is not defined", id);
    *out = reader->ids[id];
    return SL_OK;
}

sl_status sl_spirv_need_words(uint32_t count, uint32_t needed) {
    return count < needed ? sl_refuse("it has %u operand words and needs %u", count, needed) : SL_OK;
}

sl_status sl_spirv_string(const sl_inst *inst, uint32_t index, const char **out, uint32_t *next) {
    SL_TRY(sl_spirv_need_words(inst->count, index + 1));
    const char *text = (const char *)(inst->words + index);
    size_t room = (inst->count - index) * sizeof(uint32_t);
    size_t length = strnlen(text, room);
    if (length == room)
        return sl_refuse("its string has no end");
    *out = text;
    if (next)
        *next = index + (uint32_t)(length / sizeof(uint32_t)) + 1;
    return SL_OK;
}

const char *sl_spirv_spell(sl_reader *reader, const char *name, uint32_t number) {
    return strcmp(name, "Unknown") != 0 ? name : sl_arena_printf(reader->job->arena, "%u", number);
}

/* Copies the words, since the caller's bytes may be unaligned or in the other byte order. */
static sl_status load_words(sl_reader *reader, const uint32_t **out) {
    sl_span bytes = reader->source->spirv;
    if (bytes.size > SL_SPIRV_MAX_BYTES)
        return sl_refuse("the module has %zu bytes, and the limit is %d", bytes.size, SL_SPIRV_MAX_BYTES);
    if (bytes.size < HEADER_WORDS * sizeof(uint32_t))
        return sl_refuse("this is not SPIR-V: %zu bytes are too few for its header", bytes.size);
    uint32_t *words = sl_arena_copy(reader->job->arena, bytes.data, bytes.size);
    if (words[0] == __builtin_bswap32(SpvMagicNumber))
        for (size_t i = 0; i < bytes.size / sizeof *words; i++)
            words[i] = __builtin_bswap32(words[i]);
    if (words[0] != SpvMagicNumber)
        return sl_refuse("this is not SPIR-V: it starts with 0x%08x, not the magic number", words[0]);
    if (bytes.size % sizeof *words)
        return sl_refuse("the module has %zu bytes, which is not a whole number of words", bytes.size);
    reader->checksum = sl_checksum(bytes);
    *out = words;
    return SL_OK;
}

static sl_status read_header(sl_reader *reader, const uint32_t *words) {
    uint32_t major = words[1] >> 16;
    uint32_t minor = (words[1] >> 8) & UINT8_MAX;
    if (major != 1 || minor > NEWEST_MINOR_VERSION)
        return sl_refuse("SPIR-V %u.%u is not supported, only 1.0 to 1.%d", major, minor, NEWEST_MINOR_VERSION);
    reader->generator = words[2] >> 16;
    reader->bound = words[3];
    if (reader->bound > SL_SPIRV_MAX_IDS)
        return sl_refuse("the module's id bound is %u, and the limit is %d", reader->bound, SL_SPIRV_MAX_IDS);
    reader->ids = SL_NEW(reader->job->arena, sl_inst *, reader->bound);
    return SL_OK;
}

static sl_status take_result(sl_reader *reader, sl_inst *inst) {
    bool has_id;
    bool has_type;
    SpvHasResultAndType(inst->opcode, &has_id, &has_type);
    uint32_t taken = (uint32_t)has_id + (uint32_t)has_type;
    if (inst->count < taken)
        return sl_refuse("it is too short to have a result");
    inst->type_id = has_type ? inst->words[0] : 0;
    inst->id = has_id ? inst->words[taken - 1] : 0;
    inst->words += taken;
    inst->count -= taken;
    if (!has_id)
        return SL_OK;
    if (inst->id == 0 || inst->id >= reader->bound)
        return sl_refuse("its id is not between 1 and the module's bound of %u", reader->bound);
    if (reader->ids[inst->id])
        return sl_refuse("its id is already defined at word %u", reader->ids[inst->id]->offset);
    reader->ids[inst->id] = inst;
    return SL_OK;
}

static bool continues(const sl_inst *inst, const sl_inst *before) {
    return (inst->opcode == SpvOpTypeStructContinuedINTEL && before->opcode == SpvOpTypeStruct) ||
           (inst->opcode == SpvOpConstantCompositeContinuedINTEL && before->opcode == SpvOpConstantComposite) ||
           (inst->opcode == SpvOpSpecConstantCompositeContinuedINTEL && before->opcode == SpvOpSpecConstantComposite);
}

/* An instruction has at most 65,535 words, so a longer one comes in pieces. */
static void join_pieces(sl_reader *reader) {
    sl_inst *inst = reader->end - 1;
    if (inst == reader->insts || !continues(inst, inst - 1))
        return;
    memmove((uint32_t *)inst[-1].words + inst[-1].count, inst->words, inst->count * sizeof *inst->words);
    inst[-1].count += inst->count;
    reader->end--;
}

static sl_status split(sl_reader *reader, const uint32_t *words, uint32_t total) {
    static const sl_decorations none;
    uint32_t count = 0;
    for (uint32_t at = HEADER_WORDS; at < total; at += SL_MAX(words[at] >> SpvWordCountShift, 1))
        count++;
    if (count > SL_SPIRV_MAX_INSTRUCTIONS)
        return sl_refuse("the module has more than %d instructions", SL_SPIRV_MAX_INSTRUCTIONS);
    reader->insts = reader->end = SL_NEW(reader->job->arena, sl_inst, count);
    for (uint32_t at = HEADER_WORDS, length; at < total; at += length) {
        length = words[at] >> SpvWordCountShift;
        sl_inst *inst = reader->end++;
        *inst = (sl_inst){words + at + 1, length - 1, words[at] & SpvOpCodeMask, at, .decorations = &none};
        reader->current = inst;
        if (length == 0)
            return sl_refuse("its word count is zero");
        if (length > total - at)
            return sl_refuse("it runs past the end of the module");
        SL_TRY(take_result(reader, inst));
        join_pieces(reader);
    }
    return SL_OK;
}

static sl_status find_functions(sl_reader *reader) {
    sl_function *open = NULL;
    for (sl_inst *inst = reader->insts; inst < reader->end; inst++) {
        if (inst->opcode == SpvOpFunction) {
            if (open)
                break;
            open = SL_NEW(reader->job->arena, sl_function, 1);
            open->reader = reader;
            reader->current = open->first = inst;
            SL_PUSH(reader->job->arena, &reader->functions, open);
        }
        inst->function = open;
        if (open && !open->body && inst->opcode == SpvOpLabel)
            open->body = inst;
        if (open && inst->opcode == SpvOpFunctionEnd) {
            open->last = inst;
            open = NULL;
        }
    }
    return open ? sl_refuse("the function has no OpFunctionEnd") : SL_OK;
}

sl_status sl_spirv_split(sl_reader *reader) {
    const uint32_t *words;
    SL_TRY(load_words(reader, &words));
    SL_TRY(read_header(reader, words));
    SL_TRY(split(reader, words, (uint32_t)(reader->source->spirv.size / sizeof *words)));
    return find_functions(reader);
}
