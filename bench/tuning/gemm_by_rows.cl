/* A matrix product whose first dimension runs down the rows, so that neighbours are a row apart. */
//! size 384 2048
//! global N N
//! local 8 8
//! out f32 N*N
//! in f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *c, global float *a, global float *b, int n) {
    int i = get_global_id(0), j = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}
