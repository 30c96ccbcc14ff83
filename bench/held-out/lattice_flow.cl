/* One step of a lattice Boltzmann fluid with nine speeds, on a periodic grid of structs with obstacles. */
//! size 600 4800
//! global N N
//! out f32 N*N*9
//! in f32 N*N*9
//! in u8 N*N
//! int N
//! int N
//! float 1.85
#define SPEEDS 9
typedef struct {
    float speeds[SPEEDS];
} cell;

constant int cx[SPEEDS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int cy[SPEEDS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int opposite[SPEEDS] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constant float weight[SPEEDS] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

kernel void k(global cell *next, global const cell *cells, global const uchar *rock, int nx, int ny, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[SPEEDS];
    for (int s = 0; s < SPEEDS; s++) {
        int from_x = (x - cx[s] + nx) % nx, from_y = (y - cy[s] + ny) % ny;
        f[s] = cells[from_x + from_y * nx].speeds[s];
    }
    if (rock[x + y * nx] < 8) {
        for (int s = 0; s < SPEEDS; s++) next[x + y * nx].speeds[s] = f[opposite[s]];
        return;
    }
    float density = 0, ux = 0, uy = 0;
    for (int s = 0; s < SPEEDS; s++) {
        density += f[s];
        ux += cx[s] * f[s];
        uy += cy[s] * f[s];
    }
    ux /= density;
    uy /= density;
    for (int s = 0; s < SPEEDS; s++) {
        float u = cx[s] * ux + cy[s] * uy;
        float balance = weight[s] * density * (1 + 3 * u + 4.5f * u * u - 1.5f * (ux * ux + uy * uy));
        next[x + y * nx].speeds[s] = f[s] + omega * (balance - f[s]);
    }
}
