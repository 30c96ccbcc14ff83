/* Counts the steps of the Collatz sequence from each number to 1. */
//! size 131072 16777216
//! global N
//! out u32 N
kernel void k(global uint *out) {
    ulong value = get_global_id(0) + 1;
    uint steps = 0;
    while (value != 1) {
        value = value & 1 ? 3 * value + 1 : value / 2;
        steps++;
    }
    out[get_global_id(0)] = steps;
}
