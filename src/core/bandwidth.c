#include "core/bandwidth.h"

#include "base/log.h"
#include "base/memory.h"
#include "core/cache.h"
#include "core/transfer.h"
#include "core/wait.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    /* Each side of a timed copy is this many times the cache, within these bounds, and at most a share of the memory.
     */
    CACHE_MULTIPLE = 2,
    LEAST_BYTES = 32 << 20,
    MOST_BYTES = 256 << 20,
    MEMORY_SHARE = 16,
    RUNS = 8,                /* The best counts, as other work on the machine only ever slows a run. */
    PATIENCE_NS = 300000000, /* For more runs on a busy machine. New workers also take a moment to spread out. */
    BUSY_SECONDS = 600,      /* For how long a figure from a busy machine is kept. */
};

uint64_t sl_memory_speed(const sl_caps *caps) {
    /* Data moves on both edges of the clock. */
    return 2 * (uint64_t)caps->memory_clock_mhz * 1000000 * caps->memory_bus_bits / 8;
}

uint64_t sl_pcie_speed(sl_pcie_link link) {
    /* For each generation: millions of transfers a second on a lane, and how many of how many bits are data. */
    static const struct {
        uint64_t transfers, data, bits;
    } generations[] = {{2500, 8, 10},     {5000, 8, 10},     {8000, 128, 130},  {16000, 128, 130},
                       {32000, 128, 130}, {64000, 242, 256}, {128000, 242, 256}};
    if (!link.generation || link.generation > SL_COUNT(generations))
        return 0;
    typeof(*generations) lane = generations[link.generation - 1];
    return link.lanes * lane.transfers * 1000000 * lane.data / lane.bits / 8;
}

/* Measuring */

typedef struct {
    uint64_t speed;
    int64_t expires; /* In seconds since 1970. */
} sl_figure;

static uint64_t processor_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * UINT64_C(1000000000) + used.tv_nsec;
}

/* The machine was busy if the CPU's workers had less than three quarters of their cores even in the best run. */
static sl_status time_runs(sl_list *list, uint64_t size, sl_figure *best) {
    const sl_caps *caps = &list->device->caps;
    uint64_t deadline = sl_deadline(PATIENCE_NS);
    for (int run = 0; run < RUNS || (best->expires != INT64_MAX && sl_now() < deadline); run++) {
        uint64_t used = processor_time(), start = sl_now();
        SL_TRY(sl_list_run(list));
        uint64_t elapsed = sl_now() - start + 1, speed = size * 1000000000 / elapsed;
        bool busy = caps->host_memory && 4 * (processor_time() - used) < 3 * elapsed * caps->compute_units;
        if (speed > best->speed)
            *best = (sl_figure){speed, busy ? time(NULL) + BUSY_SECONDS : INT64_MAX};
    }
    return SL_OK;
}

/* The source is written first, since pages that nothing has touched are all one page of zeros. */
static sl_status record_copy(sl_list *prepare, sl_list *copy, sl_device *peer, uint64_t size) {
    sl_device *device = copy->device;
    bool to_host = peer != device && peer->caps.host_memory;
    void *from, *to;
    SL_TRY(sl_context_alloc(copy->context, device, SL_MEMORY_DEVICE, size, 0, &from));
    SL_TRY(sl_context_alloc(copy->context, to_host ? NULL : peer, to_host ? SL_MEMORY_HOST : SL_MEMORY_DEVICE, size, 0,
                            &to));
    sl_action filling = {0}, copying = {0};
    prepare->profiled = copy->profiled = false; /* These are no transfers of the program's. */
    SL_TRY(sl_record_fill(prepare, (sl_fill){from, size, .pattern = "\x5a", .pattern_bytes = 1}, &filling));
    SL_TRY(sl_list_add(prepare, &filling, NULL));
    SL_TRY(sl_record_bytes(copy, to, from, size, &copying));
    return sl_list_add(copy, &copying, NULL);
}

