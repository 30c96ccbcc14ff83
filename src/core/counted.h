/* A counted event is never reset. Each command that sets it makes a new use of it, which is an event of its own, and
 * the counted event stands for the latest use. A wait concerns the use that is the latest when the wait is recorded.
 * A use in a list that runs many times stands in the same way for its latest run. */
#pragma once

#include "core/event.h"

/* It counts as set until it is first used, unless it starts as `first`, which may be null. */
sl_status sl_counted_create(bool timed, sl_event *first, sl_event **out);
sl_status sl_use_create(const sl_event *counted, sl_event **out);

/* Both give a reference, and take any event. The first gives what a wait that is recorded now concerns, and the second
 * the event that tells how that stands now. */
sl_event *sl_event_use(sl_event *event);
sl_event *sl_event_latest(sl_event *event);

/* Has a counted event stand for a use, or a use for a run. */
void sl_event_redirect(sl_event *event, sl_event *latest);
/* Starts a run of a use, and gives a reference to its event. That is the use itself the first time, so that waits may
 * be submitted ahead of it, and `fresh` from then on. Takes over the reference to `fresh`. */
sl_event *sl_use_begin_run(sl_event *use, sl_event *fresh);

/* A word that the host and the device can read. It is at least *value from when the latest use is set, for as long as
 * the process lives. */
sl_status sl_event_counter(sl_event *event, sl_device *device, _Atomic uint64_t **word, uint64_t *value);
/* The same for other processes: the word is the one at an index of a file of counters, as in core/shared_events.h. */
sl_status sl_event_shared_counter(sl_event *event, int *file, uint32_t *index, uint64_t *value);
