/* Converts an NV12 video frame to packed RGB bytes in fixed point. Each work-item makes 2 x 2 pixels. */
//! size 160 960
//! global N*8 N*9/2
//! out u8 N*N*432
//! in u8 N*N*216
//! int N*16
//! int N*9
//! int N*16
//! int N*48
static inline void put_pixel(global uchar *to, int luma, int red, int green, int blue) {
    int y = max(0, luma - 16) * 298 + 128;
    to[0] = convert_uchar_sat((y + red) >> 8);
    to[1] = convert_uchar_sat((y + green) >> 8);
    to[2] = convert_uchar_sat((y + blue) >> 8);
}

kernel void k(global uchar *rgb, global const uchar *frame, int width, int height, int frame_step, int rgb_step) {
    int x = get_global_id(0) * 2, y = get_global_id(1) * 2;
    if (x < width && y < height) {
        global const uchar *luma = frame + mad24(y, frame_step, x);
        global const uchar *chroma = frame + mad24(height + y / 2, frame_step, x);
        global uchar *to = rgb + mad24(y, rgb_step, x * 3);
        int u = chroma[0] - 128, v = chroma[1] - 128;
        int red = 409 * v, green = -100 * u - 208 * v, blue = 516 * u;
        put_pixel(to, luma[0], red, green, blue);
        put_pixel(to + 3, luma[1], red, green, blue);
        put_pixel(to + rgb_step, luma[frame_step], red, green, blue);
        put_pixel(to + rgb_step + 3, luma[frame_step + 1], red, green, blue);
    }
}
