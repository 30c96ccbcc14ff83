#include "core/background.h"

#include "base/thread.h"

#include <semaphore.h>

static sem_t idle;

/* The application cannot know of a chore, and so cannot keep from forking while that holds a lock of LLVM's. */
static void wait_until_idle(void) {
    while (sem_wait(&idle) != 0) {
    }
}

static void become_idle(void) {
    sem_post(&idle);
}

static void set_up(void) {
    sem_init(&idle, 0, 1);
    pthread_atfork(wait_until_idle, become_idle, become_idle);
}

static void *run_chore(void *data) {
    sl_chore *chore = data;
    chore->run(chore);
    become_idle();
    return NULL;
}

bool sl_background_start(sl_chore *chore) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    if (sem_trywait(&idle) != 0)
        return false;
    pthread_t thread;
    bool started = sl_thread_start(&thread, "sl-tuning", run_chore, chore) == SL_OK;
    if (started)
        pthread_detach(thread);
    else
        become_idle();
    return started;
}
