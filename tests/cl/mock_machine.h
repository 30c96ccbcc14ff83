/* How the cards of mock_cuda.c are plugged in. A test may change this at any time. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool peers;
    unsigned pcie_generation[2], pcie_lanes[2]; /* With a zero, the question fails. */
    unsigned nvlinks[2];
    bool switched; /* The NVLinks lead to a switch, and not to the other card. */
    int objects;   /* The reservations, physical memory, mappings and opened handles that the driver holds. */
} mock_machine;

extern mock_machine machine;
