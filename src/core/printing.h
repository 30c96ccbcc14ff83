/* The host's side of printf. */
#pragma once

#include "core/list.h"
#include "core/module.h"

/* Gives one launch a buffer, which lasts as long as the list, and has the action print it to standard output once its
 * commands have ended. The list must hold the module. */
sl_status sl_record_printing(sl_list *list, const sl_module *module, sl_action *action, uint64_t *address);
