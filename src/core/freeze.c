/* A write to a page that a userfaultfd protects sleeps in the kernel until it is woken, and then starts again. That
 * takes no signal handler, and no thread to read the faults. */
#include "core/freeze.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It takes a privilege to hold up a system call that writes to the pages. Without that, the call gives EFAULT. */
static int open_watcher(void) {
    long watcher = syscall(SYS_userfaultfd, O_CLOEXEC);
    return (int)(watcher >= 0 ? watcher : syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
}

static struct uffdio_range range_of(const sl_freeze *freeze) {
    return (struct uffdio_range){(uintptr_t)freeze->pages.data, freeze->pages.size};
}

/* Only a page that is there can be protected, so the untouched ones become the system's page of zeros first. */
static bool protect(const sl_freeze *freeze) {
    struct uffdio_register watch = {range_of(freeze), .mode = UFFDIO_REGISTER_MODE_WP};
    struct uffdio_writeprotect guard = {range_of(freeze), UFFDIO_WRITEPROTECT_MODE_WP};
    return ioctl(freeze->watcher, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0 &&
           madvise((void *)freeze->pages.data, freeze->pages.size, MADV_POPULATE_READ) == 0 &&
           ioctl(freeze->watcher, UFFDIO_REGISTER, &watch) == 0 &&
           ioctl(freeze->watcher, UFFDIO_WRITEPROTECT, &guard) == 0;
}

bool sl_freeze_begin(sl_span pages, sl_freeze *out) {
    *out = (sl_freeze){open_watcher(), pages};
    if (out->watcher < 0)
        return false;
    if (protect(out))
        return true;
    sl_freeze_end(out);
    return false;
}

/* Closing alone would not do if a child that was forked meanwhile has the descriptor too. */
void sl_freeze_end(const sl_freeze *freeze) {
    struct uffdio_range range = range_of(freeze);
    ioctl(freeze->watcher, UFFDIO_UNREGISTER, &range);
    ioctl(freeze->watcher, UFFDIO_WAKE, &range);
    close(freeze->watcher);
}
