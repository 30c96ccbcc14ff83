// A clamped index is tested, and loads contiguously wherever the clamp does not bite.
// RUN: -t avx512 --gang 32x1 -s gang
// CHECK-DAG: load <32 x float>
// CHECK-DAG: call {{.*}}@llvm.masked.gather.v32f32
kernel void k(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    out[i] = in[clamp(i - 1, 0, n - 1)];
}
