/* Names kernels for Linux perf, which looks up code that has no file in /tmp/perf-PID.map. */
#pragma once

#include "base/common.h"

/* Whether SEALEVEL_PROFILE asks for that, or perf has started the program. */
bool sl_perf_is_watching(void);
void sl_perf_name(sl_span code, const char *name);
/* Frees the pages of named code, and keeps its addresses from later kernels: a map gives each only one name. */
void sl_perf_retire(sl_span code);
