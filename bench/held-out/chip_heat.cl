/* Several time steps of heat flow on a chip. Each group loads a tile with a halo, which shrinks at every step. */
//! size 84 672
//! global N*16 N*16
//! local 16 16
//! out f32 N*N*144
//! in f32 N*N*144
//! in f32 N*N*144
//! int N*12
//! int N*12
//! int 2
//! float 0.1
//! float 0.12
//! float 0.01
#define TILE 16
#define AMBIENT 0.3f

kernel void k(global float *result, global float *temperature, global float *power, int cols, int rows, int steps,
              float rx, float ry, float rz) {
    local float current[TILE][TILE], heat[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int inner = TILE - 2 * steps;
    int x = get_group_id(0) * inner - steps + tx;
    int y = get_group_id(1) * inner - steps + ty;
    bool on_chip = x >= 0 && x < cols && y >= 0 && y < rows;
    if (on_chip) {
        current[ty][tx] = temperature[y * cols + x];
        heat[ty][tx] = power[y * cols + x];
    }
    int west = x > 0 ? tx - 1 : tx, east = x < cols - 1 ? tx + 1 : tx;
    int north = y > 0 ? ty - 1 : ty, south = y < rows - 1 ? ty + 1 : ty;
    float next = 0;
    bool active = false;
    for (int s = 1; s <= steps; s++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        active = on_chip && tx >= s && tx < TILE - s && ty >= s && ty < TILE - s;
        if (active) {
            float t = current[ty][tx];
            next = t + 0.5f * (heat[ty][tx] + (current[south][tx] + current[north][tx] - 2 * t) * ry +
                               (current[ty][east] + current[ty][west] - 2 * t) * rx + (AMBIENT - t) * rz);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (active) current[ty][tx] = next;
    }
    if (active) result[y * cols + x] = next;
}
