/* The host's pages, for every device. */
#include "core/paging.h"
#include "core/shared_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static sl_status page_bytes([[maybe_unused]] sl_device *device, uint64_t *out) {
    *out = getpagesize();
    return SL_OK;
}

static sl_status reserve([[maybe_unused]] sl_device *device, const void *wanted, uint64_t size, uint64_t alignment,
                         void **out) {
    uint64_t slack = alignment - SL_MIN(alignment, (uint64_t)getpagesize());
    char *start = size <= UINT64_MAX - slack ? mmap((void *)wanted, size + slack, PROT_NONE, RESERVED, -1, 0) : NULL;
    if (!start || start == MAP_FAILED)
        return sl_fail(SL_NO_HOST_MEMORY, "there is no free range of %" PRIu64 " addresses", size);
    uint64_t head = -(uintptr_t)start % alignment;
    if (head)
        munmap(start, head);
    if (slack > head)
        munmap(start + head + size, slack - head);
    *out = start + head;
    return SL_OK;
}

static void release([[maybe_unused]] sl_device *device, sl_span reservation) {
    munmap((void *)reservation.data, reservation.size);
}

static sl_status create(sl_physical *physical) {
    return sl_shared_file_create((sl_file_label){.content = SL_FILE_MEMORY, physical->kind, .size = physical->size},
                                 &physical->file);
}

/* A new descriptor is the lowest that is free. */
void sl_physical_spare_file(sl_physical *physical) {
    struct rlimit files;
    if (physical->file < 0 || getrlimit(RLIMIT_NOFILE, &files) != 0 || (rlim_t)physical->file < files.rlim_cur / 2)
        return;
    void *anchor = mmap(NULL, physical->size, PROT_NONE, MAP_SHARED, physical->file, 0);
    if (anchor == MAP_FAILED)
        return;
    physical->anchor = anchor;
    close(physical->file);
    physical->file = -1;
}

sl_status sl_physical_check_shareable(const sl_physical *physical) {
    if (physical->anchor)
        return sl_fail(SL_INVALID, "this physical memory was made while file descriptors were short, and not for "
                                   "export, so it cannot be shared");
    return SL_OK;
}

/* Some programs close the descriptor that they are given, and others leave that to the driver. So it is a copy of our
 * own, and is ours to reuse or close only while it names the same file, and we have not been given its number again. */
static struct {
    pthread_mutex_t lock;
    void *tree; /* Of sl_physical, by `lent`. */
} lenders = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int compare_lent(const void *a, const void *b) {
    return ((const sl_physical *)a)->lent - ((const sl_physical *)b)->lent;
}

/* This and the next two need the lock. */
static void end_loan(sl_physical *physical) {
    tdelete(physical, &lenders.tree, compare_lent);
    physical->lent = -1;
}

static int duplicate(int descriptor) {
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    sl_physical **lender = (sl_physical **)tfind(&(sl_physical){.lent = copy}, &lenders.tree, compare_lent);
    if (lender)
        end_loan(*lender);
    return copy;
}

static bool is_still_lent(const sl_physical *physical) {
    sl_ticket ticket;
    return sl_ticket_of(physical->file, &ticket) == SL_OK && sl_ticket_names(&ticket, physical->lent);
}

/* Any file that can be mapped will do, such as a dma-buf. */
static sl_status import(sl_physical *physical, int descriptor) {
    struct stat info;
    sl_file_label label;
    if (fstat(descriptor, &info) != 0)
        return sl_fail_for_errno("import the descriptor");
    if (!sl_shared_file_label(descriptor, &label))
        label = (sl_file_label){.content = SL_FILE_MEMORY, .size = info.st_size};
    uint64_t room = label.content == SL_FILE_MEMORY ? sl_round_up(label.offset + label.size, getpagesize()) : 0;
    if (!room || physical->size > room - label.offset)
        return sl_fail(SL_INVALID, "descriptor %d does not hold %" PRIu64 " bytes of memory", descriptor,
                       physical->size);
    physical->offset = label.offset;
    pthread_mutex_lock(&lenders.lock);
    physical->file = duplicate(descriptor);
    pthread_mutex_unlock(&lenders.lock);
    return physical->file >= 0 ? SL_OK : sl_fail_for_errno("import the descriptor");
}

static void lend(sl_physical *physical) {
    end_loan(physical);
    int copy = duplicate(physical->file);
    physical->lent = copy;
    if (copy >= 0 && !tsearch(physical, &lenders.tree, compare_lent)) {
        close(copy);
        physical->lent = -1;
    }
}

static sl_status export(sl_physical *physical, int *descriptor) {
    SL_TRY(sl_physical_check_shareable(physical));
    pthread_mutex_lock(&lenders.lock);
    if (!is_still_lent(physical))
        lend(physical);
    *descriptor = physical->lent;
    pthread_mutex_unlock(&lenders.lock);
    return *descriptor >= 0 ? SL_OK : sl_fail_for_errno("export the memory");
}

static void destroy(sl_physical *physical) {
    if (physical->lent >= 0) {
        pthread_mutex_lock(&lenders.lock);
        if (is_still_lent(physical))
            close(physical->lent);
        end_loan(physical);
        pthread_mutex_unlock(&lenders.lock);
    }
    if (physical->anchor)
        munmap(physical->anchor, physical->size);
    else
        close(physical->file);
}

static sl_status unmap([[maybe_unused]] sl_device *device, sl_span range) {
    bool done = mmap((void *)range.data, range.size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) != MAP_FAILED;
    return done ? SL_OK : sl_fail_for_errno("unmap the pages");
}

/* Moving none of the bytes of a shared mapping makes a second one. */
static sl_status map(const sl_physical *physical, uint64_t offset, sl_span range) {
    void *start = (void *)range.data;
    if ((physical->anchor
             ? mremap(physical->anchor + offset, 0, range.size, MREMAP_MAYMOVE | MREMAP_FIXED, start)
             : mmap(start, range.size, PROT_NONE, MAP_SHARED | MAP_FIXED, physical->file, (off_t)offset)) != MAP_FAILED)
        return SL_OK;
    sl_status status = sl_fail_for_errno("map the pages");
    (void)unmap(NULL, range); /* A file that refuses can leave a hole in the reservation. */
    return status;
}

static sl_status protect([[maybe_unused]] sl_device *device, sl_span range, sl_access access) {
    static const int protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    bool done = mprotect((void *)range.data, range.size, protections[access]) == 0;
    return done ? SL_OK : sl_fail_for_errno("change the access to the pages");
}

const sl_paging_ops sl_host_paging = {page_bytes, reserve, release, create, import,
                                      export,     destroy, map,     unmap,  protect};
