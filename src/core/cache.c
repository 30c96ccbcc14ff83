/* An entry is a file named by its key. It is written under another name and then renamed, and it has a checksum, so
 * neither a crash nor another process can make a wrong one appear. There are no locks. */
#include "core/cache.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/thread.h"
#include "core/compiler_library.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEY_DIGITS = 32,
    NAME_BYTES = 72,
    BLOCK_BYTES = 4096,
    /* A sweep comes whenever one such part of the limit has been written, and leaves room for two. */
    PARTS = 8,
};

typedef struct {
    int folder;
    char name[NAME_BYTES];
    sl_digest key;
} sl_cache_slot;

static uint64_t limit_blocks(void) {
    return ((uint64_t)sl_settings()->cache_mib << 20) / BLOCK_BYTES;
}

static bool name_folder(char path[PATH_MAX]) {
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (base && *base == '/')
        return snprintf(path, PATH_MAX, "%s/sealevel", base) < PATH_MAX;
    return home && *home == '/' && snprintf(path, PATH_MAX, "%s/.cache/sealevel", home) < PATH_MAX;
}

/* Entries hold code, so nothing that anyone else could have written is used. */
static bool is_private(int file) {
    struct stat info;
    return fstat(file, &info) == 0 && info.st_uid == geteuid() && !(info.st_mode & (S_IWGRP | S_IWOTH));
}

/* A link that someone else made could lead a sweep to any folder of the user's. */
static bool is_private_folder(int folder, const char *path) {
    struct stat link;
    return is_private(folder) && lstat(path, &link) == 0 && link.st_uid == geteuid();
}

static int open_folder(bool create) {
    char path[PATH_MAX];
    if (!limit_blocks() || !name_folder(path))
        return -1;
    if (create && access(path, F_OK) != 0)
        sl_make_folders(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || is_private_folder(folder, path))
        return folder;
    sl_log(SL_LOG_INFO, "not using the cache in %s, which others can write to", path);
    close(folder);
    return -1;
}

static bool open_slot(sl_digest key, bool create, sl_cache_slot *out) {
    if (!sl_driver_identity(&out->key))
        return false;
    out->key = sl_digest_add(out->key, &key, sizeof key);
    (void)snprintf(out->name, sizeof out->name, "%016" PRIx64 "%016" PRIx64, out->key.high, out->key.low);
    out->folder = open_folder(create);
    return out->folder >= 0;
}

/* The content is followed by this digest of itself and its key. */
static bool read_entry(int file, sl_digest key, sl_arena *arena, sl_span *out) {
    if (!is_private(file) || !sl_read_file(file, arena, out) || out->size < sizeof key)
        return false;
    out->size -= sizeof key;
    sl_digest seal = sl_digest_add(key, out->data, out->size);
    return memcmp(&seal, (const char *)out->data + out->size, sizeof seal) == 0;
}

