/* Sums log-normal samples in double precision, by the Box-Muller transform. */
//! size 32768 4194304
//! global N
//! out f64 N
//! tolerance 0.001
kernel void k(global double *out) {
    ulong state = get_global_id(0) * 2654435761ul + 1;
    double total = 0;
    for (int i = 0; i < 32; i++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        double u = ((state >> 11) + 1) * 0x1p-53;
        state ^= state >> 29;
        double v = (state & 0xffffff) * 0x1p-24;
        total += exp(0.1 * sqrt(-2 * log(u)) * cos(6.283185307179586 * v));
    }
    out[get_global_id(0)] = total;
}
