/* Tests of the core's builds. What they build runs through Level Zero, as a stored binary. */
#pragma once

#include "core/build.h"
#include "support/harness.h"

#include <string.h>

#define TEXT(string) ((sl_span){string, strlen(string)})

/* Checks the status, and has the build released when the test ends. */
sl_build *expect_build(sl_test *test, sl_status expected, sl_status status, sl_build *build);

sl_build *build_text(sl_test *test, sl_status expected, const char *text, const char *options);
sl_build *compile_text(sl_test *test, const char *text);

/* What one work-item of the kernel `k(global int *)` stores. */
int result_of(sl_test *test, sl_span binary);

void assert_contains(const char *text, const char *part);

int run_source_tests(void);
int run_binary_tests(void);
