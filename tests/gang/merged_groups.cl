// Groups of eight that share nothing run 64 work-items at a time, and their ids still add up to one plain access.
// RUN: -t avx512 -l 8 -s shape,gang
// CHECK: Chosen:
// CHECK-NEXT: 64 lanes along x
// CHECK-NOT: {{gather|scatter}}
// CHECK: store <64 x float>
// CHECK-NOT: {{gather|scatter}}
kernel void k(global float *a) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    a[i] = exp(a[i]);
}
