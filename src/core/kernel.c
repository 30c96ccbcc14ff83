#include "core/kernel.h"

#include "base/memory.h"
#include "base/settings.h"
#include "core/check/check.h"
#include "core/image.h"
#include "core/tuning.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A gang may span groups once the range is this wide or high, and still has this much for every worker. */
    MERGE_WIDTH = 64,
    MERGE_HEIGHT = 16,
    MERGE_ITEMS_PER_WORKER = 512,
    SUGGESTED_ITEMS = 256,
    SUGGESTED_ROWS = 4,
    SUGGESTED_MULTIPLE = 32, /* A warp, or two of the widest vector registers. */
};

sl_status sl_kernel_init(sl_kernel *kernel, sl_module *module, const sl_kernel_info *info) {
    size_t size = sl_round_up(info->launch_bytes + info->arg_count * sizeof(bool), alignof(sl_bounds));
    uint8_t *bytes = sl_calloc(1, size + (sl_checking ? info->arg_count * sizeof(sl_bounds) : 0));
    if (!bytes)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel");
    *kernel = (sl_kernel){module, info, bytes, (bool *)(bytes + info->launch_bytes),
                          sl_checking ? (sl_bounds *)(bytes + size) : NULL};
    sl_ref(&module->refs);
    return SL_OK;
}

void sl_kernel_release(sl_kernel *kernel) {
    sl_module_release(kernel->module);
    sl_free(kernel->block);
}

static uint64_t word_at(const uint8_t *block, const sl_arg_info *arg) {
    uint64_t word;
    memcpy(&word, block + arg->offset, sizeof word);
    return word;
}

sl_status sl_kernel_set_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value) {
    const sl_arg_info *arg = &kernel->info->args[index];
    uint8_t *slot = kernel->block + arg->offset;
    if (arg->kind == SL_ARG_LOCAL) {
        if (size > UINT32_MAX)
            return sl_fail(SL_INVALID, "%zu bytes of local memory for argument %u are too many", size, index);
        memcpy(slot, &(uint64_t){size}, sizeof(uint64_t));
    } else if (size != arg->size && (value || arg->kind == SL_ARG_VALUE)) {
        return sl_fail(SL_INVALID, "argument %u of %s (%s) has %u bytes, not %zu", index, kernel->info->name, arg->type,
                       arg->size, size);
    } else if (value) {
        memcpy(slot, value, arg->size);
    } else {
        memset(slot, 0, arg->size);
    }
    kernel->is_set[index] = true;
    sl_kernel_set_view(kernel, index, (sl_span){0}, false);
    return SL_OK;
}

void sl_kernel_set_view(sl_kernel *kernel, uint32_t index, sl_span buffer, bool read_only) {
    if (kernel->views)
        kernel->views[index] = (sl_bounds){(uintptr_t)buffer.data, buffer.size, read_only ? 0 : buffer.size,
                                           buffer.size, SL_REGION_BUFFER};
}

void sl_kernel_copy_args(sl_kernel *to, const sl_kernel *from) {
    memcpy(to->block, from->block, from->info->launch_bytes);
    memcpy(to->is_set, from->is_set, from->info->arg_count * sizeof *to->is_set);
    if (to->views)
        memcpy(to->views, from->views, from->info->arg_count * sizeof *to->views);
}

/* Gives the bytes that the local arguments take. Writes their offsets into `block`, unless that is null. */
static uint64_t lay_out_local_args(const sl_kernel *kernel, uint8_t *block) {
    uint64_t end = 0;
    for (const sl_arg_info *arg = kernel->info->args; arg < kernel->info->args + kernel->info->arg_count; arg++) {
        if (arg->kind != SL_ARG_LOCAL)
            continue;
        uint64_t offset = sl_round_up(end, SL_MAX_ALIGNMENT);
        if (block)
            memcpy(block + arg->offset, &offset, sizeof offset);
        end = offset + word_at(kernel->block, arg) + (block && sl_checking ? 2 * SL_CHECKED_MARGIN : 0);
    }
    return end;
}

