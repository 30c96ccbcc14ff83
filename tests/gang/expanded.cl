// LLVM would do these lane by lane.
// RUN: -t avx512 -s gang
// CHECK-NOT: mul {{.*}}i128
// CHECK: fcmp {{[a-z]+}} <{{[0-9]+}} x float>
// CHECK-NOT: mul {{.*}}i128
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global long *longs, global half *halves, half least) {
    size_t i = get_global_id(0);
    longs[i] = mul_hi(longs[i], longs[i] + 5);
    halves[i] = fmax(halves[i], least);
}
