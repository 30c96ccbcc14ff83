/* Lines on standard error, as far as SEALEVEL_LOG asks for them. */
#pragma once

#include "base/common.h"

typedef enum {
    SL_LOG_OFF,
    SL_LOG_ERROR, /* Why a call failed. */
    SL_LOG_INFO,  /* What the driver found and chose. */
} sl_log_level;

void sl_log(sl_log_level level, const char *format, ...) SL_PRINTF(2);
