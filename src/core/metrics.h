/* What each group tells its users, and the reports from which that is worked out. None of it depends on a device, so
 * reports can be read on any machine. */
#pragma once

#include "core/counters.h"

typedef enum {
    SL_METRIC_TIMESTAMP,
    SL_METRIC_DURATION,
    SL_METRIC_EVENTS,
    SL_METRIC_BYTES,
    SL_METRIC_RAW,
    SL_METRIC_EXPORT, /* It stands for the exported file. */
    /* These two are reals: `counter` over `whole`, or zero if that is. */
    SL_METRIC_RATIO,
    SL_METRIC_PERCENT,
} sl_metric_kind;

typedef struct {
    const char *name, *units, *description;
    sl_metric_kind kind;
    sl_counter counter, whole;
} sl_metric;

typedef struct {
    const char *name, *description;
    bool needs_plain_code; /* Counting in the kernels would change its values. */
    const sl_metric *own;  /* Those that follow the ones that all groups have. */
    uint32_t own_count;
} sl_group_info;

extern const sl_group_info sl_group_infos[SL_GROUPS];

enum { SL_MOST_METRICS = 32 };
uint32_t sl_metric_count(sl_group group);
const sl_metric *sl_metric_at(sl_group group, uint32_t index);

/* By how much the counters rose in a stretch of time. */
typedef struct {
    uint32_t magic; /* It names the version, which must change with the list of counters or of groups. */
    uint32_t group;
    sl_counts counts;
} sl_report;

enum { SL_REPORT_MAGIC = 0x01524c53 };

sl_report sl_report_between(sl_group group, const sl_counts *begin, const sl_counts *end);
double sl_metric_real(const sl_metric *metric, const sl_counts *counts);
