/* A card's hardware counters, which CUPTI samples without replaying or holding up any kernel. They cover the whole
 * card. We add up the samples, and a thread sees to it that they never pile up. */
#include "base/log.h"
#include "base/memory.h"
#include "core/ticker.h"
#include "device/cuda/cupti.h"
#include "device/cuda/gpu.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    INTERVAL_CLOCKS = 1 << 20, /* Under a millisecond on a busy card. Not all cards can sample by time. */
    BUFFER_BYTES = 64 << 20,
    IMAGE_SAMPLES = 256,
    DRAIN_PERIOD_NS = 20000000,
    LONGEST_WAIT_NS = 100000000,
};

static const struct {
    sl_group group;
    sl_counter counter;
    const char *names[2]; /* Blackwell has renamed some. */
} metrics[] = {
    {SL_GROUP_GPU_CORES, SL_COUNTER_SM_CYCLES, {"sm__cycles_active.sum"}},
    {SL_GROUP_GPU_CORES, SL_COUNTER_WARP_INSTRUCTIONS, {"sm__inst_executed_realtime.sum"}},
    {SL_GROUP_GPU_MEMORY, SL_COUNTER_DRAM_READ, {"dram__bytes_read.sum", "dram__bytes_op_read.sum"}},
    {SL_GROUP_GPU_MEMORY, SL_COUNTER_DRAM_WRITTEN, {"dram__bytes_write.sum", "dram__bytes_op_write.sum"}},
    {SL_GROUP_GPU_MEMORY, SL_COUNTER_PCIE_READ, {"pcie__read_bytes.sum"}},
    {SL_GROUP_GPU_MEMORY, SL_COUNTER_PCIE_WRITTEN, {"pcie__write_bytes.sum"}},
};

enum { METRICS = SL_COUNT(metrics) };

/* What one choice of groups needs. It is zero while nothing is counted. */
typedef struct {
    sl_arena arena;
    cupti_host host;
    cupti_sampler sampler;
    bool started;
    const char *names[METRICS];
    sl_counter counters[METRICS];
    size_t count, image_bytes;
    uint8_t *image;
} sl_session;

typedef struct sl_gpu_counters {
    sl_gpu *gpu;
    sl_ticker ticker;
    bool stops_at_exit;
    pthread_mutex_t lock; /* Guards the rest. */
    sl_session session;
    sl_counts totals;
    uint64_t samples;
} sl_gpu_counters;

/* The library */

#define FIELD(name, fields) cupti_result (*name)(name##_args *); /* NOLINT(bugprone-macro-parentheses) */
static struct {
    SL_CUPTI_FUNCTIONS(FIELD)
    cupti_result (*cuptiGetResultString)(cupti_result result, const char **text);
    bool ready;
} cupti;

static void load_cupti(void) {
    /* It comes with the toolkit, whose folders are often not on the library path. */
    static const char *const paths[] = {"libcupti.so.13", "libcupti.so.12", "/usr/local/cuda/lib64/libcupti.so",
                                        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so"};
    void *library = NULL;
    for (int loaded_only = 1; loaded_only >= 0; loaded_only--) /* A process can use only one copy. */
        for (size_t i = 0; i < SL_COUNT(paths) && !library; i++)
            library = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL | (loaded_only ? RTLD_NOLOAD : 0));
    cupti.ready = library;
#define FIND(name, ...) cupti.ready = cupti.ready && (*(void **)&cupti.name = dlsym(library, #name));
    SL_CUPTI_FUNCTIONS(FIND)
    FIND(cuptiGetResultString, )
}

static sl_status check(cupti_result result, const char *name) {
    const char *text = "an unknown error";
    if (result == 0)
        return SL_OK;
    cupti.cuptiGetResultString(result, &text);
    return sl_fail(SL_UNSUPPORTED, "%s: %s", name, text);
}

#define ARGS(name, ...) ((name##_args){.own_size = offsetof(name##_args, end), __VA_ARGS__})
#define CALL_WITH(name, args) check(cupti.name(args), #name)
#define CALL(name, ...) CALL_WITH(name, &ARGS(name, __VA_ARGS__))

/* Sessions */

static sl_status new_bytes(sl_session *session, size_t size, uint8_t **out) {
    *out = sl_arena_alloc(&session->arena, 1, size);
    return *out ? SL_OK : sl_fail(SL_NO_HOST_MEMORY, "out of memory for hardware counters");
}

