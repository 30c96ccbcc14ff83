/* A thread that calls a function at a steady rate. */
#pragma once

#include "base/thread.h"

/* A zeroed ticker is stopped. */
typedef struct {
    pthread_t thread;
    uint32_t fork_depth;
    _Atomic uint32_t running;
    uint64_t period_ns;
    void (*tick)(void *data);
    void *data;
} sl_ticker;

/* Ticks that are late are made up for, so that their number follows the time. */
sl_status sl_ticker_start(sl_ticker *ticker, uint64_t period_ns, void (*tick)(void *data), void *data);
/* Waits for a tick that is under way. */
void sl_ticker_stop(sl_ticker *ticker);
