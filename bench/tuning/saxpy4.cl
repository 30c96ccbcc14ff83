/* A scaled sum of two arrays, in explicit float4. */
//! size 262144 33554432
//! global N
//! out f32 N*4
//! in f32 N*4
//! in f32 N*4
kernel void k(global float4 *out, global const float4 *a, global const float4 *b) {
    int i = get_global_id(0);
    out[i] = a[i] * 2.5f + b[i];
}
