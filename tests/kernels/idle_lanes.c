/* What would fault in a lane that is switched off, or that the program does not care about, must not fault. */
#include "kernels/builds.h"

#include <signal.h>
#include <stdio.h>

enum { ITEMS = 192, GROUP = 64 };

/* Operands arrive as longs. Item i divides if flags[i] is set; `d` is a divisor that all items share. */
#define DIVISION_SOURCE                                                                                                \
    CL(kernel void k(global long *a, global long *b, global int *flags, global long *out, long d) {                    \
        size_t i = get_global_id(0);                                                                                   \
        T left = a[i], right = b[i];                                                                                   \
        if (flags[i]) {                                                                                                \
            out[4 * i] = (T)(left / right);                                                                            \
            out[4 * i + 1] = (T)((T)a[i] % (T)b[i]);                                                                   \
        }                                                                                                              \
        if (flags[i] > 1) {                                                                                            \
            out[4 * i + 2] = (T)(left / (T)d);                                                                         \
            out[4 * i + 3] = (T)((T)a[0] % (T)d);                                                                      \
        }                                                                                                              \
    })

static void check_division(sl_test *test, const char *type, int64_t lowest) {
    char source[1024];
    snprintf(source, sizeof source, "typedef %s T; %s", type, DIVISION_SOURCE);
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int64_t *a = sl_test_alloc(test, ITEMS * sizeof *a), *b = sl_test_alloc(test, ITEMS * sizeof *b);
    int *flags = sl_test_alloc(test, ITEMS * sizeof *flags);
    for (int64_t d = -1; d <= 1; d++) {
        int64_t *out = sl_test_alloc(test, 4 * ITEMS * sizeof *out);
        for (int i = 0; i < ITEMS; i++) {
            a[i] = i % 5 == 0 ? lowest : i % 100;
            b[i] = i % 5 == 0 ? -1 : i % 7;
            flags[i] = i < GROUP ? i % 5 && b[i] : i % 3; /* The first group has bad operands only in idle lanes. */
        }
        RUN(test, kernel, ITEMS, GROUP, SL_ARG(a), SL_ARG(b), SL_ARG(flags), SL_ARG(out), SL_ARG(d));
        for (int i = 0; i < ITEMS; i++) {
            if (!flags[i] || b[i] > 0) {
                assert_int_equal(out[4 * i], flags[i] ? a[i] / b[i] : 0);
                assert_int_equal(out[4 * i + 1], flags[i] ? a[i] % b[i] : 0);
            }
            if (flags[i] < 2 || d == 1)
                assert_int_equal(out[4 * i + 2], flags[i] < 2 ? 0 : a[i]);
        }
    }
}

/* The default action ends the process, so no handler can be what saves it. */
static void division_never_traps(void **state) {
    assert_true(signal(SIGFPE, SIG_DFL) != SIG_ERR);
    check_division(*state, "char", INT8_MIN);
    check_division(*state, "ushort", 0);
    check_division(*state, "int", INT32_MIN);
    check_division(*state, "uint", 0);
    check_division(*state, "long", INT64_MIN);
    check_division(*state, "ulong", 0);
    assert_true(signal(SIGFPE, SIG_DFL) == SIG_DFL);
}

/* Lanes divide as reals, so dividends of every length lie on and beside a multiple of divisors of every length. */
static void long_division_is_exact(void **state) {
    enum { PAIRS = 64 * 64 * 3 };
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        build_kernel(test, CL(kernel void k(global ulong * in, global ulong * out) {
                         size_t i = get_global_id(0);
                         ulong a = in[2 * i], b = in[2 * i + 1];
                         vstore4((ulong4)(a / b, (long)a % (long)b, a % 1000003, (long)a / -7), i, out);
                     }));
    uint64_t *in = sl_test_alloc(test, 2 * PAIRS * sizeof *in), *out = sl_test_alloc(test, 4 * PAIRS * sizeof *out);
    for (uint64_t i = 0, bits = 1; i < PAIRS; i++) {
        bits = bits * 6364136223846793005 + 1442695040888963407;
        uint64_t b = (bits | UINT64_C(1) << 63) >> i % 64, a = (UINT64_MAX - (bits >> 40)) >> i / 64 % 64;
        in[2 * i] = a - a % b + i / (PAIRS / 3) - 1;
        in[2 * i + 1] = b;
    }
    RUN(test, kernel, PAIRS, GROUP, SL_ARG(in), SL_ARG(out));
    for (size_t i = 0; i < PAIRS; i++) {
        uint64_t a = in[2 * i], b = in[2 * i + 1];
        uint64_t expected[] = {a / b, (int64_t)a % (int64_t)b, a % 1000003, (int64_t)a / -7};
        assert_memory_equal(out + 4 * i, expected, sizeof expected);
    }
}

