#include "device/cpu/debugger.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "compiler/compiler.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct sl_jit_entry {
    struct sl_jit_entry *next, *previous;
    void *image;
    uint64_t size;
};

enum { JIT_REGISTER = 1, JIT_UNREGISTER = 2 };

/* The debugger finds these two by name in the library's symbol table. They are not exported, so that they cannot meet
 * those of another JIT in the process. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-use-internal-linkage)
__attribute__((used)) struct {
    uint32_t version, action;
    sl_jit_entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((noinline, used)) void __jit_debug_register_code(void) {
    __asm__ volatile("" ::: "memory");
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-use-internal-linkage)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void announce(sl_jit_entry *entry, uint32_t action) {
    pthread_mutex_lock(&lock);
    sl_jit_entry **first = &__jit_debug_descriptor.first;
    if (action == JIT_REGISTER)
        entry->next = *first;
    *(entry->previous ? &entry->previous->next : first) = action == JIT_REGISTER ? entry : entry->next;
    if (entry->next)
        entry->next->previous = action == JIT_REGISTER ? entry : entry->previous;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.action = action;
    __jit_debug_register_code();
    pthread_mutex_unlock(&lock);
}

/* The name follows from the texts, so that a debugger's breakpoints hold when the program is run again. Others can
 * write to the temporary folder, so what is found there must be the user's alone. */
static bool choose_folder(sl_span sources, char folder[sizeof SL_SOURCE_FOLDER]) {
    enum { HASH_LETTERS = 17 };
    const char *base = secure_getenv("TMPDIR");
    size_t length = (size_t)snprintf(folder, sizeof SL_SOURCE_FOLDER, "%s/sealevel-%u",
                                     base && *base == '/' ? base : "/tmp", geteuid());
    if (length + HASH_LETTERS >= sizeof SL_SOURCE_FOLDER || !sl_make_private_folder(folder))
        return false;
    (void)snprintf(folder + length, HASH_LETTERS + 1, "/%016" PRIx64, sl_checksum(sources));
    return true;
}

/* Other processes can only be writing the same bytes. A name that leads out of the folder is that of a real file. */
static void write_source(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    if (strstr(name, "../") || snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return;
    *strrchr(path, '/') = '\0';
    sl_make_folders(path);
    path[strlen(path)] = '/';
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || !sl_write_all(file, (sl_span){text, strlen(text)}))
        sl_log(SL_LOG_ERROR, "cannot write %s for the debugger", path);
    if (file >= 0)
        close(file);
}

/* What follows a text and its NUL, or null if it has none. */
static const char *after(const char *text, const char *end) {
    const char *last = memchr(text, '\0', end - text);
    return last ? last + 1 : NULL;
}

/* gdb reads sources only from files. */
static void write_sources(char *image, size_t size, sl_span sources) {
    char folder[sizeof SL_SOURCE_FOLDER] = "";
    if (!sources.size || !sl_may_write(sources.size))
        return;
    if (!choose_folder(sources, folder)) {
        sl_log(SL_LOG_ERROR, "the debugger gets no source: %s is not a folder of this user's alone", folder);
        return;
    }
    const char *name = sources.data, *end = name + sources.size;
    for (const char *text; (text = after(name, end)) && after(text, end); name = after(text, end))
        write_source(folder, name, text);
    for (char *at = image; (at = memmem(at, image + size - at, SL_SOURCE_FOLDER, sizeof folder)); at += sizeof folder)
        memcpy(at, folder, sizeof folder);
}

sl_status sl_debugger_add(void *image, size_t size, sl_span sources, sl_jit_entry **out) {
    *out = sl_calloc(1, sizeof **out);
    if (!*out) {
        sl_free(image);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while loading a kernel");
    }
    **out = (sl_jit_entry){.image = image, .size = size};
    write_sources(image, size, sources);
    announce(*out, JIT_REGISTER);
    return SL_OK;
}

void sl_debugger_remove(sl_jit_entry *entry) {
    if (!entry)
        return;
    announce(entry, JIT_UNREGISTER);
    sl_free(entry->image);
    sl_free(entry);
}

bool sl_debugger_is_attached(void) {
    return sl_number_in_file("/proc/self/status", "TracerPid:") != 0;
}
