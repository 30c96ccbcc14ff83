/* What the mocks of hardware counters are told, and what they have seen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* mock_linux.c takes the place of the C library's functions for the whole program. */
typedef struct {
    unsigned counters; /* That a thread's events may use. Each gives the thread's processor time. */
    _Atomic int open_events;
    int dma_buf; /* The last that /dev/udmabuf has made, which is a file of its own. */
} mock_linux;

extern mock_linux linux_machine;

/* mock_cupti.c has one as `cupti_machine`. Each metric rises by one in a sample, times its place from 1 to 6. */
typedef struct {
    unsigned counters; /* With none, the user lacks permission. */
    _Atomic int hosts, samplers;
    _Atomic uint64_t waiting; /* Samples with work in them that are still in the hardware's buffer. */
} mock_cupti;
