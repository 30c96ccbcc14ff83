#include "cli/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char *real_path(const char *path) {
    char target[PATH_MAX];
    return path && realpath(path, target) ? cli_format("%s", target) : NULL;
}

const char *cli_find_library(const char *name) {
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return NULL;
    const struct link_map *map;
    const char *path = dlinfo(library, RTLD_DI_LINKMAP, &map) ? NULL : real_path(map->l_name);
    dlclose(library);
    return path;
}

/* LD_LIBRARY_PATH and the system's own folders, in order. The linker's cache is asked between the two. */
static const Dl_serinfo *library_folders(void) {
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size))
        errx(CLI_FAILED, "%s", dlerror());
    Dl_serinfo *folders = sl_arena_alloc(&cli_arena, 1, size.dls_size + sizeof size);
    *folders = size;
    dlinfo(self, RTLD_DI_SERINFO, folders);
    return folders;
}

const char *cli_last_library_folder(void) {
    const Dl_serinfo *folders = library_folders();
    return folders->dls_serpath[folders->dls_cnt - 1].dls_name;
}

bool cli_names_sealevel(const char *path) {
    return path && strcmp(basename(path), CLI_DRIVER_NAME) == 0;
}

bool cli_leads_to_sealevel(const char *name) {
    const Dl_serinfo *folders = library_folders();
    for (unsigned i = 0; i < folders->dls_cnt; i++)
        if (cli_names_sealevel(real_path(cli_format("%s/%s", folders->dls_serpath[i].dls_name, name))))
            return cli_names_sealevel(cli_find_library(name));
    return false;
}

const char *cli_loader_release(const char *path) {
    const char *file = real_path(path);
    const char *suffix = file ? strstr(basename(file), ".so.") : NULL;
    return suffix ? suffix + strlen(".so.") : "";
}
