// In a buffer of over 2 GiB an unsigned index may wrap between two lanes, so the plain load has a gather beside it.
// RUN: -t avx512 --gang 16x1 --large-buffers -s gang
// CHECK-DAG: load <16 x float>
// CHECK-DAG: call {{.*}}@llvm.masked.gather.v16f32
kernel void k(global float *out, global const float *in, uint shift) {
    out[get_global_id(0)] = in[(uint)get_global_id(0) + shift];
}