uint64_t sl_kernel_local_bytes(const sl_kernel *kernel) {
    return kernel->info->local_bytes + lay_out_local_args(kernel, NULL);
}

/* Group sizes */

uint32_t sl_kernel_most_items(const sl_kernel *kernel) {
    const uint32_t *required = kernel->info->required_group_size, most = kernel->module->device->caps.max_group_items;
    return required[0] ? SL_MIN(required[0] * required[1] * required[2], most) : most;
}

sl_status sl_kernel_check_group_size(const sl_kernel *kernel, const uint32_t size[3]) {
    const sl_caps *caps = &kernel->module->device->caps;
    const uint32_t *required = kernel->info->required_group_size;
    if (required[0] && memcmp(size, required, 3 * sizeof *size) != 0)
        return sl_fail(SL_INVALID, "kernel %s requires groups of %ux%ux%u", kernel->info->name, required[0],
                       required[1], required[2]);
    bool fits = (uint64_t)size[0] * size[1] * size[2] <= caps->max_group_items;
    for (int d = 0; d < 3; d++)
        fits = fits && size[d] && size[d] <= caps->max_group_size[d];
    if (!fits)
        return sl_fail(SL_INVALID, "a group of %ux%ux%u is empty or too large for %s", size[0], size[1], size[2],
                       caps->name);
    return SL_OK;
}

/* Of the divisors up to `limit`, the largest among those that waste the least of a whole number of `multiple`. */
static uint32_t best_divisor(uint64_t value, uint32_t limit, uint32_t multiple) {
    for (uint32_t size = (uint32_t)SL_MIN(limit, value) / multiple * multiple; size; size -= multiple)
        if (value % size == 0)
            return size; /* It wastes nothing. */
    uint32_t best = 1;
    for (uint32_t size = 2; size <= SL_MIN(limit, value); size++)
        if (value % size == 0 && size * sl_round_up(best, multiple) >= best * sl_round_up(size, multiple))
            best = size;
    return best;
}

void sl_kernel_suggest_group_size(const sl_kernel *kernel, const uint64_t global[3], uint32_t out[3]) {
    if (kernel->info->required_group_size[0]) {
        memcpy(out, kernel->info->required_group_size, 3 * sizeof *out);
        return;
    }
    const sl_caps *caps = &kernel->module->device->caps;
    /* A small range gets smaller groups, so that every compute unit has one. */
    uint64_t items = 1;
    for (int d = 0; d < 3; d++)
        items *= SL_MIN(global[d], UINT64_C(1) << 20);
    uint32_t room = (uint32_t)SL_MIN(SL_MAX(items / caps->compute_units, SUGGESTED_MULTIPLE), SUGGESTED_ITEMS);
    uint32_t width = global[1] % SUGGESTED_ROWS ? room : SL_MIN(room, SUGGESTED_ITEMS / SUGGESTED_ROWS);
    out[0] = best_divisor(global[0], width, SUGGESTED_MULTIPLE);
    out[1] = best_divisor(global[1], SL_MIN(room / out[0], caps->max_group_size[1]), 1);
    out[2] = best_divisor(global[2], SL_MIN(room / out[0] / out[1], caps->max_group_size[2]), 1);
}

/* Launches */

static sl_variant variant_for(const sl_caps *caps, const uint32_t size[3], sl_variant facts) {
    sl_variant variant = caps->gangs ? facts : (sl_variant){.zero_offset = facts.zero_offset, .partial = facts.partial};
    variant.block = facts.block;
    variant.modes = facts.modes;
    variant.checked = sl_checking;
    memcpy(variant.group_size, size, sizeof variant.group_size);
    const uint32_t *forced = sl_settings()->gang;
    variant.lanes = (uint16_t)forced[0];
    variant.rows = (uint16_t)forced[1];
    variant.lane_dimension = (uint8_t)forced[2];
    return variant;
}

