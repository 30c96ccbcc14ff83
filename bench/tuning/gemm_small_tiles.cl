/* A matrix product through 8 x 8 tiles in local memory. */
//! size 512 4096
//! global N N
//! local 8 8
//! out f32 N*N
//! in f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    local float tile_a[8][8], tile_b[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 8) {
        tile_a[y][x] = a[row * n + t + x];
        tile_b[y][x] = b[(t + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 8; i++) sum += tile_a[y][i] * tile_b[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
