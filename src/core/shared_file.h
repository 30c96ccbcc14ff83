/* Files in memory that processes share. One has no name, so it goes with its last user even after a crash, and only a
 * process that was sent it, or that the kernel allows to look into its owner, can open it. */
#pragma once

#include "base/status.h"
#include "core/device.h"

typedef enum {
    SL_FILE_MEMORY = 1,
    SL_FILE_DEVICE_KEY,
    SL_FILE_EVENT_POOL,
    SL_FILE_COUNTERS,
    SL_FILE_DEVICE_PAGES
} sl_file_content;

/* Follows a file's last page, so that a descriptor alone tells all about it. */
typedef struct {
    uint64_t magic;
    uint32_t content;      /* An sl_file_content. */
    uint32_t flags;        /* Of memory, its sl_memory_kind. Of events, those of the API. */
    uint64_t offset, size; /* Of the bytes that matter, in the file or in the memory that `key` opens. */
    sl_memory_key key;
} sl_file_label;

/* What an IPC handle holds. Programs that send descriptors over a socket take the first four bytes of a handle for one,
 * and put the one that arrived in their place. */
typedef struct {
    int32_t descriptor;
    int32_t process, descriptor_there;
    uint64_t magic, file_system, inode;
} sl_ticket;

/* Makes a file of zeros whose size cannot change. */
sl_status sl_shared_file_create(sl_file_label label, int *out);
/* Gives false for a file that is not one of these. */
bool sl_shared_file_label(int file, sl_file_label *out);

sl_status sl_ticket_of(int file, sl_ticket *out);
/* Fails for bytes that are no ticket. */
sl_status sl_ticket_check(const sl_ticket *ticket);
/* Gives a new descriptor for the file. */
sl_status sl_ticket_open(const sl_ticket *ticket, int *out);
/* Whether a descriptor of this process names the ticket's file. */
bool sl_ticket_names(const sl_ticket *ticket, int descriptor);

/* Fails with the reason for which a system call could not get a descriptor or memory. */
sl_status sl_fail_for_errno(const char *doing);
