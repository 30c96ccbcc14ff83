/* A matrix times a vector, one row for each work-item. */
//! size 2048 16384
//! global N
//! local 64
//! out f32 N
//! in f32 N*N
//! in f32 N
//! int N
kernel void k(global float *y, global const float *a, global const float *x, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
    y[row] = sum;
}
