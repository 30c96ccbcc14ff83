/* The file that a process leaves for `sealevel profile`: records, one after another. The driver and the command are of
 * one build, so the format may change freely.
 *
 * The file is mapped while it is written, and a record's kind is stored last, so it can be read at any moment and
 * whatever has become of the process. A record's id is its offset, in units of SL_RECORD_UNIT. */
#pragma once

#include "base/common.h"

enum { SL_RECORD_UNIT = 8 };

typedef enum {
    SL_RECORD_NONE, /* To be skipped. A size of zero ends the file. */
    SL_RECORD_PROCESS,
    SL_RECORD_DEVICE,
    SL_RECORD_KERNEL,
    SL_RECORD_TRANSFER,
    SL_RECORD_COMPILE,
    SL_RECORD_SPAN,
    SL_RECORD_FINDING, /* See core/check/format.h. */
} sl_record_kind;

typedef struct {
    _Atomic uint32_t kind;
    uint32_t units; /* The size of the whole record. */
} sl_record;

/* The first record. */
typedef struct {
    sl_record record;
    uint32_t pid;
    uint32_t error;        /* The errno that kept the file from growing, so that records were lost. */
    uint64_t spans_missed; /* Beyond SL_MOST_SPANS. */
    char name[];
} sl_process_record;

typedef struct {
    sl_record record;
    uint8_t uuid[16];
    char name[];
} sl_device_record;

/* What is added up for the commands of one sort. Times are in nanoseconds. */
typedef struct {
    uint64_t calls, time, longest;
    uint64_t amount;    /* Work-items or bytes. */
    int64_t unfinished; /* Submitted, and not seen to end. */
} sl_tally;

/* What the kernels of `sealevel profile --metrics` count. */
typedef struct {
    uint64_t flops, double_flops; /* The first includes the second. */
    uint64_t bytes_loaded, bytes_stored;
    uint64_t gathers, scatters;
    uint64_t active_lanes, lanes;
} sl_profile_counts;

/* One compiled form of a kernel. */
typedef struct {
    sl_record record;
    uint32_t device;
    uint32_t group_size[3];
    uint32_t gang_lanes, gang_rows; /* Zero on a device without gangs. */
    sl_tally tally;
    sl_profile_counts counts;
    char name[];
} sl_kernel_record;

typedef enum {
    SL_TRANSFER_UP, /* From the host to device memory. */
    SL_TRANSFER_DOWN,
    SL_TRANSFER_ON_DEVICE,
    SL_TRANSFER_ON_HOST,
    SL_TRANSFER_FILL,
    SL_TRANSFER_PREFETCH,
    SL_TRANSFER_KINDS,
} sl_transfer_kind;

typedef struct {
    sl_record record;
    uint32_t device;
    sl_transfer_kind kind;
    sl_tally tally;
} sl_transfer_record;

typedef struct {
    sl_record record;
    uint32_t kernel; /* Zero for a whole program. */
    uint32_t thread;
    uint64_t start, end;
    bool tuning; /* No launch waited for it. */
} sl_compile_record;

/* 40 MiB for a process, and a timeline that a browser can still hold. */
enum { SL_MOST_SPANS = 1 << 20 };

/* One command, for the timeline. */
typedef struct {
    sl_record record;
    uint32_t subject; /* A kernel or a transfer. */
    uint32_t queue;
    uint64_t start, end, amount;
} sl_span_record;
