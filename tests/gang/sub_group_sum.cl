// A sub-group's sum is four shuffles with constant indices, and its result is one scalar.
// RUN: -t avx512 --std CL3.0 --gang 16x1 -s gang
// CHECK-NOT: permvar
// CHECK-COUNT-4: fadd <16 x float>
// CHECK-NOT: {{permvar|scatter}}
// CHECK: store {{float|i32}} %
kernel void k(global float *out, global const float *in) {
    float sum = sub_group_reduce_add(in[get_global_id(0)]);
    if (get_sub_group_local_id() == 0)
        out[get_global_id(0) / 16] = sum;
}
