/* Work as a device sees it: validated, complete in itself, and free of events and API types. */
#pragma once

#include "compiler/compiler.h"
#include "core/profile_file.h"

typedef enum {
    SL_MEMORY_FOREIGN, /* Host memory that the driver did not allocate. */
    SL_MEMORY_HOST,    /* On the host, and within reach of every device. */
    SL_MEMORY_DEVICE,
    SL_MEMORY_SHARED, /* Moves between the host and a device on demand. */
} sl_memory_kind;

/* One compiled variant of a kernel. It outlives every command that uses it. */
typedef struct {
    const sl_kernel_info *kernel;
    sl_variant variant;
    sl_code code;
    struct sl_tuner *tuner; /* Finds faster forms of it. May be null. */
    sl_record_ref record;   /* For the profiler. */
    struct sl_module *module;
    /* The device's `load` sets these. */
    void *loaded;
    sl_span machine_code; /* What a disassembler takes: an ELF object or a cubin. */
} sl_binary;

typedef struct {
    const sl_binary *binary;
    const sl_launch_header *block;           /* Of kernel->launch_bytes. No group count is zero. */
    uint32_t local_arg_bytes;                /* Of all local-memory arguments, padding included. */
    bool cooperative;                        /* All its groups must run at the same time. */
    const struct sl_late *late;              /* For the core: see core/late.h. */
    uint32_t objects[SL_MAX_POINTER_FIELDS]; /* For the tuner: SL_OBJECT_* of each pointer field. */
} sl_launch;

/* One side of a copy. Its pitches are set even when there is only one row or one slice. */
typedef struct {
    void *address; /* Of the first byte copied. */
    uint64_t row_pitch, slice_pitch;
    sl_memory_kind kind; /* As the copying device sees it: memory that only the CPU device knows is foreign to a GPU. */
} sl_place;

typedef struct {
    sl_place to, from;
    uint64_t size[3]; /* Bytes in a row, rows and slices. None is zero. */
} sl_copy;

/* Rows are numbered on through the slices, each of which has `rows`. */
static inline char *sl_row_address(const sl_place *place, uint64_t row, uint64_t rows) {
    return (char *)place->address + row / rows * place->slice_pitch + row % rows * place->row_pitch;
}

enum { SL_MAX_PATTERN_BYTES = 128 };

typedef struct {
    void *address; /* Of any alignment. */
    uint64_t size; /* Not zero. The last repeat of the pattern may be cut short. */
    sl_memory_kind kind;
    const void *pattern;
    uint32_t pattern_bytes; /* A power of two. */
} sl_fill;

/* A hint to move shared memory to the device. */
typedef struct {
    const void *address;
    uint64_t size;
} sl_prefetch;

typedef enum { SL_COMMAND_LAUNCH, SL_COMMAND_COPY, SL_COMMAND_FILL, SL_COMMAND_PREFETCH } sl_command_kind;

typedef struct sl_command {
    const struct sl_command *next;
    sl_command_kind kind;
    union {
        sl_launch launch;
        sl_copy copy;
        sl_fill fill;
        sl_prefetch prefetch;
    };
} sl_command;

static inline bool sl_is_late(const sl_command *command) {
    return command && command->kind == SL_COMMAND_LAUNCH && command->launch.late;
}

/* Commands that run one after another, with no event between them. The batch and all that it points to stay valid
 * until the device reports its end, and not a moment longer. */
typedef struct sl_batch {
    const sl_command *commands; /* Null if the batch only marks a point in the stream. */
    uint64_t number;            /* Rises with each batch of a stream, from 1. There may be gaps. */
    /* Its end must be reported without being asked for. The end of any other batch may go unnoticed until that of a
     * later one, so it needs no marker on the device. */
    bool observed;
    /* The device sets `start` and `end`, on the clock of sl_now, before it reports. Implies `observed`. */
    bool timed;
    uint64_t start, end;
    const sl_binary *ran; /* In a timed batch of one launch: the code that the device ran in its place, or null. */
    /* Null for commands that run once. Otherwise a slot, at first null, that comes back with every run of the same
     * commands. The device may keep a recording there, which it gets back through `forget`. Two streams may use one
     * slot at once. */
    void *_Atomic *replay;
    /* For the device's own use. */
    struct sl_batch *next;
    void *marker;
} sl_batch;
