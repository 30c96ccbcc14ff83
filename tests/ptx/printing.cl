kernel void print(global float4 *data, local int *near) {
    size_t i = get_global_id(0);
    if (printf("%s %v4hlf %p %hhd\n", i ? "some" : "none", data[i], near, (char)i))
        data[i] = 0;
}
