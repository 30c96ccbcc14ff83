/* The command `doctor`. It tries each part for real, and takes the driver's own word for why one fails. */
#include "cli/doctor.h"

#include "base/settings.h"
#include "cli/libraries.h"
#include "compiler/portable/clang.h"
#include "core/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t problems;

void cli_report(cli_verdict verdict, const char *subject, const char *finding, const char *fix) {
    static const char *const words[] = {[CLI_FINE] = "ok", [CLI_NOTE] = "note", [CLI_PROBLEM] = "PROBLEM"};
    printf("%-9s%-12s%s\n", words[verdict], subject, finding);
    if (fix)
        printf("%21sfix: %s\n", "", fix);
    problems += verdict == CLI_PROBLEM;
}

static void examine_settings(void) {
    for (char **entry = environ; *entry; entry++) {
        const char *name = cli_format("%.*s", (int)strcspn(*entry, "="), *entry);
        if (strstr(name, "SEALEVEL_") == name && sl_check_setting(name) != SL_OK)
            cli_report(CLI_PROBLEM, "settings", sl_message(), "correct or unset it; 'man sealevel' lists the settings");
    }
}

/* Each of these may be meant, so it is only pointed out. */
static void examine_filters(void) {
    static const struct {
        const char *name, *effect;
    } filters[] = {
        {"SEALEVEL_DEVICES", "hides other kinds of device"},
        {"SEALEVEL_CPU_ISA", "hides a CPU that lacks those instructions"},
        {"CUDA_VISIBLE_DEVICES", "hides other NVIDIA GPUs"},
        {"ZE_AFFINITY_MASK", "hides other devices from Level Zero"},
        {"ONEAPI_DEVICE_SELECTOR", "hides other devices from SYCL"},
        {"SYCL_DEVICE_ALLOWLIST", "hides other devices from SYCL"},
    };
    for (size_t i = 0; i < SL_COUNT(filters); i++) {
        /* CUDA alone takes an empty value as a list of nothing. */
        const char *name = filters[i].name, *value = strstr(name, "CUDA") ? getenv(name) : cli_variable(name, NULL);
        if (value)
            cli_report(CLI_NOTE, "devices", cli_format("%s=%s %s", name, value, filters[i].effect),
                       cli_format("unset %s if a device is missing", name));
    }
}

/* Runs the demo in a process of its own, which a broken driver may end. Gives both of its streams. */
static char *run_demo(int *status) {
    FILE *output = popen(/* NOLINT(bugprone-command-processor,cert-env33-c): the command holds nothing from outside. */
                         cli_format("SEALEVEL_LOG=info exec /proc/%d/exe demo 2>&1", getpid()), "re");
    if (!output)
        err(CLI_FAILED, "starting the demo");
    char *text = "", line[2 * SL_MESSAGE_BYTES];
    while (fgets(line, sizeof line, output))
        text = cli_format("%s%s", text, line);
    *status = pclose(output);
    return text;
}

static bool has_nvidia_card(void) {
    glob_t devices;
    if (glob("/sys/bus/pci/devices/*/modalias", 0, NULL, &devices))
        return false;
    bool found = false;
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *ids = cli_read_file(devices.gl_pathv[i]).data;
        found |= strstr(ids, "v000010DE") && strstr(ids, "bc03"); /* The vendor, and the class of displays. */
    }
    globfree(&devices);
    return found;
}

static void explain_nvidia(const char *reason) {
    const bool no_driver = strstr(reason, "libcuda.so.1: cannot open");
    if (strstr(reason, "left out"))
        cli_report(CLI_NOTE, "NVIDIA", reason, NULL);
    else if (no_driver && !has_nvidia_card())
        cli_report(CLI_FINE, "NVIDIA", "no NVIDIA driver, and no card that needs one", NULL);
    else if (no_driver || strstr(reason, "too old"))
        cli_report(CLI_PROBLEM, "NVIDIA", reason,
                   "install NVIDIA's driver, 525 or later, with its libcuda.so.1; give a container the host's GPUs");
    else
        cli_report(has_nvidia_card() && !getenv("CUDA_VISIBLE_DEVICES") ? CLI_PROBLEM : CLI_NOTE, "NVIDIA", reason,
                   "see that 'nvidia-smi' works, and that you may open /dev/nvidia*; reboot after a driver upgrade");
}

