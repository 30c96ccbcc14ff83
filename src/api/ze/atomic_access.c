/* Atomic access attributes. They tell a driver where to keep shared memory. Our devices do in any place all the atomics
 * that they report, so the attributes are only checked and remembered. */
#include "api/ze/memory.h"
#include "base/memory.h"

/* Of the system's memory, which has no allocation to keep them in. Newest first. */
typedef struct sl_ze_atomic_range {
    struct sl_ze_atomic_range *next;
    uintptr_t start, size;
    ze_memory_atomic_attr_exp_flags_t attributes;
} sl_ze_atomic_range;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void forget_within(ze_context_handle_t context, uintptr_t start, uintptr_t size) {
    for (sl_ze_atomic_range **link = &context->atomic_ranges, *range; (range = *link);) {
        if (range->start - start <= size && range->size <= size - (range->start - start)) {
            *link = range->next;
            sl_free(range);
        } else {
            link = &range->next;
        }
    }
}

void sl_ze_forget_atomic_ranges(ze_context_handle_t context) {
    forget_within(context, 0, UINTPTR_MAX);
}

static ze_result_t remember(ze_context_handle_t context, sl_ze_atomic_range model) {
    sl_ze_atomic_range *range = sl_calloc(1, sizeof *range);
    if (!range)
        return sl_ze_fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "out of memory for atomic access attributes");
    pthread_mutex_lock(&lock);
    forget_within(context, model.start, model.size);
    model.next = context->atomic_ranges;
    *range = model;
    context->atomic_ranges = range;
    pthread_mutex_unlock(&lock);
    return ZE_RESULT_SUCCESS;
}

static ze_memory_atomic_attr_exp_flags_t recall(ze_context_handle_t context, uintptr_t address) {
    pthread_mutex_lock(&lock);
    const sl_ze_atomic_range *range = context->atomic_ranges;
    while (range && address - range->start >= range->size)
        range = range->next;
    ze_memory_atomic_attr_exp_flags_t attributes = range ? range->attributes : 0;
    pthread_mutex_unlock(&lock);
    return attributes;
}

/* Gives null for the system's memory. */
static ze_result_t find_shared(ze_context_handle_t context, ze_device_handle_t device, const void *address,
                               sl_allocation **out) {
    *out = sl_context_find(context->core, address);
    if (*out ? (*out)->memory.kind == SL_MEMORY_SHARED : device->core->caps.host_memory)
        return ZE_RESULT_SUCCESS;
    return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%p is not in shared memory", address);
}

static bool can_have(const sl_caps *caps, ze_memory_atomic_attr_exp_flags_t attributes) {
    static const struct {
        ze_memory_atomic_attr_exp_flag_t attribute;
        sl_memory_kind kind;
        ze_memory_access_cap_flag_t needs;
    } rules[] = {
        {ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_HOST_ATOMICS, SL_MEMORY_HOST, ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC},
        {ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS, SL_MEMORY_DEVICE, ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC},
        {ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS, SL_MEMORY_SHARED, ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC},
    };
    for (size_t i = 0; i < SL_COUNT(rules); i++)
        if ((attributes & rules[i].attribute) && !(sl_ze_memory_access(caps, rules[i].kind) & rules[i].needs))
            return false;
    return true;
}

/* The specification lets the range grow to a granule of the driver's choice, and ours is the allocation. */
ze_result_t sl_zeMemSetAtomicAccessAttributeExp(ze_context_handle_t context, ze_device_handle_t device,
                                                const void *address, size_t size,
                                                ze_memory_atomic_attr_exp_flags_t attributes) {
    sl_allocation *allocation;
    SL_ZE_TRY(find_shared(context, device, address, &allocation));
    if (!can_have(&device->core->caps, attributes))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%s lacks some of the atomics %#x", device->core->caps.name,
                          attributes);
    if (!allocation)
        return remember(context, (sl_ze_atomic_range){NULL, (uintptr_t)address, size, attributes});
    allocation->hints = attributes;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemGetAtomicAccessAttributeExp(ze_context_handle_t context, ze_device_handle_t device,
                                                const void *address, size_t, ze_memory_atomic_attr_exp_flags_t *out) {
    sl_allocation *allocation;
    SL_ZE_TRY(find_shared(context, device, address, &allocation));
    *out = allocation ? (ze_memory_atomic_attr_exp_flags_t)allocation->hints : recall(context, (uintptr_t)address);
    return ZE_RESULT_SUCCESS;
}
