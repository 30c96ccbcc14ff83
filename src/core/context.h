/* Allocations, and the contexts that find them again from any pointer into them. */
#pragma once

#include "core/virtual.h"

typedef enum {
    SL_ORIGIN_OWN,
    SL_ORIGIN_OPENED,   /* From an IPC handle. */
    SL_ORIGIN_BORROWED, /* From the application. */
} sl_origin;

typedef struct sl_allocation {
    sl_memory memory;
    sl_device *home; /* The device that the caller named, or null. */
    uint64_t id;
    uint64_t hints; /* An API may keep here what the caller asked for. They have no effect. */
    /* The memory lasts while its owner or a submission uses it, so that freeing it early cannot crash a kernel. This
     * record lasts while a list names it. */
    sl_refs uses, refs;
    sl_device **guests; /* The other devices that have set room aside for it. */
    uint32_t guest_count;
    /* For memory that others share: see core/sharing.h. */
    sl_origin origin;
    void (*free)(const sl_memory *memory);
    sl_physical *_Atomic physical;
    _Atomic int key_file;        /* One more than a descriptor, or zero. */
    struct sl_allocation *owner; /* Of memory that was opened in the process that has it. */
    uint32_t reopenings;         /* So many frees leave it in its context, where an IPC handle has given it again. */
    _Atomic bool was_reopened;
    struct sl_bounds *bounds;        /* Null unless it is checked. */
    _Atomic uint64_t last_use;       /* For the checker: when it was last submitted, as a count of the host's waits; */
    const char *_Atomic last_kernel; /* the kernel that had it then, or null; */
    _Atomic int last_argument;       /* and as which argument. */
    _Atomic bool awaits_submission;  /* The checker holds a use until then. */
} sl_allocation;

typedef struct sl_context sl_context;

/* `host_device` provides the memory that is asked for without a device, so it should be the hardest to please. */
sl_status sl_context_create(sl_device *host_device, sl_context **out);
/* Frees what is still allocated. */
void sl_context_destroy(sl_context *context);

/* Prepares its later host and device allocations for being shared with other processes. */
void sl_context_allow_ipc(sl_context *context);
sl_address_space *sl_context_space(sl_context *context);

/* The device may be null, except for device memory. The alignment is zero or a power of two. */
sl_status sl_context_alloc(sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                           uint64_t alignment, void **out);
sl_status sl_context_free(sl_context *context, void *address);

/* For memory that does not come from a device's `alloc`: the plan, with the memory and its `free` filled in, is
 * adopted. If that fails, the memory is freed. */
sl_allocation sl_context_plan(const sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                              uint64_t alignment);
sl_status sl_context_adopt(sl_context *context, sl_allocation *plan, void **out);
/* As sl_context_alloc, for a plan with wishes. */
sl_status sl_context_alloc_planned(sl_context *context, sl_allocation *plan, void **out);

/* Has an allocation that starts at the address take one more free. Gives false if there is none. */
bool sl_context_reopen(sl_context *context, const void *address);

/* The allocation that holds an address, or null. A repeated question takes no lock. */
sl_allocation *sl_context_find(sl_context *context, const void *address);

/* Bytes from an address within the allocation to its end. */
static inline uint64_t sl_allocation_rest(const sl_allocation *allocation, const void *address) {
    return (uintptr_t)allocation->memory.address + allocation->memory.size - (uintptr_t)address;
}

/* Ranges that overlap compare equal. */
int sl_compare_ranges(sl_span a, sl_span b);
/* Never the same twice in a process. */
uint64_t sl_fresh_number(void);

/* Tells that a device will use a new allocation of shared memory. Fails if it has no room for it. */
sl_status sl_allocation_share(sl_allocation *allocation, sl_device *device);

/* Whether the device's kernels can use the memory. */
bool sl_can_reach(sl_device *device, const sl_memory *memory);

/* Gives false if the memory is gone. */
bool sl_allocation_begin_use(sl_allocation *allocation);
void sl_allocation_end_use(sl_allocation *allocation);
void sl_allocation_release(sl_allocation *allocation);
