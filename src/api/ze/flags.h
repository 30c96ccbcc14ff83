/* A module's build flags. */
#pragma once

#include "api/ze/objects.h"

/* Gives OpenCL's form of the flags. Other flags are ignored, as are the values that follow some of them. `room` is as
 * large as `flags`. */
const char *sl_ze_translate_flags(const char *flags, char *room);

/* `flags` may be null. */
zet_profile_flags_t sl_ze_profile_flags(const char *flags);
