#include "core/profile_file.h"

#include "base/file.h"
#include "base/settings.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The file doubles from the one size until it grows by the other. */
enum { LEAST_PIECE = 16 << 10, LARGEST_PIECE = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t generation = 1;

/* No descriptor is kept, as the program may close all that it does not know. */
static struct {
    char path[PATH_MAX];
    sl_process_record *process;
    char *next;
    uint64_t used, size;
    uint32_t spans;
    bool broken;
} file;

static void forget_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(&file, 0, sizeof file);
    generation++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

void sl_records_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

void sl_records_unlock(void) {
    pthread_mutex_unlock(&lock);
}

bool sl_record_exists(const sl_record_ref *ref) {
    return ref->generation == generation;
}

/* If both commands run the program, the checker's verdict matters more. */
static const char *folder(void) {
    return sl_settings()->check_folder ? sl_settings()->check_folder : sl_settings()->profile_folder;
}

/* Sets errno if it fails. The space is allocated now, since a full disk would otherwise show as SIGBUS. */
static char *map_piece(uint64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.size + size > limit.rlim_cur) {
        errno = EFBIG; /* Trying would raise SIGXFSZ. */
        return MAP_FAILED;
    }
    int descriptor = file.size ? open(file.path, O_RDWR | O_CLOEXEC) : sl_create_record_file(folder(), file.path);
    if (descriptor < 0)
        return MAP_FAILED;
    errno = posix_fallocate(descriptor, (off_t)file.size, (off_t)size);
    char *piece =
        errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)file.size);
    close(descriptor);
    return piece;
}

static void give_up(int error) {
    file.broken = true;
    if (file.process)
        file.process->error = (uint32_t)error;
    else
        (void)fprintf(stderr, "sealevel: process %d is not recorded: %s: %s\n", getpid(), folder(),
                      strerrordesc_np(error));
}

static bool make_room(uint64_t bytes) {
    if (file.broken) /* Even a record that fits might refer to one that was lost. */
        return false;
    if (file.used + bytes <= file.size)
        return true;
    uint64_t size = sl_round_up(SL_MAX(bytes, SL_MIN(file.size, LARGEST_PIECE)), LEAST_PIECE);
    char *piece = map_piece(size);
    if (piece == MAP_FAILED) {
        give_up(errno);
        return false;
    }
    if (file.used < file.size)
        ((sl_record *)file.next)->units = (uint32_t)((file.size - file.used) / SL_RECORD_UNIT);
    file.next = piece;
    file.used = file.size;
    file.size += size;
    return true;
}

static sl_record_ref append(const sl_record *contents, size_t size, const char *name) {
    size_t name_size = name ? strlen(name) + 1 : 0, bytes = sl_round_up(size + name_size, SL_RECORD_UNIT);
    if (!make_room(bytes))
        return (sl_record_ref){0};
    sl_record *record = (sl_record *)file.next;
    memcpy(record + 1, contents + 1, size - sizeof *record);
    if (name)
        memcpy(file.next + size, name, name_size);
    record->units = (uint32_t)(bytes / SL_RECORD_UNIT);
    atomic_store_explicit(&record->kind, contents->kind, memory_order_release);
    sl_record_ref ref = {record, (uint32_t)(file.used / SL_RECORD_UNIT), generation};
    file.next += bytes;
    file.used += bytes;
    return ref;
}

sl_record_ref sl_record_add(const sl_record *contents, size_t size, const char *name) {
    if (!file.process) {
        sl_process_record process = {{.kind = SL_RECORD_PROCESS}, .pid = (uint32_t)getpid()};
        file.process = append(&process.record, offsetof(sl_process_record, name), program_invocation_short_name).record;
    }
    return append(contents, size, name);
}

void sl_record_add_span(const sl_span_record *span) {
    if (file.spans == SL_MOST_SPANS) {
        file.process->spans_missed++;
        return;
    }
    file.spans += sl_record_add(&span->record, sizeof *span, NULL).record != NULL;
}
