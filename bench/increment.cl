/* The smallest useful kernel, for timing launches. */
kernel void k(global int *a) { a[get_global_id(0)] += 1; }
