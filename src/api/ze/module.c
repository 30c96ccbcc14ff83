#include "api/ze/flags.h"
#include "api/ze/log.h"
#include "base/memory.h"

#include <string.h>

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

static sl_status build_spirv(const ze_module_desc_t *desc, sl_build_kind kind, sl_build **out) {
    sl_arena arena = {0};
    sl_source source = {.spirv = {desc->pInputModule, desc->inputSize}};
    const char *flags = desc->pBuildFlags ? desc->pBuildFlags : "";
    char *room = SL_NEW(&arena, char, strlen(flags) + 1);
    sl_status status = room ? read_constants(desc->pConstants, &arena, &source)
                            : sl_fail(SL_NO_HOST_MEMORY, "out of memory for build flags");
    if (status == SL_OK)
        status = sl_build_spirv(&source, sl_ze_translate_flags(flags, room), kind, out);
    sl_arena_release(&arena);
    return status;
}

/* `kind` is an object for one of several inputs. */
static ze_result_t build_input(const ze_module_desc_t *desc, sl_build_kind kind, sl_build **out) {
    if (!desc->pInputModule)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the pointer to the module is null");
    if (!desc->inputSize)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the module is empty");
    if (desc->format == ZE_MODULE_FORMAT_IL_SPIRV)
        return sl_to_ze(build_spirv(desc, kind, out));
    if (desc->format != ZE_MODULE_FORMAT_NATIVE)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "module format %d is not supported", desc->format);
    sl_status status = sl_build_load((sl_span){desc->pInputModule, desc->inputSize}, out);
    if (status == SL_OK && kind == SL_BUILD_EXECUTABLE && (*out)->kind != kind)
        status = sl_fail(SL_INVALID, "the program binary has not been linked");
    return status == SL_INVALID ? sl_ze_report(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) : sl_to_ze(status);
}

static ze_result_t build_inputs(ze_module_format_t format, const ze_module_program_exp_desc_t *program,
                                sl_build **inputs, sl_build **out) {
    for (uint32_t i = 0; i < program->count; i++) {
        ze_module_desc_t desc = {.format = format,
                                 .inputSize = program->inputSizes[i],
                                 .pInputModule = program->pInputModules[i],
                                 .pBuildFlags = program->pBuildFlags ? program->pBuildFlags[i] : NULL,
                                 .pConstants = program->pConstants ? program->pConstants[i] : NULL};
        SL_ZE_TRY(build_input(&desc, SL_BUILD_OBJECT, &inputs[i]));
    }
    return sl_to_ze(sl_build_link(inputs, program->count, NULL, out));
}

static ze_result_t build_program(ze_module_format_t format, const ze_module_program_exp_desc_t *program,
                                 sl_build **out) {
    if (!program->count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the program has no modules");
    if (!program->inputSizes || !program->pInputModules)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the program's modules or their sizes are null");
    sl_build **inputs = (sl_build **)sl_calloc(program->count, sizeof *inputs);
    if (!inputs)
        return sl_ze_fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "out of memory for a list of modules");
    ze_result_t result = build_inputs(format, program, inputs, out);
    for (uint32_t i = 0; i < program->count; i++)
        sl_build_release(inputs[i]);
    sl_free((void *)inputs);
    return result;
}

static sl_status open_module(sl_device *device, sl_build *build, ze_module_handle_t *out) {
    ze_module_handle_t module;
    SL_TRY(SL_ZE_NEW(module));
    sl_status status = sl_module_open(device, build, &module->core.own);
    if (status == SL_OK)
        *out = module;
    else
        sl_free(module);
    return status;
}

/* Programs read the log after any failure, also when their file of SPIR-V was missing or empty. */
ze_result_t sl_zeModuleCreate(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *desc,
                              ze_module_handle_t *out, ze_module_build_log_handle_t *log) {
    FILE *text;
    SL_ZE_TRY(sl_to_ze(sl_ze_begin_log(log, &text)));
    const ze_module_program_exp_desc_t *program = sl_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
    sl_build *build = NULL;
    ze_result_t result =
        program ? build_program(desc->format, program, &build) : build_input(desc, SL_BUILD_EXECUTABLE, &build);
    if (result == ZE_RESULT_SUCCESS)
        result = sl_to_ze(open_module(device->core, build, out));
    if (result == ZE_RESULT_SUCCESS) {
        (*out)->context = context;
        (*out)->profile_flags =
            sl_ze_profile_flags(program || desc->format != ZE_MODULE_FORMAT_IL_SPIRV ? NULL : desc->pBuildFlags);
    }
    if (result != ZE_RESULT_SUCCESS)
        (void)fputs(sl_message(), text);
    else if (sl_check_complete(&build->program) != SL_OK)
        fprintf(text, "warning: %s, so the module needs zeModuleDynamicLink", sl_message());
    sl_build_release(build);
    (void)fclose(text);
    return result;
}

/* A dynamic link is not a part of it: the module that comes back has its imports again. */
ze_result_t sl_zeModuleGetNativeBinary(ze_module_handle_t module, size_t *size, uint8_t *bytes) {
    sl_span binary = module->core.own->build->binary;
    if (bytes && *size < binary.size)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the binary takes %zu bytes, not %zu", binary.size, *size);
    if (bytes)
        memcpy(bytes, binary.data, binary.size);
    *size = binary.size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleDestroy(ze_module_handle_t module) {
    sl_linkable_release(&module->core);
    sl_free(module);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleGetKernelNames(ze_module_handle_t module, uint32_t *count, const char **names) {
    const sl_program *program = &module->core.own->program;
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, program->kernel_count, (const void *)names); i < n; i++)
        names[i] = program->kernels[i].name;
    return ZE_RESULT_SUCCESS;
}
