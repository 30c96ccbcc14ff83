/* The page that the metric group LiveCounters exports, and how to read it. A reader needs no driver and no loader:
 *
 *     const sealevel_counter_page *page = mmap(NULL, sizeof *page, PROT_READ, MAP_SHARED, fd, 0);
 *     int launches = sealevel_find_counter(page, "Launches");
 *     sealevel_counter_sample sample;
 *     if (launches >= 0 && sealevel_read_counters(page, &sample))
 *         printf("%llu\n", (unsigned long long)sample.values[launches]);
 *
 * Numbers are little-endian. A later version of the layout would get another `version`. New counters may come without
 * one, so look them up by name. */
#ifndef SEALEVEL_LIVE_COUNTERS_H
#define SEALEVEL_LIVE_COUNTERS_H

#include <stdint.h>
#include <string.h>

#define SEALEVEL_COUNTERS_MAGIC "SLCOUNTS" /* Without its NUL. */
#define SEALEVEL_COUNTERS_VERSION 1
#define SEALEVEL_MAX_COUNTERS 64
#define SEALEVEL_COUNTER_NAME_BYTES 32

typedef struct sealevel_counter_sample {
    uint64_t timestamp; /* Nanoseconds of CLOCK_MONOTONIC, which is also the clock of events and reports. */
    uint64_t counting;  /* Bit i tells that an active group has counter i. Zero while LiveCounters is not active. */
    uint64_t values[SEALEVEL_MAX_COUNTERS]; /* Totals, which never fall. */
} sealevel_counter_sample;

typedef struct sealevel_counter_page {
    char magic[8];
    uint32_t version;
    uint32_t count;    /* Of counters. This and the names never change. */
    uint64_t sequence; /* Odd while the driver writes the sample, and two higher afterwards. */
    sealevel_counter_sample sample;
    char names[SEALEVEL_MAX_COUNTERS][SEALEVEL_COUNTER_NAME_BYTES]; /* Those of the metrics, each with a NUL. */
} sealevel_counter_page;

/* The index of a counter; or -1 if the device lacks it, or if this is no page of this version. */
static inline int sealevel_find_counter(const sealevel_counter_page *page, const char *name) {
    if (memcmp(page->magic, SEALEVEL_COUNTERS_MAGIC, sizeof page->magic) != 0 ||
        page->version != SEALEVEL_COUNTERS_VERSION)
        return -1;
    for (uint32_t i = 0; i < page->count && i < SEALEVEL_MAX_COUNTERS; i++)
        if (strncmp(page->names[i], name, SEALEVEL_COUNTER_NAME_BYTES) == 0)
            return (int)i;
    return -1;
}

/* Copies one whole sample and gives 1. Gives 0 if the driver was writing at every attempt, as it is while its thread
 * waits for a processor, and for ever if its process died just then. */
static inline int sealevel_read_counters(const sealevel_counter_page *page, sealevel_counter_sample *out) {
    for (int attempt = 0; attempt < 10000; attempt++) {
        uint64_t before = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
        out->timestamp = __atomic_load_n(&page->sample.timestamp, __ATOMIC_ACQUIRE);
        out->counting = __atomic_load_n(&page->sample.counting, __ATOMIC_ACQUIRE);
        for (int i = 0; i < SEALEVEL_MAX_COUNTERS; i++)
            out->values[i] = __atomic_load_n(&page->sample.values[i], __ATOMIC_ACQUIRE);
        if (before % 2 == 0 && before == __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE))
            return 1;
    }
    return 0;
}

#endif
