#include "core/shared_events.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    _Atomic uint64_t word;
    sl_interval times;
    uint64_t used; /* By the pool's owner. */
} sl_event_place;

static size_t item_bytes(sl_file_content content) {
    return content == SL_FILE_EVENT_POOL ? sizeof(sl_event_place) : sizeof(uint64_t);
}

static sl_status map_file(sl_event_file *events, sl_file_content content) {
    if (!sl_shared_file_label(events->file, &events->label) || events->label.content != content)
        return sl_fail(SL_INVALID, "the IPC handle names another kind of object");
    void *bytes = mmap(NULL, events->label.size, PROT_READ | PROT_WRITE, MAP_SHARED, events->file, 0);
    if (bytes == MAP_FAILED)
        return sl_fail_for_errno("map shared events");
    events->bytes = bytes;
    return SL_OK;
}

/* Takes over the descriptor, also if it fails. */
static sl_status adopt(int file, sl_file_content content, sl_event_file **out) {
    sl_event_file *events = sl_calloc(1, sizeof *events);
    if (!events) {
        close(file);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for shared events");
    }
    *events = (sl_event_file){.refs = 1, .file = file};
    sl_status status = map_file(events, content);
    if (status == SL_OK)
        *out = events;
    else
        sl_event_file_release(events);
    return status;
}

sl_status sl_event_file_create(sl_file_content content, uint32_t count, uint32_t flags, sl_event_file **out) {
    int file;
    SL_TRY(
        sl_shared_file_create((sl_file_label){.content = content, flags, .size = count * item_bytes(content)}, &file));
    return adopt(file, content, out);
}

sl_status sl_event_file_open(const sl_ticket *ticket, sl_file_content content, sl_event_file **out) {
    int file;
    SL_TRY(sl_ticket_open(ticket, &file));
    return adopt(file, content, out);
}

void sl_event_file_release(sl_event_file *file) {
    if (!file || !sl_unref(&file->refs))
        return;
    if (file->bytes)
        munmap(file->bytes, file->label.size);
    close(file->file);
    sl_free(file);
}

uint32_t sl_event_file_count(const sl_event_file *file) {
    return (uint32_t)(file->label.size / item_bytes(file->label.content));
}

static void release_file(void *file) {
    sl_event_file_release(file);
}

static sl_status create_stored(sl_event_file *file, bool timed, sl_storage storage, sl_event **out) {
    sl_ref(&file->refs);
    storage.keeper = file;
    storage.release = release_file;
    return sl_event_create_stored(timed, &storage, out);
}

sl_status sl_event_in_pool(sl_event_file *pool, uint32_t index, bool timed, bool owner, sl_event **out) {
    sl_event_place *place = (sl_event_place *)pool->bytes + index;
    if (owner && place->used++)
        place->word = 0;
    return create_stored(pool, timed, (sl_storage){.word = &place->word, .goal = 1, .times = &place->times}, out);
}

sl_status sl_event_on_counter(sl_event_file *counters, uint32_t index, uint64_t value, sl_event **out) {
    if (index >= sl_event_file_count(counters))
        return sl_fail(SL_INVALID, "the IPC handle names a counter that does not exist");
    return create_stored(counters, false,
                         (sl_storage){.word = (_Atomic uint64_t *)counters->bytes + index, .goal = value}, out);
}
