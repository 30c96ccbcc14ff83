/* Turns one call of a kernel's printf into text. */
#pragma once

#include "compiler/compiler.h"

#include <stdio.h>

/* A kernel's strings lie among its module's variables, of which the host has the initial bytes. */
typedef struct {
    const sl_variables *variables;
    uint64_t address; /* On the device. */
} sl_strings;

/* `words` are a record of compiler/launch.h from its format on. A conversion that is malformed, or that its argument
 * does not fit, is printed as it stands. Numbers follow the calling thread's locale. */
void sl_format_record(FILE *out, const sl_strings *strings, const uint64_t *words, size_t count);
