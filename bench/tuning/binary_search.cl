/* One binary search for each work-item. The keys are random, not sorted, which leaves the work the same. */
//! size 262144 16777216
//! global N
//! out u32 N
//! in u32 N
//! in u32 N
//! int N
kernel void k(global uint *out, global const uint *keys, global const uint *queries, int n) {
    int g = get_global_id(0), low = 0, high = n;
    uint wanted = queries[g];
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    out[g] = low;
}
