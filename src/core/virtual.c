#include "core/virtual.h"

#include "base/memory.h"
#include "core/check/check.h"
#include "core/context.h"

#include <search.h>

static const char *end_of(sl_span range) {
    return (const char *)range.data + range.size;
}

static int compare_stretches(const void *left, const void *right) {
    return sl_compare_ranges(((const sl_stretch *)left)->range, ((const sl_stretch *)right)->range);
}

static void **tree_of(sl_address_space *space) {
    return (void **)&space->stretches;
}

static sl_stretch *stretch_at(sl_address_space *space, const void *address) {
    sl_stretch **node = (sl_stretch **)tfind(&(sl_stretch){.range = {address, 1}}, tree_of(space), compare_stretches);
    return node ? *node : NULL;
}

/* The stretch of the range that follows `before`, or the first. Null at the end, and at a gap. */
static sl_stretch *next_in(sl_address_space *space, sl_span range, const sl_stretch *before) {
    const char *address = before ? end_of(before->range) : range.data;
    return (uintptr_t)address - (uintptr_t)range.data < range.size ? stretch_at(space, address) : NULL;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name. */
#define EACH_STRETCH(name, space, range) for (sl_stretch *name = NULL; ((name) = next_in(space, range, name));)

static sl_status add(sl_address_space *space, sl_stretch model) {
    sl_stretch *stretch = sl_calloc(1, sizeof *stretch);
    if (stretch)
        *stretch = model;
    if (!stretch || !tsearch(stretch, tree_of(space), compare_stretches)) {
        sl_free(stretch);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording a range of addresses");
    }
    if (model.physical)
        sl_ref(&model.physical->refs);
    return SL_OK;
}

/* Makes a stretch end at an address. */
static sl_status split(sl_address_space *space, const char *address) {
    sl_stretch *stretch = stretch_at(space, address);
    if (!stretch || stretch->range.data == address)
        return SL_OK;
    sl_stretch rest = *stretch;
    rest.range = (sl_span){address, end_of(stretch->range) - address};
    stretch->range.size -= rest.range.size;
    sl_status status = add(space, rest);
    if (status != SL_OK)
        stretch->range.size += rest.range.size;
    return status;
}

static sl_status check_reserved(sl_address_space *space, sl_span range) {
    uint64_t covered = 0;
    EACH_STRETCH (stretch, space, range)
        covered = end_of(stretch->range) - (const char *)range.data;
    if (covered < range.size)
        return sl_fail(SL_INVALID, "%#zx is not reserved in this context", (size_t)range.data + (size_t)covered);
    return SL_OK;
}

/* Makes the range consist of whole stretches. */
static sl_status isolate(sl_address_space *space, sl_span range) {
    SL_TRY(check_reserved(space, range));
    SL_TRY(split(space, range.data));
    return split(space, end_of(range));
}

/* The part of a stretch's mapping that lies in the range, from the stretch on. A GPU takes it only in one piece. */
static sl_span mapped_run(sl_address_space *space, sl_span range, const sl_stretch *first) {
    sl_span run = {first->range.data, 0};
    for (const sl_stretch *next = first; next && next->mapping.data == first->mapping.data &&
                                         next->mapping.size == first->mapping.size && next->physical == first->physical;
         next = next_in(space, range, next))
        run.size += next->range.size;
    return run;
}

static sl_status unmap(sl_address_space *space, sl_span range) {
    SL_TRY(isolate(space, range));
    EACH_STRETCH (first, space, range) {
        if (!first->physical) {
            first->access = SL_ACCESS_NONE;
            continue;
        }
        sl_span run = mapped_run(space, range, first);
        SL_TRY(first->physical->paging->unmap(first->physical->device, run));
        EACH_STRETCH (stretch, space, run) {
            sl_physical_release(stretch->physical);
            *stretch = (sl_stretch){.range = stretch->range, .reservation = stretch->reservation};
        }
    }
    return SL_OK;
}

static sl_status map(sl_address_space *space, sl_span range, sl_physical *physical, uint64_t offset, sl_access access) {
    if (offset > physical->size || range.size > physical->size - offset)
        return sl_fail(SL_INVALID, "the mapping runs past the end of the physical memory");
    if (physical->paging != &sl_host_paging && physical->paging != space->device->ops->paging)
        return sl_fail(SL_INVALID, "%s is no device of this context", physical->device->caps.name);
    SL_TRY(isolate(space, range));
    EACH_STRETCH (stretch, space, range)
        if (stretch->physical)
            return sl_fail(SL_INVALID, "%p is mapped already", stretch->range.data);
    SL_TRY(sl_physical_map(physical, offset, range, access));
    EACH_STRETCH (stretch, space, range) {
        *stretch = (sl_stretch){stretch->range, stretch->reservation, access, physical, range, offset};
        sl_ref(&physical->refs);
    }
    return SL_OK;
}

static sl_status protect(sl_address_space *space, sl_span range, sl_access access) {
    SL_TRY(isolate(space, range));
    EACH_STRETCH (stretch, space, range) {
        if (stretch->physical)
            SL_TRY(stretch->physical->paging->protect(stretch->physical->device, stretch->range, access));
        stretch->access = access;
    }
    return SL_OK;
}

static sl_status free_range(sl_address_space *space, sl_span range) {
    SL_TRY(check_reserved(space, range));
    if (stretch_at(space, range.data)->reservation.data != range.data ||
        end_of(stretch_at(space, end_of(range) - 1)->reservation) != end_of(range))
        return sl_fail(SL_INVALID, "%zu bytes at %p are only part of a reservation", range.size, range.data);
    SL_TRY(unmap(space, range));
    for (const char *address = range.data; address != end_of(range);) {
        sl_stretch *stretch = stretch_at(space, address);
        address = end_of(stretch->range);
        if (address == end_of(stretch->reservation) && sl_checking)
            sl_check_unreserved(stretch->reservation);
        if (address == end_of(stretch->reservation))
            space->device->ops->paging->release(space->device, stretch->reservation);
        tdelete(stretch, tree_of(space), compare_stretches);
        sl_free(stretch);
    }
    return SL_OK;
}

static sl_status find_access(sl_address_space *space, sl_span range, sl_access *access, uint64_t *size) {
    SL_TRY(check_reserved(space, range));
    *access = stretch_at(space, range.data)->access;
    EACH_STRETCH (stretch, space, range) {
        if (stretch->access != *access)
            break;
        *size = SL_MIN((size_t)(end_of(stretch->range) - (const char *)range.data), range.size);
    }
    return SL_OK;
}

static sl_status check_use(sl_address_space *space, sl_device *device, sl_span range, sl_access access,
                           sl_memory_kind *kind) {
    if (!stretch_at(space, range.data))
        return SL_OK;
    SL_TRY(check_reserved(space, range));
    EACH_STRETCH (stretch, space, range) {
        const sl_physical *physical = stretch->physical;
        if (!physical || stretch->access < access)
            return sl_fail(SL_INVALID, "%p is %s", stretch->range.data,
                           !physical         ? "reserved, but not mapped"
                           : stretch->access ? "read-only"
                                             : "mapped without access");
        if (physical->paging == &sl_host_paging)
            continue;
        if (device->caps.host_memory)
            return sl_fail(SL_INVALID, "%p is in the memory of %s, which %s cannot reach", stretch->range.data,
                           physical->device->caps.name, device->caps.name);
        *kind = physical->kind;
    }
    return SL_OK;
}

/* From the first byte that a kernel may read to the last, and to the last that it may write. */
static void tell_checker(sl_address_space *space, sl_span reservation) {
    sl_span readable = {0};
    uint64_t writable = 0;
    EACH_STRETCH (stretch, space, reservation) {
        if (!stretch->physical || stretch->access == SL_ACCESS_NONE)
            continue;
        readable.data = readable.data ? readable.data : stretch->range.data;
        readable.size = end_of(stretch->range) - (const char *)readable.data;
        writable = stretch->access == SL_ACCESS_WRITE ? readable.size : writable;
    }
    sl_check_mappings(reservation, readable, writable);
}

/* An application that asks for addresses next to its others means to use them as one. */
static void check_reservation(sl_address_space *space, sl_span range, bool was_wanted) {
    const char *neighbours[] = {(const char *)range.data - 1, end_of(range)};
    sl_check_reservation(range);
    for (size_t i = 0; i < SL_COUNT(neighbours) && was_wanted; i++)
        if (stretch_at(space, neighbours[i])) {
            sl_check_unbounded(neighbours[i]);
            sl_check_unbounded(range.data);
        }
}

static sl_address_space *lock(sl_address_space *space) {
    pthread_mutex_lock(&space->lock);
    return space;
}

static sl_status unlock(sl_address_space *space, sl_status status) {
    pthread_mutex_unlock(&space->lock);
    return status;
}

static sl_status unlock_changed(sl_address_space *space, sl_span range, sl_status status) {
    if (sl_checking)
        EACH_STRETCH (stretch, space, range)
            if (end_of(stretch->range) == end_of(stretch->reservation) || end_of(stretch->range) >= end_of(range))
                tell_checker(space, stretch->reservation);
    return unlock(space, status);
}

sl_status sl_space_reserve(sl_address_space *space, const void *wanted, uint64_t size, void **out) {
    const sl_paging_ops *paging = space->device->ops->paging;
    SL_TRY(paging->reserve(space->device, wanted, size, 1, out));
    sl_span range = {*out, size};
    sl_status status = add(lock(space), (sl_stretch){.range = range, .reservation = range});
    if (status == SL_OK && sl_checking)
        check_reservation(space, range, wanted == *out);
    unlock(space, status);
    if (status != SL_OK)
        paging->release(space->device, range);
    return status;
}

sl_status sl_space_free(sl_address_space *space, sl_span range) {
    return unlock(space, free_range(lock(space), range));
}

sl_status sl_space_map(sl_address_space *space, sl_span range, sl_physical *physical, uint64_t offset,
                       sl_access access) {
    return unlock_changed(space, range, map(lock(space), range, physical, offset, access));
}

sl_status sl_space_unmap(sl_address_space *space, sl_span range) {
    return unlock_changed(space, range, unmap(lock(space), range));
}

sl_status sl_space_protect(sl_address_space *space, sl_span range, sl_access access) {
    return unlock_changed(space, range, protect(lock(space), range, access));
}

sl_status sl_space_access(sl_address_space *space, sl_span range, sl_access *access, uint64_t *size) {
    return unlock(space, find_access(lock(space), range, access, size));
}

bool sl_space_find(sl_address_space *space, const void *address, sl_stretch *out) {
    if (!space->stretches)
        return false;
    const sl_stretch *stretch = stretch_at(lock(space), address);
    *out = stretch ? *stretch : (sl_stretch){0};
    unlock(space, SL_OK);
    return out->physical;
}

sl_status sl_space_check(sl_address_space *space, sl_device *device, sl_span range, sl_access access,
                         sl_memory_kind *kind) {
    return space->stretches ? unlock(space, check_use(lock(space), device, range, access, kind)) : SL_OK;
}

void sl_space_destroy(sl_address_space *space) {
    /* A node of the tree starts with its item. */
    while (space->stretches && free_range(space, (*(sl_stretch **)space->stretches)->reservation) == SL_OK) {
    }
    tdestroy(space->stretches, sl_free);
}
