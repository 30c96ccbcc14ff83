#include "mutate.h"

#include <stdlib.h>

enum { HEADER_WORDS = 5, LAST_CORE_OPCODE = 403 };

uint32_t below(unsigned short random[3], size_t limit) {
    return (uint32_t)((size_t)nrand48(random) % SL_MAX(limit, 1));
}

static size_t length_at(const uint32_t *words, size_t at, size_t count) {
    return SL_MIN(SL_MAX(words[at] >> 16, 1), count - at);
}

/* The start of a random instruction, more often a late one, since the frame's are all alike. */
static size_t pick_instruction(unsigned short random[3], const uint32_t *words, size_t count) {
    size_t back = below(random, 1 + below(random, count - HEADER_WORDS));
    size_t at = HEADER_WORDS;
    while (at + length_at(words, at, count) < count - back)
        at += length_at(words, at, count);
    return at;
}

/* A word that another instruction has in the same place is far likelier to fit than any other. */
static uint32_t borrow(unsigned short random[3], const uint32_t *words, size_t count, size_t at, size_t index) {
    for (int tries = 0; tries < 20; tries++) {
        size_t other = pick_instruction(random, words, count);
        if (words[other + SL_MIN(index, count - 1 - other)] != words[at + index] && other + index < count &&
            (index ? words[other] == words[at] : words[other] >> 16 == words[at] >> 16))
            return words[other + index];
    }
    return below(random, words[3]);
}

/* Most changes keep the word counts, or few would get past the first check. */
void mutate_module(unsigned short random[3], const uint32_t *original, uint32_t *words, size_t count) {
    static const uint32_t extremes[] = {0, 1, 7, 64, 0xffff, 0x10000, 0x7fffffff, 0x80000000, UINT32_MAX};
    size_t at = pick_instruction(random, original, count);
    size_t length = length_at(original, at, count);
    size_t operand = at + (length > 1 ? 1 + below(random, length - 1) : 0);
    switch (below(random, 12)) {
    case 0: words[operand] = extremes[below(random, SL_COUNT(extremes))]; break;
    case 1: words[below(random, count)] ^= 1U << below(random, 32); break;
    case 2: words[at] &= 0xffff0000; break; /* OpNop. */
    case 3: words[at] = (words[at] & 0xffff0000) | below(random, LAST_CORE_OPCODE + 1); break;
    case 4: words[at] += below(random, 9) - 4; break;
    case 5: /* Drops the last operand. */
        words[at] -= 1 << 16;
        words[at + length - 1] = 1 << 16;
        break;
    case 6: words[operand] += below(random, 7) - 3; break;
    case 7: words[at] = borrow(random, original, count, at, 0); break;
    case 8:
    case 9: words[operand] = borrow(random, original, count, at, operand - at); break;
    default: words[operand] = below(random, original[3]); break;
    }
}
