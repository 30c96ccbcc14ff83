/* A kernel argument from its spelling on the command line, TYPE[:COUNT][=VALUES]. docs/cli.md has the forms. */
#pragma once

#include "cli/values.h"
#include "compiler/compiler.h"

typedef struct {
    const sl_arg_info *parameter;
    uint32_t index;
    const char *text;
    uint64_t work_items; /* A buffer's length where nothing else gives it. */
    uint32_t seed;
} cli_argument_request;

/* Gives the value, the buffer's contents, or as many zeros as a local argument needs. A null pointer has no element. */
cli_array cli_parse_argument(const cli_argument_request *request);
