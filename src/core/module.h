/* A program built for one device: its variables, and the variants of its kernels, each compiled when first needed. */
#pragma once

#include "base/thread.h"
#include "core/build.h"
#include "core/device.h"

typedef struct sl_module {
    sl_refs refs;
    sl_device *device;
    sl_build *build;
    sl_arena arena;
    sl_program program; /* The build's. */
    sl_memory variables;
    struct sl_variants *variants; /* For each kernel. */
    /* Of a module that link.c has joined from others, which it holds. */
    struct sl_module **parts;
    const sl_unit *units;
    uint32_t part_count;
    sl_arena link_arena;
} sl_module;

/* Takes a reference to the build, which is an executable. */
sl_status sl_module_load(sl_device *device, sl_build *build, sl_module **out);
/* The same for a program that may have imports. Its kernels cannot run if it has. */
sl_status sl_module_open(sl_device *device, sl_build *build, sl_module **out);
void sl_module_release(sl_module *module);

/* Gives null if there is no such kernel. */
const sl_kernel_info *sl_module_kernel(const sl_module *module, const char *name);

/* What has this link name, or null. */
const sl_symbol *sl_module_symbol(const sl_module *module, const char *name);
/* The variable that the host knows by this name, or null. It may be an import. */
const sl_symbol *sl_module_variable(const sl_module *module, const char *name);

/* Finds or compiles a variant, which lasts as long as the module. Threads that need the same kernel wait for one
 * compile; a variant that exists is found without a lock. */
sl_status sl_module_binary(sl_module *module, const sl_kernel_info *kernel, const sl_variant *variant,
                           const sl_binary **out);
/* Compiles a variant anew, with facts. It too lasts as long as the module, but only the caller knows of it. */
sl_status sl_module_add_binary(sl_module *module, sl_binary wanted, const sl_facts *facts, const sl_binary **out);
/* Of the variants for a group size, the one last asked for, or null. */
const sl_binary *sl_module_latest_binary(const sl_module *module, const sl_kernel_info *kernel,
                                         const uint32_t group_size[3]);
