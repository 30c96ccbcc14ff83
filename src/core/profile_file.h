/* This process's file of profile records. Its memory stays mapped, so a record can be updated for ever. */
#pragma once

#include "core/profile_format.h"

/* Guards the rest, and all records. It is taken after any other lock. */
void sl_records_lock(void);
void sl_records_unlock(void);

/* A way back to a record. It is zero at first, and a forked child, which has a file of its own, finds it stale. */
typedef struct {
    void *record;
    uint32_t id, generation;
} sl_record_ref;

bool sl_record_exists(const sl_record_ref *ref);

/* Appends a copy of `contents`, whose header has only its kind set. A `name` that is not null goes to the offset
 * `size`. If the file cannot take it, the result does not exist, and the file says so. */
sl_record_ref sl_record_add(const sl_record *contents, size_t size, const char *name);
/* Does that for the first SL_MOST_SPANS, and counts the others. */
void sl_record_add_span(const sl_span_record *span);
