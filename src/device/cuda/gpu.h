/* One NVIDIA GPU, as the files of this folder share it. */
#pragma once

#include "core/counters.h"
#include "core/errand.h"
#include "core/paging.h"
#include "device/cuda/driver.h"

/* Ties the GPU's clock to the host's. */
typedef struct {
    pthread_mutex_t lock;
    cu_stream stream;
    cu_event anchor, spare;
    uint64_t anchor_time; /* When the GPU passed `anchor`, on the host's clock. */
    uint64_t renewed;     /* When a new anchor was last tried. */
} sl_gpu_clock;

/* Pinned memory through which copies to and from pageable memory go. */
enum { SL_STAGING_LANES = 8 };
typedef struct {
    pthread_mutex_t lock; /* Held for a whole copy. */
    struct sl_staging_lane {
        char *memory;
        cu_event event;
    } lanes[SL_STAGING_LANES];
} sl_gpu_staging;

typedef struct {
    sl_device device;
    cu_device handle;
    bool has_managed_memory; /* Which the host may touch while kernels run. */
    bool has_virtual_memory;
    bool pins_in_place;      /* It uses registered host memory at the host's address. */
    _Atomic uint64_t joined; /* The cards whose memory it has been given access to, by their handles. */
    uint32_t fork_depth;
    pthread_mutex_t lock; /* For starting, and for `managed_bytes`. */
    uint64_t managed_bytes;
    /* A context takes time and memory, so these wait for the device's first use. */
    _Atomic bool started;
    cu_context context;
    cu_function fill;
    sl_gpu_clock clock;
    struct sl_gpu_counters *counters;
    struct {
        pthread_mutex_t lock;
        struct sl_marker *spare;
        sl_bell settled;
    } markers;
    sl_gpu_staging staging;
    struct {
        pthread_rwlock_t gate; /* Whoever issues a batch holds it for reading. It is taken before `streams.lock`. */
        struct sl_waiting_load *_Atomic waiting;
    } loads;
    struct {
        pthread_mutex_t lock; /* Held while objects are released. */
        struct sl_leftover *_Atomic newest;
        _Atomic bool posted;
        sl_errand errand;
    } leftovers;
    struct {
        pthread_mutex_t lock; /* It is taken before a stream's. */
        struct sl_gpu_stream *newest;
    } streams;
    _Atomic bool lost; /* The context is dead, so nothing runs any more. Set once, after `message`. */
    char message[SL_MESSAGE_BYTES];
} sl_gpu;

/* A binary, as it is loaded. */
typedef struct {
    cu_module module;
    cu_function function;
    /* For stopwatch.c. */
    _Atomic uint64_t brief_groups; /* Launches of up to this many groups have proved too brief to time. */
    _Atomic uint32_t untimed;      /* Counts those. */
    char cubin[];
} sl_gpu_code;

/* The parameter of the kernel for fills. */
typedef struct {
    uint64_t begin, end;
    uint8_t pattern[SL_MAX_PATTERN_BYTES]; /* Repeated and turned, so that the low bits of an address index it. */
} sl_fill_block;

/* A launch or a fill, as both streams and graphs take it. It points into itself, so it is not to be copied. */
typedef struct {
    cu_kernel_call kernel;
    const void *parameter;
    sl_fill_block fill;
} sl_gpu_call;

static inline sl_gpu *sl_gpu_of(sl_device *device) {
    return (sl_gpu *)device;
}

/* device.c: makes the GPU's context current on this thread, and then restores the caller's own. */
sl_status sl_gpu_enter(sl_gpu *gpu);
void sl_gpu_leave(void);

/* memory.c */
sl_status sl_gpu_alloc(sl_memory *memory);
void sl_gpu_free(const sl_memory *memory);
sl_status sl_gpu_reserve(sl_device *device, const sl_memory *memory);
void sl_gpu_unreserve(sl_device *device, const sl_memory *memory);

