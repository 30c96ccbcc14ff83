#include "compiler/portable/child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MOST_BYTES (UINT64_C(8) << 30)
#define NS_PER_SECOND UINT64_C(1000000000)

static int pass_files(posix_spawn_file_actions_t *actions, const int *files, uint32_t count) {
    int error = 0;
    for (int i = 0; !error && i < (int)count; i++)
        error = files[i] < 0 ? posix_spawn_file_actions_addclose(actions, i)
                             : posix_spawn_file_actions_adddup2(actions, files[i], i <= STDERR_FILENO ? i : files[i]);
    return error;
}

sl_status sl_child_start(const char *path, const char *const *argv, const char *variable, const int *files,
                         uint32_t file_count, pid_t *out) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    int error = pass_files(&actions, files, file_count);
    if (!error)
        error = posix_spawn(out, path, &actions, &attributes, (char *const *)argv, (char *[]){(char *)variable, NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? sl_fail(SL_UNSUPPORTED, "cannot start %.700s: %s", path, strerrordesc_np(error)) : SL_OK;
}

int sl_lift_descriptor(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int lifted = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(descriptor);
    errno = error;
    return lifted;
}

static uint64_t used_ns(pid_t process) {
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static uint64_t resident_bytes(pid_t process) {
    char path[32], text[64] = "", *second;
    (void)snprintf(path, sizeof path, "/proc/%d/statm", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    (void)read(file, text, sizeof text - 1);
    close(file);
    (void)strtoull(text, &second, 10);
    return strtoull(second, NULL, 10) * getpagesize();
}

static uint64_t within_limit(int resource, uint64_t amount) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? SL_MIN(limit.rlim_cur, amount) : amount;
}

sl_budget sl_budget_open(const char *name, pid_t process, uint32_t seconds) {
    return (sl_budget){name, process, within_limit(RLIMIT_CPU, seconds), within_limit(RLIMIT_RSS, MOST_BYTES),
                       .first_ns = used_ns(process)};
}

/* Checks are counted and the clock is not, so that a machine that is busy or was suspended fails no build. */
sl_status sl_budget_check(sl_budget *budget) {
    uint64_t now = used_ns(budget->process);
    budget->stalled_ms = now == budget->last_ns ? budget->stalled_ms + SL_BUDGET_CHECK_MS : 0;
    budget->last_ns = now;
    if (now > budget->first_ns + budget->seconds * NS_PER_SECOND)
        return sl_fail(SL_BUILD_FAILED, "%s passed its limit of %" PRIu64 " s of CPU time", budget->name,
                       budget->seconds);
    if (budget->stalled_ms > budget->seconds * 1000)
        return sl_fail(SL_BUILD_FAILED, "%s has made no progress for %" PRIu64 " s", budget->name, budget->seconds);
    if (resident_bytes(budget->process) > budget->bytes)
        return sl_fail(SL_BUILD_FAILED, "%s passed its limit of %" PRIu64 " MiB of memory", budget->name,
                       budget->bytes >> 20);
    return SL_OK;
}
