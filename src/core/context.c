#include "core/context.h"

#include "base/memory.h"

#include <search.h>

struct sl_context {
    sl_device *host_device;
    pthread_rwlock_t lock;
    void *tree; /* Of sl_allocation, by address. */
    /* Changes whenever an allocation goes. No two contexts ever have the same. */
    _Atomic uint64_t version;
};

/* This thread's latest finds, which hold while their context keeps its version. */
enum { RECENT_FINDS = 16 };
static _Thread_local struct {
    uint64_t version;
    uint32_t count;
    struct {
        uintptr_t start;
        uint64_t size;
        sl_allocation *allocation;
    } items[RECENT_FINDS];
} recent;

static uint64_t fresh_number(void) {
    static _Atomic uint64_t last;
    return ++last;
}

/* Ranges that overlap compare equal. */
static int compare_ranges(const void *left, const void *right) {
    const sl_memory *a = left, *b = right;
    uintptr_t a_start = (uintptr_t)a->address, b_start = (uintptr_t)b->address;
    if (a_start < b_start)
        return b_start - a_start < a->size ? 0 : -1;
    return a_start - b_start < b->size ? 0 : 1;
}

static sl_allocation *search(const sl_context *context, const void *address) {
    sl_allocation **node =
        (sl_allocation **)tfind(&(sl_memory){.address = (void *)address, .size = 1}, &context->tree, compare_ranges);
    return node ? *node : NULL;
}

sl_allocation *sl_context_find(sl_context *context, const void *address) {
    uint64_t version = context->version;
    if (recent.version != version) {
        recent.version = version;
        recent.count = 0;
    }
    for (uint32_t i = 0; i < SL_MIN(recent.count, RECENT_FINDS); i++)
        if ((uintptr_t)address - recent.items[i].start < recent.items[i].size)
            return recent.items[i].allocation;

    pthread_rwlock_rdlock(&context->lock);
    sl_allocation *found = search(context, address);
    if (found)
        recent.items[recent.count++ % RECENT_FINDS] =
            (typeof(*recent.items)){(uintptr_t)found->memory.address, found->memory.size, found};
    pthread_rwlock_unlock(&context->lock);
    return found;
}

sl_status sl_allocation_share(sl_allocation *allocation, sl_device *device) {
    const sl_memory *memory = &allocation->memory;
    if (!device->ops->reserve || device == memory->device || memory->device->caps.host_memory)
        return SL_OK;
    sl_device **guests =
        (sl_device **)sl_realloc((void *)allocation->guests, allocation->guest_count + 1, sizeof *guests);
    if (!guests)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording an allocation");
    allocation->guests = guests;
    SL_TRY(device->ops->reserve(device, memory));
    guests[allocation->guest_count++] = device;
    return SL_OK;
}

bool sl_allocation_begin_use(sl_allocation *allocation) {
    uint32_t uses = allocation->uses;
    while (uses && !atomic_compare_exchange_weak(&allocation->uses, &uses, uses + 1)) {
    }
    return uses != 0;
}

void sl_allocation_end_use(sl_allocation *allocation) {
    if (!sl_unref(&allocation->uses))
        return;
    allocation->memory.device->ops->free(&allocation->memory);
    for (uint32_t i = 0; i < allocation->guest_count; i++)
        allocation->guests[i]->ops->unreserve(allocation->guests[i], &allocation->memory);
    sl_free((void *)allocation->guests);
}

void sl_allocation_release(sl_allocation *allocation) {
    if (sl_unref(&allocation->refs))
        sl_free(allocation);
}

static void disown(void *allocation) {
    sl_allocation_end_use(allocation);
    sl_allocation_release(allocation);
}

static sl_status adopt(sl_context *context, sl_allocation *allocation) {
    pthread_rwlock_wrlock(&context->lock);
    bool added = tsearch(allocation, &context->tree, compare_ranges) != NULL;
    pthread_rwlock_unlock(&context->lock);
    if (added)
        return SL_OK;
    disown(allocation);
    return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording an allocation");
}

sl_status sl_context_alloc(sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                           uint64_t alignment, void **out) {
    sl_memory memory = {device ? device : context->host_device, kind, size,
                        SL_MAX(alignment, SL_MAX_ALIGNMENT),    0,    {0}};
    sl_allocation *allocation = sl_calloc(1, sizeof *allocation);
    if (!allocation)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording an allocation");
    sl_status status = memory.device->ops->alloc(&memory);
    if (status != SL_OK) {
        sl_free(allocation);
        return status;
    }
    *allocation = (sl_allocation){.memory = memory, .home = device, .id = fresh_number(), .uses = 1, .refs = 1};
    SL_TRY(adopt(context, allocation));
    *out = memory.address;
    return SL_OK;
}

sl_status sl_context_free(sl_context *context, void *address) {
    pthread_rwlock_wrlock(&context->lock);
    sl_allocation *allocation = search(context, address);
    bool found = allocation && allocation->memory.address == address;
    if (found) {
        tdelete(allocation, &context->tree, compare_ranges);
        context->version = fresh_number();
    }
    pthread_rwlock_unlock(&context->lock);
    if (!found)
        return sl_fail(SL_INVALID, "%p is not the start of an allocation of this context", address);
    disown(allocation);
    return SL_OK;
}

sl_status sl_context_create(sl_device *host_device, sl_context **out) {
    sl_context *context = sl_calloc(1, sizeof *context);
    if (!context)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a context");
    *context = (sl_context){host_device, PTHREAD_RWLOCK_INITIALIZER, NULL, fresh_number()};
    *out = context;
    return SL_OK;
}

void sl_context_destroy(sl_context *context) {
    tdestroy(context->tree, disown);
    sl_free(context);
}