static void vector_division_spares_other_elements(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        build_kernel(test, CL(kernel void k(global int4 * p, int4 d) { p[get_global_id(0)] /= d; }));
    int32_t *p = sl_test_alloc(test, 4 * ITEMS * sizeof *p), d[4] = {3, 0, -1, -2};
    for (int i = 0; i < 4 * ITEMS; i++)
        p[i] = i % 4 == 2 ? INT32_MIN : i;
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(p), SL_ARG(d));
    for (int i = 0; i < 4 * ITEMS; i += 4) {
        assert_int_equal(p[i], i / 3);
        assert_int_equal(p[i + 3], (i + 3) / -2);
    }
}

/* Ways to do WORK(i) for each i below n, and for no other. */
static const char *const guards[] = {
    CL(int i = get_global_id(0); if (i < n) WORK(i);),
    CL(size_t i = get_global_id(0); if (i >= n) return; WORK(i);),
    CL(int i = get_group_id(0) * get_local_size(0) + get_local_id(0); if (n - i > 0) WORK(i);),
    CL(uint i = get_global_id(0) - 3; if (i < n) WORK(i);),
    CL(int i = n - 1 - (int)get_global_id(0); if (i >= 0) WORK(i);),
    CL(int i = get_global_id(0) ^ 1; i < n && (WORK(i), 1);),
    CL(for (int i = get_global_id(0); i < n; i += get_global_size(0)) WORK(i);),
    CL(int i = get_global_id(0); switch (i / n) {
case 0: WORK(i); break;
case 1: return;
    }),
    CL(int i = get_global_id(0); if ((float)i < (float)n) WORK(i);),
    CL(int i = 2 * get_global_id(0); if (i < n) WORK(i); if (i + 1 < n) WORK(i + 1);),
};

/* It reads elements of three sizes, side by side and apart, and one that all items share. */
#define WORK_SOURCE                                                                                                    \
    "#define WORK(i) (out[i] += (int)rint(exp2((float)bytes[i])) + triples[3 * (i)] + (short)*scale)\n"                \
    "kernel void k(global short *out, global uchar *bytes, global long *triples, global int *scale, int n) {%s}"

static void check_guard(sl_test *test, ze_kernel_handle_t kernel, int n, bool mapped) {
    int16_t *out = alloc_at_page_end(test, (n + 1) * sizeof *out, mapped);
    uint8_t *bytes = alloc_at_page_end(test, SL_MAX(n, 1), mapped);
    int64_t *triples = alloc_at_page_end(test, SL_MAX(3 * n - 2, 1) * sizeof *triples, mapped);
    int *scale = sl_test_copy(test, &n, sizeof n);
    for (int i = 0; i < n; i++) {
        bytes[i] = i % 8;
        triples[3 * i] = i;
    }
    out++;
    RUN(test, kernel, 2048, GROUP, SL_ARG(out), SL_ARG(bytes), SL_ARG(triples), SL_ARG(scale), SL_ARG(n));
    assert_int_equal(out[-1], 0);
    for (int i = 0; i < n; i++)
        assert_int_equal(out[i], (1 << i % 8) + i + n);
}

static void guarded_accesses_stop_at_the_end(void **state) {
    static const int sizes[] = {1, 15, 64, 131, 2001};
    for (size_t i = 0; i < SL_COUNT(guards); i++) {
        char source[1024];
        snprintf(source, sizeof source, WORK_SOURCE, guards[i]);
        ze_kernel_handle_t kernel = build_kernel(*state, source);
        for (size_t j = 0; j < 2 * SL_COUNT(sizes); j++)
            check_guard(*state, kernel, sizes[j / 2], j % 2);
        sl_test_clear(*state);
    }
}

/* One address for all lanes needs no mask, unless no lane is on. */
static void no_access_when_no_lane_is_on(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global int *flags, global int *nowhere) {
        size_t i = get_global_id(0);
        if (flags[i] == 1)
            flags[i] = *nowhere;
        if (flags[i] == 2)
            *nowhere = 1;
        if (flags[i] == 3)
            atomic_add(nowhere, 1);
        flags[i] += 10;
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int *flags = sl_test_alloc(test, ITEMS * sizeof *flags), *nowhere = NULL;
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(flags), SL_ARG(nowhere));
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(flags[i], 10);
}

/* These functions index tables by their argument, which in the idle lanes is as wild as can be. */
static void guarded_maths_ignores_idle_arguments(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global double *x) {
        size_t i = get_global_id(0);
        if (i % 3 == 0)
            x[i] = log(exp(x[i])) + asinh(sinh(x[i])) + atan(tan(x[i]));
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    double *x = alloc_at_page_end(test, ITEMS * sizeof *x, false);
    for (int i = 0; i < ITEMS; i++)
        x[i] = i % 3 == 0 ? i / 200.0 : i % 3 == 1 ? -1e300 : __builtin_inf();
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(x));
    for (int i = 0; i < ITEMS; i += 3) {
        assert_true(__builtin_fabs(x[i] - 3 * i / 200.0) < 1e-12);
        assert_true(x[i + 1] == -1e300 && x[i + 2] == __builtin_inf());
    }
}

