#include "api/ze/log.h"

#include "base/memory.h"

#include <stdlib.h>

struct _ze_module_build_log_handle_t {
    ze_handle_t tables;
    char *text; /* Set when its stream is closed. */
    size_t size;
};

sl_status sl_ze_begin_log(ze_module_build_log_handle_t *log, FILE **out) {
    if (log)
        SL_TRY(SL_ZE_NEW(*log));
    *out = log ? open_memstream(&(*log)->text, &(*log)->size) : fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (*out)
        return SL_OK;
    if (log) {
        sl_free(*log);
        *log = NULL;
    }
    return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a log");
}

ze_result_t sl_zeModuleBuildLogDestroy(ze_module_build_log_handle_t log) {
    free(log->text);
    sl_free(log);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *size, char *text) {
    sl_ze_copy_text(log->text ? log->text : "", size, text);
    return ZE_RESULT_SUCCESS;
}
