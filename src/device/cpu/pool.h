/* The CPU's workers. They serve lanes, each of which offers the chunks of one job at a time. Taking a chunk is one
 * atomic exchange, and a job ends with its last chunk, so nobody ever waits for a thread that took no work. */
#pragma once

#include "base/thread.h"
#include "device/cpu/cpu.h"

#include <sched.h>

enum { SL_CHUNK_BITS = 20 };

/* It lives as long as the process, once added. */
typedef struct sl_lane {
    struct sl_lane *older;
    /* Runs a chunk. They are taken from the highest number down to 1. */
    void (*run)(struct sl_lane *lane, uint32_t chunk);
    const _Atomic int *priority; /* Workers leave a lane alone while one of a higher priority has chunks. */
    char apart[SL_CACHE_LINE_BYTES];
    _Atomic uint64_t offer; /* The job's rank, above SL_CHUNK_BITS for the chunks that are left. */
    char beyond[SL_CACHE_LINE_BYTES];
} sl_lane;

/* Comes first, and starts no thread. `cpus` may be null. */
void sl_pool_configure(uint32_t workers, const cpu_set_t *cpus);
void sl_pool_add(sl_lane *lane);
/* Starts the workers, unless they run. */
sl_status sl_pool_start(void);

/* Offers a job, once all chunks of the lane's last one have been taken. Ranks never fall. */
void sl_pool_offer(sl_lane *lane, uint64_t rank, uint32_t chunks);
/* Runs chunks of jobs up to a rank on the calling thread. Gives whether there were any. */
bool sl_pool_help(sl_lane *lane, uint64_t rank);
