#include "core/ticker.h"

/* A process that was stopped for longer than this does not make up for it. */
#define LONGEST_DELAY_NS UINT64_C(1000000000)

static void *run(void *data) {
    sl_ticker *ticker = data;
    for (uint64_t due = sl_now() + ticker->period_ns; ticker->running;) {
        uint64_t now = sl_now();
        if (now < due) {
            sl_futex_wait(&ticker->running, true, due);
            continue;
        }
        ticker->tick(ticker->data);
        due = (now - due > LONGEST_DELAY_NS ? now : due) + ticker->period_ns;
    }
    return NULL;
}

sl_status sl_ticker_start(sl_ticker *ticker, uint64_t period_ns, void (*tick)(void *data), void *data) {
    *ticker = (sl_ticker){.fork_depth = sl_fork_depth(), true, period_ns, tick, data};
    sl_status status = sl_thread_start(&ticker->thread, "sealevel-meter", run, ticker);
    if (status != SL_OK)
        ticker->running = false;
    return status;
}

void sl_ticker_stop(sl_ticker *ticker) {
    if (!atomic_exchange(&ticker->running, false) || ticker->fork_depth != sl_fork_depth())
        return;
    sl_futex_wake(&ticker->running, 1);
    pthread_join(ticker->thread, NULL);
}
