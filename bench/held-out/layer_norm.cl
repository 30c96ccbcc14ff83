/* Normalizes rows and applies GELU. Each sub-group takes whole rows, so its size does not change the result. */
//! size 4096 131072
//! options -cl-std=CL3.0
//! global N*8
//! local 64
//! out f32 N*768
//! in f32 N*768
//! in f32 768
//! in f32 768
//! int N
//! int 768
//! float 0.00001
kernel void k(global float *out, global const float *in, global const float *gamma, global const float *beta, int rows,
              int width, float epsilon) {
    const int lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    const int first = get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
    for (int row = first; row < rows; row += get_num_groups(0) * get_num_sub_groups()) {
        global const float *x = in + (size_t)row * width;
        float sum = 0.0f, squares = 0.0f;
        for (int i = lane; i < width; i += lanes) sum += x[i];
        const float mean = sub_group_reduce_add(sum) / width;
        for (int i = lane; i < width; i += lanes) squares += (x[i] - mean) * (x[i] - mean);
        const float scale = rsqrt(sub_group_reduce_add(squares) / width + epsilon);
        for (int i = lane; i < width; i += lanes) {
            const float y = (x[i] - mean) * scale * gamma[i] + beta[i];
            out[(size_t)row * width + i] = 0.5f * y * (1.0f + tanh(0.7978846f * (y + 0.044715f * y * y * y)));
        }
    }
}
