/* What a launch is told of its arguments, and what the commands in flight are using. */
#include "base/hash.h"
#include "core/check/check.h"
#include "core/submission.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint64_t word_at(const uint8_t *block, uint64_t offset) {
    uint64_t word;
    memcpy(&word, block + offset, sizeof word);
    return word;
}

static sl_status keep_bounds(sl_list *list, sl_bounds bounds, const sl_bounds **out) {
    sl_bounds *kept;
    SL_TRY(sl_list_alloc(list, sizeof *kept, (void **)&kept));
    *kept = bounds;
    *out = kept;
    return SL_OK;
}

/* Any word of a struct may be a pointer. */
static sl_status bound_argument(sl_list *list, const sl_kernel *kernel, uint32_t index, sl_launch_checks *checks) {
    const sl_arg_info *arg = &kernel->info->args[index];
    const sl_bounds **first = &checks->regions[arg->offset / sizeof(uint64_t)];
    if (arg->kind == SL_ARG_LOCAL) {
        uint64_t size = word_at(kernel->block, arg->offset), place = checks->local_args_bytes;
        checks->local_args_bytes += sl_round_up(size, SL_SHADOW_ALIGNMENT);
        return keep_bounds(list, (sl_bounds){place, size, size, size, SL_REGION_LOCAL}, first);
    }
    if (kernel->views[index].size)
        return keep_bounds(list, kernel->views[index], first);
    for (uint64_t at = sl_round_up(arg->offset, sizeof(uint64_t)); at + sizeof(uint64_t) <= arg->offset + arg->size;
         at += sizeof(uint64_t))
        checks->regions[at / sizeof(uint64_t)] = sl_checked_region(word_at(kernel->block, at));
    return SL_OK;
}

sl_status sl_check_launch(sl_list *list, const sl_kernel *kernel, const sl_launch *launch) {
    const sl_kernel_info *info = kernel->info;
    const sl_variant *variant = &launch->binary->variant;
    uint32_t words = info->launch_bytes / sizeof(uint64_t);
    sl_launch_checks *checks;
    SL_TRY(sl_list_alloc(list, sizeof *checks + words * sizeof *checks->regions, (void **)&checks));
    *checks = (sl_launch_checks){info->name,
                                 sl_digest_add(kernel->module->build->digest, info->name, strlen(info->name)).low,
                                 {variant->group_size[0], variant->group_size[1], variant->group_size[2]},
                                 sl_sub_group_width(info, list->device->caps.target),
                                 .words = words,
                                 .partial = variant->partial};
    for (uint32_t i = 0; i < info->arg_count; i++)
        SL_TRY(bound_argument(list, kernel, i, checks));
    ((sl_launch_header *)launch->block)->checks = (uintptr_t)checks;
    sl_add_finding(checks->program, 1, &(sl_finding){.kind = SL_NOTED_KERNEL}, &(sl_finding_texts){0});
    return SL_OK;
}

void sl_report_argument(sl_finding_kind kind, const sl_kernel_info *kernel, uint32_t index, const char *fault) {
    const char *name = kernel->args[index].name;
    sl_report_misuse(kind, kernel->name, (int)index, "argument %u%s%s%s %s", index, *name ? " (" : "", name,
                     *name ? ")" : "", fault);
}

void sl_check_transfer(sl_span range, bool writes) {
    const sl_bounds *bounds = sl_find_bounds(range.data);
    uint64_t offset = bounds ? (uintptr_t)range.data - bounds->base : 0;
    if (bounds && (offset > bounds->readable || range.size > bounds->readable - offset))
        sl_report_misuse(bounds->readable ? SL_FOUND_OUT_OF_BOUNDS : SL_FOUND_USE_AFTER_FREE, NULL, -1,
                         "a copy or a fill %s %zu bytes at offset %" PRId64 " of an allocation of %" PRIu64 " bytes%s",
                         writes ? "writes" : "reads", range.size, (int64_t)offset, bounds->size,
                         bounds->readable ? "" : ", which has been freed");
}

static bool holds(const sl_bounds *bounds, const void *address) {
    return (uintptr_t)address - bounds->base < bounds->size;
}

/* The index of an argument that points into the memory, or -1. */
static int find_argument(const sl_command *command, const sl_bounds *bounds) {
    if (command->kind != SL_COMMAND_LAUNCH || !bounds)
        return -1;
    const sl_launch_checks *checks = sl_checks_of(command->launch.block);
    const sl_kernel_info *kernel = command->launch.binary->kernel;
    for (uint32_t word = 0; checks && word < checks->words; word++) {
        const sl_bounds *region = checks->regions[word];
        if (!region || region->kind == SL_REGION_LOCAL || !holds(bounds, (const void *)region->base))
            continue;
        for (uint32_t i = kernel->arg_count; i-- > 0;)
            if (kernel->args[i].offset <= word * sizeof(uint64_t))
                return (int)i;
    }
    return -1;
}

