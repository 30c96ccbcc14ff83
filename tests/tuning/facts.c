/* Code that was compiled for some facts must run only where they hold. Here every new set of them gets its code at
 * once. */
#include "support/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CL(...) #__VA_ARGS__

enum { ITEMS = 4096, WORDS = 2 * ITEMS };

static const sl_producer_options from_source = {SL_BITCODE, NULL};

typedef struct {
    uint32_t *to;
    const uint32_t *from;
    int32_t rounds;
    uint8_t shift;
} job;

static const char accumulate[] = CL(
    typedef struct {
        global uint *to;
        global const uint *from;
        int rounds;
        uchar shift;
    } job;
    kernel void k(job j, uint divisor) {
        int i = get_global_id(0);
        for (int round = 0; round < j.rounds; round++)
            j.to[i] += (j.from[i] >> j.shift) / divisor + get_num_groups(0);
    });

static void check_accumulate(sl_test *test, ze_kernel_handle_t kernel, job j, uint32_t divisor, uint32_t items) {
    uint32_t expected[ITEMS];
    for (uint32_t i = 0; i < items; i++) {
        expected[i] = j.to[i];
        for (int round = 0; round < j.rounds; round++)
            expected[i] += ((j.from == j.to ? expected[i] : j.from[i]) >> j.shift) / divisor + items / 64;
    }
    SL_TEST_ARGS(kernel, SL_ARG(j), SL_ARG(divisor));
    sl_test_launch(test, kernel, (sl_dim){.x = items}, (sl_dim){.x = 64});
    assert_memory_equal(j.to, expected, items * sizeof *expected);
}

static uint32_t *new_words(sl_test *test) {
    uint32_t *words = sl_test_alloc(test, WORDS * sizeof *words);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i * 2654435761U;
    return words;
}

static void pointers_come_to_alias(void **state) {
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, accumulate, &from_source), "k");
    uint32_t *a = new_words(*state), *b = new_words(*state);
    static uint32_t on_host[ITEMS] = {1, 2, 3};
    uint32_t *foreign = ((sl_test *)*state)->is_cpu ? on_host : new_words(*state);
    const job jobs[] = {{a, b, 5, 1},       {a, a, 5, 1}, {b, a, 5, 1}, {a, a + ITEMS, 5, 1}, {foreign, foreign, 5, 1},
                        {foreign, a, 5, 1}, {b, b, 5, 1}};
    for (size_t i = 0; i < 2 * SL_COUNT(jobs); i++)
        check_accumulate(*state, kernel, jobs[i % SL_COUNT(jobs)], 3, ITEMS);
}

/* Allocations of this size would lie side by side on a GPU. */
static void a_pointer_to_the_end_belongs_to_no_neighbour(void **state) {
    const char *source = CL(kernel void k(global uint * begin, global const uint *end, global uint *out, int count) {
        int i = get_global_id(0);
        begin[count - 1 - i] = i;
        out[i] = end[-1 - i];
    });
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, source, &from_source), "k");
    uint32_t *out = new_words(*state), *blocks[] = {new_words(*state), new_words(*state), new_words(*state)};
    int32_t count = WORDS;
    for (size_t n = 0; n < SL_COUNT(blocks); n++) {
        uint32_t *end = blocks[n] + WORDS;
        assert_true(end != out && end != blocks[0] && end != blocks[1] && end != blocks[2]);
        SL_TEST_ARGS(kernel, SL_ARG(blocks[n]), SL_ARG(end), SL_ARG(out), SL_ARG(count));
        sl_test_launch(*state, kernel, (sl_dim){.x = WORDS}, (sl_dim){.x = 64});
        for (uint32_t i = 0; i < WORDS; i++)
            assert_int_equal(out[i], i);
    }
}

/* There are more sets of values than a kernel keeps code for. */
static void numbers_change(void **state) {
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, accumulate, &from_source), "k");
    uint32_t *a = new_words(*state), *b = new_words(*state);
    for (uint32_t i = 0; i < 48; i++)
        check_accumulate(*state, kernel, (job){a, b, i & 1 ? 7 : 0, i & 2 ? 3 : 0}, i & 4 ? UINT32_MAX : 1 + i / 24,
                         i & 8 ? ITEMS / 2 : ITEMS);
}

/* With its count known the loop unrolls, which would otherwise let LLVM fuse and reorder its arithmetic anew. */
static void relaxed_maths_keeps_its_bits(void **state) {
    const char *source = CL(kernel void k(global float *out, int count) {
        float x = get_global_id(0) * 0.37f, sum = 0;
        for (int i = 0; i < count; i++)
            sum = sum * 1.1f + x * x / (i + count) + x * 0.3f;
        out[get_global_id(0)] = sum;
    });
    const sl_producer_options relaxed = {SL_BITCODE, "-cl-fast-relaxed-math"};
    float *out[2];
    for (int tuned = 0; tuned < 2; tuned++) {
        ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, source, &relaxed), "k");
        out[tuned] = sl_test_alloc(*state, ITEMS * sizeof(float));
        /* A number that keeps changing is left free. */
        for (int32_t count = tuned ? 6 : 12; count >= 6; count--) {
            SL_TEST_ARGS(kernel, SL_ARG(out[tuned]), SL_ARG(count));
            sl_test_launch(*state, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = 64});
        }
    }
    double sum = 0;
    for (int i = 0; i < 6; i++)
        sum = sum * 1.1 + 0.37 * 0.37 / (i + 6) + 0.37 * 0.3;
    assert_true(fabs(out[0][1] - sum) < 1e-5);
    assert_memory_equal(out[0], out[1], ITEMS * sizeof(float));
}

