/* What checked code and the runtime tell each other. Plain data: the runtime includes this without LLVM.
 * docs/checking.md says what is checked, and docs/compiler.md how. */
#pragma once

#include "compiler/launch.h"

#include <stdalign.h>

typedef enum {
    SL_REGION_UNKNOWN, /* Memory that the driver did not allocate. */
    SL_REGION_NULL,
    SL_REGION_UNMAPPED,
    SL_REGION_ALLOCATION,
    SL_REGION_BUFFER,
    SL_REGION_LOCAL,
    SL_REGION_PRIVATE,
    SL_REGION_VARIABLE, /* At program scope. */
    SL_REGION_VALUE,    /* A struct that is passed by value. */
} sl_region_kind;

/* All that a pointer may reach. */
typedef struct sl_bounds {
    uint64_t base;               /* For a local argument, its place among the others in the shadow. */
    uint64_t readable, writable; /* Each is the size or zero. Both become zero when the memory is freed. */
    uint64_t size;
    sl_region_kind kind;
} sl_bounds;

/* What the header of a checked launch points to. */
typedef struct {
    const char *kernel;
    uint64_t program; /* Tells kernels of one name apart. */
    uint32_t group_size[3], sub_group_size;
    uint64_t local_args_bytes; /* In the shadow. */
    uint32_t words;
    bool partial;
    /* For each 64-bit word of the launch block that an argument covers, where it points if it is a pointer. */
    const sl_bounds *regions[];
} sl_launch_checks;

/* The next three are constants in the code. Equal ones have equal keys. */

typedef struct sl_source_line {
    const char *file, *function;
    const struct sl_source_line *caller;
    uint32_t line, column;
} sl_source_line;

typedef enum {
    SL_DOES_READ,
    SL_DOES_WRITE,
    SL_DOES_UPDATE, /* Atomically, as are the next two. */
    SL_DOES_ATOMIC_READ,
    SL_DOES_ATOMIC_WRITE,
    SL_DOES_DIVISION,
    SL_DOES_BARRIER,
    SL_DOES_SUB_GROUP_BARRIER,
} sl_deed;

enum {
    SL_SITE_PADDED = 1, /* It may well read bytes that it has no use for, so only one of them needs a value. */
    SL_SITE_COPIER = 2, /* It is part of an asynchronous copy, which no work-item can count as its own doing. */
    SL_SITE_BLIND = 4,  /* It passes bytes on whether they have a value or not. */
};

/* An instruction that is checked. */
typedef struct {
    uint64_t key;
    const sl_source_line *line; /* May be null. */
    uint32_t deed, flags;
    uint32_t number; /* Among those that reach local memory. */
} sl_site;

/* What the compiler knows of the memory that a pointer comes from. */
typedef struct {
    uint64_t key;
    const char *name; /* May be empty. */
    uint32_t kind;    /* An sl_region_kind, unless there are bounds that tell it. */
    int32_t argument; /* Or -1. */
} sl_source_object;

/* Local memory has a shadow, with a cell for every few bytes. A cell's state tells what has been done to it since the
 * last barrier, and by whom. Barriers are counted in epochs, from 1. */
enum {
    SL_CELL_ITEM = (1 << 11) - 1, /* The first to come, as a linear local id. */
    SL_CELL_MANY = 1 << 11,       /* Others have come too. */
    SL_CELL_READ = 1 << 12,
    SL_CELL_WRITTEN = 1 << 13,
    SL_CELL_ATOMIC = 1 << 14,
    SL_CELL_AGREED = 1 << 15, /* Several have written the same value, and a set tells which. */
    SL_CELL_HAS_VALUE = 1 << 16,
    SL_EPOCH_STEP = 1 << 17,
    SL_COPIER = SL_MAX_GROUP_ITEMS, /* Stands for the work-item of an asynchronous copy. */
    SL_SITE_SHIFT = 11,             /* A visit to a cell is a work-item, with the number of a site above it. */
};
#define SL_EPOCH_MASK (~(uint32_t)(SL_EPOCH_STEP - 1))

/* The shadow has a plane of 32-bit words for each of these. All but the first hold visits. */
typedef enum { SL_PLANE_STATE, SL_PLANE_WRITE, SL_PLANE_READ, SL_PLANE_OLD_READ, SL_PLANE_ATOMIC, SL_PLANES } sl_plane;

/* What only the runtime needs of a cell. */
typedef struct {
    uint64_t times[SL_PLANES]; /* Of the visits. */
    uint64_t writers[SL_COPIER / 64 + 1];
} sl_cell_history;

/* How a work-item orders its accesses with others between barriers. */
typedef enum { SL_ORDER_SUB_GROUP, SL_ORDER_RELEASE, SL_ORDER_ACQUIRE, SL_ORDERS } sl_order_kind;

typedef struct {
    const sl_site *const *sites; /* By their numbers. */
    uint32_t capacity;           /* Of a plane. */
    uint32_t granule;            /* The bytes of a cell. */
    uint32_t stride;             /* Accesses are made of so many cells, and only the first of those is kept. */
    uint32_t variable_bytes;     /* The local arguments lie behind these. */
    uint32_t ordered;            /* The kernel has other means of order than barriers, and leaves all to the runtime. */
} sl_shadow_plan;

/* It lies in local memory itself. The planes are followed by an sl_cell_history for each cell. */
typedef struct {
    sl_shadow_plan plan;
    uint64_t clock, orders[SL_COPIER + 1][SL_ORDERS];
    alignas(SL_MAX_ALIGNMENT) uint32_t planes[];
} sl_shadow;

enum {
    SL_SHADOW_ALIGNMENT = 16,
    /* Objects lie twice this far apart, so that a pointer just outside one still tells where it belongs. */
    SL_CHECKED_MARGIN = 128,
};

/* The functions that checked code calls. An `item` is the linear group id times SL_MAX_GROUP_ITEMS, plus the linear
 * local id. */

/* Where a pointer of unknown origin points. */
const sl_bounds *sl_checked_region(uint64_t address);
/* An access that was not made. `bounds` may be null. */
void sl_checked_fault(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                      const sl_source_object *object, const sl_bounds *bounds, int64_t offset, uint64_t size,
                      uint64_t bytes);
/* A division by zero, or a barrier that only `arrived` of `expected` work-items have reached. */
void sl_checked_event(const sl_launch_header *launch, const sl_site *site, uint64_t item, uint64_t arrived,
                      uint64_t expected);
/* Starts a group's shadow. Without a plan, makes it forget the epochs so far. */
void sl_checked_group(const sl_launch_header *launch, sl_shadow *shadow, const sl_shadow_plan *plan);
/* An access to local memory that the code has not settled by itself. The object starts `place` bytes into the shadow.
 * `differs` is nonzero for a write of another value than the others' in this epoch. */
void sl_checked_local(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                      const sl_source_object *object, sl_shadow *shadow, uint64_t offset, uint64_t size, uint64_t bytes,
                      uint64_t place, uint32_t epoch, uint32_t differs);
void sl_checked_order(sl_shadow *shadow, uint64_t item, uint32_t order);
