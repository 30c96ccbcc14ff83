/* CUPTI for a card whose memory metrics have Blackwell's names. It serves one sampler at a time. */
#include "device/cuda/cupti.h"
#include "metrics/mocks.h"

#include <string.h>

enum { BAD = 1, NO_PERMISSION = 35 };

/* NOLINTBEGIN(misc-use-internal-linkage): they are found with dlsym. */
mock_cupti cupti_machine;

static const char *const known[] = {"sm__cycles_active.sum",   "sm__inst_executed_realtime.sum",
                                    "dram__bytes_op_read.sum", "dram__bytes_op_write.sum",
                                    "pcie__read_bytes.sum",    "pcie__write_bytes.sum"};
static size_t passes, image_samples;
static bool started;

typedef struct {
    uint64_t busy, idle; /* Samples, in this order. */
} mock_image;

static size_t place_of(const char *name) {
    for (size_t i = 0; i < SL_COUNT(known); i++)
        if (strcmp(name, known[i]) == 0)
            return i + 1;
    return 0;
}

/* The expression does the work, and tells whether the call was right. */
#define MOCK(name, ...)                                                                                                \
    cupti_result name(name##_args *p) {                                                                                \
        return p->own_size == offsetof(name##_args, end) && (__VA_ARGS__) ? 0 : BAD;                                   \
    }

MOCK(cuptiProfilerInitialize, true)
MOCK(cuptiDeviceGetChipName, p->chip = "GB202")
MOCK(cuptiProfilerHostInitialize, passes = 0, p->host = (void *)known, ++cupti_machine.hosts && p->availability)
MOCK(cuptiProfilerHostDeinitialize, cupti_machine.hosts--)
MOCK(cuptiProfilerHostGetMetricProperties, place_of(p->name))
MOCK(cuptiProfilerHostConfigAddMetrics, passes += sl_div_up(p->count, cupti_machine.counters))
MOCK(cuptiProfilerHostGetConfigImageSize, p->size = 1)
MOCK(cuptiProfilerHostGetConfigImage, *p->config = (uint8_t)passes)
MOCK(cuptiProfilerHostGetNumOfPasses, p->passes = *p->config)
MOCK(cuptiPmSamplingEnable, p->sampler = (void *)known, !cupti_machine.samplers++)
MOCK(cuptiPmSamplingDisable, !started && cupti_machine.samplers--)
MOCK(cuptiPmSamplingSetConfig, *p->config == passes && p->interval && p->buffer_bytes)
MOCK(cuptiPmSamplingStart, started = cupti_machine.samplers)
MOCK(cuptiPmSamplingStop, started = false, true)
MOCK(cuptiPmSamplingGetCounterDataSize, image_samples = p->samples, p->size = sizeof(mock_image))
MOCK(cuptiPmSamplingCounterDataImageInitialize, memset(p->image, 0, p->size))
MOCK(cuptiPmSamplingGetCounterDataInfo, p->completed = ((mock_image *)p->image)->busy + ((mock_image *)p->image)->idle,
     true)

cupti_result cuptiPmSamplingGetCounterAvailability(cuptiPmSamplingGetCounterAvailability_args *p) {
    p->size = 1;
    return cupti_machine.counters ? 0 : NO_PERMISSION;
}

cupti_result cuptiPmSamplingDecodeData(cuptiPmSamplingDecodeData_args *p) {
    mock_image *image = (mock_image *)p->image;
    if (!started || image->busy || image->idle)
        return BAD;
    uint64_t waiting = cupti_machine.waiting;
    image->busy = SL_MIN(waiting, image_samples);
    image->idle = image->busy < image_samples;
    cupti_machine.waiting -= image->busy;
    p->reason = image->idle ? 2 : CUPTI_STOPPED_AS_IMAGE_IS_FULL;
    return 0;
}

cupti_result cuptiProfilerHostEvaluateToGpuValues(cuptiProfilerHostEvaluateToGpuValues_args *p) {
    for (size_t i = 0; i < p->count; i++)
        p->values[i] = p->sample < ((const mock_image *)p->image)->busy ? (double)place_of(p->names[i]) : 0;
    return 0;
}

cupti_result cuptiGetResultString(cupti_result result, const char **text) {
    *text = result == NO_PERMISSION ? "no permission" : "a bad call";
    return 0;
}
/* NOLINTEND(misc-use-internal-linkage) */
