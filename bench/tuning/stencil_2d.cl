/* A five-point average over the interior of a grid. */
//! size 2048 8192
//! global N N
//! local 16 16
//! out f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *out, global const float *a, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[y * n + x] =
            0.2f * (a[y * n + x] + a[y * n + x - 1] + a[y * n + x + 1] + a[(y - 1) * n + x] + a[(y + 1) * n + x]);
}
