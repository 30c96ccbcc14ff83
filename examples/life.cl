/* One step of Conway's Life on a strip of rows. The rows just above and below the strip are its halos. */
kernel void life(global uchar *next, global const uchar *cells) {
    int width = get_global_size(0), x = get_global_id(0), y = get_global_id(1) + 1, around = 0;
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            around += cells[row * width + (column + width) % width];
    next[y * width + x] = around == 3 || (around == 4 && cells[y * width + x]);
}
