/* Bounds are never freed, since a command list may point to them for ever. They only leave the tree. */
#include "base/memory.h"
#include "base/per_thread.h"
#include "base/settings.h"
#include "core/check/check.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, NULL_BYTES = 64 << 10, MOST_FREED = 16384 };
#define MOST_FREED_BYTES (UINT64_C(4) << 30) /* Of addresses. Their pages go back at once. */

bool sl_checking;

typedef struct {
    sl_bounds bounds;
    sl_span reach; /* With the margins. */
    bool is_reservation;
} sl_tracked;

typedef struct sl_freed {
    struct sl_freed *newer;
    sl_tracked *tracked;
    sl_memory memory;
} sl_freed;

static struct {
    pthread_rwlock_t lock;
    void *tree;
    _Atomic uint64_t version; /* Changes with the tree. */
    sl_freed *oldest, *newest;
    uint64_t freed_count, freed_bytes;
} regions = {.lock = PTHREAD_RWLOCK_INITIALIZER, .version = 1};

static void lock_regions(void) {
    pthread_rwlock_wrlock(&regions.lock);
}

static void unlock_regions(void) {
    regions.version++;
    pthread_rwlock_unlock(&regions.lock);
}

static void renew_lock(void) {
    regions.lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

void sl_check_start(void) {
    sl_checking = sl_settings()->check_folder != NULL;
    if (sl_checking)
        pthread_atfork(lock_regions, unlock_regions, renew_lock);
}

static int by_reach(const void *left, const void *right) {
    return sl_compare_ranges(((const sl_tracked *)left)->reach, ((const sl_tracked *)right)->reach);
}

static sl_tracked *search(uint64_t address) {
    pthread_rwlock_rdlock(&regions.lock);
    sl_tracked **node = (sl_tracked **)tfind(&(sl_tracked){.reach = {(void *)address, 1}}, &regions.tree, by_reach);
    sl_tracked *found = node ? *node : NULL;
    pthread_rwlock_unlock(&regions.lock);
    return found;
}

sl_status sl_alloc_with_margins(sl_memory *memory) {
    uint64_t size = memory->size, ahead = SL_MAX(memory->alignment, SL_CHECKED_MARGIN);
    if (__builtin_add_overflow(size, ahead + SL_CHECKED_MARGIN, &memory->size))
        memory->size = UINT64_MAX;
    SL_TRY(memory->device->ops->alloc(memory));
    memory->address = (char *)memory->address + ahead;
    memory->size = size;
    return SL_OK;
}

static bool has_margins(const sl_allocation *allocation) {
    return allocation->free == allocation->memory.device->ops->free;
}

static sl_bounds *track(sl_tracked model) {
    sl_tracked *tracked = sl_calloc(1, sizeof *tracked);
    if (!tracked)
        return NULL;
    *tracked = model;
    lock_regions();
    sl_tracked **node = (sl_tracked **)tsearch(tracked, &regions.tree, by_reach);
    bool entered = node && *node == tracked;
    unlock_regions();
    if (!entered)
        sl_free(tracked);
    return entered ? &tracked->bounds : NULL;
}

static void untrack(sl_tracked *tracked) {
    lock_regions();
    tdelete(tracked, &regions.tree, by_reach);
    unlock_regions();
}

sl_bounds *sl_check_allocation(const sl_allocation *allocation) {
    uint64_t base = (uintptr_t)allocation->memory.address, size = allocation->memory.size;
    uint64_t margin = has_margins(allocation) ? SL_CHECKED_MARGIN : 0;
    return track((sl_tracked){{base, size, size, size, SL_REGION_ALLOCATION},
                              .reach = {(void *)(base - margin), size + 2 * margin}});
}

/* Needs the lock. Takes the oldest that is one too many. */
static sl_freed *take_surplus(void) {
    sl_freed *oldest = regions.oldest;
    if (oldest == regions.newest || (regions.freed_count <= MOST_FREED && regions.freed_bytes <= MOST_FREED_BYTES))
        return NULL;
    regions.oldest = oldest->newer;
    regions.freed_count--;
    regions.freed_bytes -= oldest->memory.size;
    tdelete(oldest->tracked, &regions.tree, by_reach);
    return oldest;
}

static void keep_freed(sl_freed *freed) {
    uint64_t start = (uintptr_t)freed->memory.address, first = sl_round_up(start, PAGE_BYTES);
    if (start + freed->memory.size >= first + PAGE_BYTES)
        madvise((void *)first, (start + freed->memory.size - first) / PAGE_BYTES * PAGE_BYTES, MADV_DONTNEED);
    lock_regions();
    *(regions.oldest ? &regions.newest->newer : &regions.oldest) = freed;
    regions.newest = freed;
    regions.freed_count++;
    regions.freed_bytes += freed->memory.size;
    for (sl_freed *surplus; (surplus = take_surplus()); lock_regions()) {
        unlock_regions();
        surplus->memory.device->ops->free(&surplus->memory);
        sl_free(surplus);
    }
    unlock_regions();
}

void sl_check_free(const sl_allocation *allocation) {
    sl_tracked *tracked = (sl_tracked *)allocation->bounds;
    tracked->bounds.readable = tracked->bounds.writable = 0;
    sl_freed *freed = has_margins(allocation) && !allocation->memory.remapped ? sl_calloc(1, sizeof *freed) : NULL;
    if (freed) {
        *freed = (sl_freed){NULL, tracked, allocation->memory};
        keep_freed(freed);
        return;
    }
    untrack(tracked);
    allocation->free(&allocation->memory);
}

void sl_check_describe(const void *address, sl_region_kind kind, bool read_only) {
    sl_tracked *tracked = search((uintptr_t)address);
    if (!tracked)
        return;
    tracked->bounds.kind = kind;
    tracked->bounds.writable = read_only ? 0 : tracked->bounds.size;
}

const sl_bounds *sl_find_bounds(const void *address) {
    const sl_tracked *tracked = search((uintptr_t)address);
    return tracked && !tracked->is_reservation ? &tracked->bounds : NULL;
}

/* Kernels on the CPU may use any memory of the process, whose bounds the driver does not know. */
static const sl_bounds anywhere = {NULL_BYTES, INT64_MAX, INT64_MAX, INT64_MAX, SL_REGION_UNKNOWN};

void sl_check_reservation(sl_span reservation) {
    track((sl_tracked){{.kind = SL_REGION_UNMAPPED}, reservation, .is_reservation = true});
}

static sl_tracked *find_reservation(const void *address) {
    sl_tracked *tracked = search((uintptr_t)address);
    return tracked && tracked->is_reservation ? tracked : NULL;
}

void sl_check_mappings(sl_span reservation, sl_span readable, uint64_t writable) {
    sl_tracked *tracked = find_reservation(reservation.data);
    if (tracked && tracked->bounds.kind != SL_REGION_UNKNOWN)
        tracked->bounds = (sl_bounds){(uintptr_t)readable.data, readable.size, writable, readable.size,
                                      readable.size ? SL_REGION_ALLOCATION : SL_REGION_UNMAPPED};
}

void sl_check_unbounded(const void *address) {
    sl_tracked *tracked = find_reservation(address);
    if (tracked)
        tracked->bounds = anywhere;
}

void sl_check_unreserved(sl_span reservation) {
    sl_tracked *tracked = find_reservation(reservation.data);
    if (!tracked)
        return;
    tracked->bounds = (sl_bounds){.kind = SL_REGION_UNMAPPED};
    untrack(tracked);
}

/* The page before counts too, for a pointer to the end of a mapping. */
static bool is_mapped(uint64_t address) {
    unsigned char resident;
    return mincore((void *)(address / PAGE_BYTES * PAGE_BYTES), 1, &resident) == 0 ||
           mincore((void *)((address - 1) / PAGE_BYTES * PAGE_BYTES), 1, &resident) == 0;
}

enum { RECENT = 8 };
typedef struct {
    uint64_t version, count;
    const sl_tracked *found[RECENT];
    uint64_t mapped_page;
} sl_recent_regions;

const sl_bounds *sl_checked_region(uint64_t address) {
    static const sl_bounds null = {.kind = SL_REGION_NULL}, unmapped = {.kind = SL_REGION_UNMAPPED};
    static sl_per_thread finds = {.size = sizeof(sl_recent_regions)};
    if (address < NULL_BYTES)
        return &null;
    sl_recent_regions *kept = sl_per_thread_get(&finds), *recent = kept ? kept : &(sl_recent_regions){0};
    if (recent->version != regions.version)
        *recent = (sl_recent_regions){.version = regions.version};
    for (uint64_t i = 0; i < SL_MIN(recent->count, RECENT); i++)
        if (address - (uintptr_t)recent->found[i]->reach.data < recent->found[i]->reach.size)
            return &recent->found[i]->bounds;
    const sl_tracked *tracked = search(address);
    if (tracked)
        return &(recent->found[recent->count++ % RECENT] = tracked)->bounds;
    if (recent->mapped_page != address / PAGE_BYTES && !is_mapped(address))
        return &unmapped;
    recent->mapped_page = address / PAGE_BYTES;
    return &anywhere;
}
