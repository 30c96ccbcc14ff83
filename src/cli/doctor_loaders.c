/* Whether the loaders will find Sealevel, under `sealevel exec` and without it. */
#include "cli/doctor.h"
#include "cli/environment.h"
#include "cli/libraries.h"
#include "cli/register.h"
#include "cli/vendors.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEVEL_ZERO "Level Zero"
#define OPENCL "OpenCL"
#define USE_EXEC "start programs with 'sealevel exec --'"

/* SYCL, gozel and other current clients start with this call. */
static bool has_current_loader(void) {
    void *loader = dlopen(CLI_LOADER_NAME, RTLD_LAZY);
    return loader && dlsym(loader, "zeInitDrivers");
}

static void examine_level_zero_loader(void) {
    const char *path = cli_find_library(CLI_LOADER_NAME), *release = cli_loader_release(path);
    if (has_current_loader()) {
        cli_report(CLI_FINE, LEVEL_ZERO, cli_format("the system's loader is %s", release), NULL);
        return;
    }
    const char *finding = path ? cli_format("the system's loader, %s, is too old for SYCL and gozel", release)
                               : "the system has no loader";
    const char *ours = cli_loader_release(cli_library_path("loader/" CLI_LOADER_NAME));
    if (cli_newer_loader_folder())
        cli_report(CLI_NOTE, LEVEL_ZERO, finding, cli_format(USE_EXEC ", which brings loader %s", ours));
    else
        cli_report(CLI_PROBLEM, LEVEL_ZERO, finding,
                   "install Debian 13's libze1 or conda-forge's level-zero, and put it on the library path");
}

static void examine_level_zero_drivers(void) {
    const char *list = cli_variable("ZE_ENABLE_ALT_DRIVERS", NULL), *name = cli_registered_level_zero_name();
    if (list && cli_list_has(list, ',', cli_driver_path()))
        cli_report(CLI_FINE, LEVEL_ZERO, "ZE_ENABLE_ALT_DRIVERS names Sealevel", NULL);
    else if (list)
        cli_report(CLI_NOTE, LEVEL_ZERO, "ZE_ENABLE_ALT_DRIVERS hides this Sealevel", USE_EXEC ", which adds it");
    else if (name)
        cli_report(CLI_FINE, LEVEL_ZERO, cli_format("%s is registered as %s", cli_find_library(name), name), NULL);
    else
        cli_report(CLI_NOTE, LEVEL_ZERO, "Sealevel is not registered",
                   USE_EXEC ", or run 'sealevel register --level-zero' as root");
}

void cli_examine_level_zero(void) {
    examine_level_zero_loader();
    examine_level_zero_drivers();
}

/* The copy of Sealevel that the OpenCL loader is told of: this one for choice, or none. */
static const char *listed_copy(void) {
    const cli_words drivers = cli_opencl_drivers();
    const char *found = NULL;
    for (uint32_t i = 0; i < drivers.count; i++)
        if (cli_names_sealevel(drivers.items[i]) && (!found || strcmp(drivers.items[i], cli_driver_path()) == 0))
            found = drivers.items[i];
    return found;
}

void cli_examine_opencl(void) {
    if (!cli_find_library("libOpenCL.so.1"))
        cli_report(CLI_PROBLEM, OPENCL, "the system has no loader", "install Debian's ocl-icd-libopencl1");
    const char *copy = listed_copy();
    if (!copy && cli_variable("OCL_ICD_VENDORS", NULL))
        cli_report(CLI_NOTE, OPENCL, "OCL_ICD_VENDORS hides Sealevel", USE_EXEC ", which adds it");
    else if (!copy)
        cli_report(CLI_NOTE, OPENCL, "Sealevel is not registered", USE_EXEC ", or run 'sealevel register' as root");
    else if (strcmp(copy, cli_driver_path()) == 0)
        cli_report(CLI_FINE, OPENCL, "the loader lists Sealevel", NULL);
    else if (cli_find_library(copy))
        cli_report(CLI_NOTE, OPENCL, cli_format("the loader lists another copy, %s", copy), USE_EXEC " for this one");
    else
        cli_report(CLI_PROBLEM, OPENCL, cli_format("the loader lists %s, which is gone or damaged", copy),
                   "run 'sealevel register' as root");
}
