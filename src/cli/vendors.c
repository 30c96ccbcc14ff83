/* Debian's OpenCL loader has no variable that adds a driver, only one that replaces its folder of them. So a driver is
 * added through a new folder that names the others too. */
#include "cli/vendors.h"

#include "base/hash.h"
#include "cli/cli.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef SL_LIST(const char *) library_list;

static bool is_icd_file(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".icd") == 0;
}

/* Its first line names a library. Loaders pass over a file that they cannot read. */
static void add_icd_file(library_list *libraries, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[PATH_MAX];
    if (fgets(line, sizeof line, file))
        SL_PUSH(&cli_arena, libraries, cli_format("%.*s", (int)strcspn(line, "\r\n"), line));
    fclose(file);
}

/* The loader takes a folder, an .icd file or a library. */
static void add_present(library_list *libraries, const char *vendors, const char *usual_folder) {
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

static const char *setting(const char *name, const char *unset) {
    const char *value = getenv(name);
    return value && *value ? value : unset;
}

/* Makes a new folder in `parent`, or gives null. */
static char *write_folder(const char *parent, const library_list *libraries) {
    char *folder = mkdtemp(cli_format("%s/sealevel-XXXXXX", parent));
    for (uint32_t i = 0; folder && i < libraries->count; i++) {
        FILE *file = fopen(cli_format("%s/%02u.icd", folder, i), "we");
        if (!file || (fprintf(file, "%s\n", libraries->items[i]) < 0) | fclose(file))
            return NULL;
    }
    return folder;
}

/* Named for its contents, so that it never changes under a program, and the next run finds it again. */
static const char *cached_folder(const library_list *libraries) {
    const char *cache = setting("XDG_CACHE_HOME", cli_format("%s/.cache", setting("HOME", "~")));
    if (*cache != '/')
        return NULL;
    sl_digest digest = {0};
    for (uint32_t i = 0; i < libraries->count; i++)
        digest = sl_digest_add(digest, libraries->items[i], strlen(libraries->items[i]));
    const char *parent = cli_format("%s/sealevel-vendors", cache),
               *folder = cli_format("%s/%016" PRIx64, parent, digest.low);
    if (access(cli_format("%s/00.icd", folder), R_OK) == 0)
        return folder;
    mkdir(cache, S_IRWXU);
    mkdir(parent, S_IRWXU);
    const char *draft = write_folder(parent, libraries);
    return draft && rename(draft, folder) == 0 ? folder : draft;
}

const char *cli_vendors_with(const char *driver) {
    const char *usual_folder = setting("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *vendors = setting("OCL_ICD_VENDORS", usual_folder);
    library_list libraries = {0};
    SL_PUSH(&cli_arena, &libraries, driver);
    add_present(&libraries, vendors, usual_folder);
    for (uint32_t i = 1; i < libraries.count; i++)
        if (strcmp(libraries.items[i], driver) == 0)
            return vendors;
    const char *folder = cached_folder(&libraries);
    if (!folder)
        folder = write_folder(setting("TMPDIR", P_tmpdir), &libraries);
    if (folder)
        return cli_format("%s/", folder); /* Older Khronos loaders need the slash. */
    warnx("no folder can be written, so OpenCL programs will find Sealevel and no other driver");
    return driver;
}
