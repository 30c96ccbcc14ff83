/* Debian's OpenCL loader has no variable that adds a driver, only one that replaces its folder of them. So a driver is
 * added through a new folder that names the others too. */
#include "cli/vendors.h"

#include "base/file.h"
#include "base/hash.h"
#include "cli/libraries.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_icd_file(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".icd") == 0;
}

const char *cli_read_icd_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char line[PATH_MAX];
    const char *library = fgets(line, sizeof line, file) ? cli_format("%.*s", (int)strcspn(line, "\r\n"), line) : NULL;
    fclose(file);
    return library;
}

/* Loaders pass over a file that they cannot read. */
static void add_icd_file(cli_words *libraries, const char *path) {
    const char *library = cli_read_icd_file(path);
    if (library)
        SL_PUSH(&cli_arena, libraries, library);
}

/* The loader takes a folder, an .icd file or a library. */
static void add_present(cli_words *libraries, const char *vendors, const char *usual_folder) {
    struct dirent **entries;
    int count = scandir(vendors, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (is_icd_file(entries[i]->d_name))
            add_icd_file(libraries, cli_format("%s/%s", vendors, entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0) {
        free((void *)entries);
    } else if (is_icd_file(vendors)) {
        const char *usual = cli_format("%s/%s", usual_folder, vendors);
        add_icd_file(libraries, !strchr(vendors, '/') && access(usual, R_OK) == 0 ? usual : vendors);
    } else if (vendors != usual_folder) {
        SL_PUSH(&cli_arena, libraries, vendors);
    }
}

static const char *usual_vendors(void) {
    return cli_variable("OPENCL_VENDOR_PATH", CLI_VENDORS_FOLDER);
}

static const char *present_vendors(void) {
    return cli_variable("OCL_ICD_VENDORS", usual_vendors());
}

cli_words cli_opencl_drivers(void) {
    cli_words libraries = {0};
    add_present(&libraries, present_vendors(), usual_vendors());
    return libraries;
}

/* Makes a new folder in `parent`, or gives null. */
static char *write_folder(const char *parent, const cli_words *libraries) {
    char *folder = mkdtemp(cli_format("%s/sealevel-XXXXXX", parent));
    for (uint32_t i = 0; folder && i < libraries->count; i++) {
        FILE *file = fopen(cli_format("%s/%02u.icd", folder, i), "we");
        if (!file || (fprintf(file, "%s\n", libraries->items[i]) < 0) | fclose(file))
            return NULL;
    }
    return folder;
}

/* Named for its contents, so that it never changes under a program, and the next run finds it again. */
static const char *cached_folder(const cli_words *libraries) {
    const char *cache = cli_variable("XDG_CACHE_HOME", cli_format("%s/.cache", cli_variable("HOME", "~")));
    char *parent = cli_format("%s/sealevel-vendors", cache);
    /* Whoever can write there chooses the libraries that the program loads. */
    if (*cache != '/' || !sl_make_private_folder(parent))
        return NULL;
    sl_digest digest = {0};
    for (uint32_t i = 0; i < libraries->count; i++)
        digest = sl_digest_add(digest, libraries->items[i], strlen(libraries->items[i]));
    const char *folder = cli_format("%s/%016" PRIx64, parent, digest.low);
    if (access(cli_format("%s/00.icd", folder), R_OK) == 0)
        return folder;
    const char *draft = write_folder(parent, libraries);
    return draft && rename(draft, folder) == 0 ? folder : draft;
}

const char *cli_vendors_with(const char *driver) {
    const cli_words present = cli_opencl_drivers();
    cli_words libraries = {0};
    SL_PUSH(&cli_arena, &libraries, driver);
    bool listed = false;
    for (uint32_t i = 0; i < present.count; i++) {
        listed |= strcmp(present.items[i], driver) == 0;
        if (!cli_names_sealevel(present.items[i]))
            SL_PUSH(&cli_arena, &libraries, present.items[i]);
    }
    if (listed && libraries.count == present.count)
        return present_vendors();
    const char *folder = cached_folder(&libraries);
    if (!folder)
        folder = write_folder(cli_variable("TMPDIR", P_tmpdir), &libraries);
    if (folder)
        return cli_format("%s/", folder); /* Older Khronos loaders need the slash. */
    warnx("no folder can be written, so OpenCL programs will find Sealevel and no other driver");
    return driver;
}
