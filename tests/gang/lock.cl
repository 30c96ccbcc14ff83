// Lanes in step would wait for each other's lock for ever.
// RUN: -t avx512 --gang 64x1 -s shape
// CHECK: 1 lane {{.*}}along x
// CHECK-NEXT: waits for a lock
kernel void k(global int *lock, global volatile int *count) {
    while (atomic_cmpxchg(lock, 0, 1)) {
    }
    ++*count;
    atomic_xchg(lock, 0);
}
