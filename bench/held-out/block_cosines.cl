/* The 8 x 8 cosine transform of JPEG, in float8 rows, scaled by a table. A group of eight makes one block. */
//! size 2048 16384
//! global N/8 N
//! local 1 8
//! out f32 N*N
//! in u8 N*N
//! in f32 64
//! int N
#define C1 0.490393f
#define C2 0.461940f
#define C3 0.415735f
#define C4 0.353553f
#define C5 0.277785f
#define C6 0.191342f
#define C7 0.097545f

float8 transform(float8 v) {
    float4 sums = v.lo + v.s7654, differences = v.lo - v.s7654;
    float8 out;
    out.s0 = dot(sums, (float4)(C4));
    out.s2 = dot(sums, (float4)(C2, C6, -C6, -C2));
    out.s4 = dot(sums, (float4)(C4, -C4, -C4, C4));
    out.s6 = dot(sums, (float4)(C6, -C2, C2, -C6));
    out.s1 = dot(differences, (float4)(C1, C3, C5, C7));
    out.s3 = dot(differences, (float4)(C3, -C7, -C1, -C5));
    out.s5 = dot(differences, (float4)(C5, -C1, C7, C3));
    out.s7 = dot(differences, (float4)(C7, -C5, C3, -C1));
    return out;
}

kernel void k(global float *out, global const uchar *image, constant float8 *scales, uint width) {
    local float block[64];
    const uint line = get_local_id(1);
    const size_t start = get_global_id(1) * width + get_global_id(0) * 8;
    vstore8(transform(convert_float8(vload8(0, image + start)) - 128.0f), line, block);
    barrier(CLK_LOCAL_MEM_FENCE);
    local const float *c = block + line;
    float8 column = (float8)(c[0], c[8], c[16], c[24], c[32], c[40], c[48], c[56]);
    vstore8(transform(column) * scales[line], 0, out + start);
}
