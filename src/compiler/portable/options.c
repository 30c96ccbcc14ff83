#include "compiler/portable/options.h"

#include <fnmatch.h>
#include <string.h>

#define SPACES " \t\n\v\f\r"

enum {
    COMPILE = SL_OPTIONS_COMPILE,
    LINK = SL_OPTIONS_LINK,
    CLANG = 1 << 2, /* It goes to clang as it is. */
    VALUE = 1 << 3, /* The next word belongs to it. */
    UNOPTIMIZED = 1 << 4,
    EXACT = 1 << 5,
    LIBRARY = 1 << 6,
    LIBRARY_ONLY = 1 << 7,
    FLUSH = 1 << 8,
    DEBUG = 1 << 9,
    FILE_NAME = 1 << 10,
};

/* An option that only grants a freedom may have no effect. */
static const struct {
    const char *pattern;
    unsigned traits;
} known[] = {
    {"-[DUI]", COMPILE | CLANG | VALUE},
    {"-[DUI]*", COMPILE | CLANG},
    {"-w", COMPILE | CLANG},
    {"-Werror", COMPILE | CLANG},
    {"-g", COMPILE | DEBUG},
    {"-s", COMPILE | VALUE | FILE_NAME}, /* Intel's. */
    {"-cl-std=CL1.[012]", COMPILE | CLANG},
    {"-cl-std=CL[23].0", COMPILE | CLANG},
    {"-cl-single-precision-constant", COMPILE | CLANG},
    {"-cl-fp32-correctly-rounded-divide-sqrt", COMPILE | EXACT},
    {"-cl-opt-disable", COMPILE | UNOPTIMIZED},
    {"-cl-strict-aliasing", COMPILE},
    {"-cl-uniform-work-group-size", COMPILE | CLANG},
    {"-cl-kernel-arg-info", COMPILE},
    {"-cl-mad-enable", COMPILE | CLANG},
    {"-cl-denorms-are-zero", COMPILE | LINK | FLUSH},
    {"-cl-no-subgroup-ifp", COMPILE | LINK},
    {"-cl-no-signed-zeros", COMPILE | LINK | CLANG},
    {"-cl-no-signed-zeroes", LINK},
    {"-cl-unsafe-math-optimizations", COMPILE | LINK | CLANG},
    {"-cl-finite-math-only", COMPILE | LINK | CLANG},
    {"-cl-fast-relaxed-math", COMPILE | LINK | CLANG},
    {"-create-library", LINK | LIBRARY},
    {"-enable-link-options", LINK | LIBRARY_ONLY},
    /* Tuning for other drivers. */
    {"-cl-nv-*", COMPILE},
    {"-cl-intel-*", COMPILE | LINK},
    {"-ze-*", COMPILE | LINK}, /* DPC++ gives these to OpenCL too. */
};

static unsigned traits_of(const char *word) {
    for (size_t i = 0; i < SL_COUNT(known); i++)
        if (fnmatch(known[i].pattern, word, 0) == 0)
            return known[i].traits;
    return 0;
}

sl_status sl_take_word(const char **text, char **to) {
    const char *from = *text;
    char quote = 0;
    for (; *from && (quote || !strchr(SPACES, *from)); from++) {
        if (*from == '\\' && quote != '\'' && from[1] && strchr(quote ? "\"\\" : "\"'\\ ", from[1]))
            *(*to)++ = *++from;
        else if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = (char)(quote ? 0 : *from);
        else
            *(*to)++ = *from;
    }
    *text = from + strspn(from, SPACES);
    return quote ? sl_fail(SL_INVALID, "the options have a %c that is not closed", quote) : SL_OK;
}

/* A value is joined to its option, so that clang cannot take it for anything else. */
static sl_status take_option(const char **text, char **to, sl_options_use use, unsigned *traits) {
    const char *word = *to;
    SL_TRY(sl_take_word(text, to));
    *traits = traits_of(word);
    if (!(*traits & use))
        return sl_fail(SL_INVALID, "\"%.200s\" is not an option for %s", word,
                       use == SL_OPTIONS_LINK ? "linking" : "compiling");
    if (*traits & VALUE) {
        SL_TRY(sl_take_word(text, to));
        if (traits_of(word) & VALUE)
            return sl_fail(SL_INVALID, "the option %s needs a value", word);
    }
    ++*to;
    return SL_OK;
}

sl_status sl_parse_options(const char *text, sl_options_use use, sl_arena *arena, sl_options *out) {
    text = text ? text + strspn(text, SPACES) : "";
    char *words = SL_NEW(arena, char, strlen(text) + 1);
    *out = (sl_options){.clang_flags = SL_NEW(arena, const char *, strlen(text) / 2 + 1)};
    if (!words || !out->clang_flags)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for build options");
    unsigned all = 0;
    while (*text) {
        const char *word = words;
        unsigned traits;
        SL_TRY(take_option(&text, &words, use, &traits));
        if (traits & FILE_NAME)
            out->file_name = word + strlen("-s");
        if (traits & CLANG)
            out->clang_flags[out->clang_flag_count++] = word;
        /* Programs in 2.0 take sub-groups for granted. cl_khr_subgroups itself also promises independent progress. */
        if (strcmp(word, "-cl-std=CL2.0") == 0)
            out->clang_flags[out->clang_flag_count++] = "-D__opencl_c_subgroups=1";
        all |= traits;
    }
    if (all & LIBRARY_ONLY && !(all & LIBRARY))
        return sl_fail(SL_INVALID, "-enable-link-options needs -create-library");
    out->build = (sl_build_options){.unoptimized = all & UNOPTIMIZED,
                                    .exact_divide_sqrt = all & EXACT,
                                    .flush_denormals = all & FLUSH,
                                    .steppable = all & UNOPTIMIZED && all & DEBUG};
    out->debug_info = all & DEBUG;
    out->library = all & LIBRARY;
    return SL_OK;
}
