/* The few types and macros that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define SL_EXPORT __attribute__((visibility("default")))

enum { SL_CACHE_LINE_BYTES = 64 };

/* Bytes that someone else owns. */
typedef struct {
    const void *data;
    size_t size;
} sl_span;

static inline uint64_t sl_div_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t sl_round_up(uint64_t value, uint64_t multiple) {
    return sl_div_up(value, multiple) * multiple;
}

/* The least that is not below `value`. */
static inline uint64_t sl_power_of_two_above(uint64_t value) {
    return value <= 1 ? 1 : UINT64_C(1) << (64 - __builtin_clzll(value - 1));
}

static inline bool sl_is_power_of_two(uint64_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}
