/* A context's reserved addresses, and the pages that are mapped at them. They are no allocations: one access may run
 * through several mappings and into the next reservation. */
#pragma once

#include "core/paging.h"

typedef struct {
    sl_device *device; /* That reserves addresses. */
    pthread_mutex_t lock;
    void *_Atomic stretches; /* A tree, by address. */
} sl_address_space;

/* Neighbouring pages of which all this is true. */
typedef struct {
    sl_span range;
    sl_span reservation;
    sl_access access;
    sl_physical *physical; /* Null where nothing is mapped, and then the rest is zero. */
    sl_span mapping;       /* All that one call has mapped. */
    uint64_t offset;       /* Of the mapping in the physical memory. */
} sl_stretch;

void sl_space_destroy(sl_address_space *space);

/* Addresses, sizes and offsets are multiples of the host's page size. A call that is invalid changes nothing. */
sl_status sl_space_reserve(sl_address_space *space, const void *wanted, uint64_t size, void **out);
/* The range is one or more whole reservations. What is mapped there is unmapped. */
sl_status sl_space_free(sl_address_space *space, sl_span range);
sl_status sl_space_map(sl_address_space *space, sl_span range, sl_physical *physical, uint64_t offset,
                       sl_access access);
sl_status sl_space_unmap(sl_address_space *space, sl_span range);
sl_status sl_space_protect(sl_address_space *space, sl_span range, sl_access access);
/* Gives the access at the start of the range, and for how many of its bytes that holds. */
sl_status sl_space_access(sl_address_space *space, sl_span range, sl_access *access, uint64_t *size);

/* Gives false where nothing is mapped. The physical memory lasts while it is mapped. */
bool sl_space_find(sl_address_space *space, const void *address, sl_stretch *out);
/* For a command of `device` on a range that starts in a reservation, checks that it can have that access, and gives
 * the kind of memory as it sees it. Does nothing for any other range. */
sl_status sl_space_check(sl_address_space *space, sl_device *device, sl_span range, sl_access access,
                         sl_memory_kind *kind);
