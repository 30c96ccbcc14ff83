/* What a back end gives the core: its capabilities and one table of operations.
 *
 * A device runs batches of commands on streams, each in order, and reports how far each stream has come. It never
 * sees an event. The core holds a queue's work back, on no thread, until the events before it are set, so a stream
 * never waits for the host or for another kind of device. Only a dependency on work that a device with the same
 * operations already has reaches it, through `follow`. */
#pragma once

#include "core/command.h"

typedef struct {
    char name[128];
    uint8_t uuid[16];
    uint32_t vendor_id; /* As on PCI. */
    bool is_cpu;        /* For reporting only. */
    bool host_memory;   /* All its memory is the host's, and kernels may use any host address. */
    bool ecc;
    struct {
        uint32_t domain, bus, device, function;
    } pci; /* Zero for a device that is not on the bus. */

    sl_target target;
    bool gangs; /* Its code uses the CPU fields of sl_variant. */
    bool fp16, fp64, int64_atomics;

    uint32_t compute_units; /* Workers, or multiprocessors. */
    uint32_t threads_per_unit;
    uint32_t simd_width; /* In 32-bit lanes. */
    uint32_t clock_mhz;  /* Zero if unknown. */
    uint32_t max_group_items, max_group_size[3], max_group_count[3];
    uint32_t max_cooperative_groups; /* That can be made to run at the same time. At least compute_units. */
    uint32_t local_bytes;            /* For one group: variables and arguments together. */

    uint64_t memory_bytes, max_allocation_bytes;
    uint32_t memory_clock_mhz, memory_bus_bits; /* Zero if unknown. */
    uint64_t cache_bytes;                       /* Of the last level. */
    uint32_t cache_line_bytes;
    bool exports_memory; /* Its own, as file descriptors. */
} sl_caps;

/* The elements of a size that fill a register of one work-item's code, up to OpenCL's widest vector. */
static inline uint32_t sl_native_vector_width(const sl_caps *caps, uint32_t element_bytes) {
    return caps->gangs ? SL_MIN(4 * caps->simd_width / element_bytes, 16) : 1;
}

/* No driver names the type of its memory. A bus as wide as a stack of HBM is that. */
static inline bool sl_has_stacked_memory(const sl_caps *caps) {
    return caps->memory_bus_bits >= 1024;
}
struct sl_queue;
struct sl_counts;

/* A back end puts each of these two first in a struct of its own. */
typedef struct sl_device {
    const struct sl_device_ops *ops;
    sl_caps caps;
    sl_record_ref record, transfers[SL_TRANSFER_KINDS]; /* For the profiler. */
    /* For core/meter.h. */
    _Atomic bool metered;
    struct sl_meter *_Atomic meter;
    void (*count_listener)(const struct sl_queue *queue, const sl_launch *launch, const struct sl_counts *counts);
} sl_device;

typedef struct {
    sl_device *device; /* The core sets both, once `open` has returned. */
    struct sl_queue *queue;
    _Atomic int priority; /* A hint, from -1 to 1, that the queue's user may set. */
} sl_stream;

typedef struct {
    sl_device *device; /* That allocated it. */
    sl_memory_kind kind;
    uint64_t size;      /* Not zero. */
    uint64_t alignment; /* A power of two, at least SL_MAX_ALIGNMENT. */
    /* The device's `alloc` sets these. */
    void *address;
    sl_span backing; /* For its own use. */
    /* For host memory that other processes may come to share: no other data may lie in its pages. `alloc` may
     * clear this. */
    bool own_pages;
    bool roomy;     /* Asks for spare bytes behind it, as large pages would give. `alloc` may clear this. */
    bool packed;    /* No pointer to its end can exist, so another allocation may start there. */
    bool remapped;  /* The core has put a file's pages in their place. */
    bool untouched; /* `alloc` may set this for pages of zeros that take no memory until they are written. */
} sl_memory;

/* What another process needs to open a device's memory. */
typedef struct {
    char bytes[64];
} sl_memory_key;

typedef struct {
    uint32_t generation, lanes; /* Zero if unknown. */
} sl_pcie_link;

