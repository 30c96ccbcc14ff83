// Each lane loads four steps of its row at once. Only the last, odd steps gather.
// RUN: -t avx512 --gang 16x1 -s gang
// CHECK-COUNT-16: load <4 x i32>
kernel void k(global float *out, global const float *matrix, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += matrix[row * n + i];
    out[row] = sum;
}
