"""Random kernels that are free of races and undefined behaviour, and are both OpenCL C and plain C (see dialect.h)."""
