#include "core/context.h"

#include "base/memory.h"
#include "base/per_thread.h"
#include "core/check/check.h"
#include "core/keyed.h"

#include <search.h>

struct sl_context {
    sl_device *host_device;
    pthread_rwlock_t lock;
    void *tree; /* Of sl_allocation, by address. */
    /* Changes whenever an allocation goes. No two contexts ever have the same. */
    _Atomic uint64_t version;
    bool ipc;
    sl_address_space space;
};

/* A thread's latest finds, which hold while their context keeps its version. */
enum { RECENT_FINDS = 16 };
typedef struct {
    uint64_t version;
    uint32_t count;
    struct {
        uintptr_t start;
        uint64_t size;
        sl_allocation *allocation;
    } items[RECENT_FINDS];
} sl_recent_finds;

uint64_t sl_fresh_number(void) {
    static _Atomic uint64_t last;
    return ++last;
}

int sl_compare_ranges(sl_span a, sl_span b) {
    uintptr_t a_start = (uintptr_t)a.data, b_start = (uintptr_t)b.data;
    if (a_start < b_start)
        return b_start - a_start < a.size ? 0 : -1;
    return a_start - b_start < b.size ? 0 : 1;
}

static int compare_memories(const void *left, const void *right) {
    const sl_memory *a = left, *b = right;
    return sl_compare_ranges((sl_span){a->address, a->size}, (sl_span){b->address, b->size});
}

static sl_allocation *search(const sl_context *context, const void *address) {
    sl_allocation **node =
        (sl_allocation **)tfind(&(sl_memory){.address = (void *)address, .size = 1}, &context->tree, compare_memories);
    return node ? *node : NULL;
}

