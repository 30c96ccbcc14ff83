/* Softened Lennard-Jones forces in double precision, over lists of neighbours, with a cutoff. */
//! size 24576 1572864
//! global N
//! local 128
//! out f64 N*4
//! in f64 N*4
//! in u32 N*96 N
//! int 96
//! double 0.6
//! double 1.5
//! double 2.0
//! int N
kernel void k(global double4 *force, global const double4 *position, global const int *neighbours, const int count,
              const double cutoff2, const double lj1, const double lj2, const int atoms) {
    uint i = get_global_id(0);
    double4 own = position[i];
    double4 f = (double4)(0.0);
    for (int j = 0; j < count; j++) {
        double4 other = position[neighbours[j * atoms + i]];
        double dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff2) {
            double r2inv = 1.0 / (r2 + 0.5);
            double r6inv = r2inv * r2inv * r2inv;
            double strength = r2inv * r6inv * (lj1 * r6inv - lj2);
            f.x += dx * strength;
            f.y += dy * strength;
            f.z += dz * strength;
        }
    }
    force[i] = f;
}
