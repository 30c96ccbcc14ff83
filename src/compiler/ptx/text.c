/* Mends PTX where LLVM's choice of instruction cannot be steered. */
#include "compiler/ptx/lower.h"

#include <stdio.h>
#include <string.h>

/* LLVM flushes halves along with floats, which OpenCL does not allow. */
static void keep_small_halves(char *ptx) {
    static const char flush[] = ".ftz";
    for (char *at = ptx; (at = strstr(at, ".ftz.f16"));) {
        size_t rest = strcspn(at, " \t") - strlen(flush);
        memmove(at, at + strlen(flush), rest);
        memset(at + rest, ' ', strlen(flush));
    }
}

/* For sm_90 and sm_100, NVIDIA's assembler fuses a 16-bit minimum or maximum with a test for its constant, and gets the
 * test wrong. Gives the same on 32 bits, or the line itself if it is no such instruction. */
static const char *widen_extreme(sl_arena *arena, const char *line) {
    char name[4], sign, result[32], left[32], right[32];
    if ((strncmp(line, "\tmin.", 5) != 0 && strncmp(line, "\tmax.", 5) != 0) ||
        sscanf(line, " %3s.%c16 %31[^,], %31[^,], %31[^;]", name, &sign, result, left, right) != 5 ||
        !strchr("su", sign))
        return line;
    return sl_arena_printf(arena,
                           "\t{ .reg .b32 left, right; cvt.%1$c32.%1$c16 left, %2$s; cvt.%1$c32.%1$c16 right, %3$s; "
                           "%4$s.%1$c32 left, left, right; cvt.u16.u32 %5$s, left; }",
                           sign, left, right, name, result);
}

sl_span sl_ptx_mend_text(sl_job *job, char *ptx, sl_arena *arena) {
    SL_LIST(const char *) lines = {0};
    size_t size = 0;
    keep_small_halves(ptx);
    for (const char *line; (line = strsep(&ptx, "\n")) && (ptx || *line);) {
        line = widen_extreme(job->arena, line);
        size += strlen(line) + 1;
        SL_PUSH(job->arena, &lines, line);
    }
    char *text = SL_NEW(arena, char, size + 1), *end = text;
    for (uint32_t i = 0; i < lines.count; i++)
        end = stpcpy(stpcpy(end, lines.items[i]), "\n");
    return (sl_span){text, size + 1};
}