static sl_status open_host(sl_session *session, size_t device) {
    SL_TRY(CALL(cuptiProfilerInitialize, ));
    cuptiDeviceGetChipName_args name = ARGS(cuptiDeviceGetChipName, .device = device);
    SL_TRY(CALL_WITH(cuptiDeviceGetChipName, &name));
    cuptiPmSamplingGetCounterAvailability_args usable = ARGS(cuptiPmSamplingGetCounterAvailability, .device = device);
    SL_TRY(CALL_WITH(cuptiPmSamplingGetCounterAvailability, &usable));
    SL_TRY(new_bytes(session, usable.size, &usable.availability));
    SL_TRY(CALL_WITH(cuptiPmSamplingGetCounterAvailability, &usable));
    cuptiProfilerHostInitialize_args host = ARGS(cuptiProfilerHostInitialize, .purpose = CUPTI_FOR_SAMPLING,
                                                 .chip = name.chip, .availability = usable.availability);
    SL_TRY(CALL_WITH(cuptiProfilerHostInitialize, &host));
    session->host = host.host;
    return SL_OK;
}

static sl_status add_metric(sl_session *session, unsigned index) {
    const char **name = &session->names[session->count];
    session->counters[session->count++] = metrics[index].counter;
    sl_status status = SL_UNSUPPORTED;
    for (size_t i = 0; i < SL_COUNT(metrics->names) && metrics[index].names[i] && status != SL_OK; i++) {
        *name = metrics[index].names[i];
        status = CALL(cuptiProfilerHostGetMetricProperties, .host = session->host, .name = *name);
    }
    return status;
}

static sl_status configure(sl_session *session, size_t device) {
    /* All in one call, since each call starts another pass. */
    SL_TRY(CALL(cuptiProfilerHostConfigAddMetrics, .host = session->host, .names = session->names,
                .count = session->count));
    cuptiProfilerHostGetConfigImageSize_args sized = ARGS(cuptiProfilerHostGetConfigImageSize, .host = session->host);
    SL_TRY(CALL_WITH(cuptiProfilerHostGetConfigImageSize, &sized));
    cuptiProfilerHostGetNumOfPasses_args plan = ARGS(cuptiProfilerHostGetNumOfPasses, .size = sized.size);
    SL_TRY(new_bytes(session, plan.size, &plan.config));
    SL_TRY(CALL(cuptiProfilerHostGetConfigImage, .host = session->host, .size = plan.size, .config = plan.config));
    SL_TRY(CALL_WITH(cuptiProfilerHostGetNumOfPasses, &plan));
    if (plan.passes != 1)
        return sl_fail(SL_UNSUPPORTED, "the card has too few counters to sample these at once");
    cuptiPmSamplingEnable_args enabled = ARGS(cuptiPmSamplingEnable, .device = device);
    SL_TRY(CALL_WITH(cuptiPmSamplingEnable, &enabled));
    session->sampler = enabled.sampler;
    return CALL(cuptiPmSamplingSetConfig, .sampler = session->sampler, .size = plan.size, .config = plan.config,
                .buffer_bytes = BUFFER_BYTES, .interval = INTERVAL_CLOCKS, .trigger = CUPTI_TRIGGER_BY_CLOCK);
}

static sl_status clear_image(const sl_session *session) {
    return CALL(cuptiPmSamplingCounterDataImageInitialize, .sampler = session->sampler, .size = session->image_bytes,
                .image = session->image);
}

static sl_status start(sl_session *session, size_t device, sl_group_set groups) {
    SL_TRY(open_host(session, device));
    for (unsigned i = 0; i < METRICS; i++)
        if (sl_has_group(groups, metrics[i].group))
            SL_TRY(add_metric(session, i));
    SL_TRY(configure(session, device));
    cuptiPmSamplingGetCounterDataSize_args sized =
        ARGS(cuptiPmSamplingGetCounterDataSize, .sampler = session->sampler, .names = session->names,
             .count = session->count, .samples = IMAGE_SAMPLES);
    SL_TRY(CALL_WITH(cuptiPmSamplingGetCounterDataSize, &sized));
    session->image_bytes = sized.size;
    SL_TRY(new_bytes(session, sized.size, &session->image));
    SL_TRY(clear_image(session));
    SL_TRY(CALL(cuptiPmSamplingStart, .sampler = session->sampler));
    session->started = true;
    return SL_OK;
}

/* It leaves this thread's message alone. */
static void stop(sl_session *session) {
    if (session->started)
        cupti.cuptiPmSamplingStop(&ARGS(cuptiPmSamplingStop, .sampler = session->sampler));
    if (session->sampler)
        cupti.cuptiPmSamplingDisable(&ARGS(cuptiPmSamplingDisable, .sampler = session->sampler));
    if (session->host)
        cupti.cuptiProfilerHostDeinitialize(&ARGS(cuptiProfilerHostDeinitialize, .host = session->host));
    sl_arena_release(&session->arena);
    *session = (sl_session){0};
}

/* Samples */

