// Rows share the load of b, lanes share each load of a, and the bounds check leaves no mask in the loop.
// RUN: -t avx512 -l 16,16 --gang 32x2 -s gang
// CHECK: phi <32 x float>
// CHECK-NEXT: phi <32 x float>
// CHECK-NOT: llvm.masked
// CHECK-COUNT-2: load float
// CHECK-NOT: llvm.masked
// CHECK: load <32 x float>
// CHECK-NOT: load
// CHECK-COUNT-2: call <32 x float> @llvm.fma
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n)
        return;
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[row * n + i] * b[i * n + column];
    c[row * n + column] = sum;
}
