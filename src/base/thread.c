#include "base/thread.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000 };

uint64_t sl_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t sl_deadline(uint64_t timeout_ns) {
    uint64_t deadline;
    return timeout_ns == SL_FOREVER || __builtin_add_overflow(sl_now(), timeout_ns, &deadline) ? SL_FOREVER : deadline;
}

sl_status sl_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data) {
    /* A fault belongs to the thread that caused it. Blocked, it would end the process behind the host's handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < SL_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return sl_fail(SL_NO_HOST_MEMORY, "cannot start a thread: %s", strerrordesc_np(error));
    pthread_setname_np(*thread, name);
    return SL_OK;
}

static uint32_t fork_depth;

static void count_fork(void) {
    fork_depth++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

uint32_t sl_fork_depth(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return fork_depth;
}

void sl_futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t deadline) {
    struct timespec until = {(time_t)(deadline / NS_PER_SECOND), (long)(deadline % NS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline == SL_FOREVER ? NULL : &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void sl_futex_wake(_Atomic uint32_t *word, uint32_t threads) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads, NULL, NULL, 0);
}

uint32_t sl_bell_listen(sl_bell *bell) {
    return atomic_fetch_or(&bell->word, 1) | 1;
}

void sl_bell_sleep(sl_bell *bell, uint32_t ticket, uint64_t deadline) {
    sl_futex_wait(&bell->word, ticket, deadline);
}

void sl_bell_ring(sl_bell *bell) {
    uint32_t word = atomic_load(&bell->word);
    /* If the exchange fails, another thread has rung since. */
    if ((word & 1) && atomic_compare_exchange_strong(&bell->word, &word, word + 1))
        sl_futex_wake(&bell->word, INT_MAX);
}
