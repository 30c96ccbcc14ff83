#include "core/shared_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* "Sealevl" and the version of the layout, which includes that of shared events. */
#define MAGIC UINT64_C(0x016c76656c616553)

sl_status sl_fail_for_errno(const char *doing) {
    bool exhausted = errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == ENOSPC || errno == EFBIG;
    return sl_fail(exhausted ? SL_NO_HOST_MEMORY : SL_INVALID, "cannot %s: %s", doing, strerrordesc_np(errno));
}

static bool has_pages(const sl_file_label *label) {
    return label->content != SL_FILE_DEVICE_KEY && label->content != SL_FILE_DEVICE_PAGES;
}

static bool write_label(int file, const sl_file_label *label) {
    uint64_t end = has_pages(label) ? sl_round_up(label->offset + label->size, getpagesize()) : 0;
    if (!sl_may_write(end + sizeof *label)) {
        errno = EFBIG;
        return false;
    }
    return pwrite(file, label, sizeof *label, (off_t)end) == sizeof *label;
}

sl_status sl_shared_file_create(sl_file_label label, int *out) {
    label.magic = MAGIC;
    *out = memfd_create("sealevel", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*out >= 0 && fchmod(*out, S_IRUSR | S_IWUSR) == 0 && write_label(*out, &label) &&
        fcntl(*out, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return SL_OK;
    sl_status status = sl_fail_for_errno("make a file for shared memory");
    if (*out >= 0)
        close(*out);
    *out = -1;
    return status;
}

bool sl_shared_file_label(int file, sl_file_label *out) {
    struct stat info;
    if (fstat(file, &info) != 0 || info.st_size % getpagesize() != sizeof *out)
        return false;
    uint64_t end = info.st_size - sizeof *out;
    if (pread(file, out, sizeof *out, (off_t)end) != sizeof *out || out->magic != MAGIC || !out->size)
        return false;
    return !has_pages(out) || (out->offset <= end && out->size <= end - out->offset);
}

sl_status sl_ticket_of(int file, sl_ticket *out) {
    struct stat info;
    if (fstat(file, &info) != 0)
        return sl_fail_for_errno("make an IPC handle of the descriptor");
    memset(out, 0, sizeof *out); /* Its padding travels too. */
    out->descriptor = out->descriptor_there = file;
    out->process = getpid();
    out->magic = MAGIC;
    out->file_system = info.st_dev;
    out->inode = info.st_ino;
    return SL_OK;
}

static bool is_same_file(const sl_ticket *ticket, const struct stat *info) {
    return ticket->magic == MAGIC && info->st_dev == ticket->file_system && info->st_ino == ticket->inode;
}

bool sl_ticket_names(const sl_ticket *ticket, int descriptor) {
    struct stat info;
    return descriptor >= 0 && fstat(descriptor, &info) == 0 && is_same_file(ticket, &info);
}

/* The number may name something else by now, which even opening could disturb, so we look first. */
static int open_in_owner(const sl_ticket *ticket) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket->process, ticket->descriptor_there);
    struct stat info;
    if (stat(path, &info) != 0)
        return -1;
    errno = ENOENT;
    return S_ISREG(info.st_mode) && is_same_file(ticket, &info) ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                                                                : -1;
}

sl_status sl_ticket_check(const sl_ticket *ticket) {
    return ticket->magic == MAGIC ? SL_OK
                                  : sl_fail(SL_INVALID, "the IPC handle was not made by this version of Sealevel");
}

sl_status sl_ticket_open(const sl_ticket *ticket, int *out) {
    SL_TRY(sl_ticket_check(ticket));
    bool here = sl_ticket_names(ticket, ticket->descriptor);
    *out = here ? fcntl(ticket->descriptor, F_DUPFD_CLOEXEC, 0) : open_in_owner(ticket);
    if (*out < 0 && errno != ENOENT)
        return sl_fail_for_errno("open the IPC handle");
    if (sl_ticket_names(ticket, *out))
        return SL_OK;
    if (*out >= 0)
        close(*out);
    return sl_fail(SL_INVALID, "process %d has ended, is out of sight, or has freed what the IPC handle names",
                   ticket->process);
}
