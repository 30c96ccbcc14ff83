/* Moves particles, kept as an array of structs, one step under gravity, and bounces them off a floor. */
//! size 262144 33554432
//! global N
//! out f32 N*7
//! in f32 N*7
typedef struct {
    float x, y, z, vx, vy, vz, mass;
} particle;

kernel void k(global particle *out, global const particle *in) {
    int i = get_global_id(0);
    particle p = in[i];
    p.vy -= 0.1f / (p.mass + 1);
    p.x += p.vx * 0.1f;
    p.y += p.vy * 0.1f;
    p.z += p.vz * 0.1f;
    if (p.y < 0.2f) {
        p.y = 0.2f;
        p.vy = -p.vy;
    }
    out[i] = p;
}
