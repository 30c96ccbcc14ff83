/* Metric groups: what they are, which can be active together, and the memory that they export. */
#include "api/ze/metrics.h"

#include "base/settings.h"
#include "core/meter.h"

#include <sealevel/zet_intel_gpu_metric.h>
#include <stdio.h>
#include <string.h>

static struct _zet_metric_group_handle_t handles[SL_MAX_DEVICES][SL_GROUPS];

static void make_handles(void) {
    for (uint32_t i = 0; i < sl_ze_devices()->count; i++)
        for (sl_group core = 0; core < SL_GROUPS; core++) {
            zet_metric_group_handle_t group = &handles[i][core];
            *group =
                (struct _zet_metric_group_handle_t){SL_ZE_TABLES, sl_ze_device(sl_ze_devices()->items[i]), core, {}};
            for (uint32_t k = 0; k < sl_metric_count(core); k++)
                group->metrics[k] = (struct _zet_metric_handle_t){SL_ZE_TABLES, group, sl_metric_at(core, k)};
        }
}

ze_result_t sl_zetMetricGroupGet(zet_device_handle_t device, uint32_t *count, zet_metric_group_handle_t *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_handles);
    sl_group_set groups = sl_meter_groups(device->core);
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, __builtin_popcount(groups), out); i < n;
         i++, groups &= groups - 1)
        out[i] = &handles[device->index][__builtin_ctz(groups)];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricGet(zet_metric_group_handle_t group, uint32_t *count, zet_metric_handle_t *out) {
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, sl_metric_count(group->core), out); i < n; i++)
        out[i] = &group->metrics[i];
    return ZE_RESULT_SUCCESS;
}

/* No metric has parameters. */
ze_result_t sl_zetMetricProgrammableGetExp(zet_device_handle_t, uint32_t *count,
                                           zet_metric_programmable_exp_handle_t *) {
    *count = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_metric_group(ze_device_handle_t device, zet_metric_group_handle_t group) {
    if (!group)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "a metric group is null");
    if (group->device != device)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the metric group %s belongs to another device",
                          sl_group_infos[group->core].name);
    return ZE_RESULT_SUCCESS;
}

/* Properties */

/* Nothing in the struct tells Intel's form from the standard one, and clients compare the bits for equality. */
static _Atomic bool uses_intel_function;

static uint32_t type_of(sl_group group) {
    uint32_t choice = sl_settings()->metric_types;
    if (choice == SL_METRIC_TYPES_INTEL || (choice == SL_METRIC_TYPES_AUTO && uses_intel_function))
        return group == SL_GROUP_LIVE ? ZET_INTEL_METRIC_GROUP_TYPE_EXP_EXPORT_DMA_BUF
                                      : ZET_INTEL_METRIC_GROUP_TYPE_EXP_OTHER;
    return group == SL_GROUP_LIVE ? ZET_METRIC_GROUP_TYPE_EXP_FLAG_EXPORT_DMA_BUF
                                  : ZET_METRIC_GROUP_TYPE_EXP_FLAG_OTHER;
}

static void *chained(const void *next, zet_structure_type_t type) {
    return sl_ze_chained(next, (ze_structure_type_t)type);
}

static ze_result_t describe_export(zet_metric_group_handle_t group, void *next) {
    zet_export_dma_buf_exp_properties_t *out = chained(next, ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES);
    if (!out)
        return ZE_RESULT_SUCCESS;
    SL_ZE_SET(out, .fd = -1);
    return sl_to_ze(group->core == SL_GROUP_LIVE ? sl_meter_export(group->device->core, &out->fd, &out->size) : SL_OK);
}

static ze_result_t describe_chain(zet_metric_group_handle_t group, void *next) {
    zet_metric_group_type_exp_t *type = chained(next, ZET_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP);
    if (type)
        type->type = type_of(group->core);
    zet_metric_global_timestamps_resolution_exp_t *clock =
        chained(next, ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP);
    if (clock)
        SL_ZE_SET(clock, .timerResolution = 1000000000, .timestampValidBits = 64);
    zet_metric_source_id_exp_t *source = chained(next, ZET_STRUCTURE_TYPE_METRIC_SOURCE_ID_EXP);
    if (source) /* The driver's own counters, or the device's. */
        source->sourceId = sl_has_group(SL_DEVICE_GROUPS, group->core);
    return describe_export(group, next);
}

ze_result_t sl_zetMetricGroupGetProperties(zet_metric_group_handle_t group, zet_metric_group_properties_t *out) {
    /* Tools that sample a group do not expect a metric that exports memory in it. */
    uint32_t sampling =
        ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED | ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
    SL_ZE_SET(out, .samplingType = group->core == SL_GROUP_LIVE ? 0 : sampling,
              .domain = sl_meter_domain(group->device->core, group->core), .metricCount = sl_metric_count(group->core));
    (void)snprintf(out->name, sizeof out->name, "%s", sl_group_infos[group->core].name);
    (void)snprintf(out->description, sizeof out->description, "%s", sl_group_infos[group->core].description);
    return describe_chain(group, out->pNext);
}

zet_value_type_t sl_ze_value_type(const sl_metric *metric) {
    return metric->kind >= SL_METRIC_RATIO ? ZET_VALUE_TYPE_FLOAT64 : ZET_VALUE_TYPE_UINT64;
}

