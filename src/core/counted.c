#include "core/counted.h"

#include "base/memory.h"
#include "core/shared_events.h"

sl_status sl_counted_create(bool timed, sl_event *first, sl_event **out) {
    SL_TRY(sl_event_create(timed, out));
    (*out)->kind = SL_EVENT_COUNTED;
    (*out)->status = SL_OK;
    (*out)->latest = first ? sl_event_share(first) : NULL;
    return SL_OK;
}

sl_status sl_use_create(const sl_event *counted, sl_event **out) {
    SL_TRY(sl_event_create(counted->timed, out));
    (*out)->kind = SL_EVENT_USE;
    return SL_OK;
}

static sl_event *follow(sl_event *event, sl_event_kind kind) {
    if (event->kind != kind)
        return sl_event_share(event);
    pthread_mutex_lock(&event->lock);
    sl_event *latest = sl_event_share(event->latest ? event->latest : event);
    pthread_mutex_unlock(&event->lock);
    return latest;
}

sl_event *sl_event_use(sl_event *event) {
    return follow(event, SL_EVENT_COUNTED);
}

sl_event *sl_event_latest(sl_event *event) {
    sl_event *use = sl_event_use(event), *run = follow(use, SL_EVENT_USE);
    sl_event_release(use);
    return run;
}

void sl_event_redirect(sl_event *event, sl_event *latest) {
    pthread_mutex_lock(&event->lock);
    sl_event *before = event->latest;
    event->latest = sl_event_share(latest);
    pthread_mutex_unlock(&event->lock);
    sl_event_release(before);
}

sl_event *sl_use_begin_run(sl_event *use, sl_event *fresh) {
    if (!atomic_exchange(&use->has_run, true)) {
        sl_event_release(fresh);
        return sl_event_share(use);
    }
    sl_event_redirect(use, fresh);
    return fresh;
}

/* Counters only rise and are never freed, so one that has served an event can serve the next with a higher value. */

typedef struct {
    sl_mirror mirror;
    const sl_device *device; /* Null for one that other processes read. */
    _Atomic bool taken;
} sl_counter;

enum { PAGE_COUNTERS = 512 };

typedef struct sl_counter_page {
    struct sl_counter_page *older;
    sl_event_file *shared;
    uint32_t fork_depth;
    sl_counter counters[PAGE_COUNTERS];
} sl_counter_page;

static sl_counter_page *_Atomic pages;

static void give_back(sl_mirror *mirror) {
    ((sl_counter *)mirror)->taken = false;
}

static sl_status make_words(sl_counter_page *page, sl_device *device, _Atomic uint64_t **words) {
    sl_memory memory = {device, SL_MEMORY_HOST, PAGE_COUNTERS * sizeof(uint64_t), .alignment = SL_MAX_ALIGNMENT};
    SL_TRY(device ? device->ops->alloc(&memory)
                  : sl_event_file_create(SL_FILE_COUNTERS, PAGE_COUNTERS, 0, &page->shared));
    *words = device ? memory.address : page->shared->bytes;
    return SL_OK;
}

static sl_status add_page(sl_device *device) {
    sl_counter_page *page = sl_calloc(1, sizeof *page);
    _Atomic uint64_t *words;
    sl_status status =
        page ? make_words(page, device, &words) : sl_fail(SL_NO_HOST_MEMORY, "out of memory for a counter");
    if (status != SL_OK) {
        sl_free(page);
        return status;
    }
    page->fork_depth = sl_fork_depth();
    for (uint32_t i = 0; i < PAGE_COUNTERS; i++) {
        words[i] = 0;
        page->counters[i] = (sl_counter){{.word = &words[i], .done = give_back}, device, false};
    }
    while (!atomic_compare_exchange_weak(&pages, &page->older, page)) {
    }
    return SL_OK;
}

/* A child process leaves its parent's counters alone, since both may see the same words. */
static sl_counter *take_counter(const sl_device *device) {
    for (sl_counter_page *page = pages; page && page->fork_depth == sl_fork_depth(); page = page->older)
        for (sl_counter *counter = page->counters; counter < page->counters + PAGE_COUNTERS; counter++)
            if (counter->device == device && !counter->taken && !atomic_exchange(&counter->taken, true))
                return counter;
    return NULL;
}

/* Without this, a caller that asks again and again would take ever more counters. */
static bool find_attached(sl_event *event, const sl_device *device, _Atomic uint64_t **word, uint64_t *value) {
    pthread_mutex_lock(&event->lock);
    const sl_mirror *mirror = event->mirrors;
    while (mirror && !(mirror->done == give_back && ((const sl_counter *)mirror)->device == device))
        mirror = mirror->next;
    if (mirror) {
        *word = mirror->word;
        *value = mirror->value;
    }
    pthread_mutex_unlock(&event->lock);
    return mirror != NULL;
}

static sl_status attach_counter(sl_event *event, sl_device *device, _Atomic uint64_t **word, uint64_t *value) {
    sl_counter *counter;
    while (!(counter = take_counter(device)))
        SL_TRY(add_page(device));
    *word = counter->mirror.word;
    *value = ++counter->mirror.value;
    sl_event_mirror(event, &counter->mirror);
    return SL_OK;
}

sl_status sl_event_counter(sl_event *event, sl_device *device, _Atomic uint64_t **word, uint64_t *value) {
    sl_event *latest = sl_event_latest(event);
    sl_status status = SL_OK;
    if (latest->storage) {
        *word = latest->storage->word;
        *value = latest->storage->goal;
    } else if (!find_attached(latest, device, word, value)) {
        status = attach_counter(latest, device, word, value);
    }
    sl_event_release(latest);
    return status;
}

sl_status sl_event_shared_counter(sl_event *event, int *file, uint32_t *index, uint64_t *value) {
    _Atomic uint64_t *word;
    SL_TRY(sl_event_counter(event, NULL, &word, value));
    for (const sl_counter_page *page = pages; page; page = page->older) {
        uintptr_t place = ((uintptr_t)word - (uintptr_t)page->counters->mirror.word) / sizeof *word;
        if (page->shared && place < PAGE_COUNTERS) {
            *file = page->shared->file;
            *index = (uint32_t)place;
            return SL_OK;
        }
    }
    return sl_fail(SL_INVALID, "an event whose counter lies in other memory cannot be shared");
}
