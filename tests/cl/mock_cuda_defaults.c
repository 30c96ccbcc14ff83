/* What mock_cuda.c does not define succeeds and does nothing. */
#include "device/cuda/driver.h"

#define SUCCEED(name, version, ...)                                                                                    \
    cu_result name(void) __asm__(#name version);                                                                       \
    __attribute__((weak)) cu_result name(void) {                                                                       \
        return CU_SUCCESS;                                                                                             \
    }
SL_CUDA_FUNCTIONS(SUCCEED) /* NOLINT(misc-use-internal-linkage) */
