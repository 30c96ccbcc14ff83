/* sealevel run examples/saxpy.cl --global 8 float=fill:1 float=range float=0.5 */
kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
