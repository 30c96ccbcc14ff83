#include "core/voucher.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 }; /* For an owner that has been stopped, or has ended since it was asked. */

typedef struct {
    socklen_t size;
    union {
        struct sockaddr address;
        char room[32]; /* The names that the kernel chooses have 6 bytes. */
    };
} sl_socket_name;

_Static_assert(sizeof(sl_socket_name) <= sizeof(sl_memory_key), "a label holds the name");

typedef struct sl_voucher {
    struct sl_voucher *next;
    sl_physical *physical;
    sl_ticket ticket;
} sl_voucher;

static struct {
    pthread_mutex_t lock;
    sl_voucher *vouchers;
    int socket;
    sl_socket_name name;
} desk = {.lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1};

/* Messages. Each is one byte and at most one descriptor. */

/* It has a name without a path, so nothing is left of it after a crash. */
static int open_socket(void) {
    int fresh = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fresh < 0 || bind(fresh, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0)
        return fresh;
    close(fresh);
    return -1;
}

typedef struct {
    struct msghdr header;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} sl_parcel;

/* The control data has room for just one descriptor, so the kernel drops any more that a stranger sends. */
static void wrap(sl_parcel *parcel, sl_socket_name *name) {
    *parcel = (sl_parcel){.part = {&parcel->byte, 1}};
    parcel->header = (struct msghdr){.msg_name = &name->address,
                                     .msg_namelen = name->size,
                                     .msg_iov = &parcel->part,
                                     .msg_iovlen = 1,
                                     .msg_control = parcel->control,
                                     .msg_controllen = CMSG_LEN(sizeof(int))};
}

static bool send_descriptor(int socket, sl_socket_name to, int descriptor, int flags) {
    sl_parcel parcel;
    wrap(&parcel, &to);
    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    if (descriptor < 0)
        parcel.header.msg_controllen = 0;
    return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.header, flags | MSG_NOSIGNAL)) == 1;
}

/* Gives false if nothing came. A message without a descriptor gives -1. */
static bool receive_descriptor(int socket, sl_socket_name *from, int *out) {
    sl_parcel parcel;
    from->size = sizeof from->room;
    wrap(&parcel, from);
    *out = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC)) < 0)
        return false;
    from->size = SL_MIN(parcel.header.msg_namelen, (socklen_t)sizeof from->room);
    const struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    if (control && control->cmsg_type == SCM_RIGHTS && control->cmsg_len == CMSG_LEN(sizeof(int)))
        memcpy(out, CMSG_DATA(control), sizeof *out);
    return true;
}

/* The owner */

static int export_for(int shown) {
    int descriptor = -1;
    pthread_mutex_lock(&desk.lock);
    const sl_voucher *voucher = desk.vouchers;
    while (voucher && !sl_ticket_names(&voucher->ticket, shown))
        voucher = voucher->next;
    bool exported = voucher && voucher->physical->paging->export(voucher->physical, &descriptor) == SL_OK;
    pthread_mutex_unlock(&desk.lock);
    return exported ? descriptor : -1;
}

static void *serve(void *socket) {
    sl_socket_name asker;
    for (int shown; receive_descriptor((int)(intptr_t)socket, &asker, &shown);) {
        if (shown < 0)
            continue;
        int descriptor = export_for(shown);
        send_descriptor((int)(intptr_t)socket, asker, descriptor, MSG_DONTWAIT);
        close(shown);
        if (descriptor >= 0)
            close(descriptor);
    }
    return NULL;
}

/* This and the next need the lock. */
static sl_status open_desk(void) {
    int fresh = open_socket();
    if (fresh < 0)
        return sl_fail_for_errno("make a socket for an IPC handle");
    desk.name.size = sizeof desk.name.room;
    getsockname(fresh, &desk.name.address, &desk.name.size);
    pthread_t thread;
    sl_status status = sl_thread_start(&thread, "sl-ipc", serve, (void *)(intptr_t)fresh);
    if (status == SL_OK)
        desk.socket = fresh;
    else
        close(fresh);
    return status;
}

static sl_status issue(sl_physical *physical) {
    if (desk.socket < 0)
        SL_TRY(open_desk());
    sl_file_label label = {.content = SL_FILE_DEVICE_PAGES, physical->kind, .size = physical->size};
    memcpy(&label.key, &desk.name, sizeof desk.name);
    int file;
    SL_TRY(sl_shared_file_create(label, &file));
    sl_voucher *voucher = sl_calloc(1, sizeof *voucher);
    if (!voucher || sl_ticket_of(file, &voucher->ticket) != SL_OK) {
        sl_free(voucher);
        close(file);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for an IPC handle");
    }
    voucher->physical = physical;
    voucher->next = desk.vouchers;
    physical->voucher = desk.vouchers = voucher;
    return SL_OK;
}

sl_status sl_voucher_ticket(sl_physical *physical, sl_ticket *out) {
    if (!physical->device->caps.exports_memory)
        return sl_fail(SL_UNSUPPORTED, "%s cannot export its pages", physical->device->caps.name);
    pthread_mutex_lock(&desk.lock);
    sl_status status = physical->voucher ? SL_OK : issue(physical);
    pthread_mutex_unlock(&desk.lock);
    return status == SL_OK ? sl_ticket_of(physical->voucher->ticket.descriptor, out) : status;
}

void sl_voucher_revoke(sl_physical *physical) {
    sl_voucher *voucher = physical->voucher;
    pthread_mutex_lock(&desk.lock);
    sl_voucher **link = &desk.vouchers;
    while (*link != voucher)
        link = &(*link)->next;
    *link = voucher->next;
    pthread_mutex_unlock(&desk.lock);
    close(voucher->ticket.descriptor);
    sl_free(voucher);
}

/* The opener */

static sl_status ask(int socket, sl_socket_name owner, int voucher, int *out) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    /* Once it is connected, nobody else can answer. */
    if (connect(socket, &owner.address, owner.size) != 0 || !send_descriptor(socket, owner, voucher, 0) ||
        !receive_descriptor(socket, &owner, out))
        return sl_fail_for_errno("reach the owner of the IPC handle");
    return *out >= 0 ? SL_OK : sl_fail(SL_INVALID, "the owner of the IPC handle has freed it, or cannot export it");
}

sl_status sl_voucher_redeem(int voucher, const sl_file_label *label, int *out) {
    sl_socket_name owner;
    memcpy(&owner, &label->key, sizeof owner);
    owner.size = SL_MIN(owner.size, (socklen_t)sizeof owner.room);
    int socket = open_socket();
    if (socket < 0)
        return sl_fail_for_errno("make a socket for an IPC handle");
    sl_status status = ask(socket, owner, voucher, out);
    close(socket);
    return status;
}
