/* The part of NVIDIA's profiling library that we call: the sampling of performance monitors, from CUDA 12.6 on. Each
 * function takes one struct, which starts with its own size up to the end of its last field. */
#pragma once

#include "base/common.h"

typedef int cupti_result; /* Zero for success. */
typedef struct cupti_host *cupti_host;
typedef struct cupti_sampler *cupti_sampler;

enum { CUPTI_FOR_SAMPLING = 1, CUPTI_TRIGGER_BY_CLOCK = 0, CUPTI_STOPPED_AS_IMAGE_IS_FULL = 1 };

/* A function, and the fields of its struct. `end` marks where they end. */
#define SL_CUPTI_FUNCTIONS(X)                                                                                          \
    X(cuptiProfilerInitialize, )                                                                                       \
    X(cuptiDeviceGetChipName, size_t device; const char *chip;)                                                        \
    X(cuptiProfilerHostInitialize, int purpose; const char *chip; const uint8_t *availability; cupti_host host;)       \
    X(cuptiProfilerHostDeinitialize, cupti_host host;)                                                                 \
    X(cuptiProfilerHostGetMetricProperties, cupti_host host; const char *name; const char *description;                \
      const char *part; const char *unit; int type;)                                                                   \
    X(cuptiProfilerHostConfigAddMetrics, cupti_host host; const char **names; size_t count;)                           \
    X(cuptiProfilerHostGetConfigImageSize, cupti_host host; size_t size;)                                              \
    X(cuptiProfilerHostGetConfigImage, cupti_host host; size_t size; uint8_t *config;)                                 \
    X(cuptiProfilerHostGetNumOfPasses, size_t size; uint8_t *config; size_t passes;)                                   \
    X(cuptiProfilerHostEvaluateToGpuValues, cupti_host host; const uint8_t *image; size_t size; size_t sample;         \
      const char **names; size_t count; double *values;)                                                               \
    X(cuptiPmSamplingGetCounterAvailability, size_t device; size_t size; uint8_t *availability;)                       \
    X(cuptiPmSamplingEnable, size_t device; cupti_sampler sampler;)                                                    \
    X(cuptiPmSamplingDisable, cupti_sampler sampler;)                                                                  \
    X(cuptiPmSamplingSetConfig, cupti_sampler sampler; size_t size; const uint8_t *config; size_t buffer_bytes;        \
      uint64_t interval; int trigger; int keeps_latest;)                                                               \
    X(cuptiPmSamplingStart, cupti_sampler sampler;)                                                                    \
    X(cuptiPmSamplingStop, cupti_sampler sampler;)                                                                     \
    X(cuptiPmSamplingGetCounterDataSize, cupti_sampler sampler; const char **names; size_t count; uint32_t samples;    \
      size_t size;)                                                                                                    \
    X(cuptiPmSamplingCounterDataImageInitialize, cupti_sampler sampler; size_t size; uint8_t *image;)                  \
    X(cuptiPmSamplingDecodeData, cupti_sampler sampler; uint8_t *image; size_t size; int reason; uint8_t overflow;)    \
    X(cuptiPmSamplingGetCounterDataInfo, const uint8_t *image; size_t size; size_t total; size_t populated;            \
      size_t completed;)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SL_CUPTI_STRUCT(name, fields)                                                                                  \
    typedef struct {                                                                                                   \
        size_t own_size;                                                                                               \
        void *reserved;                                                                                                \
        fields char end;                                                                                               \
    } name##_args;
/* NOLINTEND(bugprone-macro-parentheses) */
SL_CUPTI_FUNCTIONS(SL_CUPTI_STRUCT)
