/* Chooses the command. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

SL_EXPORT const char *argp_program_version = "sealevel " SL_VERSION;

typedef struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

static const command commands[] = {
    {"demo", "Run a checked kernel on each device", cli_demo},
    {"devices", "List the devices", cli_devices},
    {"exec", "Run a program with Sealevel among its drivers", cli_exec},
    {"env", "Print the variables that exec sets, for a shell", cli_env},
    {"profile", "Run a program, and show where its kernels spend their time", cli_profile},
    {"check", "Run a program on the CPU, and report the bugs in its kernels", cli_check},
    {"run", "Run one kernel, and print its results and time", cli_run},
    {"compile", "Show what the compiler makes of a kernel", cli_compile},
    {"doctor", "Find what keeps Sealevel from working, and the fix", cli_doctor},
    {"cache", "Show or clear the kernel cache", cli_cache},
    {"register", "Let programs find Sealevel with no variable set", cli_register},
    {"unregister", "Undo 'sealevel register'", cli_unregister},
};

/* Stops at the first word that is no option, and leaves it and the rest to the command. */
static error_t parse_option(int key, [[maybe_unused]] char *text, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
    return ARGP_ERR_UNKNOWN;
}

/* As rows of argp's own, the commands would be sorted by name, and glibc would misplace a column. */
static const char *overview(void) {
    const char *text = "Run Level Zero, OpenCL and SYCL programs on x86-64 CPUs and NVIDIA GPUs.\n\nCommands:";
    for (size_t i = 0; i < SL_COUNT(commands); i++)
        text = cli_format("%s\n  %-12s%s", text, commands[i].name, commands[i].summary);
    return cli_format("%s\vEach command has its own --help.", text);
}

static int find_command_word(int argc, char **argv) {
    const struct argp parser = {.parser = parse_option, .args_doc = "COMMAND [ARGUMENT...]", .doc = overview()};
    int first;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, &first, NULL);
    return first;
}

int main(int argc, char **argv) {
    argp_err_exit_status = CLI_USAGE;
    const int first = find_command_word(argc, argv);
    for (const command *c = commands; first < argc && c < commands + SL_COUNT(commands); c++) {
        if (strcmp(c->name, argv[first]))
            continue;
        argv[first] = cli_format("sealevel %s", c->name);
        const int status = c->run(argc - first, argv + first);
        if (fflush(stdout) || ferror(stdout))
            err(CLI_FAILED, "cannot write the output");
        return status;
    }
    errx(CLI_USAGE, "'%s' is not a command; see 'sealevel --help'", first < argc ? argv[first] : "");
}
