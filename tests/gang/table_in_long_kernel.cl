// A thousand look-ups in a table of 1 KiB would take seconds to compile as picks, so plain code gathers.
// RUN: -l 64 -t avx512 --gang 16x1 -s gang
// CHECK-NOT: vpermi2var
// CHECK: masked.gather
// CHECK-NOT: vpermi2var
constant uint table[256] = {7, 200, 31, 99, 5};

#define FOUR(x) x x x x

kernel void k(global uint *data) {
    uint state = data[get_global_id(0)];
    FOUR(FOUR(FOUR(FOUR(FOUR(state = state * 5 + table[state >> 24];)))))
    data[get_global_id(0)] = state;
}
