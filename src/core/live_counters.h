/* The writer's side of include/sealevel/live_counters.h. A page lasts as long as the process. */
#pragma once

#include "core/counters.h"

typedef struct sl_live_page sl_live_page;

/* It has the counters of these groups. */
sl_status sl_live_create(sl_device *device, sl_group_set groups, sl_live_page **out);
sl_status sl_live_export(sl_live_page *page, int *descriptor, size_t *size);
/* One thread at a time. A counter that is below what the page shows, or that `counts` leaves zero, stays as it is. */
void sl_live_publish(sl_live_page *page, const sl_counts *counts, sl_group_set active);

/* A GPU cannot pin the mapping of a dma-buf. If the descriptor is that of a page, this gives the file behind it. */
int sl_live_backing(int descriptor);
