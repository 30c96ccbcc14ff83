#include "core/background.h"

#include "base/thread.h"

#include <stdlib.h>
#include <time.h>

enum { EXIT_PATIENCE_SECONDS = 5 };

static atomic_bool busy, exiting;
/* The application cannot know of a chore, and so cannot keep from forking while that holds a lock of the driver's. */
static pthread_mutex_t forks = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool in_chore;

static void hold_forks(void) {
    pthread_mutex_lock(&forks);
}

static void allow_forks(void) {
    pthread_mutex_unlock(&forks);
}

static void forget_chore(void) {
    busy = false;
    allow_forks();
}

/* A device's own driver takes itself apart later in the exit, which a chore that is inside it would not survive. That
 * chore may in turn be waiting for a kernel that never ends. */
static void await_chore(void) {
    exiting = true;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_SECONDS;
    if (pthread_mutex_clocklock(&forks, CLOCK_MONOTONIC, &deadline) == 0)
        allow_forks();
}

bool sl_is_background(void) {
    return in_chore;
}

bool sl_background_is_too_late(void) {
    return exiting && in_chore;
}

static void set_up(void) {
    (void)atexit(await_chore);
    pthread_atfork(hold_forks, allow_forks, forget_chore);
}

void sl_background_pause(void) {
    if (in_chore)
        allow_forks();
}

void sl_background_resume(void) {
    if (in_chore)
        hold_forks();
}

static void *run_chore(void *data) {
    sl_chore *chore = data;
    in_chore = true;
    hold_forks();
    chore->run(chore);
    allow_forks();
    busy = false;
    return NULL;
}

bool sl_background_start(sl_chore *chore) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    if (atomic_exchange(&busy, true))
        return false;
    pthread_t thread;
    bool started = sl_thread_start(&thread, "sl-tuning", run_chore, chore) == SL_OK;
    if (started)
        pthread_detach(thread);
    else
        busy = false;
    return started;
}
