/* What libFuzzer and a target offer each other. */
#pragma once

#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
SL_EXPORT size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Makes the input a finding unless the condition holds. */
#define REQUIRE(condition, message)                                                                                    \
    ((condition) ? (void)0 : (fprintf(stderr, "%s does not hold: %s\n", #condition, message), abort()))
