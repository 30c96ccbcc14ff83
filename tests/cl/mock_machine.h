/* How the cards of mock_cuda.c are plugged in. A test may change this at any time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool peers;
    unsigned pcie_generation[2], pcie_lanes[2]; /* With a zero, the question fails. */
    unsigned nvlinks[2];
    bool switched; /* The NVLinks lead to a switch, and not to the other card. */
    int objects;   /* The reservations, physical memory, mappings and opened handles that the driver holds. */

    _Atomic bool stalled[2];  /* The card ends none of the work that it is given meanwhile. */
    _Atomic int stalled_work; /* Counts that. */
    _Atomic bool faulted[2];
    bool refuses_graphs;
    _Atomic int most_loads; /* If not zero, there is no memory to launch what was loaded later. */
    bool joined[2];         /* The card has been given access to the other. */
    _Atomic uint64_t trace; /* A hash of the kernels that have run, in order, with their sizes and parameters. */
    _Atomic int launches, graph_launches, copies, timings, waits, frees, loads, unloads; /* Calls so far. */
    _Atomic int blocks, refusals; /* Of launches outside graphs. */
    _Atomic int blocked_loads;    /* For which the real driver would have waited, and held up all other calls. */
    _Atomic int graphs;           /* That exist. */
    float milliseconds;           /* Between any two events. */
    uint64_t sampled;             /* When the first card's use was last sampled. */
} mock_machine;

struct nvml_device {
    unsigned index;
};

extern mock_machine machine;
