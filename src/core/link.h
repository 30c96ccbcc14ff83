/* Links modules that are loaded already. Every call is inlined, so their code is read again into one joined module, in
 * which their kernels then run. Their variables stay where they were, so each is still one variable. */
#pragma once

#include "core/module.h"

#include <stdio.h>

typedef struct {
    sl_module *own;
    sl_module *_Atomic joined; /* Null until a link has given it what it lacks. */
} sl_linkable;

/* Releases both modules. The variables last for as long as a module that was linked with them. */
void sl_linkable_release(sl_linkable *linkable);

bool sl_has_imports(const sl_module *module);

/* Gives each module that has not been linked its imports, and the functions that it may call through pointers. Changes
 * no module if it fails, and then writes the reasons to `log`. */
sl_status sl_link_modules(sl_linkable *const *modules, uint32_t count, FILE *log);

/* How many of the modules could satisfy an import. Those that define it as link-once count as one, or as none beside
 * an export. `*first` is the one that would. */
uint32_t sl_count_providers(sl_linkable *const *modules, uint32_t count, const char *name, const sl_linkable **first);

/* Turns a kernel of the own module into the one to run. Gives null if the module still lacks its imports. */
sl_module *sl_linked_kernel(const sl_linkable *linkable, const sl_kernel_info **kernel);

/* Turns a symbol of the own module into its definition, and gives the module of that. Null for an open import. */
const sl_module *sl_linked_symbol(const sl_linkable *linkable, const sl_symbol **symbol);
