/* Random changes to SPIR-V. */
#pragma once

#include "base/common.h"

uint32_t below(unsigned short random[3], size_t limit);

/* Makes one change to `words`, which started as a copy of `original`. That must be longer than a header. */
void mutate_module(unsigned short random[3], const uint32_t *original, uint32_t *words, size_t count);
