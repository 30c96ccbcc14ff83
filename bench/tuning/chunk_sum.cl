/* Sums long chunks, each in a group of one work-item, as code written for CPUs does. */
//! size 64 2048
//! global N
//! local 1
//! out f32 N
//! in f32 N*65536
//! int 65536
kernel void k(global float *out, global const float *in, int length) {
    int g = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < length; i++) sum += in[g * length + i];
    out[g] = sum;
}
