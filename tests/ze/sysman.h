/* Short forms of Sysman's questions. */
#pragma once

#include "support/harness.h"

#include <level_zero/zes_api.h>

enum { MOST_HANDLES = 64 };

/* Declares `name`, an array of all that a query lists, and its length `name##_count`. */
#define LIST(type, name, query, owner)                                                                                 \
    type name[MOST_HANDLES] = {0};                                                                                     \
    uint32_t name##_count = 0;                                                                                         \
    ZE_OK(query(owner, &name##_count, NULL));                                                                          \
    name##_count = MOST_HANDLES;                                                                                       \
    ZE_OK(query(owner, &name##_count, name))

/* Declares `name`, and has a query fill it in. */
#define ASK(type, name, query, owner)                                                                                  \
    type name = {0};                                                                                                   \
    ZE_OK(query(owner, &(name)))
