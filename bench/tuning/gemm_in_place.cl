/* A matrix product that accumulates straight into global memory. */
//! size 384 2048
//! global N N
//! local 32 8
//! out f32 N*N
//! in f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *c, global float *a, global float *b, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] = 0;
        for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}