static sl_status time_copy(sl_context *context, sl_device *device, sl_device *peer, uint64_t size, sl_figure *out) {
    sl_list *prepare = NULL, *copy = NULL;
    sl_status status = sl_list_create(context, device, false, &prepare);
    if (status == SL_OK)
        status = sl_list_create(context, device, false, &copy);
    if (status == SL_OK)
        status = record_copy(prepare, copy, peer, size);
    if (status == SL_OK)
        status = sl_list_run(prepare);
    if (status == SL_OK)
        status = time_runs(copy, size, out);
    sl_list_release(prepare);
    sl_list_release(copy);
    return status;
}

static sl_status measure(sl_device *device, sl_device *peer, sl_figure *out) {
    uint64_t size = SL_MIN(SL_MAX(CACHE_MULTIPLE * device->caps.cache_bytes, LEAST_BYTES), MOST_BYTES);
    size = SL_MIN(size, SL_MIN(device->caps.memory_bytes, peer->caps.memory_bytes) / MEMORY_SHARE);
    sl_context *context;
    SL_TRY(sl_context_create(device, &context));
    sl_status status = time_copy(context, device, peer, size, out);
    sl_context_destroy(context);
    SL_TRY(status);
    sl_log(SL_LOG_INFO, "measured %" PRIu64 " MB/s from %s to %s", out->speed / 1000000, device->caps.name,
           peer->caps.name);
    return SL_OK;
}

static sl_digest add_device(sl_digest key, const sl_caps *caps) {
    key = sl_digest_add(key, caps->uuid, sizeof caps->uuid);
    key = sl_digest_add(key, &caps->pci, sizeof caps->pci);
    return sl_digest_add(key, &caps->compute_units, sizeof caps->compute_units);
}

static bool load(sl_digest key, sl_figure *out) {
    sl_arena arena = {0};
    sl_span stored;
    bool found = sl_cache_get(key, &arena, &stored) && stored.size == sizeof *out &&
                 ((const sl_figure *)stored.data)->expires > time(NULL);
    if (found)
        *out = *(const sl_figure *)stored.data;
    sl_arena_release(&arena);
    return found;
}

static uint64_t load_or_measure(sl_device *device, sl_device *peer) {
    sl_digest key = add_device(add_device(sl_digest_add((sl_digest){0}, "speed", 5), &device->caps), &peer->caps);
    sl_figure figure = {0};
    if (load(key, &figure))
        return figure.speed;
    if (measure(device, peer, &figure) == SL_OK)
        sl_cache_put(key, (sl_span){&figure, sizeof figure});
    else
        sl_log(SL_LOG_ERROR, "cannot measure copies of %s: %s", device->caps.name, sl_message());
    return figure.speed;
}

/* One figure serves both directions. The lock also keeps two measurements from slowing each other. */
static uint64_t measured_speed(sl_device *a, sl_device *b) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sl_measurement {
        struct sl_measurement *next;
        sl_device *device, *peer;
        uint64_t speed;
    } *known;
    bool a_copies = b->caps.host_memory || (!a->caps.host_memory && memcmp(a->caps.uuid, b->caps.uuid, 16) <= 0);
    struct sl_measurement wanted = {.device = a_copies ? a : b, .peer = a_copies ? b : a}, *found;
    pthread_mutex_lock(&lock);
    for (found = known; found && (found->device != wanted.device || found->peer != wanted.peer);)
        found = found->next;
    wanted.speed = found ? found->speed : load_or_measure(wanted.device, wanted.peer);
    struct sl_measurement *fresh = !found && wanted.speed ? sl_calloc(1, sizeof *fresh) : NULL;
    if (fresh) {
        wanted.next = known;
        *fresh = wanted;
        known = fresh;
    }
    pthread_mutex_unlock(&lock);
    return wanted.speed;
}

/* Choosing the figure */

uint64_t sl_copy_speed(sl_device *device) {
    uint64_t design = sl_memory_speed(&device->caps) / 2;
    return design ? design : measured_speed(device, device);
}

sl_route sl_route_between(sl_device *a, sl_device *b) {
    if (a == b)
        return (sl_route){.technology = "memory"};
    return a->ops->route ? a->ops->route(a, b) : b->ops->route(b, a);
}

uint64_t sl_route_speed(sl_device *a, sl_device *b) {
    if (a == b)
        return sl_copy_speed(a);
    uint64_t design = sl_route_between(a, b).speed;
    return design ? design : measured_speed(a, b);
}
