/* The command `run`: its options, and the results that it prints. */
#include "cli/argument.h"
#include "cli/launch.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t index;
    const char *path;
} saving;

typedef struct {
    cli_kernel kernel;
    cli_launch launch;
    cli_words arguments;
    SL_LIST(saving) savings;
    const char *device, *print;
    uint64_t limit;
    uint32_t seed;
} run_options;

enum { OPTION_OFFSET = 0x100, OPTION_LIMIT, OPTION_SAVE, OPTION_SEED };

static const struct argp_option option_table[] = {
    {"global", 'g', "X[,Y[,Z]]", .doc = "Work-items in the whole launch (required)"},
    {"offset", OPTION_OFFSET, "X[,Y[,Z]]", .doc = "The first global id"},
    {"device", 'd', "DEVICE", .doc = "cpu, cuda, or a number from 'sealevel devices' (default: 0)"},
    {"repeat", 'r', "N", .doc = "Launch N times on the same input, and give the median time"},
    {"print", 'p', "WHICH", .doc = "The buffers to print: changed (the default), all or none"},
    {"limit", OPTION_LIMIT, "N", .doc = "Print N elements of a buffer, or all if N is 0 (default: 32)"},
    {"save", OPTION_SAVE, "N=FILE", .doc = "Write the buffer of argument N, counted from 0, as raw bytes"},
    {"seed", OPTION_SEED, "N", .doc = "Start random values from another seed"},
    {0},
};

static const char help[] =
    "Run one kernel from a file of SPIR-V, or of OpenCL C if its name ends in .cl. Results go to standard output and "
    "times to standard error.\v"
    "Each ARGUMENT is TYPE[:COUNT][=VALUES], with a type such as uint or float4:\n"
    "  int=-3  float2=1,0.5       a scalar or a vector\n"
    "  float                      a buffer of zeros, one for each work-item\n"
    "  float:256                  256 zeros, or that much local memory\n"
    "  int=3,1,4                  a buffer of these numbers\n"
    "  int=fill:7                 one value, or a list of them, over and over\n"
    "  int=range[:START[:STEP]]   0, 1, 2 and so on\n"
    "  float=random[:LOW:HIGH]    from LOW to just below HIGH\n"
    "  float=text:FILE            numbers with white space between them\n"
    "  float=raw:FILE             the file's bytes\n"
    "  null                       a null pointer\n\n"
    "Example: sealevel run saxpy.cl -g 8 float=fill:1 float=range float=0.5";