static sl_status count_items(const sl_caps *caps, const sl_range *range, uint64_t global[3], int64_t *items) {
    *items = 1;
    for (int d = 0; d < 3; d++) {
        if (range->group_count[d] > caps->max_group_count[d])
            return sl_fail(SL_INVALID, "%" PRIu64 " groups in dimension %d are more than the %u that %s allows",
                           range->group_count[d], d, caps->max_group_count[d], caps->name);
        global[d] = range->group_count[d] * range->group_size[d];
        if (__builtin_mul_overflow(*items, global[d], items))
            return sl_fail(SL_INVALID, "the range has 2^63 work-items or more");
    }
    if (!range->cooperative)
        return SL_OK;
    uint64_t groups = range->group_count[0] * range->group_count[1] * range->group_count[2];
    if (groups > caps->max_cooperative_groups)
        return sl_fail(SL_INVALID, "%" PRIu64 " groups are more than the %u that %s can run at the same time", groups,
                       caps->max_cooperative_groups, caps->name);
    return SL_OK;
}

sl_status sl_range_check(const sl_caps *caps, const sl_range *range) {
    return count_items(caps, range, (uint64_t[3]){0}, &(int64_t){0});
}

sl_status sl_kernel_check_set(const sl_kernel *kernel) {
    for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
        if (kernel->is_set[i])
            continue;
        if (sl_checking)
            sl_report_argument(SL_FOUND_UNSET_ARGUMENT, kernel->info, i, "has not been set");
        return sl_fail(SL_INVALID, "argument %u of %s has not been set", i, kernel->info->name);
    }
    return SL_OK;
}

static sl_status check_args(const sl_kernel *kernel) {
    const sl_caps *caps = &kernel->module->device->caps;
    SL_TRY(sl_kernel_check_set(kernel));
    uint64_t local_bytes = sl_kernel_local_bytes(kernel);
    if (local_bytes > caps->local_bytes)
        return sl_fail(SL_NO_RESOURCES, "kernel %s needs %" PRIu64 " bytes of local memory, and %s has %u",
                       kernel->info->name, local_bytes, caps->name, caps->local_bytes);
    return SL_OK;
}

const void *sl_kernel_pointer(const sl_kernel *kernel, uint32_t index) {
    const sl_arg_info *arg = &kernel->info->args[index];
    bool is_pointer = arg->kind == SL_ARG_GLOBAL || arg->kind == SL_ARG_CONSTANT || arg->kind == SL_ARG_IMAGE;
    return is_pointer ? (const void *)word_at(kernel->block, arg) : NULL;
}

static sl_status check_reach(const sl_kernel *kernel, uint32_t index, const sl_allocation *allocation) {
    sl_device *device = kernel->module->device;
    if (!allocation || sl_can_reach(device, &allocation->memory))
        return SL_OK;
    return sl_fail(SL_INVALID, "argument %u of %s points to memory of %s, which %s cannot reach", index,
                   kernel->info->name, allocation->memory.device->caps.name, device->caps.name);
}

sl_status sl_kernel_check_pointers(const sl_kernel *kernel, sl_context *context) {
    for (uint32_t i = 0; i < kernel->info->arg_count; i++)
        SL_TRY(check_reach(kernel, i, sl_context_find(context, sl_kernel_pointer(kernel, i))));
    return SL_OK;
}

/* A pointer that the context does not know may be right all the same, or may never be used. */
static sl_status hold_pointers(sl_list *list, const sl_kernel *kernel, bool *compact) {
    *compact = true;
    for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
        const void *address = sl_kernel_pointer(kernel, i);
        if (!address)
            continue;
        sl_allocation *allocation = sl_context_find(list->context, address);
        *compact = *compact && allocation && allocation->memory.size <= SL_COMPACT_BYTES;
        if (!allocation)
            continue;
        SL_TRY(check_reach(kernel, i, allocation));
        SL_TRY(sl_list_hold_allocation(list, allocation));
    }
    return SL_OK;
}

