/* The profile as text. Names come last in a line, so that no name can upset the columns. */
#include "cli/profile/profile.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

enum { NAME_CHARACTERS = 100 };

const char *cli_format_number(double value) {
    const int decimals = (value < 99.95) + (value < 9.995) + (value < 0.09995);
    return value == 0 ? "0" : cli_format("%.*f", decimals, value);
}

/* `units` ends with a null, and each is a thousand times the last. */
static const char *scale(double value, const char *const *units) {
    if (value < 999.5)
        return cli_format("%.0f%s", value, *units);
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return cli_format("%s%s", cli_format_number(value), *units);
}

const char *cli_format_time(uint64_t nanoseconds) {
    return scale((double)nanoseconds, (const char *const[]){" ns", " us", " ms", " s", NULL});
}

static const char *format_bytes(uint64_t bytes) {
    return scale((double)bytes, (const char *const[]){" B", " kB", " MB", " GB", " TB", NULL});
}

static const char *format_count(uint64_t count) {
    return scale((double)count, (const char *const[]){"", "k", "M", "G", "T", NULL});
}

/* To the start of a character of UTF-8. */
static size_t round_down(const char *text, size_t offset) {
    while (offset && (text[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

static void remove_all(char *text, const char *noise) {
    for (char *found = text; (found = strstr(found, noise));)
        memmove(found, found + strlen(noise), strlen(found + strlen(noise)) + 1);
}

/* Empties each pair of these two brackets that lies within `depth` others, unless some bracket has no partner. */
static char *empty_brackets(char *text, const char brackets[2], int depth) {
    char *result = SL_NEW(&cli_arena, char, strlen(text) + 1), *to = result;
    int level = 0;
    for (const char *from = text; *from && level >= 0; from++) {
        level -= *from == brackets[1];
        if (level <= depth)
            *to++ = *from;
        level += *from == brackets[0];
    }
    return level ? text : result;
}

/* What tells C++ kernels apart is the functions around their lambdas, and the numbers at their end. */
const char *cli_short_name(const char *name, size_t most) {
    enum { DEEPEST = 4 };
    char *text = cli_format("%s", cli_printable(name));
    remove_all(text, "sycl::_V1::");
    remove_all(text, "(anonymous namespace)::");
    if (strlen(text) > most) {
        text = empty_brackets(text, "()", 0);
        remove_all(text, "::operator()() const");
    }
    for (int depth = DEEPEST; depth > 0 && strlen(text) > most; depth--)
        text = empty_brackets(text, "<>", depth);
    const size_t size = strlen(text);
    if (size <= most)
        return text;
    return cli_format("%.*s...%s", (int)round_down(text, most / 2 - 3), text, text + round_down(text, size - most / 2));
}

static const char *format_group(const cli_form *form) {
    const uint32_t *size = form->group_size;
    return cli_format("%u%s%s", size[0], size[1] > 1 || size[2] > 1 ? cli_format("x%u", size[1]) : "",
                      size[2] > 1 ? cli_format("x%u", size[2]) : "");
}

static const char *format_gang(const cli_form *form) {
    return form->gang_lanes ? cli_format("%ux%u", form->gang_lanes, form->gang_rows) : "-";
}

/* That of the most calls, and a plus if there were others. */
static const char *usual_shape(const cli_row *row, const char *(*format)(const cli_form *)) {
    const char *usual = row->forms.count ? format(row->forms.items) : "-";
    for (uint32_t i = 1; i < row->forms.count; i++)
        if (strcmp(format(&row->forms.items[i]), usual))
            return cli_format("%s+", usual);
    return usual;
}

static void print_times(const sl_tally *tally, FILE *out) {
    fprintf(out, "%8" PRIu64 " %8s %8s %8s", tally->calls, tally->calls ? cli_format_time(tally->time) : "-",
            tally->calls ? cli_format_time(tally->time / tally->calls) : "-",
            tally->calls ? cli_format_time(tally->longest) : "-");
}

static void print_time_headings(FILE *out) {
    fprintf(out, "%8s %8s %8s %8s", "calls", "time", "mean", "longest");
}

static void print_counts(const cli_row *row, FILE *out) {
    fprintf(out, " %7s %7s %6s %7s %8s", cli_format_number(cli_rate(row, cli_bytes_moved(row))),
            cli_format_number(cli_rate(row, row->counts.flops)),
            row->counts.lanes ? cli_format("%.0f%%", 100 * cli_lane_use(row)) : "-", format_count(row->counts.gathers),
            format_count(row->counts.scatters));
}

static void print_kernels(const cli_profiled_device *device, bool has_counts, FILE *out) {
    print_time_headings(out);
    fprintf(out, " %5s %8s %7s %7s", "share", "compile", "group", "gang");
    if (has_counts)
        fprintf(out, " %7s %7s %6s %7s %8s", "GB/s", "GFLOP/s", "lanes", "gathers", "scatters");
    fputs("  kernel\n", out);
    for (uint32_t i = 0; i < device->kernels.count; i++) {
        const cli_row *row = device->kernels.items[i];
        print_times(&row->tally, out);
        fprintf(out, " %4.0f%% %8s %7s %7s", 100 * (double)row->tally.time / (double)SL_MAX(device->kernel_time, 1),
                cli_format_time(row->compile_time), usual_shape(row, format_group), usual_shape(row, format_gang));
        if (has_counts)
            print_counts(row, out);
        fprintf(out, "  %s\n", cli_short_name(row->name, NAME_CHARACTERS));
    }
}

static void print_transfers(const cli_profiled_device *device, FILE *out) {
    print_time_headings(out);
    fprintf(out, " %14s %7s  transfer\n", "bytes", "GB/s");
    for (uint32_t i = 0; i < device->transfers.count; i++) {
        const cli_row *row = device->transfers.items[i];
        print_times(&row->tally, out);
        fprintf(out, " %14s %7s  %s\n", format_bytes(row->tally.amount),
                cli_format_number(cli_rate(row, row->tally.amount)), row->name);
    }
}

static void print_unfinished(const cli_rows *rows, FILE *out) {
    for (uint32_t i = 0; i < rows->count; i++) {
        const cli_row *row = rows->items[i];
        if (row->tally.unfinished > 0)
            fprintf(out, "Not counted, as they failed or the program ended first: %" PRId64 " of %s\n",
                    row->tally.unfinished, cli_short_name(row->name, NAME_CHARACTERS));
    }
}

static void print_device(const cli_profiled_device *device, bool has_counts, FILE *out) {
    fprintf(out, "\n%s\n", cli_printable(device->record->name));
    if (device->kernels.count)
        print_kernels(device, has_counts, out);
    if (device->kernels.count && device->transfers.count)
        fputc('\n', out);
    if (device->transfers.count)
        print_transfers(device, out);
    print_unfinished(&device->kernels, out);
    print_unfinished(&device->transfers, out);
}

static void print_summary(const cli_program_profile *profile, FILE *out) {
    const cli_child *child = profile->child;
    fprintf(out, "\nProfile of %s: %s", cli_printable(child->command[0]), cli_format_time(child->end - child->start));
    if (profile->processes.count > 1)
        fprintf(out, " in %u processes", profile->processes.count);
    if (profile->build_time)
        fprintf(out, ", %s building programs", cli_format_time(profile->build_time));
    if (WIFSIGNALED(child->status))
        fprintf(out, ", ended by signal %d (%s)", WTERMSIG(child->status), strsignal(WTERMSIG(child->status)));
    else if (child->status)
        fprintf(out, ", exit status %d", cli_child_status(child));
    fputc('\n', out);
}

void cli_print_profile(const cli_program_profile *profile, FILE *out) {
    print_summary(profile, out);
    for (uint32_t i = 0; i < profile->devices.count; i++)
        print_device(profile->devices.items[i], profile->has_counts, out);
    if (!profile->devices.count)
        fputs("Nothing ran on Sealevel's devices. Did the program choose another driver, or clear its environment?\n",
              out);
    else if (profile->has_counts)
        fputs("\nThese times include the counting. Without --metrics, kernels may be faster.\n", out);
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const sl_process_record *process = profile->processes.items[i]->record;
        if (process->error)
            fprintf(out, "Some records of process %u are missing: %s\n", process->pid, strerror((int)process->error));
    }
    fflush(out);
}
