/* Exclusive prefix sums of blocks of 512, by a sweep up a tree and a sweep down. */
//! size 1048576 67108864
//! global N/2
//! local 256
//! out u32 N
//! in u32 N 100
kernel void k(global uint *out, global const uint *in) {
    local uint tree[512];
    int l = get_local_id(0), g = get_global_id(0), n = 512, offset = 1;
    tree[2 * l] = in[2 * g];
    tree[2 * l + 1] = in[2 * g + 1];
    for (int d = n >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d) tree[offset * (2 * l + 2) - 1] += tree[offset * (2 * l + 1) - 1];
        offset *= 2;
    }
    if (l == 0) tree[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d) {
            int i = offset * (2 * l + 1) - 1, j = offset * (2 * l + 2) - 1;
            uint left = tree[i];
            tree[i] = tree[j];
            tree[j] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * g] = tree[2 * l];
    out[2 * g + 1] = tree[2 * l + 1];
}
