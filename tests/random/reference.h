/* What the reference gives to a kernel that is compiled as plain C. */
#pragma once

#pragma GCC visibility push(default)

unsigned long get_global_id(unsigned dim);
unsigned long get_global_size(unsigned dim);
unsigned long get_global_offset(unsigned dim);
unsigned long get_local_id(unsigned dim);
unsigned long get_local_size(unsigned dim);
unsigned long get_group_id(unsigned dim);
void reference_barrier(int line);
/* Over runs of `width` items, which the whole group must call together. The strings are parts of OpenCL's names. */
unsigned reference_fold(int line, unsigned width, const char *reach, const char *operation, unsigned value);
unsigned reference_shuffle(int line, unsigned width, unsigned value, unsigned lane);

#pragma GCC visibility pop
