/* Adds up the records of all processes. */
#include "cli/profile/profile.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static const char *const transfer_names[SL_TRANSFER_KINDS] = {
    [SL_TRANSFER_UP] = "host to device",
    [SL_TRANSFER_DOWN] = "device to host",
    [SL_TRANSFER_ON_DEVICE] = "device to device",
    [SL_TRANSFER_ON_HOST] = "host to host",
    [SL_TRANSFER_FILL] = "fill",
    [SL_TRANSFER_PREFETCH] = "prefetch",
};

void *cli_subject(const cli_process *process, uint32_t id) {
    return sl_map_get(&process->subjects, cli_record_at(process->file, id));
}

static cli_profiled_device *find_device(cli_program_profile *profile, const sl_device_record *record) {
    for (uint32_t i = 0; i < profile->devices.count; i++)
        if (memcmp(profile->devices.items[i]->record->uuid, record->uuid, sizeof record->uuid) == 0)
            return profile->devices.items[i];
    cli_profiled_device *device = SL_NEW(&cli_arena, cli_profiled_device, 1);
    device->record = record;
    SL_PUSH(&cli_arena, &profile->devices, device);
    return device;
}

static int by_identity(const void *left, const void *right) {
    const cli_row *a = left, *b = right;
    if (a->device != b->device)
        return (uintptr_t)a->device < (uintptr_t)b->device ? -1 : 1;
    return a->is_kernel != b->is_kernel ? a->is_kernel - b->is_kernel : strcmp(a->symbol, b->symbol);
}

static cli_row *find_row(cli_profiled_device *device, bool is_kernel, const char *symbol) {
    static void *tree;
    const cli_row wanted = {.device = device, .is_kernel = is_kernel, .symbol = symbol};
    cli_row *const *found = (cli_row *const *)tfind(&wanted, &tree, by_identity);
    if (found)
        return *found;
    cli_row *row = sl_arena_copy(&cli_arena, &wanted, sizeof wanted);
    row->name = cli_demangle(symbol);
    if (!tsearch(row, &tree, by_identity))
        cli_arena.exhausted();
    SL_PUSH(&cli_arena, is_kernel ? &device->kernels : &device->transfers, row);
    return row;
}

static void add_tally(sl_tally *sum, const sl_tally *part) {
    sum->calls += part->calls;
    sum->time += part->time;
    sum->longest = SL_MAX(sum->longest, part->longest);
    sum->amount += part->amount;
    sum->unfinished += part->unfinished;
}

static void add_counts(sl_profile_counts *sum, const sl_profile_counts *part) {
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)part)[i];
}

static cli_form *find_form(cli_row *row, const sl_kernel_record *record) {
    cli_form wanted = {.gang_lanes = record->gang_lanes, .gang_rows = record->gang_rows};
    memcpy(wanted.group_size, record->group_size, sizeof wanted.group_size);
    for (cli_form *form = row->forms.items; form < row->forms.items + row->forms.count; form++)
        if (memcmp(form->group_size, wanted.group_size, sizeof wanted.group_size) == 0 &&
            form->gang_lanes == wanted.gang_lanes && form->gang_rows == wanted.gang_rows)
            return form;
    SL_PUSH(&cli_arena, &row->forms, wanted);
    return &row->forms.items[row->forms.count - 1];
}

static cli_row *add_kernel(const cli_process *process, const sl_kernel_record *record) {
    cli_profiled_device *device = cli_subject(process, record->device);
    cli_row *row = find_row(device, true, record->name);
    add_tally(&row->tally, &record->tally);
    add_counts(&row->counts, &record->counts);
    if (record->tally.amount)
        add_tally(&find_form(row, record)->tally, &record->tally);
    device->kernel_time += record->tally.time;
    return row;
}

static cli_row *add_transfer(const cli_process *process, const sl_transfer_record *record) {
    cli_row *row = find_row(cli_subject(process, record->device), false, transfer_names[record->kind]);
    add_tally(&row->tally, &record->tally);
    return row;
}

static void add_compile(cli_program_profile *profile, const cli_process *process, const sl_compile_record *record) {
    cli_row *row = cli_subject(process, record->kernel);
    uint64_t *sum = &profile->build_time;
    if (row)
        sum = record->tuning ? &row->tuning_time : &row->compile_time;
    *sum += record->end - record->start;
}

static void add_process(cli_program_profile *profile, cli_process *process) {
    for (const sl_record *record = NULL; (record = cli_next_record(process->file, record));) {
        void *subject = NULL;
        switch (record->kind) {
        case SL_RECORD_DEVICE: subject = find_device(profile, (const sl_device_record *)record); break;
        case SL_RECORD_KERNEL: subject = add_kernel(process, (const sl_kernel_record *)record); break;
        case SL_RECORD_TRANSFER: subject = add_transfer(process, (const sl_transfer_record *)record); break;
        case SL_RECORD_COMPILE: add_compile(profile, process, (const sl_compile_record *)record); break;
        default: break;
        }
        if (subject)
            sl_map_put(&process->subjects, record, subject);
    }
    SL_PUSH(&cli_arena, &profile->processes, process);
}

static int larger_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int by_time(const void *a, const void *b) {
    return larger_first((*(cli_row *const *)a)->tally.time, (*(cli_row *const *)b)->tally.time);
}

static int by_calls(const void *a, const void *b) {
    return larger_first(((const cli_form *)a)->tally.calls, ((const cli_form *)b)->tally.calls);
}

static void sort_rows(cli_rows *rows) {
    if (rows->count)
        qsort((void *)rows->items, rows->count, sizeof(cli_row *), by_time);
    for (uint32_t i = 0; i < rows->count; i++)
        if (rows->items[i]->forms.count)
            qsort(rows->items[i]->forms.items, rows->items[i]->forms.count, sizeof(cli_form), by_calls);
}

cli_program_profile cli_read_profile(const cli_child *child, bool has_counts) {
    cli_program_profile profile = {.child = child, .has_counts = has_counts};
    for (uint32_t i = 0; i < child->files.count; i++) {
        const sl_span file = child->files.items[i];
        const sl_record *first = cli_next_record(file, NULL);
        if (!first || first->kind != SL_RECORD_PROCESS)
            continue;
        const cli_process process = {file, (const sl_process_record *)first, {.arena = &cli_arena}};
        add_process(&profile, sl_arena_copy(&cli_arena, &process, sizeof process));
    }
    for (uint32_t i = 0; i < profile.devices.count; i++) {
        sort_rows(&profile.devices.items[i]->kernels);
        sort_rows(&profile.devices.items[i]->transfers);
    }
    return profile;
}
