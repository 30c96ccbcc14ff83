// A stride of 2^32 bytes is not a stride of zero: the lanes that are on may have another address than the first.
// RUN: -t avx512 -l 16 --gang 16x1 -s gang
// CHECK: call {{.*}}@llvm.masked.gather.v16i32
kernel void k(global uint *out, global const uint *in, uint start) {
    uint index = ((uint)get_local_id(0) << 30) + start;
    if (index < 100)
        out[get_global_id(0)] = in[index];
}
