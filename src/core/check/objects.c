/* Counts the objects that the application holds. The counts lie in the records, where the command finds them once the
 * process has gone, so it does not matter how late an exit handler gives an object back. */
#include "base/memory.h"
#include "core/check/check.h"

#include <link.h>
#include <search.h>
#include <string.h>

enum { MOST_KEPT = 1 << 16 };

typedef struct {
    const void *handle;
    const char *type;
    uint64_t bytes; /* Of an allocation. */
} sl_held;

static struct {
    pthread_mutex_t lock;
    void *tree, *names;
    void **kept; /* A ring. */
    uint64_t kept_count;
} objects = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A child answers only for what it makes itself. */
static void forget_parent(void) {
    objects = (typeof(objects)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static bool has_sycl;

static int is_sycl(struct dl_phdr_info *library, [[maybe_unused]] size_t size, [[maybe_unused]] void *data) {
    return strstr(library->dlpi_name, "/libsycl.so") != NULL;
}

static void start(void) {
    has_sycl = dl_iterate_phdr(is_sycl, NULL);
    pthread_atfork(NULL, NULL, forget_parent);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

bool sl_is_sycl_program(void) {
    pthread_once(&once, start);
    return has_sycl;
}

static void lock_objects(void) {
    pthread_once(&once, start);
    pthread_mutex_lock(&objects.lock);
}

static int by_handle(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const sl_held *)left)->handle, b = (uintptr_t)((const sl_held *)right)->handle;
    return (a > b) - (a < b);
}

static void count(sl_finding_kind kind, const sl_held *held, int change) {
    sl_add_finding((uintptr_t)held->type, change, &(sl_finding){kind, .argument = -1, .size = held->bytes},
                   &(sl_finding_texts){.object = held->type});
}

void sl_check_made(const void *handle, const char *type) {
    const sl_bounds *bounds = sl_find_bounds(handle);
    /* The handles in a SYCL program are its runtime's, which keeps a few for good. */
    sl_held *held = !sl_is_sycl_program() || bounds ? sl_calloc(1, sizeof *held) : NULL;
    if (!held)
        return;
    *held = (sl_held){handle, type, bounds ? bounds->size : 0};
    lock_objects();
    sl_held **node = (sl_held **)tsearch(held, &objects.tree, by_handle);
    if (node)
        count(SL_FOUND_LEAK, held, 1);
    if (node && *node != held) /* An allocation that went with its context stays counted. */
        **node = *held;
    if (!node || *node != held)
        sl_free(held);
    pthread_mutex_unlock(&objects.lock);
}

void sl_check_gone(const void *handle) {
    lock_objects();
    sl_held **node = (sl_held **)tfind(&(sl_held){.handle = handle}, &objects.tree, by_handle);
    if (node) {
        sl_held *held = *node;
        count(SL_FOUND_LEAK, held, -1);
        tdelete(held, &objects.tree, by_handle);
        sl_free(held);
    }
    pthread_mutex_unlock(&objects.lock);
}

static int by_letters(const void *left, const void *right) {
    return strcmp(left, right);
}

const char *sl_lasting_name(const char *name) {
    lock_objects();
    const char **node = (const char **)tfind(name, &objects.names, by_letters);
    char *copy = node ? NULL : sl_calloc(1, strlen(name) + 1);
    if (copy)
        node = (const char **)tsearch(memcpy(copy, name, strlen(name) + 1), &objects.names, by_letters);
    if (!node)
        sl_free(copy);
    const char *lasting = node ? *node : NULL;
    pthread_mutex_unlock(&objects.lock);
    return lasting;
}

void sl_free_later(void *block) {
    lock_objects();
    objects.kept = objects.kept ? objects.kept : (void **)sl_calloc(MOST_KEPT, sizeof *objects.kept);
    void **place = objects.kept ? &objects.kept[objects.kept_count++ % MOST_KEPT] : &block, *oldest = *place;
    *place = block;
    pthread_mutex_unlock(&objects.lock);
    sl_free(oldest);
}

/* A process that crashes or is killed has had no chance to give anything back. */
__attribute__((destructor)) static void note_exit(void) {
    if (sl_checking)
        count(SL_NOTED_EXIT, &(sl_held){.type = ""}, 1);
}
