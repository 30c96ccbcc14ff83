// Each of these loops is short, but unrolling them all would give 32,768 copies of the body.
// RUN: -l 64 -s flat
// CHECK: alloca
// CHECK: fmul
// CHECK-NOT: fmul
kernel void k(global float *data) {
    float state[32];
    for (int i = 0; i < 32; i++)
        state[i] = data[get_global_id(0) + 64 * i];
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 32; j++)
            for (int k = 0; k < 32; k++)
                state[(i + j + k) % 32] = state[j] * state[k];
    data[get_global_id(0)] = state[0];
}
