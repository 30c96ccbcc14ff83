/* The stored binary, whose format docs/binaries.md fixes for all releases. */
#pragma once

#include "compiler/compiler.h"

/* Stored binaries hold these numbers. */
typedef enum { SL_BUILD_EXECUTABLE, SL_BUILD_OBJECT, SL_BUILD_LIBRARY } sl_build_kind;

typedef struct {
    sl_build_kind kind;
    sl_build_options options;
    sl_source source;
} sl_stored;

sl_status sl_store_binary(const sl_stored *stored, sl_arena *arena, sl_span *out);

/* Gives SL_INVALID for anything but a whole binary. The result points into `binary`, which needs no alignment. */
sl_status sl_open_binary(sl_span binary, sl_arena *arena, sl_stored *out);

/* The bytes that the specialization constant with this id takes, or zero if the module has none such. */
uint32_t sl_spec_constant_size(sl_span spirv, uint32_t id);
