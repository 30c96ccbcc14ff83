/* Whole files, through their descriptors. */
#pragma once

#include "base/arena.h"

/* All of a regular file, followed by a NUL that is not counted. */
bool sl_read_file(int file, sl_arena *arena, sl_span *out);
bool sl_write_all(int file, sl_span bytes);
