/* Poses a mesh: each vertex and its normal move by a blend of four bones' matrices, in float4. */
//! size 655360 16777216
//! global N
//! out f32 N*8
//! in f32 N*8
//! in f32 N*4
//! in u8 N*4 60
//! in f32 960
typedef struct {
    float4 position, normal;
} vertex;

typedef struct {
    float4 columns[4];
} matrix;

float4 apply(const matrix *m, float4 v) {
    return m->columns[0] * v.x + m->columns[1] * v.y + m->columns[2] * v.z + m->columns[3] * v.w;
}

kernel void k(global vertex *posed, global const vertex *rest, global const float4 *weights,
              global const uchar4 *joints, global const matrix *bones) {
    const size_t i = get_global_id(0);
    const float4 w = weights[i];
    const uchar4 j = joints[i];
    matrix blend;
    for (int c = 0; c < 4; c++)
        blend.columns[c] = bones[j.x].columns[c] * w.x + bones[j.y].columns[c] * w.y + bones[j.z].columns[c] * w.z +
                           bones[j.w].columns[c] * w.w;
    posed[i].position = apply(&blend, (float4)(rest[i].position.xyz, 1.0f));
    posed[i].normal = normalize(apply(&blend, (float4)(rest[i].normal.xyz, 0.0f)));
}
