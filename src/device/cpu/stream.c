/* A stream offers one command at a time to the pool. The thread that ends a command's last chunk starts the next. */
#include "base/memory.h"
#include "core/tuning.h"
#include "device/cpu/pool.h"
#include "device/cpu/work.h"

/* Enough that workers end together, and few enough that taking them costs nothing. */
enum { CHUNKS_PER_WORKER = 16 };

typedef struct {
    sl_stream base;
    sl_lane lane;
    /* The job on offer. */
    sl_batch *batch;
    const sl_command *command;
    sl_command running; /* The same, with the code that its turn gave. */
    sl_turn turn;
    _Atomic uint64_t busy_ns;
    uint64_t units;
    uint32_t chunks;
    _Atomic uint32_t unfinished;
    _Atomic bool failed;

    pthread_mutex_t lock;
    sl_batch *first, *last; /* Those that have not ended. */
} sl_cpu_stream;

static void offer(sl_cpu_stream *stream, sl_batch *batch, const sl_command *command) {
    stream->running = *command;
    stream->turn.timed = false;
    if (command->kind == SL_COMMAND_LAUNCH) {
        stream->turn = sl_tuner_pick(&command->launch);
        stream->running.launch.binary = stream->turn.binary;
        atomic_store_explicit(&stream->busy_ns, 0, memory_order_relaxed);
    }
    sl_work work = sl_measure_work(&stream->running);
    uint64_t most = SL_MIN(work.units, CHUNKS_PER_WORKER * stream->base.device->caps.compute_units);
    stream->batch = batch;
    stream->command = command;
    stream->units = work.units;
    stream->chunks = (uint32_t)SL_MIN(most, work.cost / SL_BRIEF + 1);
    atomic_store_explicit(&stream->unfinished, stream->chunks, memory_order_relaxed);
    sl_pool_offer(&stream->lane, batch->number, stream->chunks);
}

/* The units in the last `chunks` chunks. Chunks shrink steadily, so the last to be taken are the quickest. */
static uint64_t units_left(const sl_cpu_stream *stream, uint64_t chunks) {
    unsigned __int128 spare = stream->units - stream->chunks;
    return chunks + (uint64_t)(spare * chunks * chunks / ((uint64_t)stream->chunks * stream->chunks));
}

static void run_units(sl_cpu_stream *stream, const sl_command *command, uint64_t first, uint64_t count) {
    sl_status status = stream->failed ? SL_OK : sl_run_work(command, first, count);
    if (status != SL_OK) {
        stream->failed = true;
        sl_stream_fail(&stream->base, status);
    }
}

/* Gives the batch that comes next. Those that hold no commands end along with this one. */
static sl_batch *pop_batches(sl_cpu_stream *stream, uint64_t *number) {
    pthread_mutex_lock(&stream->lock);
    sl_batch *batch = stream->first;
    do {
        if (batch->timed)
            batch->end = sl_now();
        if (!batch->start)
            batch->start = batch->end;
        *number = batch->number;
        batch = batch->next;
    } while (batch && !batch->commands);
    stream->first = batch;
    if (!batch)
        stream->failed = false;
    pthread_mutex_unlock(&stream->lock);
    return batch;
}

static void end_command(sl_cpu_stream *stream) {
    if (stream->turn.timed && !stream->failed)
        sl_tuner_report(&stream->command->launch, stream->turn, stream->busy_ns);
    const sl_command *command = stream->command->next;
    for (sl_work work; command && (work = sl_measure_work(command)).cost <= SL_BRIEF; command = command->next)
        run_units(stream, command, 0, work.units);
    if (command) {
        offer(stream, stream->batch, command);
        return;
    }
    uint64_t number;
    sl_batch *next = pop_batches(stream, &number);
    /* The report comes first, so that no later work can be seen before this batch's event. */
    sl_stream_reached(&stream->base, number);
    if (next)
        offer(stream, next, next->commands);
}

static void run_chunk(sl_lane *lane, uint32_t chunk) {
    sl_cpu_stream *stream = (sl_cpu_stream *)((char *)lane - offsetof(sl_cpu_stream, lane));
    sl_batch *batch = stream->batch;
    if (batch->timed && chunk == stream->chunks && stream->command == batch->commands) {
        batch->ran = stream->turn.binary;
        batch->start = sl_now();
    }
    uint64_t left = units_left(stream, chunk), start = stream->turn.timed ? sl_now() : 0;
    run_units(stream, &stream->running, stream->units - left, left - units_left(stream, chunk - 1));
    if (stream->turn.timed)
        atomic_fetch_add_explicit(&stream->busy_ns, sl_now() - start, memory_order_relaxed);
    if (sl_unref(&stream->unfinished))
        end_command(stream);
}

/* Whether running a batch takes less time than handing it over. */
static bool is_brief(const sl_batch *batch) {
    uint64_t budget = SL_BRIEF;
    for (const sl_command *command = batch->commands; command; command = command->next)
        if (__builtin_sub_overflow(budget, SL_MAX(sl_measure_work(command).cost, SL_BRIEF / 64), &budget))
            return false;
    return true;
}

static sl_status run_here(sl_batch *batch) {
    if (batch->timed)
        batch->start = sl_now();
    for (const sl_command *command = batch->commands; command; command = command->next)
        SL_TRY(sl_run_work(command, 0, sl_measure_work(command).units));
    if (batch->timed)
        batch->end = sl_now();
    return SL_OK;
}

sl_status sl_cpu_submit(sl_stream *base, sl_batch *batch) {
    sl_cpu_stream *stream = (sl_cpu_stream *)base;
    pthread_mutex_lock(&stream->lock);
    bool busy = stream->first != NULL;
    if (busy)
        stream->last = stream->last->next = batch;
    pthread_mutex_unlock(&stream->lock);
    if (busy)
        return SL_NOT_READY;
    /* The stream is idle, and stays so: only this function gives it work. */
    if (is_brief(batch))
        return run_here(batch);
    SL_TRY(sl_pool_start());
    stream->first = stream->last = batch;
    offer(stream, batch, batch->commands);
    return SL_NOT_READY;
}

bool sl_cpu_help(sl_stream *base, uint64_t number) {
    return sl_pool_help(&((sl_cpu_stream *)base)->lane, number);
}

sl_status sl_cpu_open(sl_device *device, sl_stream **out) {
    (void)device;
    sl_cpu_stream *stream = sl_calloc(1, sizeof *stream);
    if (!stream)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a queue");
    *stream = (sl_cpu_stream){.lane = {.run = run_chunk, .priority = &stream->base.priority},
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    sl_pool_add(&stream->lane);
    *out = &stream->base;
    return SL_OK;
}
