/* Generated kernels of great size build within the test's time limit, give right results, and have machine code that
 * grows about in step with them. */
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 64, GROWTH = 4 };

/* A kernel is a number of parts that work on `a` and `b`, and a model does the same to those of a whole group. */
typedef struct {
    void (*write)(FILE *source, uint32_t parts);
    void (*model)(uint32_t *a, uint32_t *b, uint32_t parts);
} kernel_kind;

static void write_statements(FILE *source, uint32_t parts) {
    for (uint32_t i = 0; i < parts; i++)
        fprintf(source, "a = a * %uu + (b >> 3);\nb ^= a + %uu;\n", 2 * i + 3, i);
}

static void model_statements(uint32_t *a, uint32_t *b, uint32_t parts) {
    for (uint32_t item = 0; item < GROUP; item++) {
        for (uint32_t i = 0; i < parts; i++) {
            a[item] = a[item] * (2 * i + 3) + (b[item] >> 3);
            b[item] ^= a[item] + i;
        }
    }
}

/* Nests of divergent branches, fifty deep, with stores that keep them from becoming selects. */
enum { NEST = 50 };

static void write_branches(FILE *source, uint32_t parts) {
    for (uint32_t first = 0; first < parts; first += NEST) {
        for (uint32_t i = first; i < first + NEST; i++)
            fprintf(source, "a = a * 69069u + %uu;\nif (a >> 27) {\n", i);
        for (uint32_t i = first + NEST; i-- > first;)
            fprintf(source, "b += %uu; } else { b = b * 5 + a; out[item] = %uu; }\n", i, i);
    }
}

static uint32_t model_nest(uint32_t *a, uint32_t b, uint32_t i) {
    *a = *a * 69069 + i;
    if (*a >> 27 == 0)
        return b * 5 + *a;
    return ((i + 1) % NEST ? model_nest(a, b, i + 1) : b) + i;
}

static void model_branches(uint32_t *a, uint32_t *b, uint32_t parts) {
    for (uint32_t item = 0; item < GROUP; item++)
        for (uint32_t first = 0; first < parts; first += NEST)
            b[item] = model_nest(&a[item], b[item], first);
}

/* Every other barrier is under a condition, so the number of paths between barriers is vast. */
static void write_barriers(FILE *source, uint32_t parts) {
    for (uint32_t i = 0; i < parts; i++)
        fprintf(source,
                "if (n != %u) { tile[item] = a; barrier(CLK_LOCAL_MEM_FENCE); b = b * 3 + tile[(item + %u) %% 64]; }\n"
                "a += b; barrier(CLK_LOCAL_MEM_FENCE);\n",
                i, i);
}

static void model_barriers(uint32_t *a, uint32_t *b, uint32_t parts) {
    for (uint32_t i = 0; i < parts; i++) {
        for (uint32_t item = 0; item < GROUP && i != 7; item++)
            b[item] = b[item] * 3 + a[(item + i) % GROUP];
        for (uint32_t item = 0; item < GROUP; item++)
            a[item] += b[item];
    }
}

static ze_kernel_handle_t build(sl_test *test, const kernel_kind *kind, uint32_t parts) {
    char *text;
    size_t size;
    FILE *source = open_memstream(&text, &size);
    assert_non_null(source);
    fputs("kernel void k(global volatile uint *out, uint n) {\n"
          "local uint tile[64]; uint item = get_local_id(0), a = item, b = n;\n",
          source);
    kind->write(source, parts);
    fputs("out[item] = a ^ b; }\n", source);
    assert_int_equal(fclose(source), 0);
    ze_module_handle_t module = sl_test_build(test, text, &(sl_producer_options){SL_LLVM_SPIRV_15, "-O0"});
    free(text);
    return sl_test_kernel(test, module, "k");
}

/* Gives the size of the machine code. */
static size_t check_results(sl_test *test, const kernel_kind *kind, uint32_t parts) {
    ze_kernel_handle_t kernel = build(test, kind, parts);
    uint32_t a[GROUP], b[GROUP], n = 7, *out = sl_test_alloc(test, sizeof a);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(n));
    sl_test_launch(test, kernel, (sl_dim){.x = GROUP}, (sl_dim){.x = GROUP});
    for (uint32_t item = 0; item < GROUP; item++) {
        a[item] = item;
        b[item] = n;
    }
    kind->model(a, b, parts);
    for (uint32_t item = 0; item < GROUP; item++)
        assert_int_equal(out[item], a[item] ^ b[item]);
    size_t size = 0;
    ZE_OK(zeKernelGetBinaryExp(kernel, &size, NULL));
    return size;
}

static void check_growth(sl_test *test, kernel_kind kind, uint32_t parts) {
    size_t small = check_results(test, &kind, parts / GROWTH), large = check_results(test, &kind, parts);
    /* The large one may get the simple code generator, whose code is about twice as long. */
    assert_in_range(large, 1, small * GROWTH * 5 / 2);
}

static void thousands_of_statements(void **state) {
    check_growth(*state, (kernel_kind){write_statements, model_statements}, 3000);
}

static void deep_branching(void **state) {
    check_growth(*state, (kernel_kind){write_branches, model_branches}, 16 * NEST);
}

static void hundreds_of_barriers(void **state) {
    check_growth(*state, (kernel_kind){write_barriers, model_barriers}, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(thousands_of_statements), SL_TEST(deep_branching),
                                       SL_TEST(hundreds_of_barriers)};
    return SL_TEST_MAIN(tests);
}
