/* A program built for one device: its variables, and the variants of its kernels, each compiled when first needed. */
#pragma once

#include "base/thread.h"
#include "core/build.h"
#include "core/device.h"

typedef struct {
    sl_refs refs;
    sl_device *device;
    sl_build *build;
    sl_arena arena;
    sl_program program; /* The build's. */
    sl_memory variables;
    struct sl_variants *variants; /* For each kernel. */
} sl_module;

/* Takes a reference to the build, which is an executable. */
sl_status sl_module_load(sl_device *device, sl_build *build, sl_module **out);
void sl_module_release(sl_module *module);

/* Gives null if there is no such kernel. */
const sl_kernel_info *sl_module_kernel(const sl_module *module, const char *name);

/* Finds or compiles a variant, which lasts as long as the module. Threads that need the same kernel wait for one
 * compile; a variant that exists is found without a lock. */
sl_status sl_module_binary(sl_module *module, const sl_kernel_info *kernel, const sl_variant *variant,
                           const sl_binary **out);
/* Of the variants for a group size, the one last asked for, or null. */
const sl_binary *sl_module_latest_binary(const sl_module *module, const sl_kernel_info *kernel,
                                         const uint32_t group_size[3]);
