typedef struct { int low, high; } range;
constant int weights[2] = {3, 5};

int weigh(int value, range limits) {
    int weighed = value * weights[value & 1];
    return clamp(weighed, limits.low, limits.high);
}

kernel void sums(global int *out, int bias) {
    local int tile[8];
    int lane = get_local_id(0);
    range limits = {0, 100};
    float4 spread = (float4)(lane, 0.5f, 2, 3);
    tile[lane] = weigh(get_global_id(0) + bias, limits);
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = spread.y;
    for (int i = 0; i <= lane; i++)
        total += tile[i];
    out[get_global_id(0)] = total;
}
