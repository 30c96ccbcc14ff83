/* Records what the checker finds. Repeats are counted in place. */
#pragma once

#include "core/check/format.h"

typedef struct {
    const char *kernel, *object, *message; /* Each may be null. */
    const sl_source_line *lines[2];
} sl_finding_texts;

/* Adds `count` to the finding with this key, which is made if there is none. It takes the lock of the records. */
void sl_add_finding(uint64_t key, int64_t count, const sl_finding *finding, const sl_finding_texts *texts);

/* Starts a finding about an access in a kernel, and gives a key for it. `object` may be null. */
uint64_t sl_begin_finding(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                          const sl_source_object *object, sl_finding *finding, sl_finding_texts *texts);
sl_doing sl_describe_doing(const sl_launch_header *launch, const sl_site *site, uint64_t item);

static inline const sl_launch_checks *sl_checks_of(const sl_launch_header *launch) {
    return (const sl_launch_checks *)launch->checks;
}

static inline uint64_t sl_mix_key(uint64_t key, uint64_t more) {
    key = (key ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 29;
}

/* A call of the API that is wrong. Those with the same format, kernel and argument are repeats. The kernel may be null,
 * and the argument -1. */
void sl_report_misuse(sl_finding_kind kind, const char *kernel, int argument, const char *format, ...) SL_PRINTF(4);
