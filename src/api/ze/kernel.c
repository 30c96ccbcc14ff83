#include "api/ze/image.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

ze_result_t sl_zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t *desc, ze_kernel_handle_t *out) {
    const sl_kernel_info *info = sl_module_kernel(module->core.own, desc->pKernelName);
    if (!info)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "the module has no kernel %s", desc->pKernelName);
    sl_module *code = sl_linked_kernel(&module->core, &info);
    if (!code && sl_check_complete(&module->core.own->program) != SL_OK)
        return sl_ze_report(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED);
    ze_kernel_handle_t kernel;
    sl_status status = SL_ZE_NEW(kernel);
    if (status == SL_OK)
        status = sl_kernel_init(&kernel->core, code, info);
    if (status != SL_OK) {
        sl_free(kernel);
        return sl_to_ze(status);
    }
    for (int d = 0; d < 3; d++)
        kernel->group_size[d] = SL_MAX(info->required_group_size[d], 1);
    kernel->context = module->context;
    kernel->profile_flags = module->profile_flags;
    *out = kernel;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelDestroy(ze_kernel_handle_t kernel) {
    sl_kernel_release(&kernel->core);
    sl_free(kernel);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    uint32_t size[3] = {x, y, z};
    if (sl_kernel_check_group_size(&kernel->core, size) != SL_OK)
        return sl_ze_report(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
    memcpy(kernel->group_size, size, sizeof size);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelSuggestGroupSize(ze_kernel_handle_t kernel, uint32_t global_x, uint32_t global_y,
                                        uint32_t global_z, uint32_t *x, uint32_t *y, uint32_t *z) {
    if (!global_x || !global_y || !global_z)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, "a global size is zero");
    uint32_t size[3];
    sl_kernel_suggest_group_size(&kernel->core, (uint64_t[]){global_x, global_y, global_z}, size);
    *x = size[0];
    *y = size[1];
    *z = size[2];
    return ZE_RESULT_SUCCESS;
}

/* One group for each compute unit keeps them all busy, and always fits. */
ze_result_t sl_zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t kernel, uint32_t *count) {
    *count = kernel->core.module->device->caps.compute_units;
    return ZE_RESULT_SUCCESS;
}

/* Intel's driver lets programs pass a size_t for an int, or the reverse. That is taken here as long as no bits are
 * lost, and none has to be guessed from a sign. */
