// Lanes pick from a small table in registers.
// RUN: -t avx512 -l 64 --gang 16x1 -s gang
// CHECK-NOT: gather
// CHECK: call {{.*}}@llvm.x86.avx512.vpermi2var.d.512
// CHECK-NOT: gather
constant float weights[20] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4};

kernel void k(global float *out, global const int *kinds) {
    out[get_global_id(0)] = weights[kinds[get_global_id(0)]];
}
