// The same index in every lane of a private array is one contiguous access.
// RUN: -t avx512 --gang 32x1 -s gang
// CHECK-NOT: {{gather|scatter|alloca}}
// CHECK: store <32 x i32>
// CHECK-NOT: {{gather|scatter|alloca}}
kernel void k(global int *a, int n) {
    int history[100];
    for (int i = 0; i < n; i++)
        history[i] = a[get_global_id(0)] * i;
    a[get_global_id(0)] = history[n / 2];
}
