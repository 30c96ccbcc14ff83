// Vector types, structs and reversed indices move as whole registers.
// RUN: -t avx512 --gang 16x1 -s gang
// CHECK-NOT: {{gather|scatter}}
// CHECK: shufflevector
// CHECK-NOT: {{gather|scatter}}
typedef struct {
    float x, y, z;
} point;

kernel void k(global float4 *out, global const point *in, global const float *scale, int n) {
    int i = get_global_id(0);
    out[i] = (float4)(in[i].x, in[i].y, in[i].z, 1) * scale[n - i];
}