static void examine_devices(void) {
    int status;
    const char *last = "", *logged = "";
    char *rest = run_demo(&status);
    for (const char *line; (line = strsep(&rest, "\n")) && rest;) {
        const bool is_log = strstr(line, "sealevel: ") == line;
        if (is_log && strstr(line, "NVIDIA GPU"))
            explain_nvidia(line + strlen("sealevel: "));
        else if (strstr(line, " is right"))
            cli_report(CLI_FINE, "devices", line, NULL);
        else
            *(is_log ? &logged : &last) = line;
    }
    if (status)
        cli_report(CLI_PROBLEM, "devices",
                   cli_format("the demo failed: %s",
                              WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : (*last ? last : logged)),
                   "mend what is listed above; 'SEALEVEL_LOG=info sealevel demo' tells more");
}

static void examine_clang(void) {
    static const char source[] = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }";
    sl_clang_output output = {.log = ""};
    const sl_status status =
        sl_run_clang(&(sl_text){.text = {source, sizeof source - 1}}, &(sl_options){0}, &cli_arena, &output);
    if (status == SL_OK)
        cli_report(CLI_FINE, "clang", "compiles OpenCL C", NULL);
    else
        cli_report(CLI_PROBLEM, "clang", cli_format("%s%s%s", sl_message(), *output.log ? ": " : "", output.log),
                   "install Debian's clang-22, and keep it on the PATH; SPIR-V works without it");
}

/* If the folder is missing, the nearest one above it must let it be made. */
static bool can_write_to(const char *folder) {
    char *path = cli_format("%s/sealevel-XXXXXX", folder);
    const int file = mkstemp(path);
    if (file < 0)
        return errno == ENOENT && access(folder, F_OK) != 0 && can_write_to(dirname(dirname(path)));
    unlink(path);
    const int error = posix_fallocate(file, 0, BUFSIZ);
    close(file);
    errno = error;
    return !error;
}

static void examine_cache(void) {
    const char *fix = "set XDG_CACHE_HOME to a folder of your own that has room; until then every run compiles";
    sl_cache_survey survey;
    if (!sl_settings()->cache_mib)
        cli_report(CLI_NOTE, "cache", "turned off, so every run compiles its kernels", "unset SEALEVEL_CACHE");
    else if (sl_survey_cache(false, &survey) != SL_OK)
        cli_report(CLI_PROBLEM, "cache", sl_message(), fix);
    else if (!can_write_to(survey.folder))
        cli_report(CLI_PROBLEM, "cache", cli_format("cannot write to %s: %s", survey.folder, strerror(errno)), fix);
    else
        cli_report(CLI_FINE, "cache", cli_format("%s holds %s", survey.folder, cli_format_bytes(survey.bytes)), NULL);
}

static void examine_driver(void) {
    const char *driver = cli_library_path(CLI_DRIVER_NAME), *compiler = cli_library_path("sealevel-compiler");
    if (!dlopen(driver, RTLD_NOW) || !dlopen(cli_library_path("libsealevel-compiler.so"), RTLD_NOW))
        cli_report(CLI_PROBLEM, "driver", dlerror(), "install the library that is named, or Sealevel again");
    else if (access(compiler, X_OK) != 0)
        cli_report(CLI_PROBLEM, "driver", cli_format("cannot run %s: %s", compiler, strerror(errno)),
                   "install Sealevel again");
    else
        cli_report(CLI_FINE, "driver", cli_format("Sealevel " SL_VERSION ", %s", driver), NULL);
}

int cli_doctor(int argc, char **argv) {
    const struct argp parser = {
        .doc = "Find what keeps Sealevel from working here, and say how to mend it.\v"
               "It tries the driver, the loaders, each device, clang and the kernel cache. The exit status is 1 if it "
               "finds a problem. A note is something that may be as you want it.",
    };
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    examine_driver();
    if (problems)
        return CLI_FAILED;
    examine_settings();
    cli_examine_level_zero();
    cli_examine_opencl();
    examine_filters();
    examine_devices();
    examine_clang();
    examine_cache();
    return problems ? CLI_FAILED : 0;
}
