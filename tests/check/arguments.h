/* What every kernel of this folder is given, for 128 work-items in groups of 64. */
#pragma once

typedef struct {
    int count;
    global int *data, *freed, *system;
    int table[4];
} holder;

enum { TO_SHARED, TO_FREED, TO_NULL, TO_SYSTEM, TO_UNMAPPED, TO_END, TO_VICTIM };

/* Global memory has 128 ints in each piece, and local memory 64. In OpenCL, `in` is a sub-buffer. `middle` points to
 * the middle of held.data. */
#define KERNEL(name)                                                                                                   \
    kernel void name(global int *out, global int *in, global int *fixed, global int *freed, global int *nothing,       \
                     global int *middle, global int *global *pointers, local int *scratch, local int *spare,           \
                     holder held, int count, int zero)

#define ID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
