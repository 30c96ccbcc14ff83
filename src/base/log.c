#include "base/log.h"

#include "base/settings.h"
#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

void sl_log(sl_log_level level, const char *format, ...) {
    if (level > sl_settings()->log)
        return;
    char line[2 * SL_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(line, sizeof line, format, args);
    va_end(args);
    (void)fprintf(stderr, "sealevel: %s\n", line);
}
