/* Solves tridiagonal systems of doubles by parallel cyclic reduction, one system in each group. */
//! size 2048 131072
//! global N*127
//! local 127
//! out f64 N*127
//! in f64 N*127
//! in f64 N*127
//! in f64 N*127
//! in f64 N*127
//! scratch 127*4*8
//! double 2.5
kernel void k(global double *x, global const double *lower, global const double *diagonal, global const double *upper,
              global const double *right, local double *shared, double shift) {
    const int i = get_local_id(0), n = get_local_size(0), at = get_group_id(0) * n + i;
    local double *a = shared, *b = a + n, *c = b + n, *d = c + n;
    a[i] = i > 0 ? lower[at] : 0.0;
    b[i] = diagonal[at] + shift;
    c[i] = i < n - 1 ? upper[at] : 0.0;
    d[i] = right[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < n; stride <<= 1) {
        double new_a = 0.0, new_b = b[i], new_c = 0.0, new_d = d[i];
        if (i - stride >= 0) {
            double factor = a[i] / b[i - stride];
            new_a = -a[i - stride] * factor;
            new_b -= c[i - stride] * factor;
            new_d -= d[i - stride] * factor;
        }
        if (i + stride < n) {
            double factor = c[i] / b[i + stride];
            new_c = -c[i + stride] * factor;
            new_b -= a[i + stride] * factor;
            new_d -= d[i + stride] * factor;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = new_a;
        b[i] = new_b;
        c[i] = new_c;
        d[i] = new_d;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[at] = d[i] / b[i];
}
