/* The command `check`. */
#include "cli/check/check.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

typedef struct {
    const char *output, *json;
    uint32_t ignored; /* A bit for each sl_finding_kind. */
} choices;

static const struct argp_option options[] = {
    {"ignore", 'i', "KINDS", .doc = "Leave out these kinds of report, such as leak,division-by-zero"},
    {"output", 'o', "FILE", .doc = "Write the reports there, and not to standard error"},
    {"json", 'j', "FILE", .doc = "Also write the reports as JSON"},
    {0},
};

static uint32_t parse_kind(const char *word) {
    const char *all = "";
    for (unsigned kind = 0; kind < SL_FOUND_KINDS; kind++) {
        if (strcmp(word, cli_finding_kinds[kind]) == 0)
            return 1U << kind;
        all = cli_format("%s%s%s", all, kind ? ", " : "", cli_finding_kinds[kind]);
    }
    errx(CLI_USAGE, "'%s' is not a kind of report; the kinds are %s", word, all);
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    choices *chosen = state->input;
    switch (key) {
    case 'i':
        for (const char *word; (word = strsep(&text, ","));)
            chosen->ignored |= parse_kind(word);
        break;
    case 'o': chosen->output = cli_check_report_path(text, "--output"); break;
    case 'j': chosen->json = cli_check_report_path(text, "--json"); break;
    default: return cli_parse_program(key, state);
    }
    return 0;
}

static void write_reports(const cli_verdict *verdict, const choices *chosen) {
    signal(SIGPIPE, SIG_IGN); /* A reader that has had enough must not cost the JSON, or the status. */
    FILE *file = chosen->output ? cli_open_report(chosen->output) : stderr;
    cli_print_verdict(verdict, file);
    if (chosen->json)
        cli_write_verdict(verdict, chosen->json);
    if (chosen->output)
        cli_close_report(file, chosen->output);
}

int cli_check(int argc, char **argv) {
    const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "-- PROGRAM [ARGUMENT...]",
        .doc = "Run a Level Zero, OpenCL or SYCL program on the CPU, and report the bugs in its kernels and in its use "
               "of the API.\vThe processes that it starts are included. A FILE may be - for standard output. The exit "
               "status is 1 if there is a report, and otherwise the program's.",
    };
    choices chosen = {0};
    int first;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, &first, &chosen);
    if (chosen.output && chosen.json && strcmp(chosen.output, chosen.json) == 0)
        errx(CLI_USAGE, "two reports cannot both go to %s", chosen.json);
    /* DPC++ would cut its allocations from larger ones, and the driver would see neither their bounds nor their end. */
    setenv("UR_L0_DISABLE_USM_ALLOCATOR", "1", false);
    const cli_child child = cli_run_child(argv + first, "SEALEVEL_CHECK", "");
    const cli_verdict verdict = cli_read_findings(&child, chosen.ignored);
    write_reports(&verdict, &chosen);
    bool clean = !verdict.findings.count && !verdict.incomplete;
    return clean || WIFSIGNALED(child.status) ? cli_end_like(&child) : CLI_FAILED;
}
