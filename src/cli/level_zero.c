#include "cli/level_zero.h"

#include "cli/environment.h"

#include <dlfcn.h>
#include <stdlib.h>

cli_level_zero cli_ze;

static void *find(void *loader, const char *name) {
    void *function = dlsym(loader, name);
    if (!function)
        errx(CLI_FAILED, "the Level Zero loader lacks %s", name);
    return function;
}

static void open_loader(void) {
    if (setenv("ZE_ENABLE_ALT_DRIVERS", cli_driver_path(), true))
        err(CLI_FAILED, "setting ZE_ENABLE_ALT_DRIVERS");
    const char *folder = cli_newer_loader_folder();
    void *loader = dlopen(folder ? cli_format("%s/" CLI_LOADER_NAME, folder) : CLI_LOADER_NAME, RTLD_NOW);
    if (!loader)
        errx(CLI_FAILED, "no Level Zero loader (Debian's package is libze1): %s", dlerror());
#define FIND(name) cli_ze.name = (typeof(name) *)find(loader, #name);
    CLI_ZE_FUNCTIONS(FIND)
}

[[noreturn]] static void explain_no_device(void) {
    if (!dlopen(cli_driver_path(), RTLD_NOW))
        errx(CLI_FAILED, "cannot load the driver: %s", dlerror());
    const char *filter = getenv("SEALEVEL_DEVICES");
    errx(CLI_FAILED, "found no device%s; SEALEVEL_LOG=info tells more",
         filter && *filter ? cli_format(" of the kind '%s'", filter) : "");
}

void cli_ze_open(void) {
    open_loader();
    uint32_t drivers = 1;
    if (cli_ze.zeInit(0) || cli_ze.zeDriverGet(&drivers, &cli_ze.driver) || !drivers)
        explain_no_device();
    CLI_ZE(zeDeviceGet, cli_ze.driver, &cli_ze.device_count, NULL);
    if (!cli_ze.device_count)
        explain_no_device();
    cli_ze.devices = SL_NEW(&cli_arena, ze_device_handle_t, cli_ze.device_count);
    CLI_ZE(zeDeviceGet, cli_ze.driver, &cli_ze.device_count, cli_ze.devices);
}

/* Old loaders lack the entry point, so it comes from the driver by name. */
static const char *last_error(void) {
    void *describe = NULL;
    const char *text = NULL;
    if (!cli_ze.zeDriverGetExtensionFunctionAddress(cli_ze.driver, "zeDriverGetLastErrorDescription", &describe))
        ((typeof(zeDriverGetLastErrorDescription) *)describe)(cli_ze.driver, &text);
    return text && *text ? text : "failed";
}

void cli_ze_check(ze_result_t result, const char *function) {
    if (result != ZE_RESULT_SUCCESS)
        errx(CLI_FAILED, "%s (%s gave %#x)", last_error(), function, result);
}

ze_device_properties_t cli_device_properties(ze_device_handle_t device) {
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CLI_ZE(zeDeviceGetProperties, device, &properties);
    return properties;
}
