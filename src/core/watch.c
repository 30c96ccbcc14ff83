#include "core/watch.h"

#include "core/queue.h"

/* A wait takes at most an eighth longer than it had to, within these bounds. */
enum { SHORTEST_NAP_NS = 20000, LONGEST_NAP_NS = 2000000, NAP_SHARE = 8 };

static sl_bell bell;

uint64_t sl_watch_deadline(uint64_t start) {
    uint64_t now = sl_now();
    return now + SL_MIN(SL_MAX((now - start) / NAP_SHARE, SHORTEST_NAP_NS), LONGEST_NAP_NS);
}

static void *watch(void *unused) {
    for (uint64_t start = sl_now();;) {
        uint32_t ticket = sl_bell_listen(&bell);
        bool waiting = false;
        for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
            waiting |= sl_queue_look_again(queue);
        sl_bell_sleep(&bell, ticket, waiting ? sl_watch_deadline(start) : SL_FOREVER);
        if (bell.word != ticket)
            start = sl_now();
    }
    return unused;
}

sl_status sl_watch_start(void) {
    static _Atomic uint32_t started; /* One more than the fork depth of the process that has the thread. */
    uint32_t here = sl_fork_depth() + 1;
    if (atomic_exchange(&started, here) == here)
        return SL_OK;
    pthread_t thread;
    sl_status status = sl_thread_start(&thread, "sl-watch", watch, NULL);
    if (status == SL_OK)
        pthread_detach(thread);
    else
        started = 0;
    return status;
}

void sl_watch_alert(void) {
    sl_bell_ring(&bell);
}
