/* The copy of a list that runs in its place while the device is metered. It holds the list, and runs once. */
#include "base/memory.h"
#include "core/meter.h"
#include "core/module.h"

#include <string.h>

typedef struct {
    sl_queue *queue;
    sl_list *copy;
    struct sl_meter *meter;
    bool counts;
} sl_copier;

static sl_status equip_queue(sl_queue *queue, bool counts) {
    sl_device *device = queue->stream->device;
    if (!queue->meter)
        queue->meter = sl_calloc(1, sizeof *queue->meter);
    if (!queue->meter)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for metrics");
    if (!counts || device->caps.host_memory || queue->meter->block)
        return SL_OK;
    sl_memory memory = {device, SL_MEMORY_DEVICE, sizeof(sl_counter_block), SL_MAX_ALIGNMENT, .address = NULL};
    SL_TRY(device->ops->alloc(&memory));
    queue->meter->block = memory.address;
    return SL_OK;
}

static sl_status add_copy_of(sl_list *list, const sl_step *step) {
    SL_TRY(sl_list_add_step(list, step->kind));
    memcpy(list->last, step, offsetof(sl_step, replay)); /* Another queue may be using the slot. */
    list->last->next = NULL;
    list->last->call = step->call;
    list->last->data = step->data;
    return SL_OK;
}

/* Adds a step that has one command and no event. */
static sl_status add_piece(sl_list *list, const sl_step *model, const sl_command *command) {
    sl_action action = {0};
    SL_TRY(sl_list_command(list, command, &action));
    SL_TRY(add_copy_of(list, model));
    list->last->commands = list->last->last_command = action.commands;
    list->last->event = list->last->counted = NULL;
    list->last->observed = model->timed;
    return SL_OK;
}

static sl_status use_counting_code(sl_list *list, const sl_counter_block *block, sl_launch *launch) {
    const sl_binary *plain = launch->binary;
    sl_variant variant = plain->variant;
    variant.counts = true;
    SL_TRY(sl_module_binary(plain->module, plain->kernel, &variant, &launch->binary));
    uint8_t *room;
    SL_TRY(sl_list_alloc(list, plain->kernel->launch_bytes + SL_MAX_ALIGNMENT, (void **)&room));
    sl_launch_header *header =
        memcpy(room + -(uintptr_t)room % SL_MAX_ALIGNMENT, launch->block, plain->kernel->launch_bytes);
    header->counters = (uintptr_t)block;
    launch->block = header;
    return SL_OK;
}

static sl_status clear_block(const sl_copier *c) {
    static const uint32_t zero;
    sl_fill fill = {c->queue->meter->block, sizeof(sl_counter_block), SL_MEMORY_DEVICE, &zero, sizeof zero};
    return add_piece(c->copy, &(sl_step){.kind = SL_STEP_RUN}, &(sl_command){.kind = SL_COMMAND_FILL, .fill = fill});
}

static sl_status fetch_block(const sl_copier *c, sl_probe *probe, bool timed) {
    const uint64_t size = sizeof(sl_counter_block);
    sl_copy copy = {{(void *)probe->block, size, size, SL_MEMORY_FOREIGN},
                    {c->queue->meter->block, size, size, SL_MEMORY_DEVICE},
                    {size, 1, 1}};
    SL_TRY(add_piece(c->copy, &(sl_step){.kind = SL_STEP_RUN, .timed = timed, .continues = true},
                     &(sl_command){.kind = SL_COMMAND_COPY, .copy = copy}));
    c->copy->last->observed = true;
    c->copy->last->probe = probe;
    probe->steps_left++;
    return SL_OK;
}

static sl_status add_launch(const sl_copier *c, sl_step model, sl_command command) {
    bool timed = model.timed, fetches = c->counts && !c->copy->device->caps.host_memory;
    sl_probe *probe;
    SL_TRY(sl_list_alloc(c->copy, sizeof *probe, (void **)&probe));
    *probe = (sl_probe){.meter = c->meter, .rows = fetches ? SL_COUNTER_ROWS : 1, .steps_left = 1};
    if (c->counts) {
        SL_TRY(sl_list_alloc(c->copy, probe->rows * sizeof *probe->block->rows, (void **)&probe->block));
        SL_TRY(use_counting_code(c->copy, fetches ? c->queue->meter->block : probe->block, &command.launch));
    }
    if (fetches)
        SL_TRY(clear_block(c));
    if (sl_is_late(&command)) /* It starts only once the steps before it are seen to have ended. */
        SL_TRY(sl_list_observe(c->copy));
    model.timed = true;
    model.probe = probe;
    SL_TRY(add_piece(c->copy, &model, &command));
    probe->launch = &c->copy->last->commands->launch;
    return fetches ? fetch_block(c, probe, timed) : SL_OK;
}

/* The last piece sets the step's event, whose times cover all of them. */
static sl_status add_pieces(const sl_copier *c, const sl_step *step) {
    sl_step model = {0};
    memcpy(&model, step, offsetof(sl_step, replay));
    model.continues |= !step->timed;
    for (const sl_command *command = step->commands; command; command = command->next, model.continues = true)
        SL_TRY(command->kind == SL_COMMAND_LAUNCH ? add_launch(c, model, *command)
                                                  : add_piece(c->copy, &model, command));
    c->copy->last->event = step->event;
    c->copy->last->counted = step->counted;
    c->copy->last->observed |= step->observed;
    return SL_OK;
}

static void end_use(void *list) {
    sl_list_end_use(list);
}

static sl_status hold_original(sl_list *copy, sl_list *list) {
    sl_hold *hold;
    SL_TRY(sl_list_alloc(copy, sizeof *hold, (void **)&hold));
    SL_TRY(sl_list_begin_use(list));
    *hold = (sl_hold){.release = end_use, .object = list};
    copy->objects = hold;
    copy->has_uses = list->has_uses;
    copy->is_copy = true;
    return SL_OK;
}

static sl_status copy_list(const sl_copier *c, sl_list *list, sl_submission **chain) {
    pthread_mutex_lock(&c->queue->lock);
    sl_status status = equip_queue(c->queue, c->counts);
    pthread_mutex_unlock(&c->queue->lock);
    SL_TRY(status);
    SL_TRY(hold_original(c->copy, list));
    for (const sl_step *step = list->first; step; step = step->next)
        SL_TRY(step->commands ? add_pieces(c, step) : add_copy_of(c->copy, step));
    return sl_submission_prepare(c->copy, chain);
}

static bool has_launch(const sl_list *list) {
    for (const sl_step *step = list->first; step; step = step->next)
        for (const sl_command *command = step->commands; command; command = command->next)
            if (command->kind == SL_COMMAND_LAUNCH)
                return true;
    return false;
}

sl_status sl_meter_prepare(sl_queue *queue, sl_list *list, sl_submission **chain) {
    sl_device *device = list->device;
    sl_group_set active = sl_meter_active(device);
    if ((!active && !device->count_listener) || !has_launch(list))
        return sl_submission_prepare(list, chain);
    sl_copier c = {queue, NULL, sl_meter_of(device), device->count_listener || sl_has_group(active, SL_GROUP_COUNTS)};
    if (!c.meter)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for metrics");
    SL_TRY(sl_list_create(NULL, device, list->replayed, &c.copy));
    sl_status status = copy_list(&c, list, chain);
    sl_list_release(c.copy);
    return status;
}
