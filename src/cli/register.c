/* The commands `register` and `unregister`.
 *
 * OpenCL has a folder in which each driver leaves a file. Level Zero has none: its loader only opens a few names, all
 * of them Intel's. So Sealevel borrows one that is out of use, by a link in the folder that the dynamic linker tries
 * last. A real driver of that name wins wherever and whenever it is installed. */
#include "cli/register.h"

#include "cli/environment.h"
#include "cli/libraries.h"
#include "cli/vendors.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The former name of Intel's NPU driver, which old loaders try too, and the driver of its older GPUs. */
static const char *const spare_names[] = {"libze_intel_vpu.so.1", "libze_intel_gpu_legacy1.so.1"};

typedef struct {
    const char *root;   /* Stands before each path that is touched. Empty for the running system. */
    const char *driver; /* As it is named inside the root. */
    bool level_zero;
} target;

const char *cli_registered_level_zero_name(void) {
    for (size_t i = 0; i < SL_COUNT(spare_names); i++)
        if (cli_leads_to_sealevel(spare_names[i]))
            return spare_names[i];
    return NULL;
}

static char *icd_path(const target *to) {
    return cli_format("%s" CLI_VENDORS_FOLDER "/sealevel.icd", to->root);
}

static char *library_path(const target *to, const char *name) {
    return cli_format("%s%s/%s", to->root, cli_last_library_folder(), name);
}

static const char *read_link(const char *path) {
    char text[PATH_MAX];
    const ssize_t length = readlink(path, text, sizeof text);
    return length < 0 ? NULL : cli_format("%.*s", (int)length, text);
}

[[noreturn]] static void cannot_change(const char *path) {
    errx(CLI_FAILED, "%s: %s%s", path, strerror(errno), errno == EACCES ? "; this needs root" : "");
}

/* An entry may be changed if it names this copy of Sealevel, or one that has been moved or deleted. */
static bool is_ours(const target *to, const char *named) {
    return cli_names_sealevel(named) &&
           (strcmp(named, to->driver) == 0 || access(cli_format("%s%s", to->root, named), F_OK) != 0);
}

/* Readies the path for a new entry. `named` is the library that the present one names, if any. */
static void make_room(const target *to, char *path, const char *named) {
    struct stat info;
    if (lstat(path, &info) == 0 && !is_ours(to, named))
        errx(CLI_FAILED, "%s belongs to %s, and stays as it is", path,
             cli_names_sealevel(named) ? cli_format("another copy of Sealevel, %s", named) : "something else");
    for (char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(cli_format("%.*s", (int)(slash - path), path), ACCESSPERMS);
    if (unlink(path) && errno != ENOENT)
        cannot_change(path);
}

static void register_opencl(const target *to) {
    char *path = icd_path(to);
    make_room(to, path, cli_read_icd_file(path));
    FILE *file = fopen(path, "wxe");
    if (!file || (fprintf(file, "%s\n", to->driver) < 0) | fclose(file))
        cannot_change(path);
    printf("OpenCL: %s\n", path);
}

/* A loader holds the names that it tries as plain text. */
static const char *choose_name(void) {
    const char *loader = cli_find_library(CLI_LOADER_NAME);
    if (!loader)
        errx(CLI_FAILED, "the system has no Level Zero loader; Debian's package is libze1");
    const sl_span code = cli_read_file(loader);
    for (size_t i = 0; i < SL_COUNT(spare_names); i++) {
        const char *name = spare_names[i], *holder = cli_find_library(name);
        if (memmem(code.data, code.size, name, strlen(name)) && (!holder || cli_names_sealevel(holder)))
            return name;
    }
    errx(CLI_FAILED, "Intel's drivers hold every name that %s tries; use 'sealevel exec'", loader);
}

static void register_level_zero(const target *to) {
    const char *present = cli_registered_level_zero_name();
    char *path = library_path(to, present ? present : choose_name());
    make_room(to, path, read_link(path));
    if (symlink(to->driver, path))
        cannot_change(path);
    printf("Level Zero: %s\n", path);
}

static void remove_entry(const char *path) {
    if (unlink(path))
        cannot_change(path);
    printf("removed %s\n", path);
}

static void unregister_opencl(const target *to) {
    char *path = icd_path(to);
    if (!is_ours(to, cli_read_icd_file(path)))
        return;
    remove_entry(path);
    /* These two go only if they are empty. */
    rmdir(dirname(path));
    rmdir(dirname(path));
}

static void unregister_level_zero(const target *to, const char *name) {
    const char *path = library_path(to, name);
    if (!is_ours(to, read_link(path)))
        return;
    remove_entry(path);
    /* On meeting the link, ldconfig adds another beside it under the driver's own name. */
    const char *twin = library_path(to, CLI_DRIVER_NAME), *named = read_link(twin);
    if (named && strcmp(named, name) == 0)
        remove_entry(twin);
}

enum { OPTION_LEVEL_ZERO = 0x100, OPTION_ROOT };

/* `unregister` takes all but the first. */
static const struct argp_option option_table[] = {
    {"level-zero", OPTION_LEVEL_ZERO,
     .doc = "Also register for Level Zero, under a name that Intel's drivers leave free"},
    {"root", OPTION_ROOT, "FOLDER", .doc = "Change the system whose files are under this folder, as for a package"},
    {0},
};

static void set_root(target *to, const char *folder) {
    char root[PATH_MAX];
    if (!realpath(folder, root))
        err(CLI_FAILED, "%s", folder);
    to->root = strcmp(root, "/") ? cli_format("%s", root) : "";
    const size_t length = strlen(to->root);
    if (strncmp(to->driver, to->root, length) == 0 && to->driver[length] == '/')
        to->driver += length;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    target *to = state->input;
    switch (key) {
    case OPTION_LEVEL_ZERO: to->level_zero = true; break;
    case OPTION_ROOT: to->root = text; break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static target parse_target(int argc, char **argv, const struct argp_option *options, const char *help) {
    target to = {.root = "/"};
    argp_parse(&(struct argp){options, parse_option, .doc = help}, argc, argv, 0, NULL, &to);
    to.driver = cli_driver_path();
    set_root(&to, to.root);
    return to;
}

int cli_register(int argc, char **argv) {
    const target to = parse_target(argc, argv, option_table,
                                   "Let OpenCL programs find this copy of Sealevel with no variable set.\v"
                                   "This needs root. It never replaces or hides another driver.");
    umask(S_IWGRP | S_IWOTH); /* Every user must be able to read the entries. */
    register_opencl(&to);
    if (to.level_zero)
        register_level_zero(&to);
    return 0;
}

int cli_unregister(int argc, char **argv) {
    const target to =
        parse_target(argc, argv, option_table + 1,
                     "Undo 'sealevel register', for both APIs.\v"
                     "This needs root. The entries of other drivers, and of other copies of Sealevel that "
                     "still exist, stay.");
    unregister_opencl(&to);
    for (size_t i = 0; i < SL_COUNT(spare_names); i++)
        unregister_level_zero(&to, spare_names[i]);
    return 0;
}
