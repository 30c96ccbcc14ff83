#include "device/cpu/perf_map.h"

#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool sl_perf_is_watching(void) {
    return sl_settings()->profile & SL_PROFILE_PERF;
}

/* Anyone can make this name in /tmp. Other compilers in the process may write to the file too, so it only grows. */
static int open_map(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    struct stat status;
    if (file < 0 ||
        (!fstat(file, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() && status.st_nlink == 1))
        return file;
    close(file);
    return -1;
}

static bool append_line(const char *path, char *line) {
    size_t size = strlen(line);
    for (size_t i = 0; i + 1 < size; i++)
        line[i] = iscntrl((unsigned char)line[i]) ? '?' : line[i];
    int file = open_map(path);
    if (file < 0)
        return false;
    bool written = sl_write_all(file, (sl_span){line, size});
    close(file);
    return written;
}

void sl_perf_name(sl_span code, const char *name) {
    sl_arena arena = {0};
    const char *path = sl_arena_printf(&arena, "/tmp/perf-%d.map", getpid());
    /* perf skips a line whose name has fewer than three characters. */
    char *line = sl_arena_printf(&arena, "%" PRIxPTR " %zx %-3s\n", (uintptr_t)code.data, code.size, name);
    if (!path || !line || !append_line(path, line))
        sl_log(SL_LOG_ERROR, "cannot name kernel %s in /tmp/perf-%d.map", name, getpid());
    sl_arena_release(&arena);
}

void sl_perf_retire(sl_span code) {
    madvise((void *)code.data, code.size, MADV_DONTNEED);
    mprotect((void *)code.data, code.size, PROT_NONE);
}
