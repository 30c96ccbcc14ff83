/* Each kernel reaches one limit of a device. limits.c knows the work that an item does in a round. */

/* A store to a line that was just read costs no further read, so this is the most that memory gives. */
kernel void memory(global float4 *data, uint rounds) {
    data[get_global_id(0)] += (float)rounds;
}

/* Reads within 16 KiB over and over. The step is one that no compiler knows, or rounds would share their loads. */
kernel void cache(global float *data, uint rounds) {
    uint step = as_uint(data[0]);
    float a = 0, b = 0;
    for (uint round = 0; round < rounds; round++) {
        global const float *row = data + round * step / 64 % 32 * 64 + get_local_id(0);
        a += (row[0] + row[256]) + (row[512] + row[768]);
        b += (row[1024] + row[1280]) + (row[1536] + row[1792]);
    }
    data[4096 + get_global_id(0)] = a + b;
}

/* Four chains of eight multiplications and additions. */
#define ARITHMETIC(name, type)                                                                                         \
    kernel void name(global type *data, uint rounds) {                                                                 \
        type a = get_local_id(0), b = a + 1, c = a + 2, d = a + 3, factor = 0.5f, term = rounds;                       \
        for (uint round = 0; round < rounds; round++) {                                                                \
            _Pragma("unroll") for (int i = 0; i < 8; i++) {                                                            \
                a = a * factor + term;                                                                                 \
                b = b * factor + term;                                                                                 \
                c = c * factor + term;                                                                                 \
                d = d * factor + term;                                                                                 \
            }                                                                                                          \
        }                                                                                                              \
        data[get_global_id(0)] = a + b + c + d;                                                                        \
    }

ARITHMETIC(floats, float)
ARITHMETIC(doubles, double)
