#include "core/compiler_library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char path[PATH_MAX];

/* The driver may have been named through a link, or by a relative path that a later chdir would spoil. */
__attribute__((constructor)) static void find_compiler(void) {
    Dl_info self;
    char driver[PATH_MAX];
    if (dladdr(path, &self) && realpath(self.dli_fname, driver))
        (void)snprintf(path, sizeof path, "%s/libsealevel-compiler.so", dirname(driver));
}

sl_status sl_load_compiler(const sl_compiler **out) {
    static const sl_compiler *_Atomic loaded;
    *out = loaded;
    if (*out)
        return SL_OK;
    if (!*path)
        return sl_fail(SL_INTERNAL, "cannot find the folder that the driver was loaded from");
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    *out = library ? dlsym(library, "sealevel_compiler") : NULL;
    if (!*out)
        return sl_fail(SL_INTERNAL, "cannot load the compiler: %s", dlerror());
    loaded = *out;
    return SL_OK;
}
