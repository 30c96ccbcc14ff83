/* NVIDIA's assembler takes every kernel of the .cl and .spv files on the command line, optimised or not, hot, and
 * in the variant that counts. */
#include "compile.h"
#include "support/producer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED = 77 };

static bool ptxas_takes(const char *ptx) {
    /* NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is a constant. */
    FILE *input = popen("ptxas --gpu-name sm_90 --warning-as-error --output-file /dev/null /dev/stdin", "w");
    if (!input)
        return false;
    fputs(ptx, input);
    return pclose(input) == 0;
}

static sl_span module_of(const char *path, sl_producer producer) {
    sl_span file = sl_test_read_file(path);
    if (!file.data || strcmp(strrchr(path, '.'), ".spv") == 0)
        return file;
    sl_span module = sl_produce_spirv(file.data, &(sl_producer_options){.producer = producer});
    free((void *)file.data);
    return module;
}

static void assemble_all(sl_span module, bool counts) {
    sl_arena arena = {0};
    const sl_program *program = read_program(&arena, module);
    for (uint32_t i = 0; i < 2 * program->kernel_count; i++) {
        sl_request request = request_for(program, i / 2);
        request.options.unoptimized = i % 2;
        request.variant.counts = counts && i % 2 == i / 2 % 2;
        request.target.sm = i % 2 ? 70 : 90;
        sl_code code = compile(&arena, &request);
        if (!ptxas_takes(code.image.data) ||
            (i % 2 == 0 && !ptxas_takes(compile_hot(&arena, request, (uint64_t[]){1001, 64, 1}, 8).image.data)))
            fail_msg("ptxas refused %s for sm_%u", request.kernel->name, request.target.sm);
    }
    sl_arena_release(&arena);
}

static void assembles(void **state) {
    assemble_all(module_of(*state, SL_LLVM_SPIRV_15), false);
    if (!strstr(*state, "/bench/"))
        assemble_all(module_of(*state, SL_BITCODE), true);
}

int main(int argc, char **argv) {
    if (system("command -v ptxas") != 0) /* NOLINT(bugprone-command-processor,cert-env33-c) */
        return SKIPPED;
    int failures = 0;
    for (int i = 1; i < argc; i++) {
        const struct CMUnitTest tests[] = {{.name = argv[i], .test_func = assembles, .initial_state = argv[i]}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures != 0;
}
