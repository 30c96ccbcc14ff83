#include "core/module.h"

#include "base/log.h"
#include "base/memory.h"
#include "core/compiler_library.h"
#include "core/variables.h"

#include <inttypes.h>
#include <string.h>

typedef struct sl_compiled {
    sl_binary binary;
    struct sl_compiled *older;
    sl_arena arena;
    _Atomic uint64_t last_use; /* On its kernel's clock. */
} sl_compiled;

typedef struct sl_variants {
    sl_compiled *_Atomic newest;
    _Atomic uint64_t clock; /* Ticks only when another variant comes into use. */
    pthread_mutex_t compiling;
} sl_variants;

static sl_status module_init(sl_module *module, const sl_source *source) {
    const sl_compiler *compiler;
    SL_TRY(sl_load_compiler(&compiler));
    sl_status status = compiler->read(source, &module->arena, &module->program);
    if (status != SL_OK)
        return sl_fail(status, "%s", compiler->message());
    module->variants = SL_NEW(&module->arena, sl_variants, module->program.kernel_count);
    if (!module->variants)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a module");
    for (uint32_t i = 0; i < module->program.kernel_count; i++)
        pthread_mutex_init(&module->variants[i].compiling, NULL);
    const sl_variables *variables = &module->program.variables;
    return variables->size ? sl_place_variables(module->device, variables, &module->variables) : SL_OK;
}

sl_status sl_module_create(sl_device *device, const sl_source *source, sl_build_options options, sl_module **out) {
    sl_module *module = sl_calloc(1, sizeof *module);
    if (!module)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a module");
    *module = (sl_module){.refs = 1, .device = device, .options = options};
    sl_status status = module_init(module, source);
    if (status == SL_OK)
        *out = module;
    else
        sl_module_release(module);
    return status;
}

static void free_compiled(sl_compiled *compiled) {
    sl_arena_release(&compiled->arena);
    sl_free(compiled);
}

void sl_module_release(sl_module *module) {
    if (!sl_unref(&module->refs))
        return;
    sl_device *device = module->device;
    for (uint32_t i = 0; module->variants && i < module->program.kernel_count; i++)
        for (sl_compiled *compiled = module->variants[i].newest, *older; compiled; compiled = older) {
            older = compiled->older;
            device->ops->unload(device, &compiled->binary);
            free_compiled(compiled);
        }
    if (module->variables.address)
        device->ops->free(&module->variables);
    sl_arena_release(&module->arena);
    sl_free(module);
}

const sl_kernel_info *sl_module_kernel(const sl_module *module, const char *name) {
    for (uint32_t i = 0; i < module->program.kernel_count; i++)
        if (strcmp(module->program.kernels[i].name, name) == 0)
            return &module->program.kernels[i];
    return NULL;
}

static sl_status compile_and_load(const sl_module *module, sl_compiled *compiled) {
    const sl_compiler *compiler;
    SL_TRY(sl_load_compiler(&compiler));
    sl_binary *binary = &compiled->binary;
    sl_request request = {&module->program, binary->kernel,  module->device->caps.target,
                          module->options,  binary->variant, {0}};
    uint64_t start = sl_now();
    sl_status status = compiler->compile(&request, &compiled->arena, &binary->code);
    if (status != SL_OK)
        return sl_fail(status, "cannot compile kernel %s: %s", binary->kernel->name, compiler->message());
    SL_TRY(module->device->ops->load(module->device, binary));
    const uint32_t *size = binary->variant.group_size;
    sl_log(SL_LOG_INFO, "compiled %s for groups of %ux%ux%u in %" PRIu64 " ms, with gangs of %ux%u",
           binary->kernel->name, size[0], size[1], size[2], (sl_now() - start) / 1000000, binary->code.lanes,
           binary->code.rows);
    return SL_OK;
}

static bool has_group_size(const sl_variant *variant, const uint32_t group_size[3]) {
    return memcmp(variant->group_size, group_size, sizeof variant->group_size) == 0;
}

static sl_compiled *find_variant(const sl_variants *variants, const sl_variant *wanted) {
    for (sl_compiled *compiled = variants->newest; compiled; compiled = compiled->older) {
        const sl_variant *v = &compiled->binary.variant;
        if (has_group_size(v, wanted->group_size) && v->lanes == wanted->lanes && v->rows == wanted->rows &&
            v->zero_offset == wanted->zero_offset && v->compact == wanted->compact && v->merge[0] == wanted->merge[0] &&
            v->merge[1] == wanted->merge[1])
            return compiled;
    }
    return NULL;
}

/* Runs under the kernel's lock. */
static sl_status add_variant(const sl_module *module, sl_variants *variants, sl_binary wanted, sl_compiled **out) {
    *out = find_variant(variants, &wanted.variant);
    if (*out)
        return SL_OK;
    sl_compiled *compiled = sl_calloc(1, sizeof *compiled);
    if (!compiled)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel");
    *compiled = (sl_compiled){.binary = wanted, .older = variants->newest, .last_use = ++variants->clock};
    sl_status status = compile_and_load(module, compiled);
    if (status == SL_OK)
        variants->newest = *out = compiled;
    else
        free_compiled(compiled);
    return status;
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
        if (has_group_size(&compiled->binary.variant, group_size) && (!latest || compiled->last_use > latest->last_use))
            latest = compiled;
    return latest ? &latest->binary : NULL;
}
