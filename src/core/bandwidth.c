#include "core/bandwidth.h"

#include "base/log.h"
#include "base/memory.h"
#include "core/cache.h"
#include "core/transfer.h"
#include "core/wait.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Each side of a timed copy is this many times the cache, within these bounds, and at most a share of the memory.
     */
    CACHE_MULTIPLE = 2,
    LEAST_BYTES = 32 << 20,
    MOST_BYTES = 256 << 20,
    MEMORY_SHARE = 16,
    RUNS = 8, /* The best counts, as other work on the machine only ever slows a run. */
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

static sl_status time_runs(sl_list *list, uint64_t *best) {
    *best = UINT64_MAX;
    for (int run = 0; run < RUNS; run++) {
        uint64_t start = sl_now();
        SL_TRY(sl_list_run(list));
        uint64_t time = sl_now() - start;
        *best = SL_MIN(*best, SL_MAX(time, 1));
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
    SL_TRY(sl_record_fill(prepare, (sl_fill){from, size, .pattern = "\x5a", .pattern_bytes = 1}, &filling));
    SL_TRY(sl_list_add(prepare, &filling, NULL));
    SL_TRY(sl_record_bytes(copy, to, from, size, &copying));
    return sl_list_add(copy, &copying, NULL);
}

static sl_status time_copy(sl_context *context, sl_device *device, sl_device *peer, uint64_t size, uint64_t *time) {
    sl_list *prepare = NULL, *copy = NULL;
    sl_status status = sl_list_create(context, device, false, &prepare);
    if (status == SL_OK)
        status = sl_list_create(context, device, false, &copy);
    if (status == SL_OK)
        status = record_copy(prepare, copy, peer, size);
    if (status == SL_OK)
        status = sl_list_run(prepare);
    if (status == SL_OK)
        status = time_runs(copy, time);
    sl_list_release(prepare);
    sl_list_release(copy);
    return status;
}

static sl_status measure(sl_device *device, sl_device *peer, uint64_t *speed) {
    uint64_t size = SL_MIN(SL_MAX(CACHE_MULTIPLE * device->caps.cache_bytes, LEAST_BYTES), MOST_BYTES), time;
    size = SL_MIN(size, SL_MIN(device->caps.memory_bytes, peer->caps.memory_bytes) / MEMORY_SHARE);
    sl_context *context;
    SL_TRY(sl_context_create(device, &context));
    sl_status status = time_copy(context, device, peer, size, &time);
    sl_context_destroy(context);
    SL_TRY(status);
    *speed = size * 1000000000 / time;
    sl_log(SL_LOG_INFO, "measured %" PRIu64 " MB/s from %s to %s", *speed / 1000000, device->caps.name,
           peer->caps.name);
    return SL_OK;
}

static sl_digest add_device(sl_digest key, const sl_caps *caps) {
    key = sl_digest_add(key, caps->uuid, sizeof caps->uuid);
    key = sl_digest_add(key, &caps->pci, sizeof caps->pci);
    return sl_digest_add(key, &caps->compute_units, sizeof caps->compute_units);
}

static uint64_t load_or_measure(sl_device *device, sl_device *peer) {
    sl_digest key = add_device(add_device(sl_digest_add((sl_digest){0}, "speed", 5), &device->caps), &peer->caps);
    uint64_t speed = 0;
    sl_arena arena = {0};
    sl_span stored;
    if (sl_cache_get(key, &arena, &stored) && stored.size == sizeof speed)
        memcpy(&speed, stored.data, sizeof speed);
    else if (measure(device, peer, &speed) == SL_OK)
        sl_cache_put(key, (sl_span){&speed, sizeof speed});
    else
        sl_log(SL_LOG_ERROR, "cannot measure copies of %s: %s", device->caps.name, sl_message());
    sl_arena_release(&arena);
    return speed;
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
