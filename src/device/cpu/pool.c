/* There are as many workers as cores, and a waiting caller works too. So that this does not put two threads on one
 * core, the last worker is a reserve, which stays out of the way for as long as callers help. */
#include "device/cpu/pool.h"

#include <immintrin.h>
#include <limits.h>
#include <stdalign.h>
#include <time.h>

enum {
    SPIN_NS = 100000, /* Bridges the gaps in a stream of launches, and is longer than a sleep and a wake-up take. */
    NAP_NS = 100000,  /* How long the reserve first waits for a caller to turn up. */
    LONGEST_NAP_NS = 1600000,
    CHUNK_MASK = (1 << SL_CHUNK_BITS) - 1,
};

static struct {
    uint32_t workers;
    cpu_set_t cpus;
    bool has_cpus;
} config;

/* All of it starts afresh in a child process. */
static struct {
    sl_lane *_Atomic lanes;
    _Atomic uint32_t started;
    _Atomic bool ranked; /* A lane with a priority has made an offer. */
    pthread_mutex_t starting;
    alignas(SL_CACHE_LINE_BYTES) _Atomic uint32_t spinning, sleeping; /* Neither counts the reserve. */
    _Atomic uint32_t alarm;
    sl_bell reserve_bell;
    alignas(SL_CACHE_LINE_BYTES) _Atomic uint32_t helpers, visits;
} pool = {.starting = PTHREAD_MUTEX_INITIALIZER};

static void forget_parent(void) {
    pool = (typeof(pool)){.starting = PTHREAD_MUTEX_INITIALIZER};
    config.has_cpus = false; /* Children often choose their own, which the workers then inherit. */
}

void sl_pool_configure(uint32_t workers, const cpu_set_t *cpus) {
    config.workers = workers;
    config.has_cpus = cpus != NULL;
    if (cpus)
        config.cpus = *cpus;
    pthread_atfork(NULL, NULL, forget_parent);
}

void sl_pool_add(sl_lane *lane) {
    while (!atomic_compare_exchange_weak(&pool.lanes, &lane->older, lane)) {
    }
}

static void rouse(uint32_t wanted) {
    uint32_t spinning = pool.spinning, sleeping = pool.sleeping;
    if (wanted <= spinning)
        return;
    if (sleeping) {
        pool.alarm++;
        sl_futex_wake(&pool.alarm, wanted - spinning);
    }
    if (wanted > spinning + sleeping)
        sl_bell_ring(&pool.reserve_bell);
}

void sl_pool_offer(sl_lane *lane, uint64_t rank, uint32_t chunks) {
    if (*lane->priority && !pool.ranked)
        pool.ranked = true;
    lane->offer = rank << SL_CHUNK_BITS | chunks;
    rouse(chunks);
}

/* Gives a chunk, or zero. The job cannot end while a chunk is out, so its details are safe to read only after this. */
static uint32_t take(sl_lane *lane, const uint64_t *last_rank) {
    uint64_t offer = lane->offer;
    while (offer & CHUNK_MASK) {
        if (last_rank && (int64_t)((*last_rank << SL_CHUNK_BITS | CHUNK_MASK) - offer) < 0)
            break;
        if (atomic_compare_exchange_weak(&lane->offer, &offer, offer - 1))
            return offer & CHUNK_MASK;
    }
    return 0;
}

bool sl_pool_help(sl_lane *lane, uint64_t rank) {
    if (config.workers == 1)
        return false;
    uint32_t chunk = take(lane, &rank);
    if (!chunk)
        return false;
    pool.helpers++;
    for (; chunk; chunk = take(lane, &rank))
        lane->run(lane, chunk);
    pool.visits++;
    pool.helpers--;
    return true;
}

static bool has_offer(void) {
    for (const sl_lane *lane = pool.lanes; lane; lane = lane->older)
        if (lane->offer & CHUNK_MASK)
            return true;
    return false;
}

static int top_priority(void) {
    int top = INT_MIN;
    for (const sl_lane *lane = pool.ranked ? pool.lanes : NULL; lane; lane = lane->older)
        if (lane->offer & CHUNK_MASK)
            top = SL_MAX(top, *lane->priority);
    return top;
}

/* Runs a chunk of each lane that has one, so that no queue keeps an equal one waiting. */
static bool serve_lanes(void) {
    bool served = false;
    int top = top_priority();
    for (sl_lane *lane = pool.lanes; lane; lane = lane->older) {
        uint32_t chunk = top == INT_MIN || *lane->priority >= top ? take(lane, NULL) : 0;
        if (!chunk)
            continue;
        /* Two offers may each have counted on this worker. */
        if (!served && has_offer())
            rouse(1);
        served = true;
        lane->run(lane, chunk);
    }
    return served;
}

static bool spin_for_offer(void) {
    for (uint64_t end = sl_now() + SPIN_NS; sl_now() < end; _mm_pause())
        if (has_offer())
            return true;
    return false;
}

static void settle_on_cpus(void) {
    if (config.has_cpus)
        sched_setaffinity(0, sizeof config.cpus, &config.cpus);
}

static void *run_worker(void *unused) {
    settle_on_cpus();
    for (;;) {
        if (serve_lanes())
            continue;
        pool.spinning++;
        bool found = spin_for_offer();
        pool.spinning--;
        if (found)
            continue;
        uint32_t alarm = pool.alarm;
        pool.sleeping++;
        if (!has_offer())
            sl_futex_wait(&pool.alarm, alarm, SL_FOREVER);
        pool.sleeping--;
    }
    return unused;
}

/* Returns once a whole nap has gone by without a helper. Gives the count of visits. */
static uint32_t stand_back(void) {
    for (long nap = NAP_NS;; nap = SL_MIN(2 * nap, LONGEST_NAP_NS)) {
        uint32_t visits = pool.visits;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        if (!pool.helpers && pool.visits == visits)
            return visits;
    }
}

static void *run_reserve(void *unused) {
    settle_on_cpus();
    for (;;) {
        uint32_t visits = stand_back();
        bool busy = true;
        while (busy && !pool.helpers && pool.visits == visits)
            busy = serve_lanes() || spin_for_offer();
        if (busy)
            continue;
        uint32_t ticket = sl_bell_listen(&pool.reserve_bell);
        if (!has_offer())
            sl_bell_sleep(&pool.reserve_bell, ticket, SL_FOREVER);
    }
    return unused;
}

static sl_status start_workers(void) {
    while (pool.started < config.workers) {
        bool is_reserve = pool.started && pool.started == config.workers - 1;
        pthread_t thread;
        SL_TRY(sl_thread_start(&thread, "sealevel-cpu", is_reserve ? run_reserve : run_worker, NULL));
        pthread_detach(thread);
        pool.started++;
    }
    return SL_OK;
}

sl_status sl_pool_start(void) {
    if (pool.started)
        return SL_OK;
    pthread_mutex_lock(&pool.starting);
    sl_status status = start_workers();
    pthread_mutex_unlock(&pool.starting);
    return pool.started ? SL_OK : status; /* Fewer workers are only slower. */
}
