#include "core/profile.h"

#include "base/settings.h"
#include "core/meter.h"

#include <string.h>
#include <unistd.h>

bool sl_profiling(void) {
    return sl_settings()->profile_folder != NULL;
}

/* Records that are made when first needed. The lock is held. */

static uint32_t device_id(sl_device *device) {
    if (!sl_record_exists(&device->record)) {
        sl_device_record record = {.record.kind = SL_RECORD_DEVICE};
        memcpy(record.uuid, device->caps.uuid, sizeof record.uuid);
        device->record = sl_record_add(&record.record, offsetof(sl_device_record, name), device->caps.name);
    }
    return device->record.id;
}

static sl_record_ref kernel_ref(sl_device *device, const sl_binary *binary) {
    sl_record_ref *ref = (sl_record_ref *)&binary->record;
    if (!sl_record_exists(ref)) {
        sl_kernel_record record = {.record.kind = SL_RECORD_KERNEL, .device = device_id(device)};
        memcpy(record.group_size, binary->variant.group_size, sizeof record.group_size);
        record.gang_lanes = binary->code.lanes;
        record.gang_rows = binary->code.rows;
        *ref = sl_record_add(&record.record, offsetof(sl_kernel_record, name), binary->kernel->name);
    }
    return *ref;
}

static sl_record_ref transfer_ref(sl_device *device, sl_transfer_kind kind) {
    sl_record_ref *ref = &device->transfers[kind];
    if (!sl_record_exists(ref)) {
        sl_transfer_record record = {.record.kind = SL_RECORD_TRANSFER, .device = device_id(device), .kind = kind};
        *ref = sl_record_add(&record.record, sizeof record, NULL);
    }
    return *ref;
}

/* Compiling */

static void add_compile(sl_device *device, const sl_binary *binary, bool tuning, uint64_t start) {
    if (!sl_profiling())
        return;
    sl_compile_record record = {.record.kind = SL_RECORD_COMPILE,
                                .thread = (uint32_t)gettid(),
                                .start = start,
                                .end = sl_now(),
                                .tuning = tuning};
    sl_records_lock();
    record.kernel = binary ? kernel_ref(device, binary).id : 0;
    if (record.kernel || !binary)
        sl_record_add(&record.record, sizeof record, NULL);
    sl_records_unlock();
}

void sl_profile_build(uint64_t start) {
    add_compile(NULL, NULL, false, start);
}

void sl_profile_compile(sl_device *device, const sl_binary *binary, bool tuning, uint64_t start) {
    add_compile(device, binary, tuning, start);
}

/* Commands */

static bool is_on_device(const sl_place *place) {
    return place->kind == SL_MEMORY_DEVICE || place->kind == SL_MEMORY_SHARED;
}

static sl_transfer_kind transfer_kind(const sl_command *command) {
    if (command->kind != SL_COMMAND_COPY)
        return command->kind == SL_COMMAND_FILL ? SL_TRANSFER_FILL : SL_TRANSFER_PREFETCH;
    if (is_on_device(&command->copy.to))
        return is_on_device(&command->copy.from) ? SL_TRANSFER_ON_DEVICE : SL_TRANSFER_UP;
    return is_on_device(&command->copy.from) ? SL_TRANSFER_DOWN : SL_TRANSFER_ON_HOST;
}

static uint64_t amount_of(const sl_command *command) {
    switch (command->kind) {
    case SL_COMMAND_COPY: return command->copy.size[0] * command->copy.size[1] * command->copy.size[2];
    case SL_COMMAND_FILL: return command->fill.size;
    case SL_COMMAND_PREFETCH: return command->prefetch.size;
    case SL_COMMAND_LAUNCH: break;
    }
    uint64_t items = 1;
    for (int d = 0; d < 3; d++)
        items *= command->launch.block->group_count[d] * command->launch.binary->variant.group_size[d];
    return items;
}

