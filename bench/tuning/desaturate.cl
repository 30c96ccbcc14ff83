/* Fades and brightens RGBA pixels of four bytes. */
//! size 2097152 67108864
//! global N
//! out u8 N*4
//! in u8 N*4
//! tolerance 0.01
kernel void k(global uchar4 *out, global const uchar4 *in) {
    size_t i = get_global_id(0);
    float4 pixel = convert_float4(in[i]);
    float grey = dot(pixel.xyz, (float3)(0.3f, 0.59f, 0.11f));
    out[i] = convert_uchar4_sat(mix(pixel, (float4)grey, 0.3f) * 1.1f);
}
