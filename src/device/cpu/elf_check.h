#pragma once

#include "base/common.h"

/* Whether this is an x86-64 relocatable object in which every offset, size and index that the loader follows is in
 * range. The image must be aligned to 8 bytes. */
bool sl_is_sound_object(sl_span image);
