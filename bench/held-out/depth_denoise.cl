/* A bilateral filter on a depth image of 16-bit pixels, in which zero means no reading. */
//! size 120 1280
//! global N*4 N*3
//! local 32 8
//! out u16 N*N*12
//! in u16 N*N*12 4096
//! int N*4
//! int N*3
//! int 3
//! float 0.08
//! float 0.000001
//! tolerance 0.0001
kernel void k(global ushort *out, global const ushort *depth, int width, int height, int radius, float space_scale,
              float range_scale) {
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    if (p.x >= width || p.y >= height) return;
    const int centre = depth[p.y * width + p.x];
    if (centre == 0) {
        out[p.y * width + p.x] = 0;
        return;
    }
    float sum = 0.0f, total = 0.0f;
    for (int y = max(p.y - radius, 0); y <= min(p.y + radius, height - 1); y++) {
        for (int x = max(p.x - radius, 0); x <= min(p.x + radius, width - 1); x++) {
            const int value = depth[y * width + x];
            if (value == 0) continue;
            const float space = (x - p.x) * (x - p.x) + (y - p.y) * (y - p.y);
            const float range = (value - centre) * (value - centre);
            const float weight = exp(-(space * space_scale + range * range_scale));
            sum += value * weight;
            total += weight;
        }
    }
    out[p.y * width + p.x] = convert_ushort_sat_rte(sum / total);
}