static sl_status capture(sl_list *list, const sl_kernel *kernel, const sl_range *range, const sl_whole_range *whole,
                         sl_launch *launch) {
    uint8_t *block;
    SL_TRY(sl_list_alloc(list, kernel->info->launch_bytes + SL_MAX_ALIGNMENT, (void **)&block));
    block += -(uintptr_t)block % SL_MAX_ALIGNMENT;
    sl_launch_header *header = memcpy(block, kernel->block, kernel->info->launch_bytes);
    memcpy(header->global_offset, range->offset, sizeof range->offset);
    memcpy(header->group_count, range->group_count, sizeof range->group_count);
    header->variables = (uintptr_t)kernel->module->variables.address;
    header->work_dim = range->dimensions;
    if (whole)
        header->whole = *whole;
    launch->block = header;
    launch->local_arg_bytes = header->local_args_bytes = (uint32_t)lay_out_local_args(kernel, block);
    return SL_OK;
}

static void release_module(void *module) {
    sl_module_release(module);
}

static sl_status make_late(sl_list *list, const sl_kernel *kernel, sl_late late, sl_launch *launch) {
    sl_late *kept;
    SL_TRY(sl_list_alloc(list, sizeof *kept, (void **)&kept));
    *kept = late;
    kept->module = kernel->module;
    launch->late = kept;
    return SL_OK;
}

/* Of groups that all have one size. `whole` is null unless they are a part of a larger range, and `late` unless their
 * count is still to come. */
static sl_status record_groups(sl_list *list, const sl_kernel *kernel, const sl_range *range,
                               const sl_whole_range *whole, const sl_late *late, sl_action *action) {
    const sl_caps *caps = &list->device->caps;
    if (!late && (!range->group_count[0] || !range->group_count[1] || !range->group_count[2]))
        return SL_OK;
    uint64_t global[3];
    int64_t items;
    sl_variant facts = {.zero_offset = !(range->offset[0] | range->offset[1] | range->offset[2]),
                        .partial = whole != NULL,
                        .block = kernel->block,
                        .modes = sl_digest_modes(kernel->info, kernel->block)};
    SL_TRY(count_items(caps, range, global, &items));
    SL_TRY(check_args(kernel));
    SL_TRY(hold_pointers(list, kernel, &facts.compact));
    bool large = items >= (int64_t)MERGE_ITEMS_PER_WORKER * caps->compute_units && !range->cooperative;
    facts.merge[0] = late || (large && global[0] >= MERGE_WIDTH);
    for (int d = 1; d < 3; d++)
        facts.merge[d] = late ? range->group_size[d] > 1 : large && global[d] >= MERGE_HEIGHT;
    sl_variant variant = variant_for(caps, range->group_size, facts);
    variant.counts = list->device->count_listener != NULL; /* No other code would ever run. */
    sl_command command = {.kind = SL_COMMAND_LAUNCH, .launch.cooperative = range->cooperative};
    SL_TRY(sl_module_binary(kernel->module, kernel->info, &variant, &command.launch.binary));
    SL_TRY(capture(list, kernel, range, whole, &command.launch));
    if (variant.checked)
        SL_TRY(sl_check_launch(list, kernel, &command.launch));
    if (command.launch.binary->tuner && (large || !command.launch.binary->code.bounded))
        sl_describe_objects(list->context, &command.launch);
    SL_TRY(sl_list_hold(list, kernel->module, &kernel->module->refs, release_module));
    if (late || kernel->info->prints)
        SL_TRY(make_late(list, kernel, late ? *late : (sl_late){0}, &command.launch));
    return sl_list_command(list, &command, action);
}

