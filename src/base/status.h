/* An error is a code that is returned and a message that is kept for the calling thread. */
#pragma once

#include "base/common.h"

typedef enum {
    SL_OK,
    SL_NOT_READY,    /* A wait ran out of time. Not a fault, so it carries no message. */
    SL_INVALID,      /* The caller broke a rule of the API. */
    SL_UNSUPPORTED,  /* A valid request that the driver or the device cannot serve. */
    SL_BUILD_FAILED, /* A module is malformed, or needs what the device lacks. */
    SL_NO_HOST_MEMORY,
    SL_NO_DEVICE_MEMORY,
    SL_NO_RESOURCES, /* A launch needs more local memory, private memory or registers than there is. */
    SL_DEVICE_LOST,
    SL_ABORTED,  /* The host failed an event that the work waited for. */
    SL_INTERNAL, /* Our own fault, or that of a library under us. */
    SL_OVERLAP,  /* The two sides of a copy share bytes. */
} sl_status;

enum { SL_MESSAGE_BYTES = 1024 };

/* Records the message for this thread. Callers use sl_fail. */
void sl_set_message(const char *format, ...) SL_PRINTF(1);

/* The last message recorded on this thread, or an empty string. */
const char *sl_message(void);

/* Records a message and gives `status`. A macro, so that analysers see which value comes back. */
#define sl_fail(status, ...) (sl_set_message(__VA_ARGS__), (status))

/* Returns early, so it belongs where the caller owns all that needs releasing. */
#define SL_TRY(call)                                                                                                   \
    do {                                                                                                               \
        sl_status sl_try_status = (call);                                                                              \
        if (sl_try_status != SL_OK)                                                                                    \
            return sl_try_status;                                                                                      \
    } while (0)
