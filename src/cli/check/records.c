/* Reads the findings of all of a program's processes, and folds those that are the same. */
#include "cli/check/check.h"

#include <string.h>

const char *const cli_finding_kinds[SL_FOUND_KINDS] = {
    [SL_FOUND_OUT_OF_BOUNDS] = "out-of-bounds",
    [SL_FOUND_USE_AFTER_FREE] = "use-after-free",
    [SL_FOUND_NULL_POINTER] = "null-pointer",
    [SL_FOUND_WILD_POINTER] = "wild-pointer",
    [SL_FOUND_READ_ONLY] = "read-only",
    [SL_FOUND_BARRIER] = "divergent-barrier",
    [SL_FOUND_RACE] = "race",
    [SL_FOUND_UNINITIALIZED] = "uninitialized",
    [SL_FOUND_DIVISION] = "division-by-zero",
    [SL_FOUND_LEAK] = "leak",
    [SL_FOUND_FREE_IN_USE] = "free-in-use",
    [SL_FOUND_INVALID_FREE] = "invalid-free",
    [SL_FOUND_UNSET_ARGUMENT] = "unset-argument",
    [SL_FOUND_DEADLOCK] = "deadlock",
};

static const char *take_text(const char **next) {
    const char *text = *next;
    *next += strlen(text) + 1;
    return text;
}

static cli_finding unpack(const sl_finding_record *record) {
    const char *next = record->texts;
    cli_finding out = {&record->finding, .count = record->count, .leaked_bytes = record->leaked_bytes};
    out.kernel = take_text(&next);
    out.object = take_text(&next);
    out.message = take_text(&next);
    for (unsigned side = 0; side < 2; side++) {
        const sl_source_line **link = &out.lines[side];
        for (uint32_t i = 0; i < record->line_counts[side]; i++) {
            sl_source_line *line = SL_NEW(&cli_arena, sl_source_line, 1);
            line->file = take_text(&next);
            line->function = take_text(&next);
            line->line = record->lines[side][i].line;
            line->column = record->lines[side][i].column;
            *link = line;
            link = &line->caller;
        }
    }
    return out;
}

static bool same_lines(const sl_source_line *a, const sl_source_line *b) {
    for (; a && b; a = a->caller, b = b->caller)
        if (a->line != b->line || a->column != b->column || strcmp(a->file, b->file) != 0)
            return false;
    return a == b;
}

static bool same_side(const cli_finding *a, unsigned of_a, const cli_finding *b, unsigned of_b) {
    return (of_a ? a->finding->other : a->finding->own).deed == (of_b ? b->finding->other : b->finding->own).deed &&
           same_lines(a->lines[of_a], b->lines[of_b]);
}

/* Either side of a race may come first. */
static bool repeats(const cli_finding *a, const cli_finding *b) {
    const sl_finding *x = a->finding, *y = b->finding;
    return x->kind == y->kind && x->program == y->program && x->argument == y->argument && x->region == y->region &&
           strcmp(a->kernel, b->kernel) == 0 && strcmp(a->object, b->object) == 0 &&
           strcmp(a->message, b->message) == 0 &&
           ((same_side(a, 0, b, 0) && same_side(a, 1, b, 1)) ||
            (x->kind == SL_FOUND_RACE && same_side(a, 0, b, 1) && same_side(a, 1, b, 0)));
}

static uint32_t line_number(const cli_finding *finding) {
    return finding->lines[0] ? cli_own_line(finding->lines[0])->line : 0;
}

/* A race is told from its later line, ahead of which the barrier is missing. */
static void add_finding(cli_verdict *verdict, cli_finding finding) {
    for (uint32_t i = 0; i < verdict->findings.count; i++) {
        cli_finding *known = &verdict->findings.items[i];
        if (!repeats(known, &finding))
            continue;
        finding.count = known->count += finding.count;
        known->leaked_bytes += finding.leaked_bytes;
        if (line_number(&finding) > line_number(known))
            *known = finding;
        return;
    }
    SL_PUSH(&cli_arena, &verdict->findings, finding);
}

/* Adds those whose kinds have a bit in `wanted`. */
static void add_process(cli_verdict *verdict, sl_span file, uint32_t wanted) {
    for (const sl_record *record = NULL; (record = cli_next_record(file, record));) {
        const sl_finding_record *found = (const sl_finding_record *)record;
        if (record->kind == SL_RECORD_FINDING && found->count && wanted >> found->finding.kind & 1)
            add_finding(verdict, unpack(found));
    }
}

static uint32_t count_notes(sl_span file, sl_finding_kind kind) {
    uint32_t count = 0;
    for (const sl_record *record = NULL; (record = cli_next_record(file, record));)
        count += record->kind == SL_RECORD_FINDING && ((const sl_finding_record *)record)->finding.kind == kind;
    return count;
}

cli_verdict cli_read_findings(const cli_child *child, uint32_t ignored) {
    const uint32_t wanted = ((1U << SL_FOUND_KINDS) - 1) & ~ignored, leaks = 1U << SL_FOUND_LEAK;
    cli_verdict verdict = {.child = child};
    for (uint32_t i = 0; i < child->files.count; i++) {
        const sl_record *first = cli_next_record(child->files.items[i], NULL);
        verdict.incomplete |= first && first->kind == SL_RECORD_PROCESS && ((const sl_process_record *)first)->error;
        verdict.kernels += count_notes(child->files.items[i], SL_NOTED_KERNEL);
        add_process(&verdict, child->files.items[i], wanted & ~leaks);
    }
    for (uint32_t i = 0; i < child->files.count; i++)
        if (count_notes(child->files.items[i], SL_NOTED_EXIT))
            add_process(&verdict, child->files.items[i], wanted & leaks);
    return verdict;
}
