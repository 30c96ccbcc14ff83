/* Intel's names for concurrent metric groups, metric group types and dma-buf export, as its driver had them before they
 * entered the standard. Sealevel serves both forms. This header is for C and C++.
 *
 * The structure types and layouts equal the standard ones, but the bits of a group's type do not. Sealevel gives
 * Intel's bits once the process has fetched or called zetIntelDeviceGetConcurrentMetricGroupsExp, and the standard bits
 * until then. SEALEVEL_METRIC_TYPES=intel or =standard settles it either way. */
#ifndef SEALEVEL_ZET_INTEL_GPU_METRIC_H
#define SEALEVEL_ZET_INTEL_GPU_METRIC_H

#include <level_zero/zet_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZET_INTEL_GPU_METRIC_VERSION_MAJOR 0
#define ZET_INTEL_GPU_METRIC_VERSION_MINOR 1

#define ZET_INTEL_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP ((zet_structure_type_t)0x00010006)
#define ZET_INTEL_STRUCTURE_TYPE_EXPORT_DMA_PROPERTIES_EXP ((zet_structure_type_t)0x00010007)
/* Intel has used both spellings. */
#define ZET_INTEL_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES ZET_INTEL_STRUCTURE_TYPE_EXPORT_DMA_PROPERTIES_EXP

/* The metricType of a metric that exports memory. */
#define ZET_INTEL_METRIC_TYPE_EXPORT_DMA_BUF (0x7ffffffd)

typedef enum _zet_intel_metric_group_type_exp_flags_t {
    ZET_INTEL_METRIC_GROUP_TYPE_EXP_OTHER = ZE_BIT(0),
    ZET_INTEL_METRIC_GROUP_TYPE_EXP_EXPORT_DMA_BUF = ZE_BIT(1)
} zet_intel_metric_group_type_exp_flags_t;

/* Chain it on zetMetricGroupGetProperties. */
typedef struct _zet_intel_metric_group_type_exp_t {
    zet_structure_type_t stype;
    void *pNext;
    zet_intel_metric_group_type_exp_flags_t type;
} zet_intel_metric_group_type_exp_t;

/* Chain it on zetMetricGroupGetProperties or zetMetricGetProperties. What exports nothing gives -1 and 0. */
typedef struct _zet_intel_export_dma_buf_exp_properties_t {
    zet_structure_type_t stype;
    void *pNext;
    int fd;
    size_t size;
} zet_intel_export_dma_buf_exp_properties_t;

/* zetDeviceGetConcurrentMetricGroupsExp with its last two parameters swapped. The loader lacks this symbol: fetch it
 * with zeDriverGetExtensionFunctionAddress, or link with libsealevel.so. */
ze_result_t ZE_APICALL zetIntelDeviceGetConcurrentMetricGroupsExp(zet_device_handle_t hDevice,
                                                                  uint32_t metricGroupCount,
                                                                  zet_metric_group_handle_t *phMetricGroups,
                                                                  uint32_t *pConcurrentGroupCount,
                                                                  uint32_t *pCountPerConcurrentGroup);

#ifdef __cplusplus
}
#endif

#endif
