#include "core/module.h"

#include "base/memory.h"
#include "core/cached.h"
#include "core/profile.h"
#include "core/tuning.h"
#include "core/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct sl_compiled {
    sl_binary binary;
    struct sl_compiled *older;
    sl_arena arena;
    _Atomic uint64_t last_use; /* On its kernel's clock. */
} sl_compiled;

typedef struct sl_variants {
    sl_compiled *_Atomic newest;
    sl_compiled *_Atomic tuned; /* Those that tuners have asked for. */
    _Atomic uint64_t clock;     /* Ticks only when another variant comes into use. */
    pthread_mutex_t compiling;
} sl_variants;

static sl_status check_local_memory(const sl_caps *caps, const sl_program *program) {
    for (const sl_kernel_info *kernel = program->kernels; kernel < program->kernels + program->kernel_count; kernel++)
        if (kernel->local_bytes > caps->local_bytes)
            return sl_fail(SL_BUILD_FAILED, "the local variables of kernel %s take %" PRIu64 " bytes, and %s has %u",
                           kernel->name, kernel->local_bytes, caps->name, caps->local_bytes);
    return SL_OK;
}

static sl_status module_init(sl_module *module) {
    for (uint32_t i = 0; i < module->program.kernel_count; i++)
        SL_TRY(sl_check_sub_group_size(&module->program.kernels[i], module->device->caps.target));
    SL_TRY(check_local_memory(&module->device->caps, &module->program));
    module->variants = SL_NEW(&module->arena, sl_variants, module->program.kernel_count);
    if (!module->variants)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a module");
    for (uint32_t i = 0; i < module->program.kernel_count; i++)
        pthread_mutex_init(&module->variants[i].compiling, NULL);
    const sl_variables *variables = &module->program.variables;
    return variables->size ? sl_place_variables(module->device, variables, &module->variables) : SL_OK;
}

sl_status sl_module_open(sl_device *device, sl_build *build, sl_module **out) {
    sl_module *module = sl_calloc(1, sizeof *module);
    if (!module)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a module");
    *module = (sl_module){.refs = 1, .device = device, .build = build, .program = build->program};
    sl_ref(&build->refs);
    sl_status status = module_init(module);
    if (status == SL_OK)
        *out = module;
    else
        sl_module_release(module);
    return status;
}

sl_status sl_module_load(sl_device *device, sl_build *build, sl_module **out) {
    SL_TRY(sl_check_complete(&build->program));
    return sl_module_open(device, build, out);
}

static void free_compiled(sl_compiled *compiled) {
    sl_arena_release(&compiled->arena);
    sl_free(compiled);
}

static void unload_all(sl_device *device, sl_compiled *compiled) {
    for (sl_compiled *older; compiled; compiled = older) {
        older = compiled->older;
        device->ops->unload(device, &compiled->binary);
        free_compiled(compiled);
    }
}

void sl_module_release(sl_module *module) {
    if (!sl_unref(&module->refs))
        return;
    sl_device *device = module->device;
    for (uint32_t i = 0; module->variants && i < module->program.kernel_count; i++) {
        unload_all(device, module->variants[i].newest);
        unload_all(device, module->variants[i].tuned);
    }
    sl_free_variables(&module->variables);
    for (uint32_t i = 0; i < module->part_count; i++)
        sl_module_release(module->parts[i]);
    sl_build_release(module->build);
    sl_arena_release(&module->link_arena);
    sl_arena_release(&module->arena);
    sl_free(module);
}

const sl_kernel_info *sl_module_kernel(const sl_module *module, const char *name) {
    for (uint32_t i = 0; i < module->program.kernel_count; i++)
        if (strcmp(module->program.kernels[i].name, name) == 0)
            return &module->program.kernels[i];
    return NULL;
}

static int compare_name(const void *name, const void *symbol) {
    return strcmp(name, ((const sl_symbol *)symbol)->name);
}

const sl_symbol *sl_module_symbol(const sl_module *module, const char *name) {
    const sl_program *program = &module->program;
    if (!program->symbol_count)
        return NULL;
    return bsearch(name, program->symbols, program->symbol_count, sizeof(sl_symbol), compare_name);
}

const sl_symbol *sl_module_variable(const sl_module *module, const char *name) {
    const sl_symbol *symbol = sl_module_symbol(module, name);
    for (uint32_t i = 0; !symbol && *name && i < module->program.symbol_count; i++)
        if (strcmp(module->program.symbols[i].alias, name) == 0)
            symbol = &module->program.symbols[i];
    return symbol && !symbol->is_function ? symbol : NULL;
}

