/* What the dynamic linker finds by name. */
#pragma once

#include "cli/cli.h"

#define CLI_DRIVER_NAME "libsealevel.so"
#define CLI_LOADER_NAME "libze_loader.so.1"

/* The file, with links followed, that opening this name gives. NULL if there is none or it does not load. */
const char *cli_find_library(const char *name);

/* The last of the folders in which the dynamic linker looks. */
const char *cli_last_library_folder(void);

/* Whether a path or a bare name is that of some copy of the driver. */
bool cli_names_sealevel(const char *path);

/* Whether opening this name gives some copy of the driver. Another driver is loaded only if it competes with one. */
bool cli_leads_to_sealevel(const char *name);

/* A loader's links end at a file that is named for its release. This gives the 1.8.12 of libze_loader.so.1.8.12, or an
 * empty text if `path` is null or leads nowhere. */
const char *cli_loader_release(const char *path);
