/* A database filter: each group packs the numbers of its rows that match, by work-group scans, and counts them. */
//! size 2097152 134217728
//! options -cl-std=CL3.0
//! global N/8
//! local 128
//! out u32 N
//! out u32 N/1024
//! in u32 N 1000
//! in u16 N 50
//! int 8
//! int 200
//! int 700
//! int 24
kernel void k(global uint *selected, global uint *counts, global const int *price, global const short *quantity,
              int passes, int lowest, int highest, int most) {
    const uint size = get_local_size(0), start = get_group_id(0) * size * passes;
    uint written = 0;
    for (int pass = 0; pass < passes; pass++) {
        const uint row = start + pass * size + get_local_id(0);
        const uint matches = price[row] >= lowest && price[row] <= highest && quantity[row] < most;
        const uint place = work_group_scan_exclusive_add(matches);
        if (matches) selected[start + written + place] = row;
        written += work_group_broadcast(place + matches, size - 1);
    }
    if (get_local_id(0) == 0) counts[get_group_id(0)] = written;
}
