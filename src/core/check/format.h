/* The records that a process leaves for `sealevel check`, in the file of core/profile_format.h. */
#pragma once

#include "compiler/checks.h"
#include "core/profile_format.h"

typedef enum {
    SL_FOUND_OUT_OF_BOUNDS,
    SL_FOUND_USE_AFTER_FREE,
    SL_FOUND_NULL_POINTER,
    SL_FOUND_WILD_POINTER,
    SL_FOUND_READ_ONLY,
    SL_FOUND_BARRIER,
    SL_FOUND_RACE,
    SL_FOUND_UNINITIALIZED,
    SL_FOUND_DIVISION,
    SL_FOUND_LEAK, /* Its count is that of the live objects of one type, and matters once the process has exited. */
    SL_FOUND_FREE_IN_USE,
    SL_FOUND_INVALID_FREE,
    SL_FOUND_UNSET_ARGUMENT,
    SL_FOUND_DEADLOCK,
    SL_FOUND_KINDS,
    /* These are no faults. */
    SL_NOTED_KERNEL, /* One was launched. */
    SL_NOTED_EXIT,   /* The process has come to its exit handlers. */
} sl_finding_kind;

enum { SL_MOST_LINES = 24 };

typedef struct {
    uint64_t global[3], local[3], group[3];
} sl_work_item;

/* What one work-item did. */
typedef struct {
    sl_deed deed;
    bool has_item, by_copy;
    sl_work_item item;
} sl_doing;

/* Of all its repeats, it tells of the one by the lowest work-item. */
typedef struct {
    sl_finding_kind kind;
    bool in_kernel; /* Otherwise it is a misuse of the API, which has a message. */
    uint64_t program;
    uint64_t rank;       /* Of the work-item. */
    sl_doing own, other; /* The other side of a race. */
    sl_region_kind region;
    int32_t argument; /* Or -1. */
    int64_t offset;
    uint64_t size, bytes; /* Of the object and of the access. For a barrier, the work-items expected and arrived. */
} sl_finding;

typedef struct {
    sl_record record;
    uint64_t count, leaked_bytes;
    sl_finding finding;
    uint32_t line_counts[2]; /* Of the two sides, from the innermost call on. */
    struct {
        uint32_t line, column;
    } lines[2][SL_MOST_LINES];
    /* The kernel, the object's name, the message, and the file and the function of each line. Each ends in a NUL. */
    char texts[];
} sl_finding_record;
