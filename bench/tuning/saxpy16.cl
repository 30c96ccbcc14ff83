/* A scaled sum of two arrays, in explicit float16. */
//! size 65536 8388608
//! global N
//! out f32 N*16
//! in f32 N*16
//! in f32 N*16
kernel void k(global float16 *out, global const float16 *a, global const float16 *b) {
    int i = get_global_id(0);
    out[i] = a[i] * 2.5f + b[i];
}
