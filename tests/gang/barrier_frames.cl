// Only the value that outlives the barrier is saved: ids and addresses are computed again.
// RUN: -t avx512 -l 256 --gang 32x1 -s gang
// CHECK-COUNT-3: store <32 x
// CHECK-NOT: store <32 x
kernel void k(global int *a) {
    local int tile[256];
    int item = get_local_id(0), mine = a[get_global_id(0)];
    tile[item] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = mine * item + tile[255 - item];
}
