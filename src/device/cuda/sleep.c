/* Waiting for the GPU within a command. The driver's own waits either spin for ever or sleep at once. */
#include "device/cuda/gpu.h"

/* Waking from a sleep takes up to a tenth of this. */
enum { SPIN_NS = 2000000 };

static sl_status check(cu_result result) {
    return sl_cuda_check(result, "waiting for the GPU");
}

/* On the event, or on the stream if that is null. */
static cu_result spin(cu_event event, cu_stream stream) {
    uint64_t deadline = sl_deadline(SPIN_NS);
    cu_result result;
    do {
        result = event ? sl_cuda.cuEventQuery(event) : sl_cuda.cuStreamQuery(stream);
    } while (result == CU_NOT_READY && sl_now() < deadline);
    return result;
}

sl_status sl_gpu_wait_for(cu_event event) {
    cu_result result = spin(event, NULL);
    return check(result == CU_NOT_READY ? sl_cuda.cuEventSynchronize(event) : result);
}

sl_status sl_gpu_drain(cu_stream stream) {
    cu_result result = spin(NULL, stream);
    if (result != CU_NOT_READY)
        return check(result);
    cu_event event;
    SL_TRY(SL_CUDA(cuEventCreate, &event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_UNTIMED));
    result = sl_cuda.cuEventRecord(event, stream);
    if (result == CU_SUCCESS)
        result = sl_cuda.cuEventSynchronize(event);
    sl_cuda.cuEventDestroy(event);
    return check(result);
}
