// A kernel that fills the registers with its own vectors keeps them, however long it is.
// RUN: -t avx512 --local 1 -s gang
// CHECK-NOT: fshl.i32
// CHECK-COUNT-40: call <16 x i32> @llvm.fshl.v16i32
kernel void k(global uint16 *data) {
    uint16 a = data[2 * get_global_id(0)], b = data[2 * get_global_id(0) + 1];
#pragma unroll
    for (int i = 0; i < 40; i++)
        b += a = rotate(a, (uint16)7) ^ b;
    data[2 * get_global_id(0)] = b;
}
