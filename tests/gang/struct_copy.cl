// A struct that is only moved stays in wide moves, which a gang would have to transpose.
// RUN: -t avx512 -l 64 -s gang
// CHECK: load <16 x i32>
// CHECK-NOT: shufflevector
// CHECK: store <16 x i32>
typedef struct {
    int words[32];
} record;

kernel void k(global record *out, global const record *in, global const int *order) {
    out[get_global_id(0)] = in[order[get_global_id(0)]];
}
