// A gang of one asks for a later row ahead of each walk, once for each array.
// RUN: -l 64 --gang 1x1 -s gang
// CHECK-COUNT-2: call void @llvm.prefetch
// CHECK-NOT: call void @llvm.prefetch
kernel void k(global float *out, global const int *lengths, global const float *in) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < lengths[row]; i++)
        sum += in[row * 40 + i] * in[row * 40 + i + 2];
    out[row] = sum;
}
