/* Findings in words. */
#include "cli/check/check.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name, *verb;
} deeds[] = {
    [SL_DOES_READ] = {"read", "reads"},
    [SL_DOES_WRITE] = {"write", "writes"},
    [SL_DOES_UPDATE] = {"atomic", "atomically updates"},
    [SL_DOES_ATOMIC_READ] = {"atomic read", "atomically reads"},
    [SL_DOES_ATOMIC_WRITE] = {"atomic write", "atomically writes"},
    [SL_DOES_DIVISION] = {"division", "divides an integer by zero"},
    [SL_DOES_BARRIER] = {"barrier", "group"},
    [SL_DOES_SUB_GROUP_BARRIER] = {"sub-group barrier", "sub-group"},
};

static const struct {
    const char *name, *phrase;
} regions[] = {
    [SL_REGION_UNKNOWN] = {"unknown", "memory"},
    [SL_REGION_NULL] = {"null", "a null pointer"},
    [SL_REGION_UNMAPPED] = {"unmapped", "a pointer to no memory"},
    [SL_REGION_ALLOCATION] = {"allocation", "an allocation"},
    [SL_REGION_BUFFER] = {"buffer", "a buffer"},
    [SL_REGION_LOCAL] = {"local", "local memory"},
    [SL_REGION_PRIVATE] = {"private", "private memory"},
    [SL_REGION_VARIABLE] = {"variable", "a program-scope variable"},
    [SL_REGION_VALUE] = {"value", "a struct"},
};

const char *cli_deed_name(sl_deed deed) {
    return deeds[deed].name;
}

const char *cli_region_name(sl_region_kind region) {
    return regions[region].name;
}

bool cli_has_access(const sl_finding *finding) {
    return finding->in_kernel && finding->own.deed < SL_DOES_DIVISION;
}

static bool is_own(const sl_source_line *line) {
    return line && !strstr(line->file, "include/sycl/") && !strstr(line->file, "include/c++/");
}

const sl_source_line *cli_own_line(const sl_source_line *line) {
    for (const sl_source_line *own = line; own; own = own->caller)
        if (is_own(own))
            return own;
    return line;
}

static const char *plural(uint64_t count, const char *noun) {
    return cli_format("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *triple(const uint64_t id[3]) {
    return cli_format("(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", id[0], id[1], id[2]);
}

static const char *doer(const sl_doing *doing) {
    return doing->by_copy    ? "an asynchronous copy"
           : doing->has_item ? cli_format("work-item %s", triple(doing->item.global))
                             : "another work-item";
}

static const char *describe_object(const cli_finding *found) {
    const sl_finding *f = found->finding;
    const char *name = cli_printable(found->object), *what = regions[f->region].phrase;
    if (f->size)
        what = cli_format("%s of %s", what, plural(f->size, "byte"));
    if (f->argument >= 0)
        return cli_format(*name ? "argument %d (%s), %s" : "argument %d%s, %s", f->argument, name, what);
    return *name ? cli_format("%s, %s", name, what) : what;
}

static const char *explain_access(const cli_finding *found) {
    const sl_finding *f = found->finding;
    const char *place =
        f->size ? cli_format("offset %" PRId64 " of", f->offset) : cli_format("%#" PRIx64 " through", f->offset);
    const char *ending = f->kind == SL_FOUND_USE_AFTER_FREE  ? " that has been freed"
                         : f->kind == SL_FOUND_READ_ONLY     ? " that is read-only"
                         : f->kind == SL_FOUND_UNINITIALIZED ? ", where nothing has been written"
                                                             : "";
    return cli_format("%s %s %s at %s%s %s%s", doer(&f->own), deeds[f->own.deed].verb, plural(f->bytes, "byte"),
                      f->size ? "" : "address ", place, describe_object(found), ending);
}

const char *cli_explain(const cli_finding *found) {
    const sl_finding *f = found->finding;
    if (f->kind == SL_FOUND_LEAK)
        return cli_format(
            "%s %s never given back%s",
            plural(found->count, cli_format(strchr(found->object, ' ') ? "%s" : "%s object", found->object)),
            found->count == 1 ? "was" : "were",
            found->leaked_bytes ? cli_format(", with %s", plural(found->leaked_bytes, "byte")) : "");
    if (!f->in_kernel)
        return cli_printable(found->message);
    if (cli_has_access(f))
        return explain_access(found);
    if (f->kind == SL_FOUND_DIVISION)
        return cli_format("%s %s", doer(&f->own), deeds[f->own.deed].verb);
    return cli_format("%s waits at a barrier that only %" PRIu64 " of the %" PRIu64 " in its %s reach", doer(&f->own),
                      f->bytes, f->size, deeds[f->own.deed].verb);
}

static const char *place_of(const sl_source_line *line) {
    const char *place = cli_format("%s:%u", cli_printable(line->file), line->line);
    return line->column ? cli_format("%s:%u", place, line->column) : place;
}

static void print_callers(const sl_source_line *line, FILE *file) {
    for (; line && is_own(line->caller); line = line->caller)
        fprintf(file, "    in %s, called at %s\n", cli_printable(line->function), place_of(line->caller));
}

static void print_finding(const cli_finding *found, FILE *file) {
    const sl_finding *f = found->finding;
    const sl_source_line *line = cli_own_line(found->lines[0]), *other = cli_own_line(found->lines[1]);
    fprintf(file, "%s: %s", line ? place_of(line) : "sealevel check", cli_finding_kinds[f->kind]);
    if (cli_has_access(f))
        fprintf(file, " (%s)", deeds[f->own.deed].name);
    if (*found->kernel)
        fprintf(file, " in kernel %s", cli_printable(cli_demangle(found->kernel)));
    if (found->count > 1 && f->kind != SL_FOUND_LEAK)
        fprintf(file, ", %" PRIu64 " times", found->count);
    fprintf(file, "\n  %s\n", cli_explain(found));
    print_callers(line, file);
    if (f->kind == SL_FOUND_RACE) {
        fprintf(file, "  %s %s it%s%s, with no barrier for local memory in between\n", doer(&f->other),
                deeds[f->other.deed].verb, other ? " at " : "", other ? place_of(other) : "");
        print_callers(other, file);
    }
    if (f->in_kernel && !f->own.by_copy)
        fprintf(file, "  %s is local id %s of group %s\n", triple(f->own.item.global), triple(f->own.item.local),
                triple(f->own.item.group));
    fputc('\n', file);
}

void cli_print_verdict(const cli_verdict *verdict, FILE *file) {
    for (uint32_t i = 0; i < verdict->findings.count; i++)
        print_finding(&verdict->findings.items[i], file);
    if (verdict->incomplete)
        fputs("sealevel check: a process could not write all of its records, so reports may be missing\n", file);
    fprintf(file, "sealevel check: %s; %s\n", plural(verdict->findings.count, "report"),
            verdict->kernels ? cli_format("%s checked", plural(verdict->kernels, "kernel"))
                             : "no kernel was launched on Sealevel");
}
