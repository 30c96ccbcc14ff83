#include "compiler/portable/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    uint64_t code, size;
} sl_envelope;

static sl_status transfer(int socket, sl_span bytes, bool sends) {
    for (size_t done = 0; done < bytes.size;) {
        char *next = (char *)bytes.data + done;
        ssize_t count = TEMP_FAILURE_RETRY(sends ? send(socket, next, bytes.size - done, MSG_NOSIGNAL)
                                                 : recv(socket, next, bytes.size - done, MSG_WAITALL));
        if (count <= 0)
            return sl_fail(SL_ABORTED, "the compiler crashed, or ran out of memory");
        done += count;
    }
    return SL_OK;
}

sl_status sl_wire_send(int socket, sl_letter letter) {
    sl_envelope envelope = {letter.code, letter.bytes.size};
    SL_TRY(transfer(socket, (sl_span){&envelope, sizeof envelope}, true));
    return transfer(socket, letter.bytes, true);
}

sl_status sl_wire_receive(int socket, sl_arena *arena, sl_letter *out) {
    sl_envelope envelope = {0};
    SL_TRY(transfer(socket, (sl_span){&envelope, sizeof envelope}, false));
    char *bytes = envelope.size < SIZE_MAX ? SL_NEW(arena, char, envelope.size + 1) : NULL;
    if (!bytes)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a copy of a program");
    *out = (sl_letter){envelope.code, {bytes, envelope.size}};
    return transfer(socket, out->bytes, false);
}