/* Gives the bits of `expression` for a float x and an int n, and checks that they stay once n is a constant. */
static uint32_t bits_of(sl_test *test, const char *expression, float x, int32_t n) {
    enum { CHANGES = 6, GROUP = 64 };
    char source[256];
    (void)snprintf(source, sizeof source,
                   "kernel void k(global float *p, int n) { float x = p[get_global_id(0)]; p[get_global_id(0)] = %s; }",
                   expression);
    sl_span program = sl_test_spirv(test, source, &from_source);
    float *results[2];
    for (int tuned = 0; tuned < 2; tuned++) {
        ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module(test, program, NULL), "k");
        float *p = results[tuned] = sl_test_alloc(test, GROUP * sizeof *p);
        for (int32_t number = tuned ? n : n + CHANGES; number >= n; number--) {
            for (int i = 0; i < GROUP; i++)
                p[i] = x;
            SL_TEST_ARGS(kernel, SL_ARG(p), SL_ARG(number));
            sl_test_launch(test, kernel, (sl_dim){.x = GROUP}, (sl_dim){.x = GROUP});
        }
    }
    assert_memory_equal(results[0], results[1], GROUP * sizeof(float));
    uint32_t bits;
    memcpy(&bits, results[0], sizeof bits);
    return bits;
}

static void zeros_keep_their_signs(void **state) {
    assert_int_equal(bits_of(*state, "fmax(x, (float)n)", -0.0F, 0) << 1, 0);
    assert_int_equal(bits_of(*state, "fmin((float)n, x)", -0.0F, 0) << 1, 0);
    assert_int_equal(bits_of(*state, "clamp(x, (float)n, 1.0f)", -0.0F, 0) << 1, 0);
}

/* A GPU's assembler would work these out more exactly than its hardware does. */
static void approximations_keep_their_bits(void **state) {
    static const char *const expressions[] = {"x / n",
                                              "x / (n + 0.1f)",
                                              "rsqrt((float)n)",
                                              "sqrt(n * 0.37f)",
                                              "exp2(n * 0.043f)",
                                              "native_sin(n * 0.043f)",
                                              "native_log(n * 0.37f)",
                                              "n / 3.0f"};
    for (size_t i = 0; i < SL_COUNT(expressions); i++)
        for (int32_t n = 7; n < 100; n += 45)
            assert_int_not_equal(bits_of(*state, expressions[i], 3, n), 0);
}

static void small_integers_wrap(void **state) {
    if (!((sl_test *)*state)->is_cpu)
        skip(); /* Out of range, the result is not defined. */
    assert_int_equal(bits_of(*state, "as_float((uint)(uchar)(n * 300.0f))", 0, 1), 44);
    assert_int_equal(bits_of(*state, "as_float((uint)(ushort)x)", -2, 0), 65534);
}

/* The loop looks like a butterfly, but unrolling it would take minutes and gigabytes. */
static void a_long_loop_stays_a_loop(void **state) {
    const char *source = CL(kernel void k(global uint * out, global const uint *table, int rounds) {
        uint x = get_global_id(0), weight = rounds;
        for (int i = 0; i < rounds; i++, weight >>= 1)
            x = table[x % 1024] + weight + i;
        out[get_global_id(0)] = x;
    });
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, source, &from_source), "k");
    uint32_t *out = new_words(*state), *table = new_words(*state), rounds = 200000, x = 5;
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(table), SL_ARG(rounds));
    sl_test_launch(*state, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64});
    getrusage(RUSAGE_SELF, &after);
    assert_true(after.ru_maxrss - before.ru_maxrss < 256 << 10);
    for (uint32_t i = 0, weight = rounds; i < rounds; i++, weight >>= 1)
        x = table[x % 1024] + weight + i;
    assert_int_equal(out[5], x);
}

/* Here every buffer counts as larger than the cache, so stores bypass that where they are aligned. */
static void huge_outputs(void **state) {
    sl_test *test = *state;
    const char *source = "kernel void k(global uint *out) { out[get_global_id(0)] = get_global_id(0) + 1; }";
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_build(test, source, &from_source), "k");
    uint32_t *words = sl_test_alloc(test, WORDS * sizeof *words);
    for (uint32_t start = 0; start < 3; start++) {
        uint32_t *out = words + start;
        SL_TEST_ARGS(kernel, SL_ARG(out));
        sl_test_launch(test, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = 64});
        for (uint32_t i = 0; i <= ITEMS; i++)
            assert_int_equal(out[i], i < ITEMS ? i + 1 : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(pointers_come_to_alias),
        SL_TEST(a_pointer_to_the_end_belongs_to_no_neighbour),
        SL_TEST(numbers_change),
        SL_TEST(relaxed_maths_keeps_its_bits),
        SL_TEST(zeros_keep_their_signs),
        SL_TEST(small_integers_wrap),
        SL_TEST(a_long_loop_stays_a_loop),
        SL_TEST(huge_outputs),
        SL_TEST(approximations_keep_their_bits),
    };
    return SL_TEST_MAIN(tests);
}
