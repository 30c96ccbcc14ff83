/* Where the parts of a Level Zero stack are. */
#pragma once

#include "cli/libraries.h"

/* The path of libsealevel.so, which exists and which the loader's list of drivers can hold. */
const char *cli_driver_path(void);

/* The folder of the loader that came with Sealevel, if the system's is older or missing. Otherwise NULL. */
const char *cli_newer_loader_folder(void);

/* Gives this process, and so its children, the variables of `sealevel env`. */
void cli_set_environment(void);
