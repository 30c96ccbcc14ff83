// The common maths functions run at vector width, with no call.
// RUN: -t avx2 -s assembly
// CHECK-NOT: call
// CHECK: vfmadd{{.*}}ps{{.*}}ymm
// CHECK-NOT: call
kernel void k(global float *a) {
    float x = a[get_global_id(0)];
    a[get_global_id(0)] = exp(x) + log(x) + sin(x) + pow(x, 1.7f) + tanh(x) + atan(x);
}
