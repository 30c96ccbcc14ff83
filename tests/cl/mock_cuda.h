/* What the files of the mock driver share. */
#pragma once

#include "device/cuda/driver.h"
#include "mock_machine.h"

#include <err.h>
#include <stdlib.h>

#define DECLARE(name, version, ...) cu_result name(__VA_ARGS__) __asm__(#name version);
SL_CUDA_FUNCTIONS(DECLARE) /* NOLINT(misc-use-internal-linkage) */

/* A rule of NVIDIA's driver. Breaking it ends the test, since an error code might be taken in stride. */
#define REQUIRE(rule) ((rule) ? (void)0 : (warnx("%s needs %s", __func__, #rule), abort()))

/* Of the calling thread, which must have one. */
cu_context mock_context(void);
int mock_card(void);

/* Gives a stream of the current card work, which it does at once unless the card has faulted. */
cu_result mock_occupy(cu_stream stream);