static sl_status add_samples(sl_gpu_counters *counters) {
    sl_session *session = &counters->session;
    cuptiPmSamplingGetCounterDataInfo_args info =
        ARGS(cuptiPmSamplingGetCounterDataInfo, .image = session->image, .size = session->image_bytes);
    SL_TRY(CALL_WITH(cuptiPmSamplingGetCounterDataInfo, &info));
    for (size_t sample = 0; sample < info.completed; sample++, counters->samples++) {
        double values[METRICS];
        SL_TRY(CALL(cuptiProfilerHostEvaluateToGpuValues, .host = session->host, .image = session->image,
                    .size = session->image_bytes, .sample = sample, .names = session->names, .count = session->count,
                    .values = values));
        for (size_t i = 0; i < session->count; i++)
            counters->totals.of[session->counters[i]] += isgreater(values[i], 0) ? (uint64_t)llround(values[i]) : 0;
    }
    return info.completed ? clear_image(session) : SL_OK;
}

static sl_status drain(sl_gpu_counters *counters) {
    const sl_session *session = &counters->session;
    cuptiPmSamplingDecodeData_args decoded;
    do {
        decoded = ARGS(cuptiPmSamplingDecodeData, .sampler = session->sampler, .image = session->image,
                       .size = session->image_bytes);
        SL_TRY(CALL_WITH(cuptiPmSamplingDecodeData, &decoded));
        SL_TRY(add_samples(counters));
    } while (decoded.reason == CUPTI_STOPPED_AS_IMAGE_IS_FULL);
    return SL_OK;
}

/* What happened up to now is in the sample that is under way, and the card may hold back the one before that. */
static sl_status catch_up(sl_gpu_counters *counters) {
    SL_TRY(drain(counters));
    uint64_t wanted = counters->samples + 2, deadline = sl_deadline(LONGEST_WAIT_NS);
    while (counters->samples < wanted && sl_now() < deadline) {
        usleep(200);
        SL_TRY(drain(counters));
    }
    return SL_OK;
}

static void update(sl_gpu_counters *counters, sl_status (*step)(sl_gpu_counters *counters)) {
    pthread_mutex_lock(&counters->lock);
    if (counters->session.started && sl_gpu_enter(counters->gpu) == SL_OK) {
        if (step(counters) != SL_OK)
            sl_log(SL_LOG_ERROR, "samples of hardware counters were lost: %s", sl_message());
        sl_gpu_leave();
    }
    pthread_mutex_unlock(&counters->lock);
}

static void tick(void *counters) {
    update(counters, drain);
}

/* Operations */

/* No thread of ours may call CUPTI while that takes itself down. */
static void stop_at_exit([[maybe_unused]] int status, void *data) {
    sl_gpu_counters *counters = data;
    if (counters->gpu->fork_depth != sl_fork_depth())
        return;
    pthread_mutex_lock(&counters->lock);
    stop(&counters->session);
    pthread_mutex_unlock(&counters->lock);
}

static sl_status restart(sl_gpu_counters *counters, sl_group_set groups) {
    sl_ticker_stop(&counters->ticker);
    SL_TRY(sl_gpu_enter(counters->gpu));
    stop(&counters->session);
    sl_status status = groups ? start(&counters->session, counters->gpu->handle, groups) : SL_OK;
    if (groups && status == SL_OK)
        status = sl_ticker_start(&counters->ticker, DRAIN_PERIOD_NS, tick, counters);
    if (status != SL_OK)
        stop(&counters->session);
    else if (groups && !counters->stops_at_exit) /* Only now, so that it runs ahead of CUPTI's own handlers. */
        counters->stops_at_exit = on_exit(stop_at_exit, counters) == 0;
    sl_gpu_leave();
    return status;
}

static sl_status count(sl_device *device, sl_group_set groups) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_cupti);
    if (!cupti.ready)
        return sl_fail(SL_UNSUPPORTED, "there is no libcupti.so of CUDA 12.6 or later");
    sl_gpu *gpu = sl_gpu_of(device);
    if (!gpu->counters) {
        gpu->counters = sl_calloc(1, sizeof *gpu->counters);
        if (!gpu->counters)
            return sl_fail(SL_NO_HOST_MEMORY, "out of memory for hardware counters");
        *gpu->counters = (sl_gpu_counters){gpu, .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    return restart(gpu->counters, groups);
}

static void read_totals(sl_device *device, bool exactly, sl_counts *out) {
    sl_gpu_counters *counters = sl_gpu_of(device)->counters;
    update(counters, exactly ? catch_up : drain);
    pthread_mutex_lock(&counters->lock);
    for (unsigned i = 0; i < METRICS; i++)
        out->of[metrics[i].counter] = counters->totals.of[metrics[i].counter];
    pthread_mutex_unlock(&counters->lock);
}

const sl_counter_ops sl_gpu_counter_ops = {1U << SL_GROUP_GPU_CORES | 1U << SL_GROUP_GPU_MEMORY, count, read_totals};
