#include "base/status.h"

#include "base/per_thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static sl_per_thread messages = {.size = SL_MESSAGE_BYTES};

void sl_set_message(const char *format, ...) {
    char next[SL_MESSAGE_BYTES]; /* The arguments may quote the current message. */
    va_list args;
    va_start(args, format);
    (void)vsnprintf(next, sizeof next, format, args);
    va_end(args);
    char *message = sl_per_thread_get(&messages);
    if (message)
        memcpy(message, next, strlen(next) + 1);
}

const char *sl_message(void) {
    const char *message = sl_per_thread_get(&messages);
    return message ? message : "out of memory";
}
