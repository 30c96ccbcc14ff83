#include "core/late.h"

#include "base/memory.h"
#include "core/kernel.h"
#include "core/printing.h"

#include <string.h>

struct sl_stage {
    sl_command command;
    sl_print_buffer *printout;
    char room[SL_MAX_LAUNCH_BYTES + SL_MAX_ALIGNMENT];
};

static bool is_empty(const sl_late *late) {
    const uint32_t *count = late->group_count;
    return (late->launch_count && late->index >= *late->launch_count) || (count && !(count[0] && count[1] && count[2]));
}

static sl_status set_group_count(const sl_launch *launch, sl_launch_header *header) {
    sl_range range = {0};
    for (uint32_t d = 0; d < 3; d++) {
        range.group_size[d] = launch->binary->variant.group_size[d];
        range.group_count[d] = header->group_count[d] = launch->late->group_count[d];
        if (range.group_count[d] > 1)
            header->work_dim = SL_MAX(header->work_dim, d + 1);
    }
    return sl_range_check(&launch->late->module->device->caps, &range);
}

static sl_status lend_printout(sl_stage *stage, sl_device *device, void *slot) {
    if (!stage->printout) {
        sl_memory memory = {
            .device = device, .kind = SL_MEMORY_HOST, .size = sizeof *stage->printout, .alignment = SL_MAX_ALIGNMENT};
        SL_TRY(device->ops->alloc(&memory));
        stage->printout = memory.address;
    }
    const sl_launch *launch = &stage->command.launch;
    const uint64_t *count = launch->block->group_count;
    stage->printout->groups = launch->cooperative ? count[0] * count[1] * count[2] : 0;
    stage->printout->used = stage->printout->arrivals = 0;
    memcpy(slot, (void *)&stage->printout, sizeof(uint64_t));
    return SL_OK;
}

static sl_status set_up(sl_stage *stage, const sl_command *command) {
    const sl_launch *launch = &command->launch;
    const sl_kernel_info *kernel = launch->binary->kernel;
    char *block = stage->room + -(uintptr_t)stage->room % SL_MAX_ALIGNMENT;
    sl_launch_header *header = memcpy(block, launch->block, kernel->launch_bytes);
    stage->command = *command;
    stage->command.launch.block = header;
    if (launch->late->group_count)
        SL_TRY(set_group_count(launch, header));
    if (kernel->prints)
        SL_TRY(lend_printout(stage, launch->late->module->device, block + kernel->launch_bytes - sizeof(uint64_t)));
    return SL_OK;
}

sl_status sl_stage_launch(sl_stage **stage, const sl_command *launch, const sl_command **out) {
    *out = NULL;
    if (is_empty(launch->launch.late))
        return SL_OK;
    if (!*stage)
        *stage = sl_calloc(1, sizeof **stage);
    if (!*stage)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a launch");
    SL_TRY(set_up(*stage, launch));
    *out = &(*stage)->command;
    return SL_OK;
}

void sl_stage_finish(const sl_stage *stage) {
    const sl_launch *launch = &stage->command.launch;
    if (launch->binary->kernel->prints)
        sl_print(stage->printout, launch->late->module);
}
