/* Counts the ways to place N queens by backtracking. A work-item's number fixes the first four rows. */
//! size 12 15
//! global N*N*N*N
//! out u32 N*N*N*N
//! int N
#define FIXED_ROWS 4

kernel void k(global uint *solutions, int n) {
    uint columns[20], rising[20], falling[20], untried[20];
    const uint board = (1u << n) - 1;
    uint taken = 0, left = 0, right = 0, found = 0;
    int code = get_global_id(0);
    for (int row = 0; row < FIXED_ROWS; row++, code /= n) {
        uint queen = 1u << (code % n);
        if (queen & (taken | left | right)) {
            solutions[get_global_id(0)] = 0;
            return;
        }
        taken |= queen;
        left = (left | queen) << 1;
        right = (right | queen) >> 1;
    }
    int row = FIXED_ROWS;
    columns[row] = taken;
    rising[row] = left;
    falling[row] = right;
    untried[row] = board & ~(taken | left | right);
    while (row >= FIXED_ROWS) {
        if (!untried[row]) {
            row--;
            continue;
        }
        uint queen = untried[row] & -untried[row];
        untried[row] ^= queen;
        if (row == n - 1) {
            found++;
        } else {
            columns[row + 1] = columns[row] | queen;
            rising[row + 1] = (rising[row] | queen) << 1;
            falling[row + 1] = (falling[row] | queen) >> 1;
            row++;
            untried[row] = board & ~(columns[row] | rising[row] | falling[row]);
        }
    }
    solutions[get_global_id(0)] = found;
}
