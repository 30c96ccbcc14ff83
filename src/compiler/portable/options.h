/* The options of clBuildProgram, clCompileProgram and clLinkProgram. */
#pragma once

#include "compiler/compiler.h"

typedef enum { SL_OPTIONS_COMPILE = 1, SL_OPTIONS_LINK = 2 } sl_options_use;

typedef struct {
    sl_build_options build;
    bool library;
    bool debug_info;       /* Clang is to write it. */
    const char *file_name; /* Of the text, in that. May be null. */
    const char **clang_flags;
    uint32_t clang_flag_count;
} sl_options;

/* Splits words as a shell does, with quotes and backslashes. `text` may be null. */
sl_status sl_parse_options(const char *text, sl_options_use use, sl_arena *arena, sl_options *out);

/* Appends the next word at `*to`, without its quotes, and moves both cursors on. Fails if a quote is left open. */
sl_status sl_take_word(const char **text, char **to);
