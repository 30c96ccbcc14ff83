/* Scores local alignments of pairs of proteins. A group sweeps one pair's table a diagonal at a time. */
//! size 1024 131072
//! global N*48
//! local 48
//! out u32 N
//! in u8 N*48 20
//! in u8 N*100 20
//! in u8 400 9
//! int 100
//! int 3
#define LENGTH 48

kernel void k(global int *scores, global const uchar *queries, global const uchar *targets, constant char *similarity,
              int target_length, int gap) {
    local int diagonals[3][LENGTH + 1], best_of[LENGTH];
    const int i = get_local_id(0), pair = get_group_id(0);
    const int letter = queries[pair * LENGTH + i];
    for (int d = 0; d < 3; d++) {
        diagonals[d][i + 1] = 0;
        if (i == 0) diagonals[d][0] = 0;
    }
    int best = 0;
    for (int d = 0; d < LENGTH + target_length - 1; d++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *now = diagonals[d % 3], *last = diagonals[(d + 2) % 3], *older = diagonals[(d + 1) % 3];
        const int j = d - i;
        if (j >= 0 && j < target_length) {
            int match = older[i] + similarity[letter * 20 + targets[pair * target_length + j]] - 5;
            int score = max(max(match, 0), max(last[i], last[i + 1]) - gap);
            now[i + 1] = score;
            best = max(best, score);
        }
    }
    best_of[i] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) {
        for (int other = 1; other < LENGTH; other++) best = max(best, best_of[other]);
        scores[pair] = best;
    }
}
