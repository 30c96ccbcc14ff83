/* Spreads particles' charges over the four nearest points of a grid, by atomic sums in fixed point. */
//! size 262144 33554432
//! global N/16
//! local 64
//! out u32 513*513 1
//! in f32 N*2
//! in u16 N 64
//! int N
//! int 512
kernel void k(global int *grid, global const float2 *positions, global const short *charges, uint count, int cells) {
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        float2 p = positions[i] * (float)cells;
        float2 corner = floor(p);
        int2 cell = convert_int2(corner), part = convert_int2((p - corner) * 16.0f);
        int charge = charges[i] - 32;
        global int *at = grid + cell.y * (cells + 1) + cell.x;
        atomic_add(at, charge * (16 - part.x) * (16 - part.y));
        atomic_add(at + 1, charge * part.x * (16 - part.y));
        atomic_add(at + cells + 1, charge * (16 - part.x) * part.y);
        atomic_add(at + cells + 2, charge * part.x * part.y);
    }
}
