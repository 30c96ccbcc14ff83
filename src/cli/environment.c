/* The commands `exec` and `env`: the variables under which an unmodified program finds Sealevel. */
#include "cli/environment.h"

#include "cli/child.h"
#include "cli/vendors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name, *value;
} variable;

typedef SL_LIST(variable) variable_list;

const char *cli_driver_path(void) {
    const char *path = cli_library_path(CLI_DRIVER_NAME);
    if (access(path, R_OK))
        err(CLI_FAILED, "cannot read the driver, %s", path);
    if (strpbrk(path, ",:;"))
        errx(CLI_FAILED, "%s: a comma, colon or semicolon would split this path in two; move Sealevel elsewhere", path);
    return path;
}

const char *cli_newer_loader_folder(void) {
    const char *ours = cli_loader_release(cli_library_path("loader/" CLI_LOADER_NAME));
    const char *systems = cli_loader_release(cli_find_library(CLI_LOADER_NAME));
    return strverscmp(ours, systems) > 0 ? cli_library_path("loader") : NULL;
}

/* What the loader looks for by itself, until ZE_ENABLE_ALT_DRIVERS replaces its list. It skips those that are absent.
 * A name that a registered Sealevel has borrowed would show each device twice. */
static const char *usual_drivers(void) {
    static const char *const names[] = {"libze_intel_gpu.so.1", "libze_intel_gpu_legacy1.so.1", "libze_intel_vpu.so.1",
                                        "libze_intel_npu.so.1"};
    const char *list = NULL;
    for (size_t i = 0; i < SL_COUNT(names); i++)
        if (!cli_leads_to_sealevel(names[i]))
            list = list ? cli_format("%s,%s", list, names[i]) : names[i];
    return list;
}

/* Puts an item at the head of a variable's list, unless the user's own list has it. */
static variable with_item(const char *name, const char *item, char separator, const char *unset) {
    const char *list = cli_variable(name, unset);
    if (!list)
        return (variable){name, item};
    return (variable){name, cli_list_has(list, separator, item) ? list : cli_format("%s%c%s", item, separator, list)};
}

static variable_list variables(void) {
    variable_list list = {0};
    SL_PUSH(&cli_arena, &list, with_item("ZE_ENABLE_ALT_DRIVERS", cli_driver_path(), ',', usual_drivers()));
    SL_PUSH(&cli_arena, &list, (variable){"OCL_ICD_VENDORS", cli_vendors_with(cli_driver_path())});
    /* Intel's SYCL ships an allow list that hides other vendors' devices, and any value here replaces it. */
    const char *allowed = getenv("SYCL_DEVICE_ALLOWLIST");
    SL_PUSH(&cli_arena, &list, (variable){"SYCL_DEVICE_ALLOWLIST", allowed ? allowed : ""});
    const char *loader = cli_newer_loader_folder();
    if (loader)
        SL_PUSH(&cli_arena, &list, with_item("LD_LIBRARY_PATH", loader, ':', NULL));
    return list;
}

void cli_set_environment(void) {
    const variable_list list = variables();
    for (uint32_t i = 0; i < list.count; i++)
        if (setenv(list.items[i].name, list.items[i].value, true))
            err(CLI_FAILED, "setting %s", list.items[i].name);
}

static error_t parse_exec_option(int key, [[maybe_unused]] char *text, struct argp_state *state) {
    return cli_parse_program(key, state);
}

int cli_exec(int argc, char **argv) {
    const struct argp parser = {
        .parser = parse_exec_option,
        .args_doc = "-- PROGRAM [ARGUMENT...]",
        .doc = "Run a Level Zero or OpenCL program with Sealevel among its drivers.\vOther drivers stay visible. "
               "'sealevel env' shows what is set. The exit status is the program's, or 127 if it is not found, "
               "or 126 if it cannot be run.",
    };
    int first;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, &first, NULL);
    cli_set_environment();
    execvp(argv[first], argv + first);
    err(errno == ENOENT ? 127 : 126, "%s", argv[first]);
}

static void print_export(variable v) {
    printf("export %s='", v.name);
    for (const char *c = v.value; *c; c++)
        if (*c == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*c);
    puts("'");
}

int cli_env(int argc, char **argv) {
    const struct argp parser = {
        .doc = "Print the variables that 'sealevel exec' sets, as commands for a POSIX shell.\v"
               "To give them to every program in this shell: eval \"$(sealevel env)\"",
    };
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    const variable_list list = variables();
    for (uint32_t i = 0; i < list.count; i++)
        print_export(list.items[i]);
    return 0;
}
