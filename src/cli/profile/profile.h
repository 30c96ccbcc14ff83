/* A program's profile, summed over its processes, and the forms in which it is shown. */
#pragma once

#include "base/map.h"
#include "cli/report.h"
#include "core/profile_format.h"

/* The launches of a kernel that had one group size and one gang shape. */
typedef struct {
    uint32_t group_size[3], gang_lanes, gang_rows;
    sl_tally tally;
} cli_form;

/* A device's kernels of one name, or its transfers of one kind. */
typedef struct {
    const struct cli_profiled_device *device;
    bool is_kernel;
    const char *symbol, *name; /* As the program has it, and demangled. Neither need be printable. */
    sl_tally tally;
    sl_profile_counts counts;
    uint64_t compile_time, tuning_time;
    SL_LIST(cli_form) forms; /* That ran, the one with the most calls first. */
} cli_row;

typedef SL_LIST(cli_row *) cli_rows;

typedef struct cli_profiled_device {
    const sl_device_record *record;
    cli_rows kernels, transfers; /* The longest first. */
    uint64_t kernel_time;
} cli_profiled_device;

typedef struct {
    sl_span file;
    const sl_process_record *record;
    sl_map subjects; /* From a record to its device or its row. */
} cli_process;

typedef struct {
    const cli_child *child;
    bool has_counts;
    uint64_t build_time;
    SL_LIST(cli_profiled_device *) devices;
    SL_LIST(cli_process *) processes;
} cli_program_profile;

/* records.c */
cli_program_profile cli_read_profile(const cli_child *child, bool has_counts);
/* The row or device that the record with this id went into. */
void *cli_subject(const cli_process *process, uint32_t id);

/* Of the bytes or operations, in thousands of millions a second. */
static inline double cli_rate(const cli_row *row, uint64_t amount) {
    return row->tally.time ? (double)amount / (double)row->tally.time : 0;
}

static inline uint64_t cli_bytes_moved(const cli_row *row) {
    return row->is_kernel ? row->counts.bytes_loaded + row->counts.bytes_stored : row->tally.amount;
}

/* From 0 to 1. */
static inline double cli_lane_use(const cli_row *row) {
    return row->counts.lanes ? (double)row->counts.active_lanes / (double)row->counts.lanes : 0;
}

/* table.c */
void cli_print_profile(const cli_program_profile *profile, FILE *out);
/* Printable. If it has more characters than that, it loses parameters, inner template arguments, and last its middle.
 */
const char *cli_short_name(const char *name, size_t most);
/* With three digits or more, and no exponent. */
const char *cli_format_number(double value);
const char *cli_format_time(uint64_t nanoseconds);

/* json.c, timeline.c and roofline.c */
void cli_write_profile_json(const cli_program_profile *profile, const char *path);
void cli_write_timeline(const cli_program_profile *profile, const char *path);
void cli_write_roofline(const cli_program_profile *profile, const char *path);

/* limits.c: the most that Sealevel's own kernels get from a device, in GB/s and GFLOP/s. */
typedef struct {
    double memory, cache, floats, doubles;
} cli_limits;

/* Gives zeros if this process does not have that device. */
cli_limits cli_measure_limits(const sl_device_record *device);