/* Whether a range has more groups than the device takes at once, but not absurdly many. */
static bool needs_cutting(const sl_caps *caps, const sl_range *range) {
    enum { MOST_PIECES = 1 << 16 };
    uint64_t pieces = 1;
    for (int d = 0; d < 3; d++)
        if (range->group_count[d] > caps->max_group_count[d])
            pieces *= SL_MIN((range->group_count[d] - 1) / caps->max_group_count[d], MOST_PIECES) + 1;
    return pieces > 1 && pieces <= MOST_PIECES && !range->cooperative;
}

static sl_status record_pieces(sl_list *list, const sl_kernel *kernel, sl_range rest, sl_whole_range whole,
                               sl_action *action) {
    const uint32_t *most = list->device->caps.max_group_count;
    for (int d = 2; d >= 0; d--)
        while (rest.group_count[d] > most[d] && needs_cutting(&list->device->caps, &rest)) {
            sl_range piece = rest;
            piece.group_count[d] = most[d];
            SL_TRY(record_pieces(list, kernel, piece, whole, action));
            rest.group_count[d] -= most[d];
            rest.offset[d] += (uint64_t)most[d] * rest.group_size[d];
            whole.first_group[d] += most[d];
        }
    return record_groups(list, kernel, &rest, &whole, NULL, action);
}

/* Bit d of `corner` chooses the smaller group of dimension d. */
static sl_status record_part(sl_list *list, const sl_kernel *kernel, const sl_range *range, unsigned corner,
                             sl_action *action) {
    sl_range part = *range;
    sl_whole_range whole = {0};
    for (int d = 0; d < 3; d++) {
        uint64_t count = range->group_count[d], full_items = count * range->group_size[d];
        bool has_remainder = range->remainder[d] != 0;
        if (count > UINT32_MAX - has_remainder)
            return sl_fail(SL_INVALID, "dimension %d has 2^32 groups or more", d);
        whole.global_offset[d] = range->offset[d];
        whole.global_size[d] = full_items + range->remainder[d];
        whole.group_size[d] = range->group_size[d];
        whole.group_count[d] = (uint32_t)count + has_remainder;
        if (corner >> d & 1) {
            whole.first_group[d] = (uint32_t)count;
            part.offset[d] += full_items;
            part.group_size[d] = range->remainder[d];
            part.group_count[d] = has_remainder;
        }
    }
    return record_pieces(list, kernel, part, whole, action);
}

static sl_status check_device(const sl_list *list, const sl_kernel *kernel) {
    if (kernel->module->device != list->device)
        return sl_fail(SL_INVALID, "kernel %s was built for another device than %s", kernel->info->name,
                       list->device->caps.name);
    return SL_OK;
}

sl_status sl_record_late_launch(sl_list *list, const sl_kernel *kernel, const sl_range *range, sl_late late,
                                sl_action *action) {
    SL_TRY(check_device(list, kernel));
    return record_groups(list, kernel, range, NULL, &late, action);
}

sl_status sl_record_launch(sl_list *list, const sl_kernel *kernel, const sl_range *range, sl_action *action) {
    SL_TRY(check_device(list, kernel));
    if (!(range->remainder[0] | range->remainder[1] | range->remainder[2]) &&
        !needs_cutting(&list->device->caps, range))
        return record_groups(list, kernel, range, NULL, NULL, action);
    for (unsigned corner = 0; corner < 8; corner++)
        SL_TRY(record_part(list, kernel, range, corner, action));
    return SL_OK;
}

sl_status sl_kernel_machine_code(const sl_kernel *kernel, const uint32_t group_size[3], sl_span *out) {
    const sl_binary *binary = sl_module_latest_binary(kernel->module, kernel->info, group_size);
    sl_variant facts = {.zero_offset = true, .compact = true, .merge = {true, group_size[1] > 1, group_size[2] > 1}};
    sl_variant likely = variant_for(&kernel->module->device->caps, group_size, facts);
    if (!binary)
        SL_TRY(sl_module_binary(kernel->module, kernel->info, &likely, &binary));
    *out = binary->machine_code;
    return SL_OK;
}