typedef struct {
    const char *technology;
    uint32_t hops;  /* One for a direct link. */
    uint64_t speed; /* Of the slowest hop by its design, in bytes per second and one direction. Zero if unknown. */
} sl_route;

enum { SL_PEER_ACCESS = 1, SL_PEER_ATOMICS = 2 };

/* Any thread may call any operation, also from within sl_stream_reached. Devices live as long as the process. */
typedef struct sl_device_ops {
    sl_status (*alloc)(sl_memory *memory);
    void (*free)(const sl_memory *memory);
    /* Optional, as a pair. Sets room aside for another device's shared memory, which may move here, and gives it back.
     */
    sl_status (*reserve)(sl_device *device, const sl_memory *memory);
    void (*unreserve)(sl_device *device, const sl_memory *memory);

    /* What can still be allocated, as far as is known. */
    uint64_t (*free_bytes)(sl_device *device);
    /* See core/paging.h. */
    const struct sl_paging_ops *paging;
    /* See core/monitor.h. */
    const struct sl_monitor_ops *monitor;
    /* Optional. See core/counters.h. */
    const struct sl_counter_ops *counters;

    /* These are for a device whose memory is not the host's, which has them all. */

    /* Brings whole pages of the host within reach of its kernels, at the same addresses. */
    sl_status (*pin)(sl_device *device, sl_span pages, bool read_only);
    void (*unpin)(sl_device *device, sl_span pages);
    /* Device memory across processes. Opening sets the backing. */
    sl_status (*share)(const sl_memory *memory, sl_memory_key *out);
    sl_status (*open_shared)(sl_memory *memory, const sl_memory_key *key);
    void (*close_shared)(const sl_memory *memory);
    /* What its kernels can do with the device memory of another, as SL_PEER_*. `join` makes that so. */
    uint32_t (*peer)(sl_device *device, sl_device *other);
    sl_status (*join)(sl_device *device, sl_device *other);
    sl_pcie_link (*pcie)(sl_device *device);
    sl_route (*route)(sl_device *device, sl_device *other);

    /* Makes binary->code ready to launch. */
    sl_status (*load)(sl_device *device, sl_binary *binary);
    void (*unload)(sl_device *device, sl_binary *binary);

    /* A stream is never closed: the core gives an idle one to the next queue, unless it has met a fault. */
    sl_status (*open)(sl_device *device, sl_stream **out);

    /* The next two run under the queue's lock: one at a time for a stream, and they must not report. */

    /* Starts a batch and does not wait for earlier ones. Gives SL_NOT_READY if its end will be reported, and SL_OK if
     * it and all before it have ended already. After any other status the device holds on to nothing of the batch. */
    sl_status (*submit)(sl_stream *stream, sl_batch *batch);
    /* Optional. Makes later batches wait until `other`, a stream of the same kind, has run batch `number`. That one
     * is observed and was submitted, but may have ended and been reported since. */
    sl_status (*follow)(sl_stream *stream, sl_stream *other, uint64_t number);

    /* Optional. Looks without blocking, and then always reports the last batch known to have ended, even if another
     * thread saw it first. A waiting caller spins on this for a moment before it sleeps, and one that submits
     * calls it now and then. */
    void (*poll)(sl_stream *stream);
    /* Optional. Lends the calling thread to the batches up to `number`. Gives whether it found work. */
    bool (*help)(sl_stream *stream, uint64_t number);
    /* Optional. Frees what `submit` left in a replay slot. */
    void (*forget)(sl_device *device, void *recording);
} sl_device_ops;

/* Reports that all batches up to `number` have ended. Reports may repeat, overlap and come out of order. This sets
 * events and submits the work that waited for them, so the caller must hold no lock that an operation takes. */
void sl_stream_reached(sl_stream *stream, uint64_t number);

/* Records a fault with this thread's message, as in sl_stream_fail(stream, sl_fail(...)). The queue drops the work
 * that it holds, and its events carry the fault. The device must still report its batches as ended. Locks are as above.
 */
void sl_stream_fail(sl_stream *stream, sl_status status);
