/* What the commands share. A command runs once, so an error ends the process and memory is never given back. */
#pragma once

#include "base/arena.h"

#include <argp.h>
#include <err.h>
#include <stdio.h>

enum { CLI_FAILED = 1, CLI_USAGE = 2 };

typedef SL_LIST(const char *) cli_words;

/* Each takes the arguments from its own name on, and gives the exit status. */
int cli_cache(int argc, char **argv);
int cli_demo(int argc, char **argv);
int cli_doctor(int argc, char **argv);
int cli_register(int argc, char **argv);
int cli_unregister(int argc, char **argv);
int cli_devices(int argc, char **argv);
int cli_exec(int argc, char **argv);
int cli_env(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_compile(int argc, char **argv);
int cli_check(int argc, char **argv);
int cli_profile(int argc, char **argv);

/* Its allocations never fail. */
extern sl_arena cli_arena;
#define cli_format(...) sl_arena_printf(&cli_arena, __VA_ARGS__)

/* The absolute path of a file in the folder that holds this program's bin/, and of one in its lib/. */
const char *cli_own_path(const char *name);
const char *cli_library_path(const char *name);

/* An environment variable, or `unset` if it is missing or empty. */
const char *cli_variable(const char *name, const char *unset);

/* Parses the arguments of a command whose only option is this flag, and tells whether it was given. */
bool cli_parse_flag(int argc, char **argv, struct argp_option flag, const char *help);

/* All that is left of a stream, followed by a NUL that is not counted. Closes the stream. */
sl_span cli_read_stream(FILE *stream, const char *name);
sl_span cli_read_file(const char *path);
void cli_write_file(const char *path, sl_span bytes);

/* A whole number from `low` to `high`. `what` names it in the error. */
uint64_t cli_parse_count(const char *text, uint64_t low, uint64_t high, const char *what);
/* One to three such numbers, as in "64,4" or "64x4". The dimensions that are left out become `low`. */
void cli_parse_sizes(const char *text, uint32_t low, const char *what, uint32_t sizes[3]);
const char *cli_format_sizes(const uint32_t sizes[3]);
const char *cli_format_bytes(uint64_t bytes);

/* Whether a list with the given separator has this item. */
bool cli_list_has(const char *list, char separator, const char *item);
