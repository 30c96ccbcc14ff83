/* Every floating-point function against its limit. `--errors` prints the worst error of each. */
#include "kernels.h"
#include "maths.h"

#include <string.h>

enum { ITEMS = 16384 };

static bool shows_errors;

static ze_module_handle_t build_functions(sl_test *test, const number_type *type) {
    kernel_source source;
    start_source(&source, type);
    for (size_t f = 0; f < maths_function_count; f++)
        if (maths_limit(&maths_functions[f], type) >= 0)
            fprintf(source.stream,
                    "kernel void k%zu(global T *out, global const T *in) {\n"
                    "    size_t i = get_global_id(0), count = %d;\n"
                    "    T x = in[i], y = in[count + i], z = in[2 * count + i], t; T2 t2;\n"
                    "    int n = ((global const int *)(in + 3 * count))[i], m; int2 m2;\n"
                    "    out[i] = %s;\n"
                    "}\n",
                    f, ITEMS, maths_functions[f].expression);
    return build_source(test, &source);
}

static void *make_inputs(sl_test *test, const number_type *type, maths_input *inputs) {
    char *memory = sl_test_alloc(test, ITEMS * (3 * type->bytes + sizeof(int)));
    for (size_t i = 0; i < ITEMS; i++) {
        inputs[i] = make_maths_input(type, i);
        put_number(type, memory, i, inputs[i].x);
        put_number(type, memory, ITEMS + i, inputs[i].y);
        put_number(type, memory, 2 * ITEMS + i, inputs[i].z);
        put_number(&types[INT], memory + 3 * ITEMS * type->bytes, i, inputs[i].n);
    }
    return memory;
}

static bool meets_limit(const maths_function *function, const maths_input *inputs, const void *results) {
    const number_type *type = inputs->type;
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        double error = maths_error(function, &inputs[i], get_number(type, results, i));
        if (error > worst) {
            worst = error;
            at = i;
        }
    }
    const maths_input *in = &inputs[at];
    bool meets = worst <= maths_limit(function, type);
    if (shows_errors || !meets)
        print_message("%s %s: %.2f ULP\n", type->name, function->expression, worst);
    if (!meets)
        print_message("    x = %a, y = %a, z = %a, n = %d gave %a, not %a\n", (double)in->x, (double)in->y,
                      (double)in->z, in->n, (double)get_number(type, results, at), (double)function->reference(in));
    return meets;
}

static void check_type(sl_test *test, const number_type *type) {
    static maths_input inputs[ITEMS];
    ze_module_handle_t module = build_functions(test, type);
    void *in = make_inputs(test, type, inputs);
    void *out = sl_test_alloc(test, ITEMS * type->bytes);
    int failures = 0;
    for (size_t f = 0; f < maths_function_count; f++) {
        if (maths_limit(&maths_functions[f], type) < 0)
            continue;
        memset(out, 0x55, ITEMS * type->bytes);
        run_kernel(test, module, f, out, in, ITEMS);
        failures += !meets_limit(&maths_functions[f], inputs, out);
    }
    assert_int_equal(failures, 0);
}

static void halves(void **state) {
    check_type(*state, &types[HALF]);
}

static void floats(void **state) {
    check_type(*state, &types[FLOAT]);
}

static void doubles(void **state) {
    check_type(*state, &types[DOUBLE]);
}

int main(int argc, char **argv) {
    shows_errors = argc > 1 && strcmp(argv[1], "--errors") == 0;
    const struct CMUnitTest tests[] = {SL_TEST(floats), SL_TEST(doubles), SL_TEST(halves)};
    return SL_TEST_MAIN(tests);
}
