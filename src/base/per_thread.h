/* Data that each thread has for itself. In a library that was loaded at run time, glibc allocates _Thread_local
 * variables at a thread's first use of them, and ends the process if it cannot. So the driver's are in the small
 * reserve that every thread has from its start, and all that is larger than a few words is one of these instead. */
#pragma once

#include "base/common.h"

typedef struct {
    size_t size;
    void (*end)(void *data); /* Optional. Runs when a thread ends, before its data is freed. */
    _Atomic uint32_t key;    /* One more than its pthread_key_t, once it has one. */
} sl_per_thread;

/* The calling thread's data, which starts as zeros. Gives NULL if there is no memory for it. */
void *sl_per_thread_get(sl_per_thread *kind);
