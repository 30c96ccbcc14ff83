// Local atomics take no lock, and a row that updates one global counter does so once.
// RUN: -t avx512 -l 64 --gang 64x1 -s gang
// CHECK-NOT: atomicrmw
// CHECK: call {{.*}}@llvm.vector.reduce.add.v64i32
// CHECK-NEXT: atomicrmw add
// CHECK-NOT: atomicrmw
kernel void k(global int *total, global const uchar *in) {
    local int bins[64];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[get_global_id(0)] % 64]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(total, bins[get_local_id(0)]);
}
