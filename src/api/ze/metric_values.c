/* Values from reports. Those come back from the application, at any alignment and perhaps from another machine. */
#include "api/ze/metrics.h"

#include <string.h>

/* Reports follow it. */
typedef struct {
    uint32_t magic, group;
    uint64_t size;
} sl_export_header;

enum { EXPORT_MAGIC = SL_REPORT_MAGIC + ('X' - 'R') * 0x10000 };

static sl_report report_at(sl_span raw, size_t index) {
    sl_report report;
    memcpy(&report, (const char *)raw.data + index * sizeof report, sizeof report);
    return report;
}

/* Programs pass all of a buffer that they have read into, so zeros end the reports. */
static ze_result_t count_reports(sl_group group, sl_span raw, size_t *count) {
    for (*count = 0; *count < raw.size / sizeof(sl_report); ++*count) {
        sl_report report = report_at(raw, *count);
        if (!report.magic)
            return ZE_RESULT_SUCCESS;
        if (report.magic != SL_REPORT_MAGIC || report.group != group)
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "report %zu is not one of the metric group %s", *count,
                              sl_group_infos[group].name);
    }
    if (raw.size % sizeof(sl_report))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "%zu bytes end within a report", raw.size);
    return ZE_RESULT_SUCCESS;
}

/* Only a share has a limit. For the others, the most that is known is the value itself. */
static zet_typed_value_t value_of(const sl_metric *metric, const sl_report *report,
                                  zet_metric_group_calculation_type_t type) {
    zet_typed_value_t typed = {sl_ze_value_type(metric), {.ui64 = report->counts.of[metric->counter]}};
    bool limit = type == ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES && metric->kind == SL_METRIC_PERCENT;
    if (typed.type == ZET_VALUE_TYPE_FLOAT64)
        typed.value.fp64 = limit ? 100 : sl_metric_real(metric, &report->counts);
    return typed;
}

static ze_result_t calculate(sl_group group, zet_metric_group_calculation_type_t type, sl_span raw, uint32_t *count,
                             zet_typed_value_t *out) {
    size_t reports;
    SL_ZE_TRY(count_reports(group, raw, &reports));
    uint32_t each = sl_metric_count(group);
    sl_report report;
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, SL_MIN(reports, UINT32_MAX / each) * each, out); i < n; i++) {
        if (i % each == 0)
            report = report_at(raw, i / each);
        out[i] = value_of(sl_metric_at(group, i % each), &report, type);
    }
    return ZE_RESULT_SUCCESS;
}

/* There are no sub-devices, so all values are one set. */
static ze_result_t calculate_sets(sl_group group, zet_metric_group_calculation_type_t type, sl_span raw,
                                  uint32_t *set_count, uint32_t *count, uint32_t *set_sizes, zet_typed_value_t *out) {
    SL_ZE_TRY(calculate(group, type, raw, count, out));
    if (sl_ze_clamp_count(set_count, 1, set_sizes))
        set_sizes[0] = *count;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricGroupCalculateMetricValues(zet_metric_group_handle_t group,
                                                   zet_metric_group_calculation_type_t type, size_t size,
                                                   const uint8_t *raw, uint32_t *count, zet_typed_value_t *out) {
    return calculate(group->core, type, (sl_span){raw, size}, count, out);
}

ze_result_t sl_zetMetricGroupCalculateMultipleMetricValuesExp(zet_metric_group_handle_t group,
                                                              zet_metric_group_calculation_type_t type, size_t size,
                                                              const uint8_t *raw, uint32_t *set_count, uint32_t *count,
                                                              uint32_t *set_sizes, zet_typed_value_t *out) {
    return calculate_sets(group->core, type, (sl_span){raw, size}, set_count, count, set_sizes, out);
}

ze_result_t sl_zetMetricGroupGetExportDataExp(zet_metric_group_handle_t group, const uint8_t *raw, size_t raw_size,
                                              size_t *size, uint8_t *out) {
    const sl_export_header header = {EXPORT_MAGIC, group->core, raw_size};
    if (raw_size > PTRDIFF_MAX || (*size && out && *size < sizeof header + raw_size))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "%zu bytes cannot hold %zu bytes of reports and a header",
                          *size, raw_size);
    if (*size && out) {
        memcpy(out, &header, sizeof header);
        memcpy(out + sizeof header, raw, raw_size);
    }
    *size = sizeof header + raw_size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricGroupCalculateMetricExportDataExp(ze_driver_handle_t, zet_metric_group_calculation_type_t type,
                                                          size_t size, const uint8_t *exported,
                                                          zet_metric_calculate_exp_desc_t *desc, uint32_t *set_count,
                                                          uint32_t *count, uint32_t *set_sizes,
                                                          zet_typed_value_t *out) {
    sl_export_header header = {0};
    memcpy(&header, exported, SL_MIN(size, sizeof header));
    if (size < sizeof header || header.magic != EXPORT_MAGIC || header.group >= SL_GROUPS ||
        header.size > size - sizeof header)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the data is cut short, or is no export of this version");
    size_t skipped = SL_MIN(desc->rawReportSkipCount * sizeof(sl_report), header.size);
    sl_span raw = {exported + sizeof header + skipped, header.size - skipped};
    return calculate_sets(header.group, type, raw, set_count, count, set_sizes, out);
}
