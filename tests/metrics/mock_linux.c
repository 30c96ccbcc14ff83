/* A processor with hardware counters, and a kernel with /dev/udmabuf. */
#include "base/common.h"
#include "metrics/mocks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/udmabuf.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((typeof(&(name)))dlsym(RTLD_NEXT, #name))

enum { MOST_FILES = 4096 };

mock_linux linux_machine;
static struct {
    bool is_event;
    unsigned counters; /* Of the group that it leads. */
} files[MOST_FILES];

static long refuse(int error) {
    errno = error;
    return -1;
}

static long open_event(struct perf_event_attr attr, int leader, long flags) {
    bool is_hardware = attr.type != PERF_TYPE_SOFTWARE;
    if (is_hardware && (leader < 0 ? 0 : files[leader].counters) == linux_machine.counters)
        return refuse(linux_machine.counters ? EINVAL : ENOENT);
    attr.config = is_hardware ? PERF_COUNT_SW_TASK_CLOCK : attr.config;
    attr.type = PERF_TYPE_SOFTWARE;
    long file = REAL(syscall)(SYS_perf_event_open, &attr, 0, -1, leader, flags);
    if (file < 0 || file >= MOST_FILES)
        return file;
    files[file] = (typeof(*files)){.is_event = true};
    files[leader < 0 ? file : leader].counters += is_hardware;
    linux_machine.open_events++;
    return file;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
SL_EXPORT long syscall(long number, ...) {
    long a[6];
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < SL_COUNT(a); i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (number == SYS_perf_event_open)
        return open_event(*(struct perf_event_attr *)a[0], (int)a[3], a[4]);
    return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

SL_EXPORT int close(int file) {
    if (file >= 0 && file < MOST_FILES && files[file].is_event) {
        files[file].is_event = false;
        linux_machine.open_events--;
    }
    return REAL(close)(file);
}

SL_EXPORT int open(const char *path, int flags, ...) {
    va_list args;
    va_start(args, flags);
    int mode = va_arg(args, int);
    va_end(args);
    return REAL(open)(strcmp(path, "/dev/udmabuf") == 0 ? "/dev/null" : path, flags, mode);
}

/* It takes whole pages of a memfd that cannot shrink and can be written. */
static int make_dma_buf(const struct udmabuf_create *wish) {
    int seals = fcntl((int)wish->memfd, F_GET_SEALS);
    if (seals < 0 || (seals & (F_SEAL_SHRINK | F_SEAL_WRITE)) != F_SEAL_SHRINK || (wish->offset | wish->size) % 4096)
        return (int)refuse(EINVAL);
    linux_machine.dma_buf = memfd_create("dma-buf", MFD_CLOEXEC);
    return ftruncate(linux_machine.dma_buf, (off_t)wish->size) == 0 ? dup(linux_machine.dma_buf) : -1;
}

SL_EXPORT int ioctl(int file, unsigned long request, ...) {
    va_list args;
    va_start(args, request);
    void *argument = va_arg(args, void *);
    va_end(args);
    return request == UDMABUF_CREATE ? make_dma_buf(argument) : REAL(ioctl)(file, request, argument);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
