/* Messages between the driver and the compiler's process, over a socket. A job has the sl_packed kind of its argument
 * as its code. An answer has a status, and either the packed result or the text of the failure. */
#pragma once

#include "base/arena.h"
#include "base/status.h"

typedef struct {
    uint64_t code;
    sl_span bytes;
} sl_letter;

/* Both give SL_ABORTED if the other side has gone, and raise no signal. */
sl_status sl_wire_send(int socket, sl_letter letter);
/* The bytes are followed by a NUL that is not counted. */
sl_status sl_wire_receive(int socket, sl_arena *arena, sl_letter *out);
