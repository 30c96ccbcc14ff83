/* The command `profile`. */
#include "cli/profile/profile.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool metrics;
    const char *output, *json, *timeline, *roofline;
} choices;

static const struct argp_option options[] = {
    {"metrics", 'm', .doc = "Also count arithmetic, bytes, gathers and active lanes; kernels then run slower"},
    {"output", 'o', "FILE", .doc = "Write the tables there, and not to standard error"},
    {"json", 'j', "FILE", .doc = "Write all figures as JSON"},
    {"timeline", 't', "FILE", .doc = "Write a timeline, as JSON that Perfetto opens"},
    {"roofline", 'r', "FILE",
     .doc = "Draw the kernels against the device's measured limits, as SVG; implies --metrics"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state) {
    choices *chosen = state->input;
    switch (key) {
    case 'm': chosen->metrics = true; break;
    case 'o': chosen->output = cli_check_report_path(text, "--output"); break;
    case 'j': chosen->json = cli_check_report_path(text, "--json"); break;
    case 't': chosen->timeline = cli_check_report_path(text, "--timeline"); break;
    case 'r':
        chosen->roofline = cli_check_report_path(text, "--roofline");
        chosen->metrics = true;
        break;
    default: return cli_parse_program(key, state);
    }
    return 0;
}

static void check_paths_differ(const choices *chosen) {
    const char *const paths[] = {chosen->output, chosen->json, chosen->timeline, chosen->roofline};
    for (size_t i = 0; i < SL_COUNT(paths); i++)
        for (size_t j = 0; j < i; j++)
            if (paths[i] && paths[j] && strcmp(paths[i], paths[j]) == 0)
                errx(CLI_USAGE, "two reports cannot both go to %s", paths[i]);
}

static const char *setting_words(const choices *chosen) {
    const char *usual = getenv("SEALEVEL_PROFILE");
    const char *words = cli_format("%s%s%s", usual && cli_list_has(usual, ',', "perf") ? ",perf" : "",
                                   chosen->timeline ? ",timeline" : "", chosen->metrics ? ",metrics" : "");
    return *words ? words + 1 : words;
}

static void write_reports(const cli_program_profile *profile, const choices *chosen) {
    signal(SIGPIPE, SIG_IGN); /* A reader that has had enough of the tables must not cost the files. */
    FILE *tables = chosen->output ? cli_open_report(chosen->output) : stderr;
    cli_print_profile(profile, tables);
    if (chosen->json)
        cli_write_profile_json(profile, chosen->json);
    if (chosen->timeline)
        cli_write_timeline(profile, chosen->timeline);
    if (chosen->roofline)
        cli_write_roofline(profile, chosen->roofline);
    if (chosen->output)
        cli_close_report(tables, chosen->output);
}

int cli_profile(int argc, char **argv) {
    const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "-- PROGRAM [ARGUMENT...]",
        .doc = "Run a Level Zero, OpenCL or SYCL program, and show where its kernels and transfers spend their time.\v"
               "The processes that it starts are included. A FILE may be - for standard output. The exit status is the "
               "program's, as with 'sealevel exec'.",
    };
    choices chosen = {0};
    int first;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, &first, &chosen);
    check_paths_differ(&chosen);
    const cli_child child = cli_run_child(argv + first, "SEALEVEL_PROFILE", setting_words(&chosen));
    const cli_program_profile profile = cli_read_profile(&child, chosen.metrics);
    write_reports(&profile, &chosen);
    return cli_end_like(&child);
}