ze_result_t sl_zetMetricGetProperties(zet_metric_handle_t metric, zet_metric_properties_t *out) {
    static const zet_metric_type_t types[] = {
        [SL_METRIC_TIMESTAMP] = ZET_METRIC_TYPE_TIMESTAMP,
        [SL_METRIC_DURATION] = ZET_METRIC_TYPE_DURATION,
        [SL_METRIC_EVENTS] = ZET_METRIC_TYPE_EVENT,
        [SL_METRIC_BYTES] = ZET_METRIC_TYPE_THROUGHPUT,
        [SL_METRIC_RAW] = ZET_METRIC_TYPE_RAW,
        [SL_METRIC_EXPORT] = ZET_METRIC_TYPE_EXP_EXPORT_DMA_BUF,
        [SL_METRIC_RATIO] = ZET_METRIC_TYPE_RATIO,
        [SL_METRIC_PERCENT] = ZET_METRIC_TYPE_RATIO,
    };
    const sl_metric *core = metric->core;
    SL_ZE_SET(out, .tierNumber = 1, .metricType = types[core->kind], .resultType = sl_ze_value_type(core));
    (void)snprintf(out->name, sizeof out->name, "%s", core->name);
    (void)snprintf(out->description, sizeof out->description, "%s", core->description);
    (void)snprintf(out->component, sizeof out->component, "%s",
                   metric->group->device->core->caps.is_cpu ? "CPU" : "GPU");
    (void)snprintf(out->resultUnits, sizeof out->resultUnits, "%s", core->units);
    return describe_export(metric->group, out->pNext);
}

/* The host, the devices and reports all have one clock. */
ze_result_t sl_zetMetricGroupGetGlobalTimestampsExp(zet_metric_group_handle_t, ze_bool_t, uint64_t *global,
                                                    uint64_t *of_metrics) {
    *global = *of_metrics = sl_now();
    return ZE_RESULT_SUCCESS;
}

/* Activation */

ze_result_t sl_zetContextActivateMetricGroups(zet_context_handle_t, zet_device_handle_t device, uint32_t count,
                                              zet_metric_group_handle_t *groups) {
    sl_group_set wanted = 0;
    for (uint32_t i = 0; i < count; i++) {
        SL_ZE_TRY(sl_ze_check_metric_group(device, groups[i]));
        if (sl_has_group(wanted, groups[i]->core))
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the metric group %s is named twice",
                              sl_group_infos[groups[i]->core].name);
        wanted |= 1U << groups[i]->core;
    }
    return sl_to_ze(sl_meter_activate(device->core, wanted));
}

/* Metrics that are not active cost nothing, so they are always enabled. */
ze_result_t sl_zetDeviceEnableMetricsExp(zet_device_handle_t) {
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetDeviceDisableMetricsExp(zet_device_handle_t device) {
    return sl_meter_active(device->core) ? sl_ze_fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, "a metric group is active")
                                         : ZE_RESULT_SUCCESS;
}

/* Concurrent groups */

/* Takes a set that can be active together out of the groups that are `left`, and gives it. No two sets could ever be
 * one: a domain's groups exclude each other, and the group that counts excludes either all of a domain or none. For
 * such conflicts, taking whatever fits gives the fewest sets. */
static sl_group_set take_set(sl_device *device, uint32_t left[SL_GROUPS]) {
    sl_group_set set = 0;
    for (sl_group group = 0; group < SL_GROUPS; group++)
        if (left[group] && !(sl_meter_conflicts(device, group) & set)) {
            left[group]--;
            set |= 1U << group;
        }
    return set;
}

/* Gives the number of sets. Unless `groups` is null, writes them there, and their sizes to `sizes` unless that is. */
static uint32_t make_sets(zet_device_handle_t device, const uint32_t wanted[SL_GROUPS],
                          zet_metric_group_handle_t *groups, uint32_t *sizes) {
    uint32_t left[SL_GROUPS], count = 0;
    memcpy(left, wanted, sizeof left);
    for (sl_group_set set; (set = take_set(device->core, left)); count++) {
        if (sizes)
            sizes[count] = (uint32_t)__builtin_popcount(set);
        for (; groups && set; set &= set - 1)
            *groups++ = &handles[device->index][__builtin_ctz(set)];
    }
    return count;
}

ze_result_t sl_zetDeviceGetConcurrentMetricGroupsExp(zet_device_handle_t device, uint32_t count,
                                                     zet_metric_group_handle_t *groups, uint32_t *sizes,
                                                     uint32_t *set_count) {
    if (!set_count || (count && !groups))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the metric groups or the count of sets are null");
    uint32_t wanted[SL_GROUPS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        SL_ZE_TRY(sl_ze_check_metric_group(device, groups[i]));
        wanted[groups[i]->core]++;
    }
    uint32_t given = *set_count, needed = make_sets(device, wanted, NULL, NULL);
    *set_count = !given || given == needed ? needed : 0;
    if (given && given != needed)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the metric groups make %u sets, not %u", needed, given);
    if (given)
        make_sets(device, wanted, groups, sizes);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_sets_as_intel_does(zet_device_handle_t device, uint32_t count, zet_metric_group_handle_t *groups,
                                          uint32_t *set_count, uint32_t *sizes) {
    if (!device)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "the device handle is null");
    return sl_zetDeviceGetConcurrentMetricGroupsExp(device, count, groups, sizes, set_count);
}

/* The dynamic linker calls this too, perhaps before any sanitizer has started, so that dlsym also counts as fetching.
 */
__attribute__((disable_sanitizer_instrumentation)) static typeof(&get_sets_as_intel_does) fetch_intel_function(void) {
    uses_intel_function = true;
    return get_sets_as_intel_does;
}

SL_EXPORT typeof(get_sets_as_intel_does) zetIntelDeviceGetConcurrentMetricGroupsExp
    __attribute__((ifunc("fetch_intel_function")));

void *sl_ze_intel_metric_function(const char *name) {
    return strcmp(name, "zetIntelDeviceGetConcurrentMetricGroupsExp") == 0 ? (void *)fetch_intel_function() : NULL;
}
