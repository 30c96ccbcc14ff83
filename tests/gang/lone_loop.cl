// A work-item that runs alone gets its loop vectorized.
// RUN: -t avx512 -l 1 --few-groups -s gang
// CHECK: fmul <16 x float>
kernel void k(global float *out, global const float *in, int count) {
    for (int i = 0; i < count; i++)
        out[i] = in[i] * 3;
}
