/* Kernels whose work-items are hard to deal out to a GPU's threads. Each must give what its unoptimised build gives,
 * for ranges that tiles fill and for ranges that they stick out of. */
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

#define CL(...) #__VA_ARGS__

enum { SIDE = 16, MOST_GROUPS = 32, WORDS = SIDE * MOST_GROUPS * SIDE * MOST_GROUPS + 64 };

static const char frame[] =
    "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
    "kernel void k(global uint *out, global const uint *in, local uint *given, int n) {"
    "    local uint one[256], two[256];"
    "    int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);"
    "    int gx = get_group_id(0), gy = get_group_id(1), l = ly * 16 + lx, at = y * get_global_size(0) + x;"
    "    %s"
    "}";

static const char *const bodies[] = {
    CL(out[at] = lx + 16 * ly + 256 * gx + 65536 * gy;),
    CL(if (x > 0 && y > 2 && x < n - 3 && y < n) out[at] = in[at - 1] + in[at + 1] + in[at - n];),
    CL(if (in[at] & 1) {
        if (x % 5)
            out[at] = 7 / (in[at] & 3);
    } else if (y < n) out[at] = in[y];),
    CL(uint v = in[at] | 1, steps = 0; for (; v & 0x1f0 && steps < 40; steps++) v = v * 5 + in[steps + y];
       out[at] = v + steps;),
    CL(if (x >= n) return; uint sum = 0; for (int i = 0; i < n; i++) sum += in[y * n + i] * in[i * n + x];
       out[at] = sum;),
    CL(atomic_add(out + gx % 3, 1); if (x < n) atomic_add(out + 3, y);),
    CL(uint own[12]; for (int i = 0; i < 12; i++) own[i] = in[at + i]; own[in[at] % 12] = x;
       out[at] = own[in[at + 1] % 12] + own[3];),
    CL(uint own[200]; for (int i = 0; i < 200; i++) own[i] = i * x + y; out[at] = own[in[at] % 200];),
    CL(out[at] = as_uint(convert_char4_sat(convert_float4(as_short4((uint2)(in[at], x))) * 0.01f));),
    /* Tiles that groups of one row or one column fill alike. */
    CL(uint sum = 0; for (int t = 0; t < 64; t += 16) {
        one[l] = in[y * 64 + t + lx], two[l] = in[(t + ly) * n + x];
        SYNC;
        for (int i = 0; i < 16; i++)
            sum += one[ly * 16 + i] * two[i * 16 + lx];
        SYNC;
    } out[at] = sum;),
    CL(one[l] = in[l]; SYNC; if (gx == 3 && l < 9) one[l] = 5; SYNC; out[at] = one[255 - l];),
    CL(one[l] = l; SYNC; two[l] = one[in[at] % 256]; SYNC; one[l] = two[255 - l]; SYNC; out[at] = one[l ^ 1];),
    CL(local uint *p = gy & 1 ? one : two; one[l] = two[l] = 1; p[l] = 9; SYNC; out[at] = one[255 - l];),
    CL(one[l] = 0; SYNC; atomic_inc(one + lx); SYNC; out[at] = one[ly];),
    CL(given[l] = in[at]; for (int step = 128; step; step /= 2) {
        SYNC;
        if (l < step)
            given[l] += given[l + step];
    } if (!l) out[at] = given[0];),
    CL(if (x >= n || y >= n) return; one[l] = at; SYNC; out[at] = one[l & ~0x11];),
    CL(one[l] = at; for (int i = 0; i < (gx + gy) % 3; i++) {
        SYNC;
        uint next = one[(l + 1) % 256];
        SYNC;
        one[l] += next;
    } SYNC;
       out[at] = one[255 - l];),
    CL(if ((gx ^ gy) & 1) return; one[l] = in[at]; SYNC; out[at] = one[255 - l];),
    CL(out[at] = work_group_scan_inclusive_add(in[at]) + work_group_any(gx == 2);),
};

static void run(sl_test *test, ze_kernel_handle_t kernel, uint32_t *out, const uint32_t *in, sl_dim groups) {
    int32_t n = (int32_t)(SL_MIN(groups.x, groups.y) * SIDE - (groups.x % 2 ? 5 : 0));
    memset(out, 0, (WORDS - 1) * sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(in), SL_LOCAL(1024), SL_ARG(n));
    sl_test_launch(test, kernel, (sl_dim){groups.x * SIDE, groups.y * SIDE, 1}, (sl_dim){SIDE, SIDE, 1});
}

static void check(sl_test *test, const char *body) {
    static const sl_dim ranges[] = {{MOST_GROUPS, MOST_GROUPS, 1}, {MOST_GROUPS - 3, MOST_GROUPS - 1, 1}};
    char source[1024];
    (void)snprintf(source, sizeof source, frame, body);
    sl_span program = sl_test_spirv(test, source, &(sl_producer_options){SL_BITCODE, "-cl-std=CL2.0"});
    ze_kernel_handle_t plain = sl_test_kernel(test, sl_test_module(test, program, "-ze-opt-disable"), "k");
    ze_kernel_handle_t hot = sl_test_kernel(test, sl_test_module(test, program, NULL), "k");
    uint32_t *in = sl_test_alloc(test, sizeof(uint32_t[WORDS])),
             *expected = sl_test_alloc(test, sizeof(uint32_t[WORDS]));
    uint32_t *found = sl_test_alloc(test, sizeof(uint32_t[WORDS]));
    for (uint32_t i = 0; i < WORDS; i++)
        in[i] = i * 2654435761U >> 3;
    for (size_t i = 0; i < SL_COUNT(ranges); i++) { /* The second range also has pointers that are not aligned. */
        run(test, plain, expected, in + i, ranges[i]);
        run(test, hot, found + i, in + i, ranges[i]);
        if (memcmp(expected, found + i, sizeof(uint32_t[WORDS - 1])) != 0)
            fail_msg("%ux%u groups differ for: %s", ranges[i].x, ranges[i].y, body);
    }
    sl_test_clear(test);
}

static void every_form_gives_one_result(void **state) {
    for (size_t i = 0; i < SL_COUNT(bodies); i++)
        check(*state, bodies[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(every_form_gives_one_result)};
    return SL_TEST_MAIN(tests);
}
