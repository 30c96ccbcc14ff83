/* The profile in the Trace Event Format, which Perfetto and chrome://tracing open. There may be millions of events, so
 * they are printed one by one, and only their names go through the JSON library. */
#include "cli/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NAME_CHARACTERS = 240 };

typedef struct {
    FILE *out;
    uint64_t origin;
    const char *separator;
    sl_map quoted_names; /* Of rows. */
    uint32_t tracks;
    /* Of the process at hand. The maps give tracks. */
    const cli_process *process;
    sl_map queues, threads;
} timeline;

static const char *quote(const char *text) {
    json_t *string = cli_json_text(text);
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    if (!dumped)
        cli_arena.exhausted();
    text = cli_format("%s", dumped);
    free(dumped);
    json_decref(string);
    return text;
}

static const char *quoted_name(timeline *t, const cli_row *row) {
    if (!sl_map_get(&t->quoted_names, row))
        sl_map_put(&t->quoted_names, row, (void *)quote(cli_short_name(row->name, NAME_CHARACTERS)));
    return sl_map_get(&t->quoted_names, row);
}

static void open_event(timeline *t, char phase, uint32_t track) {
    fprintf(t->out, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,", t->separator, phase, t->process->record->pid, track);
    t->separator = ",\n";
}

static void write_label(timeline *t, const char *kind, uint32_t track, const char *label) {
    open_event(t, 'M', track);
    fprintf(t->out, "\"name\":\"%s\",\"args\":{\"name\":%s}}", kind, quote(label));
}

/* A queue if it has a device, or else a thread. The format has only threads, which are numbered afresh. */
static uint32_t track_of(timeline *t, uint32_t number, const cli_profiled_device *device) {
    sl_map *tracks = device ? &t->queues : &t->threads;
    const void *key = (const void *)(uintptr_t)number;
    if (!sl_map_get(tracks, key)) {
        sl_map_put(tracks, key, (void *)(uintptr_t)++t->tracks);
        write_label(t, "thread_name", t->tracks,
                    device ? cli_format("queue %zu on %s", tracks->count, device->record->name)
                           : cli_format("compiling on thread %u", number));
    }
    return (uint32_t)(uintptr_t)sl_map_get(tracks, key);
}

/* Times are in microseconds. */
static void open_slice(timeline *t, uint32_t track, const char *category, const char *name, uint64_t start,
                       uint64_t end) {
    const uint64_t time = start - t->origin, duration = end - start;
    open_event(t, 'X', track);
    fprintf(t->out, "\"cat\":\"%s\",\"name\":%s,\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64 ".%03u", category, name,
            time / 1000, (unsigned)(time % 1000), duration / 1000, (unsigned)(duration % 1000));
}

static void write_span(timeline *t, const sl_span_record *span) {
    const cli_row *row = cli_subject(t->process, span->subject);
    open_slice(t, track_of(t, span->queue, row->device), row->is_kernel ? "kernel" : "transfer", quoted_name(t, row),
               span->start, span->end);
    fprintf(t->out, ",\"args\":{\"%s\":%" PRIu64 "}}", row->is_kernel ? "work_items" : "bytes", span->amount);
}

static void write_compile(timeline *t, const sl_compile_record *compile) {
    const cli_row *row = cli_subject(t->process, compile->kernel);
    const char *category = compile->tuning ? "tuning" : "compile";
    open_slice(t, track_of(t, compile->thread, NULL), row ? category : "build",
               row ? quoted_name(t, row) : "\"build a program\"", compile->start, compile->end);
    fputc('}', t->out);
}

static void write_process(timeline *t, const cli_process *process) {
    t->process = process;
    t->queues = t->threads = (sl_map){.arena = &cli_arena};
    write_label(t, "process_name", t->tracks + 1, process->record->name);
    for (const sl_record *record = NULL; (record = cli_next_record(process->file, record));)
        if (record->kind == SL_RECORD_SPAN)
            write_span(t, (const sl_span_record *)record);
        else if (record->kind == SL_RECORD_COMPILE)
            write_compile(t, (const sl_compile_record *)record);
    if (process->record->spans_missed)
        warnx("the timeline has the first %d commands of process %u, and lacks %" PRIu64 " more; the tables have all",
              SL_MOST_SPANS, process->record->pid, process->record->spans_missed);
}

void cli_write_timeline(const cli_program_profile *profile, const char *path) {
    timeline t = {.out = cli_open_report(path),
                  .origin = profile->child->start,
                  .separator = "\n",
                  .quoted_names.arena = &cli_arena};
    fputs("{\"traceEvents\":[", t.out);
    for (uint32_t i = 0; i < profile->processes.count; i++)
        write_process(&t, profile->processes.items[i]);
    fputs("\n],\"displayTimeUnit\":\"ns\"}\n", t.out);
    cli_close_report(t.out, path);
}
