/* Sobel edges of an image of bytes, clamped at its borders. */
//! size 2048 8192
//! global N N
//! out u8 N*N
//! in u8 N*N
//! int N
kernel void k(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    int left = max(x - 1, 0), right = min(x + 1, n - 1);
    int up = max(y - 1, 0) * n, down = min(y + 1, n - 1) * n, row = y * n;
    int gx = in[up + right] + 2 * in[row + right] + in[down + right];
    gx = gx - in[up + left] - 2 * in[row + left] - in[down + left];
    int gy = in[down + left] + 2 * in[down + x] + in[down + right];
    gy = gy - in[up + left] - 2 * in[up + x] - in[up + right];
    out[row + x] = min(abs(gx) + abs(gy), 255u);
}
