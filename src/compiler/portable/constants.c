/* Finds the size of a specialization constant without the compiler. The module has not been checked. */
#include "compiler/portable/stored.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

/* Constants that share an id have one type in any real module, and each takes a search of its own. */
enum { HEADER_WORDS = 5, MOST_TARGETS = 8 };

typedef struct {
    sl_span module;
    bool swapped;
    size_t start, count; /* Of the instruction, in words. */
} sl_word_cursor;

/* Zero past the module's end. */
static uint32_t word(const sl_word_cursor *at, size_t index) {
    uint32_t value = 0;
    if (at->start + index < at->module.size / sizeof value)
        memcpy(&value, (const char *)at->module.data + (at->start + index) * sizeof value, sizeof value);
    return at->swapped ? __builtin_bswap32(value) : value;
}

static SpvOp opcode(const sl_word_cursor *at) {
    return word(at, 0) & SpvOpCodeMask;
}

/* Stops at the first function, which all declarations precede. */
static bool next(sl_word_cursor *at) {
    at->start += at->count;
    at->count = word(at, 0) >> SpvWordCountShift;
    return at->count && opcode(at) != SpvOpFunction;
}

static uint32_t size_of_type(sl_word_cursor at, uint32_t id) {
    while (next(&at))
        if ((opcode(&at) == SpvOpTypeInt || opcode(&at) == SpvOpTypeFloat) && word(&at, 1) == id)
            return (uint32_t)SL_MIN(sl_div_up(word(&at, 2), 8), sizeof(uint64_t));
    return 0;
}

static uint32_t size_of_constant(sl_word_cursor first, uint32_t id) {
    for (sl_word_cursor at = first; next(&at);) {
        if (opcode(&at) == SpvOpSpecConstant && word(&at, 2) == id)
            return size_of_type(first, word(&at, 1));
        if ((opcode(&at) == SpvOpSpecConstantTrue || opcode(&at) == SpvOpSpecConstantFalse) && word(&at, 2) == id)
            return 1;
    }
    return 0;
}

/* The target of a decoration may be a group, which stands for its first member. */
static uint32_t size_of_target(sl_word_cursor first, uint32_t id) {
    for (sl_word_cursor at = first; next(&at);)
        if (opcode(&at) == SpvOpGroupDecorate && at.count > 2 && word(&at, 1) == id)
            return size_of_constant(first, word(&at, 2));
    return size_of_constant(first, id);
}

uint32_t sl_spec_constant_size(sl_span spirv, uint32_t id) {
    sl_word_cursor first = {.module = spirv, .count = HEADER_WORDS};
    first.swapped = word(&first, 0) != SpvMagicNumber;
    uint32_t size = 0, targets = 0;
    for (sl_word_cursor at = first; targets < MOST_TARGETS && next(&at);) {
        if (opcode(&at) != SpvOpDecorate || word(&at, 2) != SpvDecorationSpecId || word(&at, 3) != id)
            continue;
        uint32_t found = size_of_target(first, word(&at, 1));
        size = SL_MAX(size, found);
        targets++;
    }
    return size;
}
