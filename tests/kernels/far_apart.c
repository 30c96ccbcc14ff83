/* Accesses whose lanes lie far apart: records that are looked up by an index, rows that each work-item walks along,
 * and butterflies. The buffers end at a page that may not be touched. */
#include "kernels/builds.h"

#include <stdio.h>
#include <string.h>

enum { ITEMS = 200, GROUP = 100 };

static const struct {
    const char *type;
    size_t bytes;
    unsigned count, used; /* Of a record's elements; the second has a bit for each. */
} records[] = {{"uchar", 1, 3, 0x7},  {"uchar", 1, 16, 0xffff}, {"ushort", 2, 9, 0x1ef}, {"float", 4, 2, 0x3},
               {"float", 4, 7, 0x7f}, {"uint", 4, 16, 0xf0b5},  {"ulong", 8, 5, 0x1f}};

static uint8_t *new_bytes(sl_test *test, size_t size, bool mapped) {
    uint8_t *bytes = alloc_at_page_end(test, size, mapped);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i * 151 + i / 251) & 0xbf; /* No NaN. */
    return bytes;
}

static ze_kernel_handle_t build_mover(sl_test *test, size_t kind) {
    char source[2048], *end = source;
    end +=
        sprintf(end,
                "typedef %s element; kernel void k(global element *out, global const element *in, global int *index) {"
                "int from = index[get_global_id(0)], to = %d - from, n = %u; if (from < 0) return;",
                records[kind].type, ITEMS - 1, records[kind].count);
    for (unsigned stores = 0; stores < 2; stores++)
        for (unsigned i = 0; i < records[kind].count; i++)
            if (records[kind].used >> i & 1)
                end += stores ? sprintf(end, "out[to * n + %u] = e%u;", i, i)
                              : sprintf(end, "element e%u = in[from * n + %u];", i, i);
    (void)stpcpy(end, "}");
    return build_kernel(test, source);
}

static void records_by_index(void **state) {
    for (size_t kind = 0; kind < SL_COUNT(records); kind++) {
        size_t bytes = records[kind].bytes, size = bytes * records[kind].count;
        uint8_t *in = new_bytes(*state, ITEMS * size, kind % 2), *out = alloc_at_page_end(*state, ITEMS * size, false);
        uint8_t *expected = sl_test_alloc(*state, ITEMS * size);
        int32_t *index = sl_test_alloc(*state, ITEMS * sizeof *index);
        for (int32_t item = 0; item < ITEMS; item++) {
            int32_t from = index[item] = item > 64 && item % 7 == 3 ? INT32_MIN : (item * 37 + ITEMS - 1) % ITEMS;
            for (unsigned i = 0; from >= 0 && i < records[kind].count; i++)
                if (records[kind].used >> i & 1)
                    memcpy(expected + (ITEMS - 1 - from) * size + i * bytes, in + from * size + i * bytes, bytes);
        }
        ze_kernel_handle_t kernel = build_mover(*state, kind);
        RUN(*state, kernel, ITEMS, GROUP, SL_ARG(out), SL_ARG(in), SL_ARG(index));
        assert_memory_equal(out, expected, ITEMS * size);
    }
}

static void walks_of_any_length(void **state) {
    ze_kernel_handle_t kernel = build_kernel(*state, CL(kernel void k(global uint * out, global const uchar *bytes,
                                                                      global const uint *words, int width, int ragged) {
        int row = get_global_id(0), length = width - row % ragged;
        uint hash = 0;
        for (int i = 0; i < length; i++)
            hash = hash * 31 + bytes[row * width + i];
        for (int i = length - 1; i >= 0; i--)
            hash = hash * 17 + words[row * width + i];
        out[row] = hash;
    }));
    uint32_t *out = sl_test_alloc(*state, ITEMS * sizeof *out);
    for (int32_t width = 1; width < 40; width += 6) {
        int32_t ragged = width % 4 == 1 ? 1 : width;
        uint8_t *bytes = new_bytes(*state, (size_t)ITEMS * width, false);
        uint32_t *words = (uint32_t *)new_bytes(*state, sizeof *words * ITEMS * width, false);
        RUN(*state, kernel, ITEMS, GROUP, SL_ARG(out), SL_ARG(bytes), SL_ARG(words), SL_ARG(width), SL_ARG(ragged));
        for (int32_t row = 0; row < ITEMS; row++) {
            uint32_t hash = 0;
            for (int32_t i = 0; i < width - row % ragged; i++)
                hash = hash * 31 + bytes[row * width + i];
            for (int32_t i = width - row % ragged; i-- > 0;)
                hash = hash * 17 + words[row * width + i];
            assert_int_equal(out[row], hash);
        }
    }
}

/* The Walsh-Hadamard transform, whose result i is the sum of all inputs j with the sign of the parity of i & j. */
static void butterflies(void **state) {
    enum { POINTS = 128 };
    ze_kernel_handle_t kernel = build_kernel(*state, CL(kernel void k(global int *data) {
        local int points[128];
        int id = get_local_id(0);
        points[id] = data[id];
        points[id + 64] = data[id + 64];
        for (int span = 1; span < 128; span *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int low = 2 * id - (id & (span - 1)), a = points[low], b = points[low + span];
            points[low] = a + b;
            points[low + span] = a - b;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        data[id] = points[id];
        data[id + 64] = points[id + 64];
    }));
    int32_t *data = sl_test_alloc(*state, POINTS * sizeof *data);
    for (int32_t i = 0; i < POINTS; i++)
        data[i] = i * i % 97;
    RUN(*state, kernel, POINTS / 2, POINTS / 2, SL_ARG(data));
    for (int32_t i = 0; i < POINTS; i++) {
        int32_t sum = 0;
        for (int32_t j = 0; j < POINTS; j++)
            sum += (__builtin_parity(i & j) ? -1 : 1) * (j * j % 97);
        assert_int_equal(data[i], sum);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(records_by_index), SL_TEST(walks_of_any_length), SL_TEST(butterflies)};
    return KERNEL_TESTS_MAIN(tests);
}
