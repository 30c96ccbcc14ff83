/* The seven-point Laplacian of a cube of doubles, with zero outside. */
//! size 128 384
//! global N N N
//! local 8 4 4
//! out f64 N*N*N
//! in f64 N*N*N
//! int N
#define AT(i, j, k) in[((k) * n + (j)) * n + (i)]

kernel void k(global double *out, global const double *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    double sum = -6 * AT(x, y, z);
    sum += x > 0 ? AT(x - 1, y, z) : 0;
    sum += x < n - 1 ? AT(x + 1, y, z) : 0;
    sum += y > 0 ? AT(x, y - 1, z) : 0;
    sum += y < n - 1 ? AT(x, y + 1, z) : 0;
    sum += z > 0 ? AT(x, y, z - 1) : 0;
    sum += z < n - 1 ? AT(x, y, z + 1) : 0;
    out[(z * n + y) * n + x] = sum;
}
