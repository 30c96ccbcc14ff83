#include "api/ze/objects.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

struct _ze_module_build_log_handle_t {
    ze_handle_t tables;
    char text[SL_MESSAGE_BYTES];
};

/* Gives OpenCL's form of the flags. Other flags are ignored, as are the values that follow some of them. */
static const char *translate_flags(const char *flags) {
    static const char *const forms[2][2] = {
        {"", "-cl-fp32-correctly-rounded-divide-sqrt"},
        {"-cl-opt-disable", "-cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt"}};
    sl_build_options options = {0};
    while (flags && *flags) {
        char word[64];
        size_t length = strcspn(flags, " \t\n");
        (void)snprintf(word, sizeof word, "%.*s", (int)length, flags);
        flags += length + (flags[length] != '\0');
        const char *name = strncmp(word, "-ze-", 4) == 0 || strncmp(word, "-cl-", 4) == 0 ? word + 4 : "";
        if (strcmp(name, "opt-disable") == 0 || strcmp(name, "opt-level=0") == 0 || strcmp(name, "opt-level=O0") == 0)
            options.unoptimized = true;
        if (strcmp(name, "fp32-correctly-rounded-divide-sqrt") == 0)
            options.exact_divide_sqrt = true;
    }
    return forms[options.unoptimized][options.exact_divide_sqrt];
}

static sl_status read_constants(const ze_module_constants_t *given, sl_arena *arena, sl_source *source) {
    if (!given || !given->numConstants)
        return SL_OK;
    sl_spec_constant *constants = SL_NEW(arena, sl_spec_constant, given->numConstants);
    if (!constants)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for specialization constants");
    for (uint32_t i = 0; i < given->numConstants; i++) {
        if (!given->pConstantIds || !given->pConstantValues || !given->pConstantValues[i])
            return sl_fail(SL_INVALID, "specialization constant %u has no id or no value", i);
        constants[i] = (sl_spec_constant){given->pConstantIds[i], given->pConstantValues[i]};
    }
    source->constants = constants;
    source->constant_count = given->numConstants;
    return SL_OK;
}

static sl_status build_spirv(const ze_module_desc_t *desc, sl_build **out) {
    sl_arena arena = {0};
    sl_source source = {.spirv = {desc->pInputModule, desc->inputSize}};
    sl_status status = read_constants(desc->pConstants, &arena, &source);
    if (status == SL_OK)
        status = sl_build_spirv(&source, translate_flags(desc->pBuildFlags), SL_BUILD_EXECUTABLE, out);
    sl_arena_release(&arena);
    return status;
}

static sl_status load_binary(const ze_module_desc_t *desc, sl_build **out) {
    SL_TRY(sl_build_load((sl_span){desc->pInputModule, desc->inputSize}, out));
    return (*out)->kind == SL_BUILD_EXECUTABLE ? SL_OK : sl_fail(SL_INVALID, "the program binary has not been linked");
}

static sl_status build(sl_device *device, const ze_module_desc_t *desc, sl_module **out) {
    if (desc->format != ZE_MODULE_FORMAT_IL_SPIRV && desc->format != ZE_MODULE_FORMAT_NATIVE)
        return sl_fail(SL_UNSUPPORTED, "module format %d is not supported", desc->format);
    sl_build *built = NULL;
    sl_status status = (desc->format == ZE_MODULE_FORMAT_NATIVE ? load_binary : build_spirv)(desc, &built);
    if (status == SL_OK)
        status = sl_module_load(device, built, out);
    sl_build_release(built);
    return status;
}

static ze_result_t create_module(ze_device_handle_t device, const ze_module_desc_t *desc, ze_module_handle_t *out) {
    if (!desc->pInputModule)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the pointer to the module is null");
    if (!desc->inputSize)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the module is empty");
    ze_module_handle_t module;
    sl_status status = SL_ZE_NEW(module);
    if (status == SL_OK)
        status = build(device->core, desc, &module->core);
    if (status == SL_OK)
        *out = module;
    else
        sl_free(module);
    if (status == SL_INVALID && desc->format == ZE_MODULE_FORMAT_NATIVE)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "%s", sl_message());
    return sl_to_ze(status);
}

/* Programs read the log after any failure, also when their file of SPIR-V was missing or empty. */
ze_result_t sl_zeModuleCreate(ze_context_handle_t, ze_device_handle_t device, const ze_module_desc_t *desc,
                              ze_module_handle_t *out, ze_module_build_log_handle_t *log) {
    if (log)
        SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(*log)));
    ze_result_t result = create_module(device, desc, out);
    if (log && result != ZE_RESULT_SUCCESS)
        (void)snprintf((*log)->text, sizeof(*log)->text, "%s", sl_message());
    return result;
}

ze_result_t sl_zeModuleGetNativeBinary(ze_module_handle_t module, size_t *size, uint8_t *bytes) {
    sl_span binary = module->core->build->binary;
    if (bytes && *size < binary.size)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the binary takes %zu bytes, not %zu", binary.size, *size);
    if (bytes)
        memcpy(bytes, binary.data, binary.size);
    *size = binary.size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleDestroy(ze_module_handle_t module) {
    sl_module_release(module->core);
    sl_free(module);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleBuildLogDestroy(ze_module_build_log_handle_t log) {
    sl_free(log);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *size, char *text) {
    sl_ze_copy_text(log->text, size, text);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleGetKernelNames(ze_module_handle_t module, uint32_t *count, const char **names) {
    const sl_program *program = &module->core->program;
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, program->kernel_count, (const void *)names); i < n; i++)
        names[i] = program->kernels[i].name;
    return ZE_RESULT_SUCCESS;
}

/* A module with imports does not build. */
ze_result_t sl_zeModuleGetProperties(ze_module_handle_t, ze_module_properties_t *out) {
    out->flags = 0;
    return ZE_RESULT_SUCCESS;
}
