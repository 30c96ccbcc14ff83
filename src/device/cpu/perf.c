/* Any thread may run a part of a launch, the application's too. So each opens counters of its own when it first does,
 * and reads them before and after each part. Only user mode is counted, which needs no privilege where
 * perf_event_paranoid is at most 2. */
#include "device/cpu/perf.h"

#include "base/log.h"
#include "base/per_thread.h"
#include "base/thread.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD_MISSES(cache) ((cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct {
    sl_group group;
    sl_counter counter;
    uint32_t type;
    uint64_t config;
} events[] = {
    {SL_GROUP_CPU_PIPELINE, SL_COUNTER_CPU_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {SL_GROUP_CPU_PIPELINE, SL_COUNTER_CPU_INSTRUCTIONS, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {SL_GROUP_CPU_PIPELINE, SL_COUNTER_BRANCHES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {SL_GROUP_CPU_PIPELINE, SL_COUNTER_BRANCH_MISSES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {SL_GROUP_CPU_CACHES, SL_COUNTER_L1_MISSES, PERF_TYPE_HW_CACHE, LOAD_MISSES(PERF_COUNT_HW_CACHE_L1D)},
    {SL_GROUP_CPU_CACHES, SL_COUNTER_CACHE_REFERENCES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {SL_GROUP_CPU_CACHES, SL_COUNTER_CACHE_MISSES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {SL_GROUP_CPU_CACHES, SL_COUNTER_TLB_MISSES, PERF_TYPE_HW_CACHE, LOAD_MISSES(PERF_COUNT_HW_CACHE_DTLB)},
    {SL_GROUP_CPU_THREADS, SL_COUNTER_CPU_NS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {SL_GROUP_CPU_THREADS, SL_COUNTER_MINOR_FAULTS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {SL_GROUP_CPU_THREADS, SL_COUNTER_MAJOR_FAULTS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
};

enum { EVENTS = SL_COUNT(events) };

/* What PERF_FORMAT_GROUP reads. */
typedef struct {
    uint64_t count, values[EVENTS];
} sl_reading;

/* All of a thread's events are one pinned group, so Linux runs them all or reports that it cannot, and never takes
 * turns among them and estimates. */
typedef struct sl_perf_thread {
    struct sl_perf_thread *next;
    bool listed;
    pthread_mutex_t lock; /* Guards the rest. It is taken after that of the list. */
    sl_group_set groups;  /* That it has tried to open. */
    uint32_t count;
    int files[EVENTS];
    sl_counter counters[EVENTS];
    sl_reading before; /* Its count is zero outside a part, and if reading failed. */
} sl_perf_thread;

_Atomic sl_group_set sl_perf_groups;
static _Atomic uint64_t totals[SL_COUNTERS];

static struct {
    pthread_mutex_t lock;
    sl_perf_thread *first;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void close_events(sl_perf_thread *thread) {
    while (thread->count)
        close(thread->files[--thread->count]);
    thread->groups = 0;
    thread->before.count = 0;
}

static sl_status open_event(sl_perf_thread *thread, unsigned index) {
    struct perf_event_attr attr = {.type = events[index].type,
                                   .size = sizeof attr,
                                   .config = events[index].config,
                                   .read_format = PERF_FORMAT_GROUP,
                                   .disabled = !thread->count,
                                   .pinned = !thread->count,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    int leader = thread->count ? thread->files[0] : -1;
    int file = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return sl_fail(SL_UNSUPPORTED, "perf_event_open: %s", strerrordesc_np(errno));
    thread->counters[thread->count] = events[index].counter;
    thread->files[thread->count++] = file;
    return SL_OK;
}

static bool read_events(const sl_perf_thread *thread, sl_reading *out) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): reading counters never waits. */
    bool whole = thread->count && read(thread->files[0], out, sizeof *out) > 0 && out->count == thread->count;
    out->count = whole ? out->count : 0;
    return whole;
}

/* The thread has none open. After a failure it may have some. */
static sl_status open_events(sl_perf_thread *thread, sl_group_set groups) {
    for (unsigned i = 0; i < EVENTS; i++)
        if (sl_has_group(groups, events[i].group))
            SL_TRY(open_event(thread, i));
    if (ioctl(thread->files[0], PERF_EVENT_IOC_ENABLE, 0) != 0 || !read_events(thread, &(sl_reading){0}))
        return sl_fail(SL_UNSUPPORTED, "the processor has too few free counters");
    return SL_OK;
}

static void leave_list(void *data) {
    pthread_mutex_lock(&threads.lock);
    sl_perf_thread *thread = data, **link = &threads.first;
    while (*link && *link != thread)
        link = &(*link)->next;
    if (*link)
        *link = thread->next;
    close_events(thread);
    pthread_mutex_unlock(&threads.lock);
}

static sl_per_thread selves = {.size = sizeof(sl_perf_thread), .end = leave_list};

/* The child has its parent's descriptors, but none of the threads that they count. */
static void forget_parent(void) {
    sl_perf_groups = 0;
    for (sl_perf_thread *thread = threads.first; thread; thread = thread->next)
        thread->listed = false;
    threads.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    threads.first = NULL;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static void join_list(sl_perf_thread *self) {
    pthread_mutex_lock(&threads.lock);
    *self = (sl_perf_thread){threads.first, .listed = true, .lock = PTHREAD_MUTEX_INITIALIZER};
    threads.first = self;
    pthread_mutex_unlock(&threads.lock);
}

void sl_perf_enter(void) {
    sl_perf_thread *self = sl_per_thread_get(&selves);
    if (!self) {
        sl_log(SL_LOG_ERROR, "the metrics lack the work of one thread: out of memory");
        return;
    }
    if (!self->listed)
        join_list(self);
    pthread_mutex_lock(&self->lock);
    sl_group_set groups = sl_perf_groups;
    if (self->groups != groups) {
        close_events(self);
        if (groups && open_events(self, groups) != SL_OK) {
            sl_log(SL_LOG_ERROR, "the metrics lack the work of one thread: %s", sl_message());
            close_events(self);
        }
        self->groups = groups;
    }
    read_events(self, &self->before);
    pthread_mutex_unlock(&self->lock);
}

void sl_perf_leave(void) {
    sl_perf_thread *self = sl_per_thread_get(&selves);
    if (!self || !self->listed)
        return;
    sl_reading after = {0};
    pthread_mutex_lock(&self->lock);
    if (self->before.count && read_events(self, &after))
        for (uint32_t i = 0; i < self->count; i++)
            totals[self->counters[i]] += after.values[i] - self->before.values[i];
    self->before.count = 0;
    pthread_mutex_unlock(&self->lock);
}

static sl_status count([[maybe_unused]] sl_device *device, sl_group_set groups) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    sl_perf_groups = 0;
    pthread_mutex_lock(&threads.lock);
    for (sl_perf_thread *thread = threads.first; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->lock);
        close_events(thread);
        pthread_mutex_unlock(&thread->lock);
    }
    pthread_mutex_unlock(&threads.lock);
    sl_perf_thread trial = {0};
    sl_status status = groups ? open_events(&trial, groups) : SL_OK;
    close_events(&trial);
    sl_perf_groups = status == SL_OK ? groups : 0;
    return status;
}

static void read_totals([[maybe_unused]] sl_device *device, [[maybe_unused]] bool exactly, sl_counts *out) {
    for (unsigned i = 0; i < EVENTS; i++)
        out->of[events[i].counter] = totals[events[i].counter];
}

const sl_counter_ops sl_perf_ops = {
    1U << SL_GROUP_CPU_THREADS | 1U << SL_GROUP_CPU_PIPELINE | 1U << SL_GROUP_CPU_CACHES, count, read_totals};
