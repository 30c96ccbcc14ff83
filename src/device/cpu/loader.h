/* Loads the compiler's x86-64 relocatable objects, so that running a kernel needs no linker, no file and no LLVM. */
#pragma once

#include "compiler/compiler.h"

typedef struct {
    sl_span mapping; /* Code, constants and import stubs. It is never writable and executable at once. */
    void *entry;
    struct sl_jit_entry *debugged; /* Null unless the code is steppable. */
} sl_object;

/* The image comes from our own compiler, and is aligned as malloc would. */
sl_status sl_object_load(const sl_code *code, sl_object *out);
void sl_object_unload(const sl_object *object);
