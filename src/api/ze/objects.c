#include "api/ze/objects.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/per_thread.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The core also leaves messages behind when it recovers from a failure, and those are not the application's concern. */
static sl_per_thread last_errors = {.size = SL_MESSAGE_BYTES};

const char *sl_ze_last_error(void) {
    const char *last_error = sl_per_thread_get(&last_errors);
    return last_error ? last_error : sl_message();
}

ze_result_t sl_ze_report(ze_result_t result) {
    char *last_error = sl_per_thread_get(&last_errors);
    if (last_error)
        (void)snprintf(last_error, SL_MESSAGE_BYTES, "%s", sl_message());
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

/* The kernel reads the eight bytes of a signal set before it finds that the operation is none that it knows. */
static bool is_readable(const void *address) {
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno != EFAULT;
}

static bool may_be_struct(const ze_base_desc_t *link) {
    const size_t page = 4096;
    return link && (uintptr_t)link % alignof(ze_base_desc_t) == 0 && is_readable(link) &&
           ((uintptr_t)&link->pNext % page || is_readable((const void *)&link->pNext));
}

bool sl_ze_follow(sl_ze_chain *chain) {
    enum { LONGEST_CHAIN = 64 }; /* Stray pointers can form a ring. */
    if (chain->length++ == LONGEST_CHAIN || !may_be_struct(chain->next))
        return false;
    chain->link = chain->next;
    chain->next = chain->link->pNext;
    return true;
}

void *sl_ze_chained(const void *next, ze_structure_type_t type) {
    for (sl_ze_chain chain = {.next = next}; sl_ze_follow(&chain);)
        if (chain.link->stype == type)
            return (void *)chain.link;
    return NULL;
}