static bool resize_integer(const sl_arg_info *arg, size_t size, const void *value, uint64_t *out) {
    static const char *const types[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    if (arg->size >= SL_COUNT(types) || !types[arg->size] || strcmp(arg->type, types[arg->size]) != 0 || !value ||
        size >= SL_COUNT(types) || !types[size])
        return false;
    *out = 0;
    memcpy(out, value, size);
    if (size < arg->size)
        return *out >> (8 * size - 1) == 0;
    uint64_t all_ones = UINT64_MAX >> (64 - 8 * size);
    return *out >> 8 * arg->size == 0 || (*out ^ all_ones) >> (8 * arg->size - 1) == 0;
}

ze_result_t sl_ze_set_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value) {
    const sl_kernel_info *info = kernel->info;
    if (index >= info->arg_count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, "kernel %s has %u arguments, so no index %u",
                          info->name, info->arg_count, index);
    uint64_t resized;
    if (size != info->args[index].size && resize_integer(&info->args[index], size, value, &resized)) {
        size = info->args[index].size;
        value = &resized;
    }
    bool is_handle = info->args[index].kind == SL_ARG_IMAGE || info->args[index].kind == SL_ARG_SAMPLER;
    if ((is_handle ? sl_ze_set_image_arg : sl_kernel_set_arg)(kernel, index, size, value) != SL_OK)
        return sl_ze_report(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size, const void *value) {
    return sl_ze_set_arg(&kernel->core, index, size, value);
}

ze_result_t sl_zeKernelSetGlobalOffsetExp(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    memcpy(kernel->offset, (uint32_t[]){x, y, z}, sizeof kernel->offset);
    return ZE_RESULT_SUCCESS;
}

/* Kernels can always reach all memory, so the flags are only remembered. */
ze_result_t sl_zeKernelSetIndirectAccess(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
    kernel->indirect_access = flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelGetIndirectAccess(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t *flags) {
    *flags = kernel->indirect_access;
    return ZE_RESULT_SUCCESS;
}

/* These two are preferences. No device here has a choice of schedules, and each divides its cache by what a kernel
 * needs. */
ze_result_t sl_zeKernelSetCacheConfig(ze_kernel_handle_t, ze_cache_config_flags_t) {
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelSchedulingHintExp(ze_kernel_handle_t, ze_scheduling_hint_exp_desc_t *) {
    return ZE_RESULT_SUCCESS;
}

static int print_size(char *out, size_t room, const char *separator, const char *name, const uint32_t size[3]) {
    return size[0] ? snprintf(out, room, "%s%s(%u,%u,%u)", separator, name, size[0], size[1], size[2]) : 0;
}

ze_result_t sl_zeKernelGetSourceAttributes(ze_kernel_handle_t kernel, uint32_t *size, char **out) {
    const sl_kernel_info *info = kernel->core.info;
    char text[192] = "";
    int used = print_size(text, sizeof text, "", "reqd_work_group_size", info->required_group_size);
    used +=
        print_size(text + used, sizeof text - used, used ? " " : "", "work_group_size_hint", info->hinted_group_size);
    if (info->required_sub_group_size)
        (void)snprintf(text + used, sizeof text - used, "%sintel_reqd_sub_group_size(%u)", used ? " " : "",
                       info->required_sub_group_size);
    size_t bytes = *size;
    sl_ze_copy_text(text, &bytes, out ? *out : NULL);
    *size = (uint32_t)bytes;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out) {
    const sl_kernel_info *info = kernel->core.info;
    uint32_t width = sl_sub_group_width(info, kernel->core.module->device->caps.target);
    SL_ZE_SET(out, .requiredSubgroupSize = info->required_sub_group_size, .maxSubgroupSize = width,
              .maxNumSubgroups = (uint32_t)sl_div_up(sl_kernel_most_items(&kernel->core), width),
              .numKernelArgs = info->arg_count, .requiredGroupSizeX = info->required_group_size[0],
              .requiredGroupSizeY = info->required_group_size[1], .requiredGroupSizeZ = info->required_group_size[2],
              .localMemSize = (uint32_t)SL_MIN(sl_kernel_local_bytes(&kernel->core), UINT32_MAX),
              .privateMemSize = (uint32_t)SL_MIN(info->private_bytes, UINT32_MAX));
    ze_kernel_preferred_group_size_properties_t *preferred =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
    if (preferred)
        preferred->preferredMultiple = kernel->core.module->device->caps.simd_width;
    ze_kernel_max_group_size_properties_ext_t *largest =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES);
    uint32_t required = out->requiredGroupSizeX * out->requiredGroupSizeY * out->requiredGroupSizeZ;
    if (largest)
        largest->maxGroupSize = required ? required : kernel->core.module->device->caps.max_group_items;
    return ZE_RESULT_SUCCESS;
}

/* Of the allocation that an argument points into. After the last argument come the module's variables. */
static bool describe_allocation(ze_kernel_handle_t kernel, uint32_t index, ze_kernel_allocation_exp_properties_t *out) {
    if (index == kernel->core.info->arg_count) {
        const sl_memory *variables = &kernel->core.module->variables;
        *out = (ze_kernel_allocation_exp_properties_t){.base = (uintptr_t)variables->address,
                                                       .size = variables->size,
                                                       .type = ZE_MEMORY_TYPE_DEVICE,
                                                       .argIndex = UINT32_MAX};
        return variables->address != NULL;
    }
    const void *address = sl_kernel_pointer(&kernel->core, index);
    ze_memory_allocation_properties_t memory = {0};
    void *base = NULL;
    *out = (ze_kernel_allocation_exp_properties_t){.argIndex = index};
    if (address && sl_zeMemGetAllocProperties(kernel->context, address, &memory, NULL) == ZE_RESULT_SUCCESS &&
        memory.type != ZE_MEMORY_TYPE_UNKNOWN)
        sl_zeMemGetAddressRange(kernel->context, address, &base, &out->size);
    out->base = (uintptr_t)base;
    out->type = memory.type;
    return base != NULL;
}

ze_result_t sl_zeKernelGetAllocationPropertiesExp(ze_kernel_handle_t kernel, uint32_t *count,
                                                  ze_kernel_allocation_exp_properties_t *out) {
    uint32_t found = 0;
    for (uint32_t i = 0; i <= kernel->core.info->arg_count; i++) {
        ze_kernel_allocation_exp_properties_t one;
        if (!describe_allocation(kernel, i, &one))
            continue;
        if (out && found < *count)
            SL_ZE_SET(&out[found], .base = one.base, .size = one.size, .type = one.type, .argIndex = one.argIndex);
        found++;
    }
    sl_ze_clamp_count(count, found, out);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelGetName(ze_kernel_handle_t kernel, size_t *size, char *name) {
    sl_ze_copy_text(kernel->core.info->name, size, name);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeKernelGetBinaryExp(ze_kernel_handle_t kernel, size_t *size, uint8_t *binary) {
    sl_span code;
    SL_ZE_TRY(sl_to_ze(sl_kernel_machine_code(&kernel->core, kernel->group_size, &code)));
    bool fills = binary && *size;
    *size = fills ? SL_MIN(*size, code.size) : code.size;
    if (fills)
        memcpy(binary, code.data, *size);
    return ZE_RESULT_SUCCESS;
}
