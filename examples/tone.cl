/* Each work-item makes one sample of a tone, as a sum of harmonics. `sine` holds one period.
 * docs/profiling.md leads from the first kernel to the second. */
enum { PERIOD = 4096, PITCH = 41, HARMONICS = 64 };

kernel void look_up(global float *samples, global const float *sine) {
    uint phase = get_global_id(0) * PITCH;
    float sum = 0;
    for (uint h = 1; h <= HARMONICS; h++)
        sum = sum * 0.9f + sine[h * phase % PERIOD];
    samples[get_global_id(0)] = sum;
}

/* sin((h + 1) t) = 2 cos(t) sin(h t) - sin((h - 1) t) */
kernel void recur(global float *samples, global const float *sine) {
    uint phase = get_global_id(0) * PITCH;
    float twice_cosine = 2 * sine[(phase + PERIOD / 4) % PERIOD];
    float sum = 0, last = 0, now = sine[phase % PERIOD];
    for (uint h = 1; h <= HARMONICS; h++) {
        sum = sum * 0.9f + now;
        float next = twice_cosine * now - last;
        last = now;
        now = next;
    }
    samples[get_global_id(0)] = sum;
}
