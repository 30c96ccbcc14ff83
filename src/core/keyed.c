#include "core/keyed.h"

#include "base/memory.h"

#include <string.h>
#include <unistd.h>

typedef struct sl_keyed {
    struct sl_keyed *next;
    sl_allocation *allocation;
    sl_memory_key key;
} sl_keyed;

/* The keys that this process has given out. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sl_keyed *given;

sl_status sl_share_by_key(sl_allocation *allocation) {
    const sl_memory *memory = &allocation->memory;
    sl_file_label label = {.content = SL_FILE_DEVICE_KEY,
                           memory->kind,
                           (uintptr_t)memory->address - (uintptr_t)memory->backing.data,
                           memory->size};
    SL_TRY(memory->device->ops->share(memory, &label.key));
    int file;
    SL_TRY(sl_shared_file_create(label, &file));
    sl_keyed *keyed = sl_calloc(1, sizeof *keyed);
    if (!keyed) {
        close(file);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while sharing an allocation");
    }
    pthread_mutex_lock(&lock);
    *keyed = (sl_keyed){given, allocation, label.key};
    given = keyed;
    pthread_mutex_unlock(&lock);
    allocation->key_file = file + 1;
    return SL_OK;
}

void sl_withdraw_key(sl_allocation *allocation) {
    close(allocation->key_file - 1);
    pthread_mutex_lock(&lock);
    sl_keyed **link = &given;
    while ((*link)->allocation != allocation)
        link = &(*link)->next;
    sl_keyed *keyed = *link;
    *link = keyed->next;
    pthread_mutex_unlock(&lock);
    sl_free(keyed);
}

/* Gives a use and a reference, or null. */
static sl_allocation *find_owner(const sl_memory_key *key) {
    pthread_mutex_lock(&lock);
    const sl_keyed *keyed = given;
    while (keyed && memcmp(&keyed->key, key, sizeof *key) != 0)
        keyed = keyed->next;
    sl_allocation *owner = keyed && sl_allocation_begin_use(keyed->allocation) ? keyed->allocation : NULL;
    if (owner)
        sl_ref(&owner->refs);
    pthread_mutex_unlock(&lock);
    return owner;
}

static void leave_to_owner(const sl_memory *memory) {
    sl_allocation *owner = ((const sl_allocation *)memory)->owner;
    sl_allocation_end_use(owner);
    sl_allocation_release(owner);
}

static sl_status open_memory(sl_allocation *plan, const sl_file_label *label) {
    sl_memory *memory = &plan->memory;
    plan->owner = find_owner(&label->key);
    if (plan->owner) {
        *memory = plan->owner->memory;
        plan->free = leave_to_owner;
        return SL_OK;
    }
    SL_TRY(memory->device->ops->open_shared(memory, &label->key));
    memory->address = (char *)memory->backing.data + label->offset;
    plan->free = memory->device->ops->close_shared;
    return SL_OK;
}

sl_status sl_open_by_key(sl_context *context, sl_allocation plan, const sl_file_label *label, void **out) {
    SL_TRY(open_memory(&plan, label));
    static pthread_mutex_t adopting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&adopting);
    bool is_known = sl_context_reopen(context, plan.memory.address);
    sl_status status = is_known ? SL_OK : sl_context_adopt(context, &plan, out);
    pthread_mutex_unlock(&adopting);
    if (is_known) {
        *out = plan.memory.address;
        plan.free(&plan.memory);
    }
    return status;
}
