/* Holds up every write to some private pages, from any thread, while they are copied and replaced. */
#pragma once

#include "base/common.h"

typedef struct {
    int watcher;
    sl_span pages;
} sl_freeze;

/* Gives false if the system does not allow it. The caller must not write to the pages itself. */
bool sl_freeze_begin(sl_span pages, sl_freeze *out);
/* The writes go on, into whatever is mapped there by now. */
void sl_freeze_end(const sl_freeze *freeze);
