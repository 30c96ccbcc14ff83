/* Runs clang, which turns OpenCL C into unoptimised spir64 bitcode. */
#pragma once

#include "base/hash.h"
#include "compiler/portable/options.h"

/* A file that `#include` finds by name, ahead of any folder. Of two with one name, the first counts. */
typedef struct {
    const char *name;
    sl_span text;
} sl_header;

/* OpenCL C, without a final NUL. */
typedef struct {
    sl_span text;
    const sl_header *headers;
    uint32_t header_count;
} sl_text;

typedef struct {
    sl_span bitcode;
    const char *log;     /* Also after a failure. */
    bool self_contained; /* It follows from the text, the options and the clang alone: no file or clock had a say. */
} sl_clang_output;

/* Gives SL_UNSUPPORTED if there is no clang, and SL_BUILD_FAILED for a fault in the text. */
sl_status sl_run_clang(const sl_text *text, const sl_options *options, sl_arena *arena, sl_clang_output *out);

/* Of all that a self-contained output follows from. */
sl_digest sl_clang_digest(const sl_text *text, const sl_options *options);