/* paging.c */
extern const sl_paging_ops sl_gpu_paging;
sl_status sl_gpu_pin(sl_device *device, sl_span pages, bool read_only);
void sl_gpu_unpin(sl_device *device, sl_span pages);
sl_status sl_gpu_share(const sl_memory *memory, sl_memory_key *out);
sl_status sl_gpu_open_shared(sl_memory *memory, const sl_memory_key *key);
void sl_gpu_close_shared(const sl_memory *memory);
uint32_t sl_gpu_peer(sl_device *device, sl_device *other);
sl_status sl_gpu_join(sl_device *device, sl_device *other);
uint64_t sl_gpu_free_bytes(sl_device *device);

/* monitor.c */
extern const struct sl_monitor_ops sl_gpu_monitor;
/* counters.c */
extern const sl_counter_ops sl_gpu_counter_ops;

/* links.c */
sl_pcie_link sl_gpu_pcie(sl_device *device);
sl_route sl_gpu_route(sl_device *device, sl_device *other);

/* binary.c */
sl_status sl_gpu_load(sl_device *device, sl_binary *binary);
void sl_gpu_unload(sl_device *device, sl_binary *binary);

/* stream.c */
sl_status sl_gpu_open(sl_device *device, sl_stream **out);
sl_status sl_gpu_submit(sl_stream *base, sl_batch *batch);
sl_status sl_gpu_follow(sl_stream *base, sl_stream *other, uint64_t number);

/* progress.c */
void sl_gpu_poll(sl_stream *base);
bool sl_gpu_help(sl_stream *base, uint64_t number);

/* loss.c: marks the GPU as lost, with this thread's message as the cause. `issued` is null, or a batch that a stream
 * has begun but does not list yet. No stream's lock may be held. */
void sl_gpu_note_loss(sl_gpu *gpu, const sl_batch *issued);
/* Gives the status of a call outside any stream, which may be the first to meet a kernel's fault. */
sl_status sl_gpu_explain(sl_gpu *gpu, sl_status status);

/* leftovers.c: whether this thread is one that must not wait for the GPU. Gives what it was before. */
bool sl_gpu_hurry(bool hurried);

/* graph.c */
void sl_gpu_forget(sl_device *device, void *recording);

/* The functions below need the context to be current. */

/* binary.c: `binary` is the launch's own, or a tuned form of it. */
sl_status sl_gpu_launch_call(const sl_gpu *gpu, const sl_launch *launch, const sl_binary *binary, sl_gpu_call *out);

/* fill.c */
sl_status sl_gpu_start_fill(sl_gpu *gpu);
void sl_gpu_fill_call(const sl_gpu *gpu, const sl_fill *fill, sl_gpu_call *out);

/* loads.c: on a background thread, the first waits until the GPU is idle. The second lets it go on if that is so. */
sl_status sl_gpu_load_module(sl_gpu *gpu, const void *cubin, cu_module *out);
void sl_gpu_load_if_idle(sl_gpu *gpu);

/* leftovers.c */
typedef enum { SL_GPU_MEMORY, SL_GPU_HOST_MEMORY, SL_GPU_HOST_PAGES, SL_GPU_MODULE } sl_gpu_object;
void sl_gpu_release(sl_gpu *gpu, sl_gpu_object kind, sl_span object);
/* Returns once all that has been given up so far is released. */
void sl_gpu_release_leftovers(sl_gpu *gpu);

/* sleep.c: both spin for a moment, and then sleep. The event is one with CU_EVENT_BLOCKING_SYNC. */
sl_status sl_gpu_wait_for(cu_event event);
sl_status sl_gpu_drain(cu_stream stream);

/* staging.c: makes a whole copy, and waits for its end. Gives SL_NOT_READY for one that the driver makes as well. */
sl_status sl_gpu_stage(sl_gpu *gpu, cu_stream stream, const sl_copy *copy);

/* clock.c */
sl_status sl_gpu_start_clock(sl_gpu_clock *clock);
/* Gives the times of two events that have passed, on the host's clock and to within a few microseconds. */
sl_status sl_gpu_read_clock(sl_gpu_clock *clock, const cu_event events[2], uint64_t times[2]);
