// Local memory needs no lock, and a global maximum takes one only if it would change.
// RUN: -t avx512 -s gang
// CHECK-NOT: {{cmpxchg|atomicrmw}}
// CHECK: load atomic
// CHECK: atomicrmw max
// CHECK-NOT: {{cmpxchg|atomicrmw xchg}}
kernel void k(global int *keys, local int *table) {
    int key = keys[get_global_id(0)];
    atomic_max(&keys[key], atomic_cmpxchg(&table[key], 0, key) + atomic_xchg(&table[key + 1], key));
}
