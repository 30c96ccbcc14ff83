/* Makes SPIR-V from OpenCL C with a real producer. Results stay in the build tree's spirv/ folder, under a hash of
 * the source and the options, so a later run needs no producer. */
#pragma once

#include "base/common.h"

typedef enum {
    SL_CLANG_22,      /* With LLVM's own SPIR-V back end. */
    SL_LLVM_SPIRV_15, /* clang 15 and the Khronos translator. */
    SL_BITCODE,       /* No SPIR-V, but what the driver's door for OpenCL C takes. sl_test_module accepts it too. */
} sl_producer;

typedef struct {
    sl_producer producer;
    /* For clang, with spaces between them. They follow "-cl-std=CL3.0 -O2", and so override those. May be null. */
    const char *flags;
} sl_producer_options;

/* Gives bytes to free with free(), or none if the producer fails, which then has said why on standard error. Null
 * options are all zeros. */
sl_span sl_produce_spirv(const char *source, const sl_producer_options *options);

/* A whole file, followed by a NUL that is not counted, to free with free(). Gives none if it cannot be read. A
 * relative path starts at the root of the build tree. */
sl_span sl_test_read_file(const char *path);

/* Writes the absolute form of such a path into PATH_MAX bytes. */
void sl_test_path(char *out, const char *path);
