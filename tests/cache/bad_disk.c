/* Preloaded, this gives the files under $HOME the fault that SL_TEST_DISK names: "read-only" creates nothing, "full"
 * runs out of room halfway through a write, and "kill" ends the process there. Permissions would not stop root. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool strikes(const char *fault, const char *path) {
    const char *chosen = getenv("SL_TEST_DISK"), *home = getenv("HOME");
    return chosen && home && strcmp(chosen, fault) == 0 && strncmp(path, home, strlen(home)) == 0;
}

static bool strikes_file(const char *fault, int file) {
    char link[PATH_MAX], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strikes(fault, path);
}

static int fail(int error) {
    errno = error;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved. */

int mkdir(const char *path, mode_t mode) {
    return strikes("read-only", path) ? fail(EROFS) : mkdirat(AT_FDCWD, path, mode);
}

int openat(int folder, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if ((flags & O_ACCMODE) != O_RDONLY && strikes_file("read-only", folder))
        return fail(EROFS);
    return (int)syscall(SYS_openat, folder, name, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
    bool full = strikes_file("full", file), kills = strikes_file("kill", file);
    if (full && lseek(file, 0, SEEK_CUR) > 0)
        return fail(ENOSPC);
    ssize_t count = syscall(SYS_write, file, bytes, full || kills ? size / 2 : size);
    if (kills)
        (void)raise(SIGKILL);
    return count;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
