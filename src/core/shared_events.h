/* The state of events in a file that processes share. */
#pragma once

#include "core/event.h"
#include "core/shared_file.h"

typedef struct {
    sl_refs refs;
    int file;
    sl_file_label label;
    void *bytes;
} sl_event_file;

/* A pool has a place for the state of each event. Counters are plain words. */
sl_status sl_event_file_create(sl_file_content content, uint32_t count, uint32_t flags, sl_event_file **out);
sl_status sl_event_file_open(const sl_ticket *ticket, sl_file_content content, sl_event_file **out);
void sl_event_file_release(sl_event_file *file);
uint32_t sl_event_file_count(const sl_event_file *file);

/* An event of a pool. One that the pool's owner makes at an index that it has used before starts reset. */
sl_status sl_event_in_pool(sl_event_file *pool, uint32_t index, bool timed, bool owner, sl_event **out);
/* An event that is set once a counter has reached a value. */
sl_status sl_event_on_counter(sl_event_file *counters, uint32_t index, uint64_t value, sl_event **out);
