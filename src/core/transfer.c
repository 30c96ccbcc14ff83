#include "core/transfer.h"

#include "core/variables.h"

#include "core/check/check.h"
#include "core/wait.h"

#include <inttypes.h>
#include <string.h>

static sl_status use_range(sl_list *list, sl_context *context, const void *address, uint64_t size, sl_access access,
                           sl_memory_kind *kind) {
    *kind = SL_MEMORY_FOREIGN;
    sl_allocation *allocation = sl_context_find(context, address);
    allocation = allocation ? allocation : sl_find_variables(address);
    if (sl_checking)
        sl_check_transfer((sl_span){address, size}, access == SL_ACCESS_WRITE);
    if (size > (allocation ? sl_allocation_rest(allocation, address) : UINTPTR_MAX - (uintptr_t)address))
        return sl_fail(SL_INVALID, "%" PRIu64 " bytes at %p run past the end of their allocation", size, address);
    if (!allocation) /* The access to virtual memory may change before a list that is kept runs. */
        return sl_space_check(sl_context_space(context), list->device, (sl_span){address, size},
                              list->replayed ? SL_ACCESS_NONE : access, kind);
    const sl_memory *memory = &allocation->memory;
    if (memory->device == list->device || !memory->device->caps.host_memory)
        *kind = memory->kind;
    if (*kind == SL_MEMORY_DEVICE && memory->device != list->device && list->device->caps.host_memory)
        return sl_fail(SL_INVALID, "%p is in the memory of %s, which %s cannot reach", address,
                       memory->device->caps.name, list->device->caps.name);
    return sl_list_hold_allocation(list, allocation);
}

/* A pitch that is never stepped over may be anything, and becomes the tight one. */
static sl_status use_place(sl_list *list, sl_context *context, const uint64_t size[3], sl_access access,
                           sl_place *place) {
    if (size[1] == 1)
        place->row_pitch = size[0];
    unsigned __int128 slice = (unsigned __int128)place->row_pitch * (size[1] - 1) + size[0];
    if (size[2] == 1)
        place->slice_pitch = place->row_pitch * size[1];
    if (place->row_pitch < size[0] || place->slice_pitch < slice)
        return sl_fail(SL_INVALID, "a pitch is smaller than the row or slice that it steps over");
    unsigned __int128 extent = (unsigned __int128)place->slice_pitch * (size[2] - 1) + slice;
    return use_range(list, context, place->address, (uint64_t)SL_MIN(extent, UINT64_MAX), access, &place->kind);
}

/* Whether a byte is read at one position of the copy and written at another. The rows of each side rise, so one pass
 * over both finds any two that meet. */
static bool overlaps(const sl_copy *copy) {
    const sl_place *to = &copy->to, *from = &copy->from;
    if (to->address == from->address && to->row_pitch == from->row_pitch && to->slice_pitch == from->slice_pitch)
        return false;
    uint64_t width = copy->size[0], height = copy->size[1], rows = height * copy->size[2];
    if ((uintptr_t)sl_row_address(to, rows - 1, height) + width <= (uintptr_t)from->address ||
        (uintptr_t)sl_row_address(from, rows - 1, height) + width <= (uintptr_t)to->address)
        return false;
    for (uint64_t i = 0, j = 0; i < rows && j < rows;) {
        uintptr_t written = (uintptr_t)sl_row_address(to, i, height), read = (uintptr_t)sl_row_address(from, j, height);
        if (written + width <= read)
            i++;
        else if (read + width <= written)
            j++;
        else
            return true;
    }
    return false;
}

sl_status sl_record_copy(sl_list *list, sl_copy copy, sl_context *source, sl_action *action) {
    if (!copy.size[0] || !copy.size[1] || !copy.size[2])
        return SL_OK;
    SL_TRY(use_place(list, list->context, copy.size, SL_ACCESS_WRITE, &copy.to));
    SL_TRY(use_place(list, source, copy.size, SL_ACCESS_READ, &copy.from));
    if (overlaps(&copy))
        return sl_fail(SL_OVERLAP, "the source and the destination of the copy overlap");
    return sl_list_command(list, &(sl_command){.kind = SL_COMMAND_COPY, .copy = copy}, action);
}

sl_status sl_record_bytes(sl_list *list, void *to, const void *from, uint64_t size, sl_action *action) {
    return sl_record_copy(list, (sl_copy){{.address = to}, {.address = (void *)from}, {size, 1, 1}}, list->context,
                          action);
}

/* A pattern that is too long for a device is copied once, and then doubled. */
static sl_status record_doubling(sl_list *list, const sl_fill *fill, sl_action *action) {
    char *start = fill->address;
    uint64_t done = SL_MIN(fill->pattern_bytes, fill->size);
    SL_TRY(sl_record_bytes(list, start, fill->pattern, done, action));
    for (; done < fill->size; done *= 2)
        SL_TRY(sl_record_bytes(list, start + done, start, SL_MIN(done, fill->size - done), action));
    return SL_OK;
}

/* Unlike a copy, a fill is the work of a kernel. */
static sl_status check_fill_reach(const sl_list *list, const sl_fill *fill) {
    const sl_allocation *allocation = sl_context_find(list->context, fill->address);
    if (fill->kind != SL_MEMORY_DEVICE || !allocation || sl_can_reach(list->device, &allocation->memory))
        return SL_OK;
    return sl_fail(SL_INVALID, "%p is in the memory of %s, which %s cannot fill", fill->address,
                   allocation->memory.device->caps.name, list->device->caps.name);
}

sl_status sl_record_fill(sl_list *list, sl_fill fill, sl_action *action) {
    if (!fill.size)
        return SL_OK;
    SL_TRY(use_range(list, list->context, fill.address, fill.size, SL_ACCESS_WRITE, &fill.kind));
    SL_TRY(check_fill_reach(list, &fill));
    void *pattern;
    SL_TRY(sl_list_alloc(list, fill.pattern_bytes, &pattern));
    fill.pattern = memcpy(pattern, fill.pattern, fill.pattern_bytes);
    if (fill.pattern_bytes > SL_MAX_PATTERN_BYTES)
        return record_doubling(list, &fill, action);
    return sl_list_command(list, &(sl_command){.kind = SL_COMMAND_FILL, .fill = fill}, action);
}

sl_status sl_record_prefetch(sl_list *list, sl_prefetch prefetch, sl_action *action) {
    sl_allocation *allocation = sl_context_find(list->context, prefetch.address);
    bool moves = allocation && allocation->memory.kind == SL_MEMORY_SHARED &&
                 !allocation->memory.device->caps.host_memory && !list->device->caps.host_memory;
    if (!moves || !prefetch.size)
        return SL_OK;
    prefetch.size = SL_MIN(prefetch.size, sl_allocation_rest(allocation, prefetch.address));
    SL_TRY(sl_list_hold_allocation(list, allocation));
    return sl_list_command(list, &(sl_command){.kind = SL_COMMAND_PREFETCH, .prefetch = prefetch}, action);
}

sl_status sl_run_copy(sl_context *context, sl_device *device, sl_copy copy) {
    sl_list *list;
    SL_TRY(sl_list_create(context, device, false, &list));
    sl_action action = {0};
    sl_status status = sl_record_copy(list, copy, context, &action);
    if (status == SL_OK)
        status = sl_list_add(list, &action, NULL);
    if (status == SL_OK)
        status = sl_list_run(list);
    sl_list_release(list);
    return status;
}
