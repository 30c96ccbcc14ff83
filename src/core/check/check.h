/* The runtime's half of `sealevel check`. Nothing here but sl_check_start may be called unless sl_checking is set. */
#pragma once

#include "core/check/findings.h"
#include "core/kernel.h"

/* Fixed before there is any device. */
extern bool sl_checking;
void sl_check_start(void);

/* regions.c: the bounds of all allocations, and of those that were freed not long ago. */

/* As the device's `alloc`, with margins on both sides. */
sl_status sl_alloc_with_margins(sl_memory *memory);
/* Gives null if the memory goes unchecked. */
sl_bounds *sl_check_allocation(const sl_allocation *allocation);
/* Frees the memory, or keeps its addresses from being used again for a while. */
void sl_check_free(const sl_allocation *allocation);
/* Tells more of the allocation at an address. */
void sl_check_describe(const void *address, sl_region_kind kind, bool read_only);
/* Null unless the address is in an allocation, live or freed, or in its margins. */
const sl_bounds *sl_find_bounds(const void *address);
/* Reserved addresses have one set of bounds for each reservation, which follows its mappings. */
void sl_check_reservation(sl_span reservation);
void sl_check_mappings(sl_span reservation, sl_span readable, uint64_t writable);
/* For the reservation at an address, when accesses may run on into another. */
void sl_check_unbounded(const void *address);
void sl_check_unreserved(sl_span reservation);

/* launches.c */

/* Gives a launch its sl_launch_checks. */
sl_status sl_check_launch(sl_list *list, const sl_kernel *kernel, const sl_launch *launch);
/* Reports a copy or a fill whose range is not all in live memory. */
void sl_check_transfer(sl_span range, bool writes);
/* A command that has ended by luck is still in use, for all that the application knows. So these note that a submission
 * uses its allocations, and that the application may have learnt of the end of any work. */
void sl_check_submitted(const sl_list *list);
void sl_check_waited(void);
/* Reports it if work that has not ended uses memory that the application is freeing. */
void sl_check_unused(sl_context *context, const void *address);
void sl_report_argument(sl_finding_kind kind, const sl_kernel_info *kernel, uint32_t index, const char *fault);

/* objects.c: what the application must give back. */

bool sl_is_sycl_program(void);
/* `type` is a constant such as "OpenCL buffer". */
void sl_check_made(const void *handle, const char *type);
/* The handle need not be known. */
void sl_check_gone(const void *handle);
/* A copy that lasts as long as the process, or null. */
const char *sl_lasting_name(const char *name);
/* As sl_free, but later, so that a stale handle can still be told by what it points to. */
void sl_free_later(void *block);

/* deadlock.c: sleeps as sl_bell_sleep does with no deadline. Fails if nothing can ever ring the bell. */
sl_status sl_sleep_unless_stuck(sl_bell *bell, uint32_t ticket, const char *awaited);
