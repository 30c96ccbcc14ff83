/* The kernel that `run` and `compile` work on, and the options that choose it. */
#pragma once

#include "cli/cli.h"
#include "compiler/compiler.h"

typedef struct {
    /* From the command line. */
    const char *path, *name;
    cli_words clang_flags;
    uint32_t group_size[3]; /* Zero if neither the user nor the kernel gives one. */
    sl_build_options options;
    /* From cli_load_kernel. */
    const sl_compiler *compiler;
    sl_source source;
    sl_program program;
    const sl_kernel_info *info;
} cli_kernel;

/* A child parser whose input is a cli_kernel. It takes the first word that is no option as the path. */
extern const struct argp_child cli_kernel_options[];

void cli_load_kernel(cli_kernel *kernel);

/* As in "global float* out". */
const char *cli_describe_parameter(const sl_arg_info *parameter);
/* As in "scale(global float* out, float factor)". */
const char *cli_describe_kernel(const sl_kernel_info *kernel);

/* Turns a file of OpenCL C into SPIR-V. The producer's own messages go to standard error. */
sl_span cli_produce_spirv(const char *path, cli_words flags);
