/* What reports on a program are written with: their files, JSON, and names that the program chose. */
#pragma once

#include "cli/child.h"

#include <jansson.h>

/* For the argument of an option: fails now, and not after a long run, if the file cannot be written. It changes
 * nothing. "-" is standard output. */
const char *cli_check_report_path(const char *path, const char *option);
FILE *cli_open_report(const char *path);
void cli_close_report(FILE *file, const char *path);

/* Any bytes as UTF-8 that prints on one line. What is not printable becomes \xNN, byte by byte. */
const char *cli_printable(const char *text);
/* A kernel's name as its source has it. SYCL names a kernel by a mangled type. */
const char *cli_demangle(const char *name);

/* The text itself if it is UTF-8, or else its printable form. */
json_t *cli_json_text(const char *text);
/* An object with the program's "command" and "exit_status", for the caller to add to. */
json_t *cli_json_of_child(const cli_child *child);
void cli_write_json(const char *path, const json_t *value);
