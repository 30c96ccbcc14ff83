/* What tools can ask about a module's code. */
#include "api/ze/objects.h"
#include "core/build.h"

#include <string.h>

static ze_result_t give_object(sl_module *module, sl_arena *arena, size_t *size, uint8_t *bytes) {
    sl_span object;
    SL_ZE_TRY(sl_to_ze(sl_build_debug_object(module->build, module->device->caps.target, arena, &object)));
    if (bytes && *size < object.size)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "the debug information takes %zu bytes, not %zu", object.size,
                          *size);
    if (bytes)
        memcpy(bytes, object.data, object.size);
    *size = object.size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetModuleGetDebugInfo(zet_module_handle_t module, zet_module_debug_info_format_t, size_t *size,
                                     uint8_t *bytes) {
    sl_arena arena = {0};
    ze_result_t result = give_object(module->core.own, &arena, size, bytes);
    sl_arena_release(&arena);
    return result;
}

/* Tokens tell an instrumenting tool which of Intel's registers are free, so there are none. */
ze_result_t sl_zetKernelGetProfileInfo(zet_kernel_handle_t kernel, zet_profile_properties_t *out) {
    SL_ZE_SET(out, .flags = kernel->profile_flags, .numTokens = 0);
    return ZE_RESULT_SUCCESS;
}