static bool report_use(const sl_command *command, const sl_bounds *bounds) {
    int index = find_argument(command, bounds);
    bool copies = command->kind == SL_COMMAND_COPY &&
                  (holds(bounds, command->copy.to.address) || holds(bounds, command->copy.from.address));
    bool fills = command->kind == SL_COMMAND_FILL && holds(bounds, command->fill.address);
    if (index >= 0)
        sl_report_misuse(SL_FOUND_FREE_IN_USE, command->launch.binary->kernel->name, index,
                         "an allocation of %" PRIu64
                         " bytes is freed while a launch that has it as argument %d has not "
                         "ended",
                         bounds->size, index);
    else if (copies || fills)
        sl_report_misuse(SL_FOUND_FREE_IN_USE, NULL, -1,
                         "an allocation of %" PRIu64 " bytes is freed while a %s that uses it has not ended",
                         bounds->size, copies ? "copy" : "fill");
    return index >= 0 || copies || fills;
}

/* An event is set under its queue's lock as its step is retired, so work that was waited for is never seen here. */
static bool report_use_in(sl_queue *queue, const sl_bounds *bounds) {
    bool used = false;
    pthread_mutex_lock(&queue->lock);
    for (const sl_entry *entry = queue->oldest; entry && !used; entry = entry->next)
        for (const sl_command *command = entry->step->commands; command && !used; command = command->next)
            used = report_use(command, bounds);
    pthread_mutex_unlock(&queue->lock);
    return used;
}

static _Atomic uint64_t waits = 1;

static void note_use(sl_allocation *allocation, const sl_list *list) {
    if (atomic_exchange(&allocation->awaits_submission, false))
        sl_allocation_end_use(allocation);
    allocation->last_use = waits;
    allocation->last_kernel = NULL;
    for (const sl_step *step = list->first; step; step = step->next)
        for (const sl_command *command = step->commands; command; command = command->next) {
            int index = find_argument(command, allocation->bounds);
            if (index < 0)
                continue;
            allocation->last_argument = index;
            allocation->last_kernel = sl_lasting_name(command->launch.binary->kernel->name);
            return;
        }
}

void sl_check_submitted(const sl_list *list) {
    for (const sl_hold *hold = list->allocations; hold; hold = hold->next)
        note_use(hold->object, list);
}

void sl_check_waited(void) {
    waits++;
}

/* DPC++ itself frees the specialization constants of a launch without waiting for it, and even before it submits the
 * list. Its pool would have kept them. */
static bool spare_for_sycl(sl_allocation *allocation) {
    if (allocation->memory.kind != SL_MEMORY_HOST || !sl_is_sycl_program())
        return false;
    if (!allocation->last_use && allocation->refs > 1)
        allocation->awaits_submission = sl_allocation_begin_use(allocation);
    return true;
}

static void check_last_use(const sl_allocation *allocation) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (queue->fork_depth == sl_fork_depth() && report_use_in(queue, allocation->bounds))
            return;
    if (allocation->last_use != waits)
        return;
    const char *kernel = allocation->last_kernel;
    int index = kernel ? allocation->last_argument : -1;
    char user[64] = "a command that uses it";
    if (kernel)
        (void)snprintf(user, sizeof user, "a launch that has it as argument %d", index);
    sl_report_misuse(SL_FOUND_FREE_IN_USE, kernel, index,
                     "an allocation of %" PRIu64 " bytes is freed, and the host has not waited since it submitted %s",
                     allocation->memory.size, user);
}

void sl_check_unused(sl_context *context, const void *address) {
    sl_allocation *allocation = sl_context_find(context, address);
    const sl_bounds *bounds = sl_find_bounds(address);
    if (bounds && !bounds->readable)
        sl_report_misuse(SL_FOUND_INVALID_FREE, NULL, -1, "an allocation of %" PRIu64 " bytes is freed twice",
                         bounds->size);
    else if (!allocation || allocation->memory.address != address)
        sl_report_misuse(SL_FOUND_INVALID_FREE, NULL, -1,
                         "%p is freed, which is not the start of an allocation of the context", address);
    else if (allocation->bounds && !spare_for_sycl(allocation))
        check_last_use(allocation);
}
