/* Findings as JSON. docs/checking.md lists the members. */
#include "cli/check/check.h"

static json_t *name_or_null(const char *name) {
    return *name ? cli_json_text(name) : json_null();
}

static json_t *triple(const uint64_t id[3]) {
    return json_pack("[I, I, I]", (json_int_t)id[0], (json_int_t)id[1], (json_int_t)id[2]);
}

static json_t *line_of(const sl_source_line *line) {
    if (!line)
        return json_pack("{s:n, s:n, s:n}", "file", "line", "column");
    return json_pack("{s:o, s:i, s:o?}", "file", cli_json_text(line->file), "line", line->line, "column",
                     line->column ? json_integer(line->column) : NULL);
}

static json_t *side_of(const sl_doing *doing, const sl_source_line *lines) {
    json_t *side = line_of(cli_own_line(lines)), *stack = json_array();
    for (const sl_source_line *line = lines; line; line = line->caller) {
        json_t *frame = line_of(line);
        json_object_set_new(frame, "function", cli_json_text(line->function));
        json_array_append_new(stack, frame);
    }
    const sl_work_item *item = &doing->item;
    json_t *ids = doing->has_item ? json_pack("{s:o, s:o, s:o}", "global", triple(item->global), "local",
                                              triple(item->local), "group", triple(item->group))
                                  : NULL;
    json_object_update_new(
        side, json_pack("{s:o, s:s, s:o?}", "stack", stack, "access", cli_deed_name(doing->deed), "work_item", ids));
    return side;
}

static json_t *details_of(const cli_finding *found) {
    const sl_finding *f = found->finding;
    if (f->kind == SL_FOUND_BARRIER)
        return json_pack("{s:I, s:I}", "arrived", (json_int_t)f->bytes, "expected", (json_int_t)f->size);
    if (f->kind == SL_FOUND_LEAK)
        return json_pack("{s:s, s:I}", "type", found->object, "bytes", (json_int_t)found->leaked_bytes);
    if (!cli_has_access(f))
        return json_object();
    return json_pack("{s:I, s:I, s:s, s:o, s:I, s:o*}", "bytes", (json_int_t)f->bytes, "offset", (json_int_t)f->offset,
                     "memory", cli_region_name(f->region), "name", name_or_null(found->object), "size",
                     (json_int_t)f->size, "other",
                     f->kind == SL_FOUND_RACE ? side_of(&f->other, found->lines[1]) : NULL);
}

static json_t *report_of(const cli_finding *found) {
    const sl_finding *f = found->finding;
    json_t *report =
        json_pack("{s:s, s:I, s:o, s:o, s:o?}", "kind", cli_finding_kinds[f->kind], "count", (json_int_t)found->count,
                  "message", cli_json_text(cli_explain(found)), "kernel", name_or_null(cli_demangle(found->kernel)),
                  "argument", f->argument >= 0 ? json_integer(f->argument) : NULL);
    json_object_update_new(report, f->in_kernel ? side_of(&f->own, found->lines[0]) : line_of(NULL));
    json_object_update_new(report, details_of(found));
    return report;
}

void cli_write_verdict(const cli_verdict *verdict, const char *path) {
    json_t *all = cli_json_of_child(verdict->child), *reports = json_array();
    for (uint32_t i = 0; i < verdict->findings.count; i++)
        json_array_append_new(reports, report_of(&verdict->findings.items[i]));
    json_object_update_new(all, json_pack("{s:i, s:b, s:o}", "kernels_checked", verdict->kernels, "complete",
                                          !verdict->incomplete, "reports", reports));
    cli_write_json(path, all);
    json_decref(all);
}