bool sl_cache_get(sl_digest key, sl_arena *arena, sl_span *out) {
    sl_cache_slot slot;
    if (!open_slot(key, false, &slot))
        return false;
    int file = openat(slot.folder, slot.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(slot.folder);
    if (file < 0)
        return false;
    bool found = read_entry(file, slot.key, arena, out);
    if (found)
        futimens(file, NULL); /* A sweep keeps what was used last. */
    close(file);
    return found;
}

/* Sweeping */

typedef struct {
    const char *name;
    uint64_t blocks;
    int64_t used;
} sl_cache_file;

/* An entry, or what a writer left half done. */
static int is_ours(const struct dirent *file) {
    return strspn(file->d_name, "0123456789abcdef") == KEY_DIGITS;
}

static int newest_first(const void *left, const void *right) {
    int64_t a = ((const sl_cache_file *)left)->used, b = ((const sl_cache_file *)right)->used;
    return (a < b) - (a > b);
}

static void remove_oldest(int folder, struct dirent **names, size_t count) {
    sl_cache_file *files = sl_calloc(count, sizeof *files);
    if (!files)
        return;
    for (size_t i = 0; i < count; i++) {
        struct stat info = {0};
        fstatat(folder, names[i]->d_name, &info, AT_SYMLINK_NOFOLLOW);
        files[i] = (sl_cache_file){names[i]->d_name, sl_div_up(info.st_size, BLOCK_BYTES),
                                   info.st_mtim.tv_sec * 1000000 + info.st_mtim.tv_nsec / 1000};
    }
    qsort(files, count, sizeof *files, newest_first);
    for (uint64_t i = 0, total = 0; i < count; i++) {
        total += files[i].blocks;
        if (total > limit_blocks() / PARTS * (PARTS - 2))
            unlinkat(folder, files[i].name, 0);
    }
    sl_free(files);
}

static void sweep(int folder) {
    struct dirent **names;
    int count = scandirat(folder, ".", &names, is_ours, NULL);
    if (count < 0)
        return;
    remove_oldest(folder, names, count);
    while (count)
        free(names[--count]);
    free((void *)names);
}

/* All processes count what they write in one file, which grows by a byte for each block. */
static void count_blocks(int folder, uint64_t blocks) {
    int tally = openat(folder, "written", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                       S_IRUSR | S_IWUSR);
    bool counted = tally >= 0 && dprintf(tally, "%*s", (int)blocks, "") > 0;
    if (!counted || ((uint64_t)lseek(tally, 0, SEEK_END) >= limit_blocks() / PARTS && ftruncate(tally, 0) == 0))
        sweep(folder);
    if (tally >= 0)
        close(tally);
}

static void write_entry(const sl_cache_slot *slot, sl_span bytes) {
    char draft[NAME_BYTES];
    (void)snprintf(draft, sizeof draft, "%.32s.%x.%" PRIx64, slot->name, gettid(), sl_now());
    int file = openat(slot->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    sl_digest seal = sl_digest_add(slot->key, bytes.data, bytes.size);
    bool written = sl_write_all(file, bytes) && sl_write_all(file, (sl_span){&seal, sizeof seal});
    if (close(file) != 0 || !written || renameat(slot->folder, draft, slot->folder, slot->name) != 0)
        unlinkat(slot->folder, draft, 0);
}

static bool may_write(uint64_t blocks) {
    uint64_t largest = limit_blocks() / PARTS;
    return blocks <= largest && sl_may_write(largest * BLOCK_BYTES);
}

void sl_cache_put(sl_digest key, sl_span bytes) {
    uint64_t blocks = sl_div_up(bytes.size + sizeof key, BLOCK_BYTES);
    sl_cache_slot slot;
    if (!may_write(blocks) || !open_slot(key, true, &slot))
        return;
    count_blocks(slot.folder, blocks);
    write_entry(&slot, bytes);
    close(slot.folder);
}

/* For the sealevel command */

static sl_status survey_entry(int folder, const char *name, bool clear, sl_cache_survey *out) {
    struct stat info;
    if (clear && unlinkat(folder, name, 0) != 0 && errno != ENOENT)
        return sl_fail(SL_INVALID, "cannot delete %s/%s: %s", out->folder, name, strerrordesc_np(errno));
    if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) == 0) {
        out->entries++;
        out->bytes += sl_round_up(info.st_size, BLOCK_BYTES);
    }
    return SL_OK;
}

static sl_status survey_entries(int folder, bool clear, sl_cache_survey *out) {
    struct dirent **names;
    int count = scandirat(folder, ".", &names, is_ours, NULL);
    if (count < 0)
        return sl_fail(SL_INVALID, "cannot read %s: %s", out->folder, strerrordesc_np(errno));
    sl_status status = SL_OK;
    while (count--) {
        if (status == SL_OK)
            status = survey_entry(folder, names[count]->d_name, clear, out);
        free(names[count]);
    }
    free((void *)names);
    return status;
}

sl_status sl_survey_cache(bool clear, sl_cache_survey *out) {
    *out = (sl_cache_survey){0};
    if (!name_folder(out->folder))
        return sl_fail(SL_INVALID, "neither XDG_CACHE_HOME nor HOME is an absolute path");
    int folder = open(out->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT ? SL_OK : sl_fail(SL_INVALID, "cannot open %s: %s", out->folder, strerrordesc_np(errno));
    sl_status status = is_private_folder(folder, out->folder)
                           ? survey_entries(folder, clear, out)
                           : sl_fail(SL_INVALID, "%s is not used, since another user can write to it", out->folder);
    close(folder);
    return status;
}
