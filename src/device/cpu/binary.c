#include "base/memory.h"
#include "device/cpu/cpu.h"
#include "device/cpu/debugger.h"
#include "device/cpu/loader.h"
#include "device/cpu/perf_map.h"

#include <inttypes.h>

sl_status sl_cpu_load(sl_device *device, sl_binary *binary) {
    /* The system would grant the mappings, and then end the process when the workers touch them. The stacks of
     * steppable code are mostly never touched. */
    uint32_t copies = binary->code.steppable ? 1 : device->caps.compute_units;
    if (binary->code.scratch_bytes > device->caps.memory_bytes / copies)
        return sl_fail(SL_NO_RESOURCES, "kernel %s needs %" PRIu64 " bytes of private memory for each group",
                       binary->kernel->name, binary->code.scratch_bytes);
    sl_object *object = sl_calloc(1, sizeof *object);
    if (!object)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while loading a kernel");
    sl_status status = sl_object_load(&binary->code, object);
    if (status != SL_OK) {
        sl_free(object);
        return status;
    }
    if (sl_perf_is_watching())
        sl_perf_name(object->mapping, binary->kernel->name);
    binary->loaded = object;
    /* Otherwise other threads would run into breakpoints between any two steps. */
    binary->code.in_order = binary->code.steppable && sl_debugger_is_attached();
    binary->machine_code = binary->code.image;
    return SL_OK;
}

void sl_cpu_unload(sl_device *device, sl_binary *binary) {
    (void)device;
    const sl_object *object = binary->loaded;
    if (sl_perf_is_watching())
        sl_perf_retire(object->mapping);
    else
        sl_object_unload(object);
    sl_free(binary->loaded);
}
