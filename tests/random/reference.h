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

#pragma GCC visibility pop
