/* Finds host waits that can never end. Any thread may set an event, so a wait is hopeless only once every thread of the
 * process sleeps with no timeout on something that only another of them could change. */
#include "core/check/check.h"

#include <dirent.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOOK_EVERY_US = 100000 };

typedef struct sl_sleeper {
    struct sl_sleeper *older;
    sl_bell *bell;
    bool stuck;
} sl_sleeper;

static struct {
    pthread_mutex_t lock;
    sl_sleeper *newest;
    bool watched;
} sleepers = {.lock = PTHREAD_MUTEX_INITIALIZER};

static FILE *open_task_file(const char *task, const char *name) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/proc/self/task/%s/%s", task, name);
    return fopen(path, "re");
}

/* Another process may wake a futex that is not private, unless it is the one that pthread_join sleeps on. */
static bool sleeps_for_ever(const char *task) {
    enum { NUMBER, WORD, OPERATION, VALUE, TIMEOUT, FIELDS };
    char line[256] = "", *next = line;
    FILE *file = open_task_file(task, "syscall");
    if (!file)
        return false;
    (void)fgets(line, sizeof line, file);
    (void)fclose(file);
    uint64_t call[FIELDS];
    for (unsigned i = 0; i < FIELDS; i++)
        call[i] = strtoull(next, &next, 0);
    uint64_t operation = call[OPERATION] & (uint32_t)FUTEX_CMD_MASK;
    return call[NUMBER] == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !call[TIMEOUT] &&
           ((call[OPERATION] & FUTEX_PRIVATE_FLAG) || tgkill(getpid(), (pid_t)call[VALUE], 0) == 0);
}

static uint64_t times_asleep(const char *task) {
    static const char field[] = "voluntary_ctxt_switches:";
    uint64_t count = 0;
    FILE *file = open_task_file(task, "status");
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, field, sizeof field - 1) == 0)
            count = strtoull(line + sizeof field - 1, NULL, 10);
    if (file)
        (void)fclose(file);
    return count;
}

/* Zero if another thread is awake, or may wake. Otherwise a number that changes if one has woken in between. */
static uint64_t survey_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    uint64_t sum = tasks ? 1 : 0;
    for (const struct dirent *task; sum && (task = readdir(tasks));)
        if (task->d_name[0] != '.' && strtol(task->d_name, NULL, 10) != gettid())
            sum = sleeps_for_ever(task->d_name) ? sl_mix_key(sum, times_asleep(task->d_name)) | 1 : 0;
    if (tasks)
        closedir(tasks);
    return sum;
}

static void *watch(void *unused) {
    for (uint64_t before = 0;; usleep(LOOK_EVERY_US)) {
        uint64_t now = survey_threads();
        pthread_mutex_lock(&sleepers.lock);
        if (now && now == before && sleepers.newest) {
            sleepers.newest->stuck = true;
            sl_bell_ring(sleepers.newest->bell);
        }
        pthread_mutex_unlock(&sleepers.lock);
        before = now;
    }
    return unused;
}

static void forget_parent(void) {
    sleepers = (typeof(sleepers)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

sl_status sl_sleep_unless_stuck(sl_bell *bell, uint32_t ticket, const char *awaited) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_t thread;
    pthread_mutex_lock(&sleepers.lock);
    sl_sleeper own = {sleepers.newest, bell, false}, **link = &sleepers.newest;
    sleepers.newest = &own;
    sleepers.watched = sleepers.watched || sl_thread_start(&thread, "sl-deadlocks", watch, NULL) == SL_OK;
    pthread_mutex_unlock(&sleepers.lock);
    sl_bell_sleep(bell, ticket, SL_FOREVER);
    pthread_mutex_lock(&sleepers.lock);
    while (*link != &own)
        link = &(*link)->older;
    *link = own.older;
    pthread_mutex_unlock(&sleepers.lock);
    if (!own.stuck)
        return SL_OK;
    sl_set_message("the host waits for %s, but no work is running and no thread is left that could set an event",
                   awaited);
    sl_report_misuse(SL_FOUND_DEADLOCK, NULL, -1, "%s", sl_message());
    return SL_DEVICE_LOST;
}
