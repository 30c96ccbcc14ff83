#pragma once

#include "compiler/compiler.h"

/* Loads the compiler's library from the driver's own folder, the first time that it is needed. */
sl_status sl_load_compiler(const sl_compiler **out);
