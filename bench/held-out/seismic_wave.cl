/* One step of an acoustic wave in 3-D, of eighth order. Each work-item marches up a column of the padded grid. */
//! size 160 512
//! global N N
//! local 32 4
//! out f32 N+8*N*N*9/8
//! in f32 N+8*N*N*9/8
//! in f32 N+8*N*N*9/8
//! in f32 N+8*N*N*9/8
//! int N
//! int N
//! int N
#define RADIUS 4
constant float weights[RADIUS + 1] = {-8.5416667f, 1.6f, -0.2f, 0.0253968f, -0.0017857f};

kernel void k(global float *next, global const float *now, global const float *before, global const float *velocity,
              int nx, int ny, int nz) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny) return;
    const int row = nx + 2 * RADIUS, plane = row * (ny + 2 * RADIUS);
    int at = (y + RADIUS) * row + x + RADIUS;
    float column[2 * RADIUS + 1];
    for (int i = 1; i <= 2 * RADIUS; i++) column[i] = now[at + (i - 1) * plane];
    at += RADIUS * plane;
    for (int z = 0; z < nz; z++, at += plane) {
        for (int i = 0; i < 2 * RADIUS; i++) column[i] = column[i + 1];
        column[2 * RADIUS] = now[at + RADIUS * plane];
        float laplacian = weights[0] * column[RADIUS];
#pragma unroll
        for (int r = 1; r <= RADIUS; r++)
            laplacian += weights[r] * (column[RADIUS + r] + column[RADIUS - r] + now[at + r] + now[at - r] +
                                       now[at + r * row] + now[at - r * row]);
        next[at] = 2.0f * column[RADIUS] - before[at] + velocity[at] * laplacian;
    }
}
