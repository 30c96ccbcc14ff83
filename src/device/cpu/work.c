#include "device/cpu/work.h"

#include "device/cpu/cpu.h"
#include "device/cpu/crew.h"
#include "device/cpu/runner.h"

#include <immintrin.h>
#include <string.h>

enum {
    UNIT_BYTES = 4096, /* Of a copy or fill; a multiple of every pattern. Moving a byte has a cost of one. */
    ROW_COST = 64,
    STREAMED_BYTES = 32 << 20, /* A copy this large does not stay in the cache anyway. */
    /* A work-item without loops costs one for this many bytes of its kernel's object file, which holds some
     * overhead and the code for a whole gang. */
    CODE_BYTES_PER_COST = 128,
};

static uint64_t saturating_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? SL_UNBOUNDED : product;
}

static sl_work measure_launch(const sl_launch *launch) {
    const sl_code *code = &launch->binary->code;
    uint64_t tiles = 1, items = 1;
    for (int d = 0; d < 3; d++) {
        uint64_t global = launch->block->group_count[d] * launch->binary->variant.group_size[d];
        tiles *= sl_div_up(global, code->tile[d]);
        items *= global;
    }
    uint64_t item_cost = sl_div_up(code->image.size, CODE_BYTES_PER_COST);
    return (sl_work){tiles, code->bounded ? saturating_product(items, item_cost) : SL_UNBOUNDED};
}

static bool is_one_unit(const sl_launch *launch) {
    return launch->cooperative || launch->binary->code.in_order;
}

/* No gang spans the groups of a cooperative launch, so each is a tile. */
static sl_status run_launch(const sl_launch *launch, uint64_t first, uint64_t count) {
    if (!is_one_unit(launch))
        return sl_run_tiles(launch, first, count);
    uint64_t tiles = measure_launch(launch).units;
    return launch->cooperative ? sl_run_together(launch, tiles) : sl_run_tiles(launch, 0, tiles);
}

static uint64_t copy_bytes(const sl_copy *copy) {
    return copy->size[0] * copy->size[1] * copy->size[2];
}

sl_work sl_measure_work(const sl_command *command) {
    const sl_copy *copy = &command->copy;
    switch (command->kind) {
    case SL_COMMAND_LAUNCH:
        return is_one_unit(&command->launch) ? (sl_work){1, SL_UNBOUNDED} : measure_launch(&command->launch);
    case SL_COMMAND_COPY:
        return (sl_work){sl_div_up(copy_bytes(copy), UNIT_BYTES),
                         saturating_product(SL_MAX(copy->size[0], ROW_COST), copy->size[1] * copy->size[2])};
    case SL_COMMAND_FILL: return (sl_work){sl_div_up(command->fill.size, UNIT_BYTES), command->fill.size};
    case SL_COMMAND_PREFETCH: break;
    }
    return (sl_work){1, 0};
}

/* libc sees one chunk at a time, and so would fetch every line that it overwrites. */
static void *stream_bytes(void *to, const void *from, size_t size) {
    size_t done = SL_MIN(-(uintptr_t)to % SL_CACHE_LINE_BYTES, size);
    memmove(to, from, done);
    for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)((char *)to + done),
                         _mm_loadu_si128((const __m128i_u *)((const char *)from + done)));
    _mm_sfence();
    return memmove((char *)to + done, (const char *)from + done, size - done);
}

/* The bytes are numbered row after row. */
static void copy_part(const sl_copy *copy, uint64_t start, uint64_t end) {
    uint64_t column = start % copy->size[0];
    bool streams = copy_bytes(copy) >= STREAMED_BYTES && copy->size[0] >= UNIT_BYTES;
    for (uint64_t row = start / copy->size[0]; start < end; row++, column = 0) {
        uint64_t size = SL_MIN(copy->size[0] - column, end - start);
        (streams ? stream_bytes : memmove)(sl_row_address(&copy->to, row, copy->size[1]) + column,
                                           sl_row_address(&copy->from, row, copy->size[1]) + column, size);
        start += size;
    }
}

static void fill_part(const sl_fill *fill, uint64_t start, uint64_t end) {
    char *to = (char *)fill->address + start;
    const char *pattern = fill->pattern;
    uint64_t size = end - start;
    if (memcmp(pattern, pattern + 1, fill->pattern_bytes - 1) == 0) {
        memset(to, pattern[0], size);
        return;
    }
    char line[SL_MAX_PATTERN_BYTES];
    for (size_t i = 0; i < sizeof line; i += fill->pattern_bytes)
        memcpy(line + i, pattern, fill->pattern_bytes);
    for (; size >= sizeof line; size -= sizeof line, to += sizeof line)
        memcpy(to, line, sizeof line);
    memcpy(to, line, size);
}

sl_status sl_run_work(const sl_command *command, uint64_t first, uint64_t count) {
    uint64_t start = first * UNIT_BYTES, end = (first + count) * UNIT_BYTES;
    switch (command->kind) {
    case SL_COMMAND_LAUNCH: return run_launch(&command->launch, first, count);
    case SL_COMMAND_COPY: copy_part(&command->copy, start, SL_MIN(end, copy_bytes(&command->copy))); break;
    case SL_COMMAND_FILL: fill_part(&command->fill, start, SL_MIN(end, command->fill.size)); break;
    case SL_COMMAND_PREFETCH: break;
    }
    return SL_OK;
}
