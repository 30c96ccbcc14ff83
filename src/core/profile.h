/* Recording for `sealevel profile`. While it is on, a list gives each command a timed step of its own. Nothing here
 * fails: what cannot be recorded is left out, and the report says so. */
#pragma once

#include "core/queue.h"

bool sl_profiling(void);
/* Comes once for each device, before its first use. */
void sl_profile_prepare(sl_device *device);

/* The time from `start` until now went into reading a program, or into making and loading a form of a kernel. These
 * two do nothing unless profiling is on. */
void sl_profile_build(uint64_t start);
void sl_profile_compile(sl_device *device, const sl_binary *binary, bool tuning, uint64_t start);

/* A step that is `profiled` has been submitted, or has ended as this batch. The queue's lock is held. */
void sl_profile_begin(sl_queue *queue, const sl_step *step);
void sl_profile_end(sl_queue *queue, const sl_step *step, const sl_batch *batch);
