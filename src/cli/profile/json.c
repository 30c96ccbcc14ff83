/* The profile as JSON. docs/profiling.md lists the fields. */
#include "cli/profile/profile.h"

static void set_count(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void set_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_real(value));
}

static json_t *of_form(const cli_form *form) {
    const uint32_t *size = form->group_size;
    json_t *gang = form->gang_lanes ? json_pack("[i, i]", form->gang_lanes, form->gang_rows) : json_null();
    json_t *object = json_pack("{s:[i, i, i], s:o}", "group", size[0], size[1], size[2], "gang", gang);
    set_count(object, "calls", form->tally.calls);
    set_count(object, "time_ns", form->tally.time);
    return object;
}

static json_t *of_counts(const cli_row *row) {
    json_t *object = json_object();
    set_count(object, "flops", row->counts.flops);
    set_count(object, "double_flops", row->counts.double_flops);
    set_count(object, "bytes_loaded", row->counts.bytes_loaded);
    set_count(object, "bytes_stored", row->counts.bytes_stored);
    set_count(object, "gathers", row->counts.gathers);
    set_count(object, "scatters", row->counts.scatters);
    set_real(object, "lane_use", cli_lane_use(row));
    set_real(object, "gb_per_s", cli_rate(row, cli_bytes_moved(row)));
    set_real(object, "gflop_per_s", cli_rate(row, row->counts.flops));
    return object;
}

static void describe_kernel(json_t *object, const cli_row *row, bool has_counts) {
    json_object_set_new(object, "symbol", cli_json_text(row->symbol));
    set_count(object, "work_items", row->tally.amount);
    set_count(object, "compile_ns", row->compile_time);
    set_count(object, "tuning_ns", row->tuning_time);
    json_t *shapes = json_array();
    for (uint32_t i = 0; i < row->forms.count; i++)
        json_array_append_new(shapes, of_form(&row->forms.items[i]));
    json_object_set_new(object, "shapes", shapes);
    if (has_counts)
        json_object_set_new(object, "metrics", of_counts(row));
}

static json_t *of_row(const cli_row *row, bool has_counts) {
    json_t *object = json_pack("{s:o}", "name", cli_json_text(row->name));
    set_count(object, "calls", row->tally.calls);
    set_count(object, "unfinished", (uint64_t)SL_MAX(row->tally.unfinished, 0));
    set_count(object, "time_ns", row->tally.time);
    set_count(object, "longest_ns", row->tally.longest);
    if (row->is_kernel)
        describe_kernel(object, row, has_counts);
    else
        set_count(object, "bytes", row->tally.amount);
    return object;
}

static json_t *of_rows(const cli_rows *rows, bool has_counts) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < rows->count; i++)
        json_array_append_new(array, of_row(rows->items[i], has_counts));
    return array;
}

static json_t *of_device(const cli_profiled_device *device, bool has_counts) {
    return json_pack("{s:o, s:o, s:o}", "name", cli_json_text(device->record->name), "kernels",
                     of_rows(&device->kernels, has_counts), "transfers", of_rows(&device->transfers, has_counts));
}

static json_t *of_process(const sl_process_record *process) {
    return json_pack("{s:i, s:o, s:b}", "pid", process->pid, "name", cli_json_text(process->name), "complete",
                     !process->error);
}

void cli_write_profile_json(const cli_program_profile *profile, const char *path) {
    json_t *object = cli_json_of_child(profile->child), *processes = json_array(), *devices = json_array();
    set_count(object, "time_ns", profile->child->end - profile->child->start);
    set_count(object, "build_ns", profile->build_time);
    for (uint32_t i = 0; i < profile->processes.count; i++)
        json_array_append_new(processes, of_process(profile->processes.items[i]->record));
    for (uint32_t i = 0; i < profile->devices.count; i++)
        json_array_append_new(devices, of_device(profile->devices.items[i], profile->has_counts));
    json_object_set_new(object, "processes", processes);
    json_object_set_new(object, "devices", devices);
    cli_write_json(path, object);
    json_decref(object);
}