static saving parse_saving(const char *text) {
    char *path = cli_format("%s", text);
    const char *index = strsep(&path, "=");
    if (!path)
        errx(CLI_USAGE, "--save: write N=FILE, not '%s'", text);
    return (saving){cli_parse_count(index, 0, UINT32_MAX, "--save"), path};
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    run_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &options->kernel; break;
    case 'g': cli_parse_sizes(text, 1, "--global", options->launch.global_size); break;
    case OPTION_OFFSET: cli_parse_sizes(text, 0, "--offset", options->launch.offset); break;
    case 'd': options->device = text; break;
    case 'r': options->launch.repeats = cli_parse_count(text, 1, 1000000, "--repeat"); break;
    case 'p':
        if (!cli_list_has("changed all none", ' ', text))
            argp_error(state, "--print takes changed, all or none");
        options->print = text;
        break;
    case OPTION_LIMIT: options->limit = cli_parse_count(text, 0, UINT64_MAX, "--limit"); break;
    case OPTION_SAVE: SL_PUSH(&cli_arena, &options->savings, parse_saving(text)); break;
    case OPTION_SEED: options->seed = cli_parse_count(text, 0, UINT32_MAX, "--seed"); break;
    case ARGP_KEY_ARG:
        if (!options->kernel.path)
            return ARGP_ERR_UNKNOWN;
        SL_PUSH(&cli_arena, &options->arguments, text);
        break;
    case ARGP_KEY_END:
        if (!options->launch.global_size[0])
            argp_error(state, "give the number of work-items with --global");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const cli_array *parse_arguments(const run_options *options) {
    const sl_kernel_info *info = options->kernel.info;
    if (options->arguments.count != info->arg_count)
        errx(CLI_USAGE, "%s takes %u argument%s, not %u", cli_describe_kernel(info), info->arg_count,
             info->arg_count == 1 ? "" : "s", options->arguments.count);
    const uint32_t *global = options->launch.global_size;
    uint64_t work_items;
    if (__builtin_mul_overflow((uint64_t)global[0] * global[1], global[2], &work_items))
        errx(CLI_USAGE, "--global: %s is too many work-items", cli_format_sizes(global));
    cli_array *arrays = SL_NEW(&cli_arena, cli_array, info->arg_count);
    for (uint32_t i = 0; i < info->arg_count; i++)
        arrays[i] = cli_parse_argument(
            &(cli_argument_request){&info->args[i], i, options->arguments.items[i], work_items, options->seed});
    return arrays;
}

static void check_savings(const run_options *options) {
    const sl_kernel_info *info = options->kernel.info;
    for (uint32_t i = 0; i < options->savings.count; i++) {
        const uint32_t index = options->savings.items[i].index;
        if (index >= info->arg_count || info->args[index].kind != SL_ARG_GLOBAL ||
            !options->launch.arguments[index].count)
            errx(CLI_USAGE, "--save: argument %u of %s is no global buffer", index, cli_describe_kernel(info));
    }
}

static ze_device_handle_t choose_device(const char *name) {
    const bool is_kind = cli_list_has("cpu cuda", ' ', name);
    if (is_kind && setenv("SEALEVEL_DEVICES", name, true))
        err(CLI_FAILED, "setting SEALEVEL_DEVICES");
    cli_ze_open();
    const char *what = "--device takes cpu, cuda or a device's number";
    return cli_ze.devices[is_kind ? 0 : cli_parse_count(name, 0, cli_ze.device_count - 1, what)];
}

static void print_buffers(const run_options *options, const cli_array *buffers) {
    const sl_kernel_info *info = options->kernel.info;
    const bool all = !strcmp(options->print, "all");
    bool printed = false;
    for (uint32_t i = 0; i < info->arg_count; i++) {
        if (!buffers[i].count)
            continue;
        const sl_span after = cli_array_bytes(&buffers[i]);
        if (!all && !memcmp(after.data, options->launch.arguments[i].data, after.size))
            continue;
        printf("%s =", *info->args[i].name ? info->args[i].name : cli_format("arg%u", i));
        cli_print_array(&buffers[i], options->limit ? options->limit : SIZE_MAX);
        putchar('\n');
        printed = true;
    }
    if (!printed && !all)
        warnx("the kernel changed no buffer");
}

static void print_times(const cli_launch *launch, const cli_outcome *outcome) {
    fflush(stdout);
    fprintf(stderr, "%s, groups of %s: built in %.1f ms, ran in %.3f ms%s\n",
            cli_device_properties(launch->device).name, cli_format_sizes(outcome->group_size), outcome->build_ms,
            outcome->median_ms, launch->repeats > 1 ? cli_format(" (median of %u)", launch->repeats) : "");
}

int cli_run(int argc, char **argv) {
    run_options options = {.device = "0", .print = "changed", .limit = 32};
    options.launch = (cli_launch){.kernel = &options.kernel, .repeats = 1};
    const struct argp parser = {option_table, parse_option, "FILE [ARGUMENT...]", help, .children = cli_kernel_options};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    options.launch.device = choose_device(options.device);
    cli_load_kernel(&options.kernel);
    options.launch.arguments = parse_arguments(&options);
    check_savings(&options);

    const cli_outcome outcome = cli_launch_kernel(&options.launch);
    for (uint32_t i = 0; i < options.savings.count; i++) {
        const saving *s = &options.savings.items[i];
        cli_write_file(s->path, cli_array_bytes(&outcome.buffers[s->index]));
    }
    if (strcmp(options.print, "none"))
        print_buffers(&options, outcome.buffers);
    print_times(&options.launch, &outcome);
    return 0;
}
