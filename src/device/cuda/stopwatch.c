/* Times launches for their tuners, between two events that are read once the batch has ended. */
#include "device/cuda/stream.h"

#include <fenv.h>

enum {
    /* The events cost more than a launch, and on an idle stream they add its latency to the time. */
    BRIEF_NS = 20000,
    /* Other arguments may give a brief launch more to do, so one in this many is timed all the same. */
    BRIEF_PERIOD = 1024,
};

static uint64_t groups_of(const sl_launch *launch) {
    const uint64_t *count = launch->block->group_count;
    return count[0] * count[1] * count[2];
}

bool sl_is_too_brief_to_time(const sl_launch *launch) {
    const sl_gpu_code *code = launch->binary->loaded;
    return groups_of(launch) <= code->brief_groups;
}

bool sl_stopwatch_start(sl_gpu_stream *stream, const sl_batch *batch, const sl_launch *launch, sl_turn turn) {
    sl_gpu_code *code = launch->binary->loaded;
    if (stream->stopped - stream->read == SL_STOPWATCHES ||
        (sl_is_too_brief_to_time(launch) && ++code->untimed % BRIEF_PERIOD))
        return false;
    sl_stopwatch *watch = &stream->stopwatches[stream->stopped % SL_STOPWATCHES];
    watch->number = batch->number;
    watch->launch = launch;
    watch->turn = turn;
    for (int i = 0; i < 2; i++)
        if (!watch->events[i] && sl_cuda.cuEventCreate(&watch->events[i], CU_EVENT_TIMED) != CU_SUCCESS)
            return false;
    return sl_cuda.cuEventRecord(watch->events[0], stream->handle) == CU_SUCCESS;
}

void sl_stopwatch_stop(sl_gpu_stream *stream) {
    const sl_stopwatch *watch = &stream->stopwatches[stream->stopped % SL_STOPWATCHES];
    stream->stopped += sl_cuda.cuEventRecord(watch->events[1], stream->handle) == CU_SUCCESS;
}

/* Only the plain code can show that a launch is brief. One that a rival makes so has its contest seen through. */
static void learn(const sl_stopwatch *watch, uint64_t ns) {
    sl_gpu_code *code = watch->launch->binary->loaded;
    uint64_t groups = groups_of(watch->launch), brief = code->brief_groups;
    if (ns >= BRIEF_NS)
        code->brief_groups = SL_MIN(brief, groups - 1);
    else if (watch->turn.binary == watch->launch->binary)
        code->brief_groups = SL_MAX(brief, groups);
    sl_tuner_report(watch->launch, watch->turn, ns);
}

/* It computes with reals, which must neither trap nor raise a flag on a thread of the application's. */
static __attribute__((noinline)) void read_watch(const sl_stopwatch *watch) {
    float milliseconds;
    if (sl_cuda.cuEventElapsedTime(&milliseconds, watch->events[0], watch->events[1]) == CU_SUCCESS)
        learn(watch, (uint64_t)(milliseconds * 1e6));
}

void sl_stopwatches_read(sl_gpu_stream *stream, uint64_t number) {
    for (; stream->read != stream->in_flight; stream->read++) {
        const sl_stopwatch *watch = &stream->stopwatches[stream->read % SL_STOPWATCHES];
        if (watch->number > number)
            return;
        fenv_t callers;
        (void)feholdexcept(&callers);
        read_watch(watch);
        (void)fesetenv(&callers);
    }
}
