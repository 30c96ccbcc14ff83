/* The smallest useful kernel, for timing launches. */
//! global 256
//! out u32 256 1
kernel void k(global int *a) { a[get_global_id(0)] += 1; }
