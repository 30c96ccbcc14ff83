#include "core/errand.h"

#include "core/check/check.h"

static struct {
    pthread_mutex_t lock;
    sl_errand *first, *last;
    bool started;
    sl_bell bell;
} errands = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A child process has no thread, and its parent's errands are not its business. */
static void forget_errands(void) {
    errands = (typeof(errands)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void guard_forks(void) {
    pthread_atfork(NULL, NULL, forget_errands);
}

static void *run_errands(void *unused) {
    for (;;) {
        uint32_t ticket = sl_bell_listen(&errands.bell);
        pthread_mutex_lock(&errands.lock);
        sl_errand *errand = errands.first;
        if (errand)
            errands.first = errand->next;
        pthread_mutex_unlock(&errands.lock);
        if (errand && sl_checking)
            sl_check_waited();
        if (errand)
            errand->run(errand);
        else
            sl_bell_sleep(&errands.bell, ticket, SL_FOREVER);
    }
    return unused;
}

void sl_errand_post(sl_errand *errand) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    pthread_t thread;
    pthread_mutex_lock(&errands.lock);
    bool started = errands.started =
        errands.started || sl_thread_start(&thread, "sl-callbacks", run_errands, NULL) == SL_OK;
    if (started) {
        errand->next = NULL;
        *(errands.first ? &errands.last->next : &errands.first) = errand;
        errands.last = errand;
    }
    pthread_mutex_unlock(&errands.lock);
    if (started)
        sl_bell_ring(&errands.bell);
    else
        errand->run(errand);
}

static void post_heard(sl_waiter *waiter) {
    sl_errand_post((sl_errand *)waiter);
}

void sl_errand_await(sl_errand *errand, sl_event *event) {
    errand->waiter = (sl_waiter){.heard = post_heard};
    if (sl_event_pass(event, &errand->waiter))
        sl_errand_post(errand);
}
