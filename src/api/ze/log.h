/* The logs of builds, links and inspections. */
#pragma once

#include "api/ze/objects.h"

#include <stdio.h>

/* Gives a stream, also when `log` is null. The log has its text once the caller has closed that. */
sl_status sl_ze_begin_log(ze_module_build_log_handle_t *log, FILE **out);
