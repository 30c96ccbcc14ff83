// A pixel of four bytes moves as one word, a row of them as one vector, and nothing is left of the other formats.
// RUN: -t avx512 --gang 16x1 --local 16,4 -s gang
// CHECK-NOT: x i8>
// CHECK: load <16 x i32>
// CHECK-NOT: x half>
// CHECK: store{{.*}}<16 x i32>
// CHECK-NOT: image_
kernel void k(read_only image2d_t from, write_only image2d_t to) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 0.5f * read_imagef(from, edge, at + 1));
}
