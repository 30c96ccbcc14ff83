/* Finds each 16 x 16 block's best match in the last frame. A work-item tries one of 9 x 9 displacements. */
//! size 32 256
//! global N*9 N*9
//! local 9 9
//! out u32 N*N
//! in u8 N*N*256
//! in u8 N*N*256
//! int N*16
//! int N*16
#define BLOCK 16
#define REACH 4

kernel void k(global uint *vectors, global const uchar *frame, global const uchar *last, int width, int height) {
    local uint best;
    const int candidate = get_local_id(1) * get_local_size(0) + get_local_id(0);
    const int left = get_group_id(0) * BLOCK, top = get_group_id(1) * BLOCK;
    const int x = left + (int)get_local_id(0) - REACH, y = top + (int)get_local_id(1) - REACH;
    if (candidate == 0) best = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= 0 && y >= 0 && x + BLOCK <= width && y + BLOCK <= height) {
        uint cost = 0;
        for (int row = 0; row < BLOCK; row++)
            for (int column = 0; column < BLOCK; column++)
                cost += abs_diff(frame[(top + row) * width + left + column], last[(y + row) * width + x + column]);
        atomic_min(&best, cost << 8 | candidate);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (candidate == 0) vectors[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = best;
}
