/* The three slow steps from source to code, each of which looks in the kernel cache first. */
#pragma once

#include "compiler/portable/clang.h"

/* A text that includes a file is compiled each time, so that no change to any folder goes unseen. */
sl_status sl_cached_clang(const sl_text *text, const sl_options *options, sl_arena *arena, sl_clang_output *out);

/* `digest` is that of the stored binary that holds the source, or the program and the options. */
sl_status sl_cached_read(sl_digest digest, const sl_source *source, sl_arena *arena, sl_program *out);
sl_status sl_cached_compile(sl_digest digest, const sl_request *request, sl_arena *arena, sl_code *out);
