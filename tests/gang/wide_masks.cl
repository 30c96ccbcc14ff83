// Without mask registers, a divergent loop carries its mask in 32-bit lanes.
// RUN: -t avx2 --gang 16x1 -s gang
// CHECK-NOT: phi <16 x i1>
// CHECK: sext <16 x i1> {{.*}} to <16 x i32>
// CHECK-NOT: phi <16 x i1>
kernel void k(global float *a) {
    float x = a[get_global_id(0)];
    while (x < 100)
        x = x * x + 1;
    a[get_global_id(0)] = x;
}
