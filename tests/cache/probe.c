/* cache-probe GROUP-SIZE OPTIONS SOURCE [CONSTANT]: builds OpenCL C, or the SPIR-V of a stored binary with a value for
 * its constant 7, and runs one group of the kernel `k(global int *)`. Prints what that stored, "cold" or "warm" for
 * whether the compiler was started, and the log. */
#include "core/build.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The driver keeps one for each compiler that it has started. */
static int count_sockets(void) {
    int count = 0;
    struct stat info;
    for (int number = STDERR_FILENO + 1; number < 100; number++)
        count += fstat(number, &info) == 0 && S_ISSOCK(info.st_mode);
    return count;
}

static sl_status specialize(const char *path, int value, sl_build **out) {
    static sl_arena arena;
    sl_stored stored;
    SL_TRY(sl_open_binary(sl_test_read_file(path), &arena, &stored));
    stored.source.constants = &(sl_spec_constant){7, &value};
    return sl_build_spirv(&stored.source, NULL, SL_BUILD_EXECUTABLE, out);
}

int main(int argc, char **argv) {
    void *test;
    int sockets = count_sockets();
    if (argc < 4 || !sl_test_start() || sl_test_setup(&test))
        return EXIT_FAILURE;
    sl_build *build;
    sl_status status =
        argc > 4 ? specialize(argv[3], (int)strtol(argv[4], NULL, 10), &build)
                 : sl_build_text(&(sl_text){.text = {argv[3], strlen(argv[3])}}, argv[2], SL_BUILD_EXECUTABLE, &build);
    if (status != SL_OK) {
        fputs(sl_message(), stderr);
        return EXIT_FAILURE;
    }
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module(test, build->binary, NULL), "k");
    int *out = sl_test_alloc(test, sizeof *out);
    sl_dim size = {.x = strtoul(argv[1], NULL, 10)};
    SL_TEST_ARGS(kernel, SL_ARG(out));
    sl_test_launch(test, kernel, size, size);
    printf("%d %s %s", *out, count_sockets() > sockets ? "cold" : "warm", build->log);
    sl_build_release(build);
    return sl_test_teardown(&test);
}
