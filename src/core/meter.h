/* A device's meter adds up what its launches do. While a group is active, each list is submitted as a copy in which
 * every launch has a timed step and a probe of its own, so it does not matter when the list was recorded. With none
 * active, a submission tests one flag. */
#pragma once

#include "core/counters.h"
#include "core/submission.h"

/* Has every launch on the device counted, whatever groups are active, for as long as the process lives. It comes before
 * the device's first launch is recorded. The listener hears of each launch that has ended, ahead of the launch's event
 * and under the queue's lock. Its `counts` has the first SL_QUEUE_COUNTERS. */
typedef void sl_count_listener(const sl_queue *queue, const sl_launch *launch, const sl_counts *counts);
void sl_meter_listen(sl_device *device, sl_count_listener *listener);

/* The groups whose sources work. The first call tries them all. */
sl_group_set sl_meter_groups(sl_device *device);
/* Groups that need the same thing, which only one can have, share a domain. */
uint32_t sl_meter_domain(sl_device *device, sl_group group);
/* Of the groups that the device has, those that cannot be active beside this one. It is among them itself. */
sl_group_set sl_meter_conflicts(sl_device *device, sl_group group);

/* Makes these the active groups, for work that is submitted from now on. A refusal changes nothing. */
sl_status sl_meter_activate(sl_device *device, sl_group_set groups);
sl_group_set sl_meter_active(sl_device *device);

/* All that was counted so far. On the CPU that includes what running kernels have handed in. `exactly` is
 * as in sl_counter_ops. */
void sl_meter_read(sl_device *device, bool exactly, sl_counts *out);
/* The file in which SL_GROUP_LIVE shows that. The descriptor is the same until the application closes it. */
sl_status sl_meter_export(sl_device *device, int *descriptor, size_t *size);

/* The rest is for queues. */

/* What a queue's launches have added. Its lock guards `totals`. */
typedef struct sl_queue_meter {
    sl_counts totals;
    sl_counter_block *block; /* In the memory of a GPU, where its launches use it in turn. */
} sl_queue_meter;

/* One run of one launch. */
typedef struct sl_probe {
    struct sl_probe *next, **link; /* Among those that the device has. */
    struct sl_meter *meter;
    const sl_launch *launch;
    const sl_counter_block *block; /* In the host's memory, or null if the code does not count. */
    uint32_t rows;                 /* That the block really has. */
    uint32_t steps_left;           /* The launch's, and on a GPU the one that fetches the block. */
    bool ran;
    sl_counts counts;
} sl_probe;

/* Null if memory has run out. */
struct sl_meter *sl_meter_of(sl_device *device);
/* As sl_submission_prepare, for a device that is `metered`. */
sl_status sl_meter_prepare(sl_queue *queue, sl_list *list, sl_submission **chain);
/* These come under the queue's lock, for each step that has a probe, and in pairs. */
void sl_probe_sent(sl_probe *probe);
void sl_probe_ended(sl_probe *probe, sl_queue *queue, const sl_batch *batch);
