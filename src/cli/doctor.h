/* The findings of `doctor`, and its checks of the two loaders. */
#pragma once

#include "cli/cli.h"

typedef enum {
    CLI_FINE,
    CLI_NOTE,    /* May be as the user wants it. */
    CLI_PROBLEM, /* Makes the command fail. */
} cli_verdict;

/* `fix` is null where there is nothing to do. */
void cli_report(cli_verdict verdict, const char *subject, const char *finding, const char *fix);

void cli_examine_level_zero(void);
void cli_examine_opencl(void);
