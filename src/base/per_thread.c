#include "base/per_thread.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* On cache lines that no other thread writes to. */
typedef struct {
    const sl_per_thread *kind;
    alignas(SL_CACHE_LINE_BYTES) char data[];
} sl_thread_block;

static void end_block(void *data) {
    sl_thread_block *block = data;
    if (block->kind->end)
        block->kind->end(block->data);
    free(block);
}

static bool make_key(sl_per_thread *kind) {
    pthread_key_t key;
    if (pthread_key_create(&key, end_block) != 0)
        return false;
    if (!atomic_compare_exchange_strong(&kind->key, &(uint32_t){0}, key + 1))
        pthread_key_delete(key);
    return true;
}

static void *add_block(sl_per_thread *kind) {
    size_t size = sizeof(sl_thread_block) + sl_round_up(kind->size, SL_CACHE_LINE_BYTES);
    sl_thread_block *block = kind->key || make_key(kind) ? aligned_alloc(alignof(sl_thread_block), size) : NULL;
    if (!block || pthread_setspecific(kind->key - 1, block) != 0) {
        free(block);
        return NULL;
    }
    block->kind = kind;
    return memset(block->data, 0, kind->size);
}

void *sl_per_thread_get(sl_per_thread *kind) {
    uint32_t key = kind->key;
    sl_thread_block *block = key ? pthread_getspecific(key - 1) : NULL;
    return block ? block->data : add_block(kind);
}
