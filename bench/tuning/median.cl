/* A 5 x 5 median filter, by insertion sort in a private array. */
//! size 512 4096
//! global N N
//! local 16 16
//! out f32 N*N
//! in f32 N*N
//! int N
kernel void k(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float window[25];
    int count = 0;
    for (int j = -2; j < 3; j++)
        for (int i = -2; i < 3; i++) {
            float value = in[clamp(y + j, 0, n - 1) * n + clamp(x + i, 0, n - 1)];
            int place = count++;
            while (place > 0 && window[place - 1] > value) {
                window[place] = window[place - 1];
                place--;
            }
            window[place] = value;
        }
    out[y * n + x] = window[12];
}
