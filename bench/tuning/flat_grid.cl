/* Differences on a periodic 2-D grid, whose coordinates come from a 1-D range by division. */
//! size 1000 10000
//! global N*N
//! local 100
//! out f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *out, global const float *in, int n) {
    int g = get_group_id(0) * get_local_size(0) + get_local_id(0), x = g % n, y = g / n;
    out[g] = in[y * n + (x + 1) % n] + in[((y + 1) % n) * n + x] - 2 * in[g];
}
