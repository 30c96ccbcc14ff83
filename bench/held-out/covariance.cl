/* The covariance matrix of columns of doubles. Each work-item sums one row of the triangle in global memory. */
//! size 320 2048
//! global N
//! local 32
//! out f64 N*N
//! in f64 N*256
//! in f64 N
//! int N
//! int 256
kernel void k(global double *covariance, global double *data, global double *mean, int m, int n) {
    int a = get_global_id(0);
    if (a < m) {
        for (int b = a; b < m; b++) {
            covariance[a * m + b] = 0.0;
            for (int i = 0; i < n; i++)
                covariance[a * m + b] += (data[i * m + a] - mean[a]) * (data[i * m + b] - mean[b]);
            covariance[a * m + b] /= n - 1;
            covariance[b * m + a] = covariance[a * m + b];
        }
    }
}