static void vload3_and_vstore3_touch_three_elements(void **state) {
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uchar * bytes, global float *reals, uint n) {
        size_t i = get_global_id(0);
        if (i < n) {
            uchar3 narrow = vload3(i, bytes);
            vstore3(vload3(i, reals).zxy + convert_float3(narrow), i, reals);
            vstore3(narrow.zyx, i, bytes);
        }
    });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    for (uint32_t n = 1; n <= ITEMS; n += ITEMS / 3 - 1) {
        uint8_t *bytes = alloc_at_page_end(test, 3 * n, n % 2);
        float *reals = alloc_at_page_end(test, 3 * n * sizeof *reals, n % 2);
        for (uint32_t i = 0; i < 3 * n; i++) {
            bytes[i] = (uint8_t)i;
            reals[i] = (float)i;
        }
        RUN(test, kernel, ITEMS, GROUP, SL_ARG(bytes), SL_ARG(reals), SL_ARG(n));
        for (uint32_t i = 0; i < 3 * n; i++) {
            assert_int_equal(bytes[i], (uint8_t)(i - i % 3 + 2 - i % 3));
            assert_int_equal(reals[i], i - i % 3 + (i + 2) % 3 + (uint8_t)i);
        }
    }
}

/* The id and the constant are both far outside the buffer, and only their sum is not. */
static void huge_ids_with_small_indices(void **state) {
    sl_test *test = *state;
    const char *source =
        CL(kernel void k(global uint * out) { out[get_global_id(0) - 2147483608] = get_global_id(0); });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *out = alloc_at_page_end(test, ITEMS * sizeof *out, false), offset = 2147483608;
    ZE_OK(zeKernelSetGlobalOffsetExp(kernel, offset, 0, 0));
    RUN(test, kernel, ITEMS, GROUP, SL_ARG(out));
    for (uint32_t i = 0; i < ITEMS; i++)
        assert_int_equal(out[i], offset + i);
}

/* Groups merge in y alone, so a gang has idle lanes and, at the end of the range, rows to spare. */
static void narrow_range_ends_inside_a_gang(void **state) {
    enum { WIDTH = 31, HEIGHT = 3003, SPARE_ROWS = 16 };
    sl_test *test = *state;
    const char *source = CL(kernel void k(global uint * out) { out[get_global_id(1) * 31 + get_global_id(0)] += 1; });
    ze_kernel_handle_t kernel = build_kernel(test, source);
    uint32_t *out = sl_test_alloc(test, WIDTH * (HEIGHT + SPARE_ROWS) * sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out));
    sl_test_launch(test, kernel, (sl_dim){WIDTH, HEIGHT, 1}, (sl_dim){WIDTH, 3, 1});
    for (int i = 0; i < WIDTH * (HEIGHT + SPARE_ROWS); i++)
        assert_int_equal(out[i], i < WIDTH * HEIGHT);
}

/* Memory runs along z here, so the lanes do, and span groups. */
static void lanes_along_z_keep_their_ids(void **state) {
    enum { X = 6, Y = 10, Z = 42, ALL = X * Y * Z };
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        build_kernel(test, CL(kernel void k(global uint * out) {
                         size_t at = (get_global_id(0) * 10 + get_global_id(1)) * 42 + get_global_id(2);
                         out[at] +=
                             get_group_id(2) << 16 | get_local_id(2) << 8 | get_local_id(1) << 4 | get_local_id(0);
                     }));
    for (uint32_t depth = 1; depth <= 3; depth++) {
        uint32_t *out = sl_test_alloc(test, 2 * ALL * sizeof *out);
        SL_TEST_ARGS(kernel, SL_ARG(out));
        sl_test_launch(test, kernel, (sl_dim){X, Y, Z}, (sl_dim){2, 2, depth});
        for (uint32_t i = 0; i < 2 * ALL; i++) {
            uint32_t z = i % Z, ids = z / depth << 16 | z % depth << 8 | i / Z % 2 << 4 | i / Z / Y % 2;
            assert_int_equal(out[i], i < ALL ? ids : 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(division_never_traps),
        SL_TEST(long_division_is_exact),
        SL_TEST(narrow_range_ends_inside_a_gang),
        SL_TEST(lanes_along_z_keep_their_ids),
        SL_TEST(huge_ids_with_small_indices),
        SL_TEST(vector_division_spares_other_elements),
        SL_TEST(guarded_accesses_stop_at_the_end),
        SL_TEST(no_access_when_no_lane_is_on),
        SL_TEST(guarded_maths_ignores_idle_arguments),
        SL_TEST(vload3_and_vstore3_touch_three_elements),
    };
    return KERNEL_TESTS_MAIN(tests);
}
