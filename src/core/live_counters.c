#include "core/live_counters.h"

#include "base/log.h"
#include "base/memory.h"
#include "core/metrics.h"
#include "core/paging.h"
#include "core/shared_file.h"

#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sealevel/live_counters.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(SL_COUNTERS <= SEALEVEL_MAX_COUNTERS, "every counter has a place");

/* Whoever imports the page can write to it, so nothing is ever read back from there. */
struct sl_live_page {
    sl_live_page *older;
    sl_physical *pages, *dma_buf; /* The second is null where the system cannot make one of the first. */
    sealevel_counter_page *shared;
    uint64_t sequence;
    sl_counts shown;
    uint32_t count;
    struct {
        sl_counter counter;
        sl_group_set groups; /* That have it. */
    } places[SL_COUNTERS];
};

static sl_live_page *_Atomic newest;

static bool is_total(const sl_metric *metric) {
    return metric->kind >= SL_METRIC_DURATION && metric->kind <= SL_METRIC_BYTES && metric->counter != SL_COUNTER_NS;
}

static void give_place(sl_live_page *page, sl_group group, const sl_metric *metric) {
    uint32_t place = 0;
    while (place < page->count && page->places[place].counter != metric->counter)
        place++;
    page->count = SL_MAX(page->count, place + 1);
    page->places[place].counter = metric->counter;
    page->places[place].groups |= 1U << group;
    (void)snprintf(page->shared->names[place], sizeof *page->shared->names, "%s", metric->name);
}

static void describe(sl_live_page *page, sl_group_set groups) {
    for (sl_group group = 0; group < SL_GROUPS; group++)
        for (uint32_t i = 0; sl_has_group(groups, group) && i < sl_metric_count(group); i++)
            if (is_total(sl_metric_at(group, i)))
                give_place(page, group, sl_metric_at(group, i));
    memcpy(page->shared->magic, SEALEVEL_COUNTERS_MAGIC, sizeof page->shared->magic);
    page->shared->version = SEALEVEL_COUNTERS_VERSION;
    page->shared->count = page->count;
}

static sl_physical *make_dma_buf(const sl_physical *pages) {
    int exporter = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
    struct udmabuf_create wish = {.memfd = pages->file, .flags = UDMABUF_FLAGS_CLOEXEC, .size = pages->size};
    int file = exporter >= 0 ? ioctl(exporter, UDMABUF_CREATE, &wish) : -1;
    sl_physical *dma_buf = NULL;
    if (file < 0 || sl_physical_create(pages->device, SL_MEMORY_HOST, pages->size, file, &dma_buf) != SL_OK)
        sl_log(SL_LOG_INFO, "/dev/udmabuf cannot be used, so live counters are exported as a memfd");
    if (file >= 0)
        close(file);
    if (exporter >= 0)
        close(exporter);
    return dma_buf;
}

static sl_status page_init(sl_live_page *page, sl_device *device, sl_group_set groups) {
    SL_TRY(sl_physical_create(device, SL_MEMORY_HOST, sizeof *page->shared, -1, &page->pages));
    page->shared = mmap(NULL, page->pages->size, PROT_READ | PROT_WRITE, MAP_SHARED, page->pages->file, 0);
    if (page->shared == MAP_FAILED)
        return sl_fail_for_errno("map the live counters");
    describe(page, groups);
    page->dma_buf = make_dma_buf(page->pages);
    return SL_OK;
}

sl_status sl_live_create(sl_device *device, sl_group_set groups, sl_live_page **out) {
    sl_live_page *page = sl_calloc(1, sizeof *page);
    if (!page)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for live counters");
    sl_status status = page_init(page, device, groups);
    if (status != SL_OK) {
        sl_physical_release(page->pages);
        sl_free(page);
        return status;
    }
    while (!atomic_compare_exchange_weak(&newest, &page->older, page)) {
    }
    *out = page;
    return SL_OK;
}

sl_status sl_live_export(sl_live_page *page, int *descriptor, size_t *size) {
    *size = page->pages->size;
    return sl_host_paging.export(page->dma_buf ? page->dma_buf : page->pages, descriptor);
}

int sl_live_backing(int descriptor) {
    sl_ticket ticket;
    for (const sl_live_page *page = newest; page; page = page->older)
        if (page->dma_buf && sl_ticket_of(page->dma_buf->file, &ticket) == SL_OK &&
            sl_ticket_names(&ticket, descriptor))
            return page->pages->file;
    return descriptor;
}

/* Each store comes after those before it, so a reader that sees any of the sample also sees the odd sequence. */
static void store(uint64_t *word, uint64_t value) {
    atomic_store_explicit((_Atomic uint64_t *)word, value, memory_order_release);
}

void sl_live_publish(sl_live_page *page, const sl_counts *counts, sl_group_set active) {
    sealevel_counter_sample *sample = &page->shared->sample;
    uint64_t counting = 0;
    for (unsigned counter = 0; counter < SL_COUNTERS; counter++)
        page->shown.of[counter] = SL_MAX(page->shown.of[counter], counts->of[counter]);
    store(&page->shared->sequence, ++page->sequence);
    for (uint32_t i = 0; i < page->count; i++) {
        store(&sample->values[i], page->shown.of[page->places[i].counter]);
        counting |= (uint64_t)((page->places[i].groups & active) != 0) << i;
    }
    store(&sample->timestamp, page->shown.of[SL_COUNTER_NS]);
    store(&sample->counting, sl_has_group(active, SL_GROUP_LIVE) ? counting : 0);
    store(&page->shared->sequence, ++page->sequence);
}