sl_allocation *sl_context_find(sl_context *context, const void *address) {
    static sl_per_thread finds = {.size = sizeof(sl_recent_finds)};
    sl_recent_finds *recent = sl_per_thread_get(&finds);
    uint64_t version = context->version;
    if (recent && recent->version != version) {
        recent->version = version;
        recent->count = 0;
    }
    for (uint32_t i = 0; recent && i < SL_MIN(recent->count, RECENT_FINDS); i++)
        if ((uintptr_t)address - recent->items[i].start < recent->items[i].size)
            return recent->items[i].allocation;

    pthread_rwlock_rdlock(&context->lock);
    sl_allocation *found = search(context, address);
    if (found && recent)
        recent->items[recent->count++ % RECENT_FINDS] =
            (typeof(*recent->items)){(uintptr_t)found->memory.address, found->memory.size, found};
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

bool sl_can_reach(sl_device *device, const sl_memory *memory) {
    if (memory->device == device)
        return true;
    return memory->device->caps.host_memory
               ? device->caps.host_memory
               : memory->kind != SL_MEMORY_DEVICE ||
                     (device->ops->join && device->ops->join(device, memory->device) == SL_OK);
}

bool sl_allocation_begin_use(sl_allocation *allocation) {
    uint32_t uses = allocation->uses;
    while (uses && !atomic_compare_exchange_weak(&allocation->uses, &uses, uses + 1)) {
    }
    return uses != 0;
}

static void free_memory(sl_allocation *allocation) {
    if (allocation->key_file)
        sl_withdraw_key(allocation);
    if (allocation->bounds)
        sl_check_free(allocation);
    else
        allocation->free(&allocation->memory);
    sl_physical_release(allocation->physical);
    for (uint32_t i = 0; i < allocation->guest_count; i++)
        allocation->guests[i]->ops->unreserve(allocation->guests[i], &allocation->memory);
    sl_free((void *)allocation->guests);
}

void sl_allocation_end_use(sl_allocation *allocation) {
    if (sl_unref(&allocation->uses))
        free_memory(allocation);
}

void sl_allocation_release(sl_allocation *allocation) {
    if (sl_unref(&allocation->refs))
        sl_free(allocation);
}

static void disown(void *allocation) {
    sl_allocation_end_use(allocation);
    sl_allocation_release(allocation);
}

sl_allocation sl_context_plan(const sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                              uint64_t alignment) {
    sl_memory memory = {device ? device : context->host_device,
                        kind,
                        size,
                        SL_MAX(alignment, SL_MAX_ALIGNMENT),
                        .own_pages = context->ipc && kind != SL_MEMORY_SHARED,
                        .roomy = context->ipc && kind == SL_MEMORY_SHARED};
    return (sl_allocation){.memory = memory, .home = device, .id = sl_fresh_number(), .uses = 1, .refs = 1};
}

sl_status sl_context_adopt(sl_context *context, sl_allocation *plan, void **out) {
    sl_allocation *allocation = sl_calloc(1, sizeof *allocation), *found = NULL;
    plan->bounds = sl_checking ? sl_check_allocation(plan) : NULL;
    if (allocation) {
        *allocation = *plan;
        pthread_rwlock_wrlock(&context->lock);
        sl_allocation **node = (sl_allocation **)tsearch(allocation, &context->tree, compare_memories);
        found = node ? *node : NULL;
        pthread_rwlock_unlock(&context->lock);
    }
    if (found && found == allocation) {
        *out = plan->memory.address;
        return SL_OK;
    }
    sl_free(allocation);
    free_memory(plan);
    return found ? sl_fail(SL_INVALID, "the memory at %p overlaps an allocation of this context", plan->memory.address)
                 : sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording an allocation");
}

sl_status sl_context_alloc_planned(sl_context *context, sl_allocation *plan, void **out) {
    plan->free = plan->memory.device->ops->free;
    SL_TRY((sl_checking ? sl_alloc_with_margins : plan->memory.device->ops->alloc)(&plan->memory));
    return sl_context_adopt(context, plan, out);
}

sl_status sl_context_alloc(sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                           uint64_t alignment, void **out) {
    sl_allocation plan = sl_context_plan(context, device, kind, size, alignment);
    return sl_context_alloc_planned(context, &plan, out);
}

bool sl_context_reopen(sl_context *context, const void *address) {
    pthread_rwlock_wrlock(&context->lock);
    sl_allocation *allocation = search(context, address);
    bool found = allocation && allocation->memory.address == address;
    if (found) {
        allocation->reopenings++;
        allocation->was_reopened = true;
    }
    pthread_rwlock_unlock(&context->lock);
    return found;
}

sl_status sl_context_free(sl_context *context, void *address) {
    pthread_rwlock_wrlock(&context->lock);
    sl_allocation *allocation = search(context, address);
    bool found = allocation && allocation->memory.address == address;
    if (found && allocation->reopenings) {
        allocation->reopenings--;
        pthread_rwlock_unlock(&context->lock);
        return SL_OK;
    }
    if (found) {
        tdelete(allocation, &context->tree, compare_memories);
        context->version = sl_fresh_number();
    }
    pthread_rwlock_unlock(&context->lock);
    if (!found)
        return sl_fail(SL_INVALID, "%p is not the start of an allocation of this context", address);
    if (sl_checking)
        sl_check_gone(address);
    disown(allocation);
    return SL_OK;
}

sl_status sl_context_create(sl_device *host_device, sl_context **out) {
    sl_context *context = sl_calloc(1, sizeof *context);
    if (!context)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a context");
    *context = (sl_context){host_device, PTHREAD_RWLOCK_INITIALIZER, NULL, sl_fresh_number(),
                            .space = {host_device, PTHREAD_MUTEX_INITIALIZER, NULL}};
    *out = context;
    return SL_OK;
}

void sl_context_allow_ipc(sl_context *context) {
    context->ipc = true;
}

sl_address_space *sl_context_space(sl_context *context) {
    return &context->space;
}

void sl_context_destroy(sl_context *context) {
    sl_space_destroy(&context->space);
    tdestroy(context->tree, disown);
    sl_free(context);
}
