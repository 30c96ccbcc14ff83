/* Dynamic links, and the symbols of modules. */
#include "api/ze/log.h"
#include "base/memory.h"
#include "core/variables.h"

/* Gives an array to free. */
static ze_result_t unwrap(const ze_module_handle_t *modules, uint32_t count, sl_linkable ***out) {
    for (uint32_t i = 0; i < count; i++)
        if (!modules[i])
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "module %u is null", i);
    *out = (sl_linkable **)sl_calloc(count + 1ULL, sizeof **out);
    if (!*out)
        return sl_ze_fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "out of memory for a list of modules");
    for (uint32_t i = 0; i < count; i++)
        (*out)[i] = &modules[i]->core;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleDynamicLink(uint32_t count, ze_module_handle_t *handles, ze_module_build_log_handle_t *log) {
    sl_linkable **modules;
    FILE *text;
    SL_ZE_TRY(unwrap(handles, count, &modules));
    sl_status status = sl_ze_begin_log(log, &text);
    if (status == SL_OK) {
        status = sl_link_modules(modules, count, text);
        (void)fclose(text);
    }
    sl_free((void *)modules);
    return status == SL_BUILD_FAILED ? sl_ze_report(ZE_RESULT_ERROR_MODULE_LINK_FAILURE) : sl_to_ze(status);
}

static bool is_listed(ze_linkage_inspection_ext_flags_t list, sl_linkable *const *modules, uint32_t count,
                      const sl_symbol *symbol) {
    if (list == ZE_LINKAGE_INSPECTION_EXT_FLAG_EXPORTS)
        return symbol->linkage > SL_LINK_IMPORT;
    return symbol->linkage == SL_LINK_IMPORT &&
           (list == ZE_LINKAGE_INSPECTION_EXT_FLAG_IMPORTS ||
            !sl_count_providers(modules, count, symbol->name, &(const sl_linkable *){NULL}));
}

static void print_list(FILE *text, ze_linkage_inspection_ext_flags_t list, sl_linkable *const *modules,
                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const sl_program *program = &modules[i]->own->program;
        for (const sl_symbol *symbol = program->symbols; symbol < program->symbols + program->symbol_count; symbol++)
            if (is_listed(list, modules, count, symbol))
                fprintf(text, "  module %u: %s %s\n", i, symbol->is_function ? "function" : "variable", symbol->name);
    }
}

ze_result_t sl_zeModuleInspectLinkageExt(ze_linkage_inspection_ext_desc_t *desc, uint32_t count,
                                         ze_module_handle_t *handles, ze_module_build_log_handle_t *log) {
    static const char *const titles[] = {"Imports", "Unresolvable imports", "Exports"}; /* By the flag's bit. */
    sl_linkable **modules;
    FILE *text;
    SL_ZE_TRY(unwrap(handles, count, &modules));
    sl_status status = sl_ze_begin_log(log, &text);
    for (unsigned bit = 0; status == SL_OK && bit < SL_COUNT(titles); bit++) {
        if (desc->flags && !(desc->flags >> bit & 1))
            continue;
        fprintf(text, "%s:\n", titles[bit]);
        print_list(text, 1U << bit, modules, count);
    }
    if (status == SL_OK)
        (void)fclose(text);
    sl_free((void *)modules);
    return sl_to_ze(status);
}

ze_result_t sl_zeModuleGetProperties(ze_module_handle_t module, ze_module_properties_t *out) {
    out->flags = sl_has_imports(module->core.own) ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleGetGlobalPointer(ze_module_handle_t module, const char *name, size_t *size, void **address) {
    const sl_symbol *symbol = sl_module_variable(module->core.own, name);
    const sl_module *owner = symbol ? sl_linked_symbol(&module->core, &symbol) : NULL;
    if (!owner || symbol->is_function)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, "the module defines no variable \"%.700s\"", name);
    if (size)
        *size = symbol->size;
    if (address)
        *address = sl_expose_variable(&owner->variables, symbol);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleGetFunctionPointer(ze_module_handle_t module, const char *name, void **address) {
    const sl_symbol *symbol = sl_module_symbol(module->core.own, name);
    const sl_module *owner = symbol ? sl_linked_symbol(&module->core, &symbol) : NULL;
    if (!owner || !symbol->is_callable)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_FUNCTION_NAME, "the module exports no function \"%.700s\"", name);
    *address = (void *)symbol->address;
    return ZE_RESULT_SUCCESS;
}
