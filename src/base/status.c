#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[SL_MESSAGE_BYTES];

void sl_set_message(const char *format, ...) {
    char next[SL_MESSAGE_BYTES]; /* The arguments may quote the current message. */
    va_list args;
    va_start(args, format);
    (void)vsnprintf(next, sizeof next, format, args);
    va_end(args);
    memcpy(message, next, strlen(next) + 1);
}

const char *sl_message(void) {
    return message;
}
