// A branch on which all work-items agree needs no mask.
// RUN: -t avx512 --gang 64x1 -s gang
// CHECK-NOT: x i1>
// CHECK: store <64 x i32>
// CHECK-NOT: x i1>
kernel void k(global int *a, global int *b, int n) {
    size_t i = get_global_id(0);
    for (int round = 0; round < n; round++) {
        if (round & 1)
            a[i] += round;
        else
            b[i] -= a[i];
    }
}
