#pragma once

#include "base/hash.h"
#include "compiler/compiler.h"

/* The compiler's library, which lies beside the driver's. If that has been replaced, the driver loses its identity. */
const char *sl_compiler_path(void);

/* Loads it into this process, the first time that it is needed. */
sl_status sl_load_compiler(const sl_compiler **out);

/* A digest of the build ids of the driver and of the compiler, which it does not load. Gives false if there is none. */
bool sl_driver_identity(sl_digest *out);
