/* printf, through both doors. Output is read from the file descriptor as soon as a launch has completed. */
#include "kernels/builds.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int captured, terminal;

static void capture(void) {
    fflush(stdout);
    captured = memfd_create("output", 0);
    terminal = dup(STDOUT_FILENO);
    if (captured < 0 || terminal < 0)
        abort();
    dup2(captured, STDOUT_FILENO);
}

static char *output(void) {
    static char text[2 << 20];
    ssize_t size = pread(captured, text, sizeof text - 1, 0);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    close(captured);
    text[SL_MAX(size, 0)] = '\0';
    return text;
}

static char *printed_by(sl_test *test, const char *source, uint32_t items, int *result) {
    ze_kernel_handle_t kernel = build_kernel(test, source);
    int *out = sl_test_alloc(test, sizeof *out), one = 1;
    capture();
    RUN(test, kernel, items, SL_MIN(items, 64), SL_ARG(out), SL_ARG(one));
    *result = *out;
    return output();
}

// clang-format off
static void conversions(void **state) {
    int result;
    const char *text = printed_by(*state, CL(
        kernel void k(global int *out, int one) {
            *out = 5 + printf("%d|%5u|%-4x|%#o|%+ld|%hhd|%hu|%c|%%\n", -one, 7, 255, 8, -(1L << 40), 255 * one, -one, 'a');
            printf("%f|%.2e|%g|%a|%F\n", 1.5f * one, 1234.5, 1e-10f, 0.5, INFINITY);
            printf("%s|%5.2s|%s|%s|%p\n", "whole", "cut", "", one ? "yes" : "no", (global void *)(16L * one));
            printf("%v2hhd|%#v3hx|%.1v4hlf|%v2lu\n", (char2)(-1, one), (ushort3)(10, 11, 65535), (float4)(one), (ulong2)(-1, 2));
        }
    ), 1, &result);
    assert_string_equal(text, "-1|    7|ff  |010|-1099511627776|-1|65535|a|%\n"
                              "1.500000|1.23e+03|1e-10|0x1p-1|INF\n"
                              "whole|   cu||yes|0x10\n"
                              "-1,1|0xa,0xb,0xffff|1.0,1.0,1.0,1.0|18446744073709551615,2\n");
    assert_int_equal(result, 5);
}

static void wrong_formats_are_shown(void **state) {
    int result;
    const char *text = printed_by(*state, "#pragma clang diagnostic ignored \"-Weverything\"\n" CL(
        kernel void k(global int *out, int one) { printf("%f %n %s %v4hld %d %d %", one, out, out, one, 3); }
    ), 1, &result);
    assert_string_equal(text, "%f %n (not a literal) %v4hld 3 %d %");
}

static void many_items_at_once(void **state) {
    enum { ITEMS = 2048 };
    int result;
    char *text = printed_by(*state, CL(
        kernel void k(global int *out, int one) {
            int id = get_global_id(0);
            if (id % 3)
                printf("%d %v2hhu\n", id, (uchar2)(id, id >> 8));
            else
                printf("%d %.1v16lf\n", id, (double16)(id, (double3)(1), (double4)(2), (double8)(id + 0.5)));
        }
    ), ITEMS, &result);
    // clang-format on
    bool seen[ITEMS] = {0};
    int lines = 0;
    for (char *line; *(line = strsep(&text, "\n")); lines++) {
        unsigned long id = strtoul(line, NULL, 10) % ITEMS;
        assert_false(seen[id]);
        seen[id] = true;
        char expected[256];
        int length = id % 3 ? sprintf(expected, "%lu %lu,%lu", id, id % 256, id / 256)
                            : sprintf(expected, "%lu %lu.0,1.0,1.0,1.0,2.0,2.0,2.0,2.0", id, id);
        for (int i = 0; id % 3 == 0 && i < 8; i++)
            length += sprintf(expected + length, ",%lu.5", id);
        assert_string_equal(line, expected);
    }
    assert_int_equal(lines, ITEMS);
}

static void a_full_buffer_drops_whole_calls(void **state) {
    sl_test *test = *state;
    const char *source =
        "kernel void k(global int *out, int one) { if (printf(\"%d.\\n\", one) == 0) atomic_add(out, 1); }";
    int succeeded;
    const char *text = printed_by(test, source, 1 << 18, &succeeded);
    ze_device_module_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ZE_OK(zeDeviceGetModuleProperties(test->device, &properties));
    assert_int_equal(succeeded, properties.printfBufferSize / 32);
    assert_int_equal(strlen(text), 3 * succeeded);
    for (; *text; text += 3)
        assert_memory_equal(text, "1.\n", 3);
}

static void a_list_prints_each_time_that_it_runs(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = build_kernel(test, "kernel void k(global int *n) { printf(\"%d \", ++*n); }");
    int *count = sl_test_alloc(test, sizeof *count);
    SL_TEST_ARGS(kernel, SL_ARG(count));
    ze_group_count_t groups = sl_test_groups(kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
    ze_command_list_handle_t list;
    ze_command_queue_handle_t queue;
    ZE_OK(zeCommandListCreate(test->context, test->device, &(ze_command_list_desc_t){0}, &list));
    ZE_OK(zeCommandQueueCreate(test->context, test->device, &(ze_command_queue_desc_t){0}, &queue));
    for (int i = 0; i < 2; i++)
        ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    capture();
    for (int i = 0; i < 3; i++)
        ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    assert_string_equal(output(), "1 2 3 4 5 6 ");
    ZE_OK(zeCommandListDestroy(list));
    ZE_OK(zeCommandQueueDestroy(queue));
}

/* The locale is the one that the build makes. */
static void a_decimal_comma_in_the_host_changes_nothing(void **state) {
    char folder[4096], sample[8];
    sl_test_path(folder, "locales");
    setenv("LOCPATH", folder, true);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    int result;
    const char *text =
        printed_by(*state, "kernel void k(global int *p, int n) { printf(\"%.2f\", 0.25f * n); }", 1, &result);
    (void)snprintf(sample, sizeof sample, "%.1f", 0.5);
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(text, "0.25");
    assert_string_equal(sample, "0,5");
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(conversions),
                                       SL_TEST(wrong_formats_are_shown),
                                       SL_TEST(many_items_at_once),
                                       SL_TEST(a_full_buffer_drops_whole_calls),
                                       SL_TEST(a_list_prints_each_time_that_it_runs),
                                       SL_TEST(a_decimal_comma_in_the_host_changes_nothing)};
    return KERNEL_TESTS_MAIN(tests);
}
