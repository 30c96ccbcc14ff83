/* Makes a sky image from an interferometer's samples by a direct Fourier sum, with a tapered weight. */
//! size 100 2000
//! global N N
//! local 10 10
//! out f32 N*N*2
//! in f32 2560
//! int 512
//! float 0.5
typedef struct {
    float u, v, w, real, imaginary;
} sample;

kernel void k(global float2 *sky, global const sample *samples, int count, float field) {
    int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
    float l = field * (x - size / 2) / size, m = field * (y - size / 2) / size;
    float n = sqrt(1.0f - l * l - m * m) - 1.0f;
    float2 sum = (float2)(0.0f, 0.0f);
    for (int i = 0; i < count; i++) {
        sample s = samples[i];
        float phase = 2.0f * M_PI_F * 20.0f * (s.u * l + s.v * m + s.w * n);
        float taper = exp(-hypot(s.u, s.v));
        float cosine, sine = sincos(phase, &cosine);
        sum.x += taper * (s.real * cosine - s.imaginary * sine);
        sum.y += taper * (s.real * sine + s.imaginary * cosine);
    }
    sky[y * size + x] = sum / count;
}
