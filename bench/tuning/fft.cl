/* Radix-2 Fourier transforms of 256 points in local memory, left in bit-reversed order. */
//! size 4096 262144
//! global N*128
//! local 128
//! out f32 N*512
//! in f32 N*512
kernel void k(global float2 *out, global const float2 *in) {
    local float2 points[256];
    int l = get_local_id(0), base = get_group_id(0) * 256;
    points[l] = in[base + l];
    points[l + 128] = in[base + l + 128];
    for (int span = 128; span > 0; span >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int j = l & (span - 1), i = ((l - j) << 1) + j;
        float2 u = points[i], v = points[i + span], d = u - v;
        float angle = -3.14159265f * j / span, c = cos(angle), s = sin(angle);
        points[i] = u + v;
        points[i + span] = (float2)(d.x * c - d.y * s, d.x * s + d.y * c);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + l] = points[l];
    out[base + l + 128] = points[l + 128];
}