static sl_status compile_and_load(const sl_module *module, const sl_facts *facts, sl_compiled *compiled) {
    sl_binary *binary = &compiled->binary;
    const uint8_t **block = &binary->variant.block; /* The tuner compiles from it long after the launch. */
    *block = binary->variant.modes ? sl_arena_copy(&compiled->arena, *block, binary->kernel->launch_bytes) : NULL;
    if (binary->variant.modes && !*block)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel");
    sl_request request = {&module->program,       binary->kernel,  module->device->caps.target,
                          module->build->options, binary->variant, .facts = facts};
    SL_TRY(sl_cached_compile(module->build->digest, &request, &compiled->arena, &binary->code));
    return module->device->ops->load(module->device, binary);
}

static sl_status make_binary(sl_module *module, sl_binary wanted, const sl_facts *facts, sl_compiled **out) {
    sl_compiled *compiled = sl_calloc(1, sizeof *compiled);
    if (!compiled)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel");
    compiled->binary = wanted;
    compiled->binary.module = module;
    uint64_t start = sl_now();
    sl_status status = compile_and_load(module, facts, compiled);
    if (status != SL_OK) {
        free_compiled(compiled);
        return status;
    }
    sl_profile_compile(module->device, &compiled->binary, facts != NULL, start);
    *out = compiled;
    return SL_OK;
}

sl_status sl_module_add_binary(sl_module *module, sl_binary wanted, const sl_facts *facts, const sl_binary **out) {
    sl_variants *variants = &module->variants[wanted.kernel - module->program.kernels];
    sl_compiled *compiled;
    SL_TRY(make_binary(module, wanted, facts, &compiled));
    compiled->older = atomic_exchange(&variants->tuned, compiled);
    *out = &compiled->binary;
    return SL_OK;
}

static bool has_group_size(const sl_variant *variant, const uint32_t group_size[3]) {
    return memcmp(variant->group_size, group_size, sizeof variant->group_size) == 0;
}

static sl_compiled *find_variant(const sl_variants *variants, const sl_variant *wanted) {
    for (sl_compiled *compiled = variants->newest; compiled; compiled = compiled->older) {
        sl_variant served = compiled->binary.variant;
        if (compiled->binary.code.keeps_groups_apart)
            memcpy(served.merge, wanted->merge, sizeof served.merge);
        sl_variant_key keys[] = {sl_key_of_variant(wanted), sl_key_of_variant(&served)};
        if (memcmp(&keys[0], &keys[1], sizeof *keys) == 0)
            return compiled;
    }
    return NULL;
}

/* Runs under the kernel's lock. */
static sl_status add_variant(sl_module *module, sl_variants *variants, sl_binary wanted, sl_compiled **out) {
    *out = find_variant(variants, &wanted.variant);
    if (*out)
        return SL_OK;
    sl_compiled *compiled;
    SL_TRY(make_binary(module, wanted, NULL, &compiled));
    sl_tuner_attach(&compiled->arena, module, &compiled->binary);
    compiled->older = variants->newest;
    compiled->last_use = ++variants->clock;
    variants->newest = *out = compiled;
    return SL_OK;
}

sl_status sl_module_binary(sl_module *module, const sl_kernel_info *kernel, const sl_variant *variant,
                           const sl_binary **out) {
    sl_variants *variants = &module->variants[kernel - module->program.kernels];
    sl_compiled *compiled = find_variant(variants, variant);
    if (!compiled) {
        pthread_mutex_lock(&variants->compiling);
        sl_status status = add_variant(module, variants, (sl_binary){.kernel = kernel, .variant = *variant}, &compiled);
        pthread_mutex_unlock(&variants->compiling);
        SL_TRY(status);
    }
    if (compiled->last_use != variants->clock)
        compiled->last_use = ++variants->clock;
    *out = &compiled->binary;
    return SL_OK;
}

const sl_binary *sl_module_latest_binary(const sl_module *module, const sl_kernel_info *kernel,
                                         const uint32_t group_size[3]) {
    const sl_compiled *latest = NULL;
    const sl_compiled *compiled = module->variants[kernel - module->program.kernels].newest;
    for (; compiled; compiled = compiled->older)
        if (has_group_size(&compiled->binary.variant, group_size) && !compiled->binary.variant.counts &&
            (!latest || compiled->last_use > latest->last_use))
            latest = compiled;
    return latest ? &latest->binary : NULL;
}
