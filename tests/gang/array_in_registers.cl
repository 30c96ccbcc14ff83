// Short loops over a small private array are unrolled, also where a constant table gives the index. A long one is not.
// RUN: -l 64 -s scalar,flat
// CHECK: alloca
// CHECK: define
// CHECK-NOT: alloca
// CHECK: icmp {{.*}} {{499|500}}
constant int order[24] = {5, 3, 11, 0, 7, 9, 1, 10, 2, 8, 6, 4, 23, 12, 21, 14, 19, 16, 17, 18, 15, 20, 13, 22};

kernel void k(global uint *data) {
    uint state[24], last = 0;
    for (int i = 0; i < 24; i++)
        state[i] = data[get_global_id(0) + 64 * i];
    for (int round = 0; round < 500; round++)
        for (int i = 0; i < 24; i++) {
            last = (last ^ last >> 15) * 0x85ebca6b;
            last = (last ^ last >> 13) * 0xc2b2ae35;
            last = state[order[i]] = rotate(state[i], (uint)i) * 0x9e3779b9 + (last ^ last >> 7) + round;
        }
    data[get_global_id(0)] = last;
}