/* A range with smaller last groups is several launches, of which the one with its first group stands for the call. */
static bool is_call(const sl_command *command) {
    if (command->kind != SL_COMMAND_LAUNCH || !command->launch.binary->variant.partial)
        return true;
    const uint32_t *first = command->launch.block->whole.first_group;
    return !(first[0] | first[1] | first[2]);
}

typedef struct {
    uint32_t id;
    sl_tally *tally; /* Null if the file is full. */
} sl_subject;

/* `ran` is the code that took the place of a launch's own, or null. */
static sl_subject subject_of(sl_device *device, const sl_command *command, const sl_binary *ran) {
    if (command->kind == SL_COMMAND_LAUNCH) {
        sl_record_ref ref = kernel_ref(device, ran ? ran : command->launch.binary);
        return (sl_subject){ref.id, ref.record ? &((sl_kernel_record *)ref.record)->tally : NULL};
    }
    sl_record_ref ref = transfer_ref(device, transfer_kind(command));
    return (sl_subject){ref.id, ref.record ? &((sl_transfer_record *)ref.record)->tally : NULL};
}

static void add_unfinished(sl_device *device, const sl_command *command, int change) {
    sl_tally *tally = subject_of(device, command, NULL).tally;
    if (tally && is_call(command))
        tally->unfinished += change;
}

void sl_profile_begin(sl_queue *queue, const sl_step *step) {
    sl_records_lock();
    add_unfinished(queue->stream->device, step->commands, 1);
    sl_records_unlock();
}

static uint32_t queue_number(sl_queue *queue) {
    static uint32_t numbered;
    if (!queue->profile_number)
        queue->profile_number = ++numbered;
    return queue->profile_number;
}

static void add_run(sl_queue *queue, const sl_batch *batch) {
    sl_subject subject = subject_of(queue->stream->device, batch->commands, batch->ran);
    sl_tally *tally = subject.tally;
    if (!tally)
        return;
    uint64_t time = batch->end - batch->start, amount = amount_of(batch->commands);
    tally->calls += is_call(batch->commands);
    tally->time += time;
    tally->longest = SL_MAX(tally->longest, time);
    tally->amount += amount;
    if (sl_settings()->profile & SL_PROFILE_TIMELINE)
        sl_record_add_span(&(sl_span_record){
            {.kind = SL_RECORD_SPAN}, subject.id, queue_number(queue), batch->start, batch->end, amount});
}

void sl_profile_end(sl_queue *queue, const sl_step *step, const sl_batch *batch) {
    if (queue->fault != SL_OK && batch->number > queue->spared)
        return;
    sl_records_lock();
    add_unfinished(queue->stream->device, step->commands, -1);
    if (batch->commands) /* A late launch may turn out to be empty. */
        add_run(queue, batch);
    sl_records_unlock();
}

/* Counts */

static void add_counts(sl_profile_counts *sum, const uint64_t *of) {
    sum->flops += of[SL_COUNTER_HALF_OPS] + of[SL_COUNTER_FLOAT_OPS] + of[SL_COUNTER_DOUBLE_OPS];
    sum->double_flops += of[SL_COUNTER_DOUBLE_OPS];
    sum->bytes_loaded += of[SL_COUNTER_GLOBAL_LOADED];
    sum->bytes_stored += of[SL_COUNTER_GLOBAL_STORED];
    sum->gathers += of[SL_COUNTER_GATHERS];
    sum->scatters += of[SL_COUNTER_SCATTERS];
    sum->active_lanes += of[SL_COUNTER_ACTIVE_LANES];
    sum->lanes += of[SL_COUNTER_ALL_LANES];
}

static void hear_counts(const sl_queue *queue, const sl_launch *launch, const sl_counts *counts) {
    sl_records_lock();
    sl_kernel_record *record = kernel_ref(queue->stream->device, launch->binary).record;
    if (record)
        add_counts(&record->counts, counts->of);
    sl_records_unlock();
}

void sl_profile_prepare(sl_device *device) {
    if (sl_profiling() && (sl_settings()->profile & SL_PROFILE_METRICS))
        sl_meter_listen(device, hear_counts);
}
