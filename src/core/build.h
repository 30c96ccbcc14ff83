/* A program that has been built, compiled or linked. It is fit for every device, never changes, and holds no reference
 * to what it was made from.
 *
 * The functions that make one set `*out` even when they fail, for the sake of its log, and the caller releases it.
 * Only SL_NO_HOST_MEMORY can leave it null. SL_INVALID means bad options or a bad binary, SL_BUILD_FAILED a fault in
 * the program, and SL_UNSUPPORTED that clang is missing. `options` are those of OpenCL, and may be null. */
#pragma once

#include "base/thread.h"
#include "compiler/portable/clang.h"
#include "compiler/portable/stored.h"

typedef struct {
    sl_refs refs;
    sl_arena arena;
    const char *log; /* Warnings and errors. Never null. */
    uint64_t started;
    sl_build_kind kind;
    sl_build_options options;
    sl_span binary;     /* What a client may store, and give to sl_build_load in any later release. */
    sl_digest digest;   /* Of the binary, and of how it is read. */
    sl_source source;   /* What the binary holds. */
    sl_program program; /* Of an executable. */
} sl_build;

/* `kind` is an executable or an object. */
sl_status sl_build_text(const sl_text *text, const char *options, sl_build_kind kind, sl_build **out);
sl_status sl_build_spirv(const sl_source *source, const char *options, sl_build_kind kind, sl_build **out);

/* Links programs that are all SPIR-V or all OpenCL C into an executable, or into a library if the options say
 * -create-library. An executable of SPIR-V may still have imports. */
sl_status sl_build_link(sl_build *const *inputs, uint32_t count, const char *options, sl_build **out);

/* Joins the code of executables that are loaded already, each of which has a unit. The result has no binary. */
sl_status sl_build_units(sl_build *const *inputs, const sl_unit *units, uint32_t count, sl_build **out);

/* Takes back a stored binary of any kind. It needs no clang. */
sl_status sl_build_load(sl_span binary, sl_build **out);

/* An x86-64 ELF object with all of an executable's functions, and with DWARF for all the debug information that its
 * source has, however it was built. */
sl_status sl_build_debug_object(const sl_build *build, sl_target target, sl_arena *arena, sl_span *out);

/* Accepts null. */
void sl_build_release(sl_build *build);

/* Checks the options of a build or a compile, for a program that has nothing left to compile. */
sl_status sl_check_build_options(const char *options);
