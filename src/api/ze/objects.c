#include "api/ze/objects.h"

#include "base/log.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* The core also leaves messages behind when it recovers from a failure, and those are not the application's concern. */
static _Thread_local char last_error[SL_MESSAGE_BYTES];

const char *sl_ze_last_error(void) {
    return last_error;
}

ze_result_t sl_ze_report(ze_result_t result) {
    (void)snprintf(last_error, sizeof last_error, "%s", sl_message());
    sl_log(SL_LOG_ERROR, "%s (Level Zero result %#x)", sl_message(), result);
    return result;
}

ze_result_t sl_to_ze(sl_status status) {
    static const ze_result_t results[] = {
        [SL_OK] = ZE_RESULT_SUCCESS,
        [SL_NOT_READY] = ZE_RESULT_NOT_READY,
        [SL_INVALID] = ZE_RESULT_ERROR_INVALID_ARGUMENT,
        [SL_UNSUPPORTED] = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        [SL_BUILD_FAILED] = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
        [SL_NO_HOST_MEMORY] = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        [SL_NO_DEVICE_MEMORY] = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        [SL_NO_RESOURCES] = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        [SL_DEVICE_LOST] = ZE_RESULT_ERROR_DEVICE_LOST,
        [SL_ABORTED] = ZE_RESULT_ERROR_UNKNOWN,
        [SL_INTERNAL] = ZE_RESULT_ERROR_UNKNOWN,
        [SL_OVERLAP] = ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
    };
    if (status == SL_OK)
        return ZE_RESULT_SUCCESS;
    return status == SL_NOT_READY ? results[status] : sl_ze_report(results[status]);
}

sl_status sl_ze_new(size_t size, void **out) {
    ze_handle_t *object = *out = sl_calloc(1, size);
    if (!object)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a handle");
    *object = (ze_handle_t)SL_ZE_TABLES;
    return SL_OK;
}

uint32_t sl_ze_clamp_count(uint32_t *count, uint32_t available, const void *array) {
    bool fills = *count && array;
    *count = fills ? SL_MIN(*count, available) : available;
    return fills ? *count : 0;
}

void sl_ze_copy_text(const char *text, size_t *size, char *out) {
    bool fills = *size && out;
    *size = fills ? SL_MIN(*size, strlen(text) + 1) : strlen(text) + 1;
    if (fills)
        (void)snprintf(out, *size, "%s", text);
}

void *sl_ze_chained(const void *next, ze_structure_type_t type) {
    const ze_base_desc_t *link = next;
    while (link && link->stype != type)
        link = link->pNext;
    return (void *)link;
}
