/* What compiled code expects from whoever launches it. Plain data: the runtime includes this without LLVM. */
#pragma once

#include "base/common.h"

/* A range whose last groups are smaller runs as one launch for each size of group. This is what such a launch knows of
 * the whole. */
typedef struct {
    uint64_t global_offset[3], global_size[3];
    uint32_t group_size[3], group_count[3];
    uint32_t first_group[3]; /* Of this launch. */
} sl_whole_range;

/* The start of a launch block. The kernel's arguments follow it, each at its sl_arg_info.offset. */
typedef struct {
    uint64_t global_offset[3];
    uint64_t group_count[3];
    uint64_t variables; /* The device address of the module's program-scope variables. */
    uint32_t work_dim;
    uint32_t local_args_bytes; /* The size of all local-memory arguments together. */
    sl_whole_range whole;      /* Only for a variant that is `partial`. */
    uint64_t counters;         /* Only for one that `counts`: the device address of an sl_counter_block. */
    uint64_t checks;           /* Only for one that is `checked`: the address of its sl_launch_checks. */
} sl_launch_header;

enum {
    SL_MAX_ALIGNMENT = 128,    /* Of double16. Launch blocks, CPU scratch memory and local arguments all have it. */
    SL_MAX_GROUP_ITEMS = 1024, /* Work-items in a group. */
    SL_CPU_LOCAL_BYTES = 256 << 10, /* For one group. */
    SL_MAX_LAUNCH_BYTES = 4096      /* A header and all arguments. */
};

enum {
    SL_PRINTF_BYTES = 4 << 20, /* For one launch. A call that would start past them is dropped. */
    SL_PRINTF_WORDS = SL_PRINTF_BYTES / 8,
    SL_MAX_PRINTF_RECORD_WORDS = 4096,
};

/* In the first word of a record: it tells of a failed assertion, which ends the process. */
#define SL_PRINTF_FATAL (UINT64_C(1) << 32)

/* Each call of printf appends a record: its length in words, the address of its format, and then for each argument an
 * sl_print_argument and one word for each component. */
typedef struct {
    uint64_t used; /* Words that were asked for, whether they fitted or not. */
    /* A barrier of the whole range needs memory for one launch too, and finds it here. */
    uint64_t groups;   /* Of a cooperative launch, or else zero. */
    uint64_t arrivals; /* Of groups, at all such barriers so far. */
    uint64_t words[SL_PRINTF_WORDS + SL_MAX_PRINTF_RECORD_WORDS];
} sl_print_buffer;

typedef struct {
    uint16_t components;
    uint16_t bits;    /* Of an integer or a pointer, which is widened with zeros. */
    uint32_t is_real; /* It is widened to a double. */
} sl_print_argument;

/* A kernel may use 32-bit offsets within allocations up to this size. The gap below 2 GiB leaves room for the
 * addresses of switched-off lanes and for constant displacements. */
#define SL_COMPACT_BYTES (UINT64_C(15) << 27)

/* The entry point of x86-64 code. It runs tiles [first, first + count) of the range, numbered with x fastest. A tile
 * is a block of sl_code.tile work-items, so a dimension has ceil(global size / tile) of them. `scratch` belongs to
 * the calling thread and holds sl_code.scratch_bytes followed by the local-memory arguments. SL_MOST_TABLE_BYTES on
 * each side of it may be read. */
typedef void sl_cpu_entry(const sl_launch_header *launch, void *scratch, uint64_t first, uint64_t count);

enum { SL_MOST_TABLE_BYTES = 1024 };

/* The stack that x86-64 code may use for spilled registers. Private arrays are in the scratch memory instead. */
#define SL_CPU_STACK_BYTES (UINT64_C(64) << 20)
