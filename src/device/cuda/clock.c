/* Timestamps. The driver tells only the time between two events, so each is measured from an anchor: an event whose
 * time on the host's clock is known. */
#include "device/cuda/gpu.h"

#include <fenv.h>

/* The clocks drift apart, and the driver's answer is a float, so an anchor serves only this long. */
#define ANCHOR_LIFE_NS UINT64_C(100000000)
/* An anchor that the GPU takes longer to pass, as it may behind other streams, would be too vague. */
#define ANCHOR_WAIT_NS UINT64_C(30000)

static void renew_anchor(sl_gpu_clock *clock) {
    clock->renewed = sl_now();
    if (sl_cuda.cuEventRecord(clock->spare, clock->stream) != CU_SUCCESS)
        return;
    uint64_t recorded = sl_now();
    uint64_t now = recorded;
    cu_result result = CU_NOT_READY;
    for (; result == CU_NOT_READY && now - recorded <= ANCHOR_WAIT_NS; now = sl_now())
        result = sl_cuda.cuEventQuery(clock->spare);
    if (result != CU_SUCCESS || now - recorded > ANCHOR_WAIT_NS)
        return;
    cu_event old = clock->anchor;
    clock->anchor = clock->spare;
    clock->spare = old;
    clock->anchor_time = recorded + (now - recorded) / 2;
}

sl_status sl_gpu_start_clock(sl_gpu_clock *clock) {
    if (!clock->stream)
        SL_TRY(SL_CUDA(cuStreamCreate, &clock->stream, CU_STREAM_NON_BLOCKING));
    if (!clock->anchor)
        SL_TRY(SL_CUDA(cuEventCreate, &clock->anchor, CU_EVENT_TIMED));
    if (!clock->spare)
        SL_TRY(SL_CUDA(cuEventCreate, &clock->spare, CU_EVENT_TIMED));
    SL_TRY(SL_CUDA(cuEventRecord, clock->anchor, clock->stream));
    SL_TRY(SL_CUDA(cuEventSynchronize, clock->anchor));
    clock->anchor_time = sl_now();
    return SL_OK;
}

static sl_status advance(uint64_t *time, cu_event from, cu_event to) {
    fenv_t callers; /* Reals must neither trap nor raise a flag on a thread of the application's. */
    (void)feholdexcept(&callers);
    float milliseconds = 0;
    sl_status status = SL_CUDA(cuEventElapsedTime, &milliseconds, from, to);
    *time += (int64_t)(milliseconds * 1e6);
    (void)fesetenv(&callers);
    return status;
}

sl_status sl_gpu_read_clock(sl_gpu_clock *clock, const cu_event events[2], uint64_t times[2]) {
    pthread_mutex_lock(&clock->lock);
    if (sl_now() - clock->renewed > ANCHOR_LIFE_NS)
        renew_anchor(clock);
    times[0] = clock->anchor_time;
    sl_status status = advance(&times[0], clock->anchor, events[0]);
    pthread_mutex_unlock(&clock->lock);
    times[1] = times[0];
    return status == SL_OK ? advance(&times[1], events[0], events[1]) : status;
}
