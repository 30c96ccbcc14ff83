#include "read_test.h"

#include <fnmatch.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

sl_program read_program(sl_arena *arena, sl_span spirv) {
    sl_program program;
    if (sealevel_compiler.read(&(sl_source){.spirv = spirv}, arena, &program) != SL_OK)
        fail_msg("%s", sealevel_compiler.message());
    return program;
}

void expect_refusal(sl_arena *arena, sl_span spirv, const char *pattern) {
    sl_program program;
    sl_status status = sealevel_compiler.read(&(sl_source){.spirv = spirv}, arena, &program);
    if (status == SL_OK)
        status = sl_check_complete(&program);
    if (status != SL_BUILD_FAILED || fnmatch(pattern, sealevel_compiler.message(), 0) != 0)
        fail_msg("expected \"%s\", got status %d and \"%s\"", pattern, status,
                 status ? sealevel_compiler.message() : "");
}

const char *print_program(sl_arena *arena, const sl_program *program) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(program->bitcode.data, program->bitcode.size, "", false);
    LLVMModuleRef module;
    assert_false(LLVMParseBitcodeInContext2(context, buffer, &module));
    char *text = LLVMPrintModuleToString(module);
    const char *copy = sl_arena_printf(arena, "%s", text);
    LLVMDisposeMessage(text);
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
    return copy;
}

static void reads_accepted_modules(void **state) {
    for (size_t i = 0; i < accepted_module_count; i++) {
        const accepted_module *module = &accepted_modules[i];
        sl_program program = read_program(*state, assemble(*state, module->text));
        const char *text = print_program(*state, &program);
        if ((module->present && !strstr(text, module->present)) || (module->absent && strstr(text, module->absent)))
            fail_msg("%s:\n%s", module->name, text);
    }
}

static void reads_every_version_and_byte_order(void **state) {
    sl_span spirv = assemble(*state, accepted_modules[0].text);
    sl_program expected = read_program(*state, spirv);
    for (uint32_t minor = 0; minor <= 6; minor++) {
        ((uint32_t *)spirv.data)[1] = 0x10000 | minor << 8;
        char *unaligned = SL_NEW(*state, char, spirv.size + 1) + 1;
        for (size_t i = 0; i < spirv.size; i++)
            unaligned[i] = ((const char *)spirv.data)[minor % 2 ? i ^ 3 : i];
        sl_program program = read_program(*state, (sl_span){unaligned, spirv.size});
        assert_string_equal(program.kernels[0].name, "k");
        assert_string_equal(print_program(*state, &program), print_program(*state, &expected));
    }
}

static void reads_a_module_without_kernels(void **state) {
    sl_span spirv =
        assemble_whole(*state, "OpCapability Kernel OpCapability Addresses OpMemoryModel Physical64 OpenCL");
    sl_program program = read_program(*state, spirv);
    assert_int_equal(program.kernel_count, 0);
    assert_int_equal(program.variables.size, 0);
}

static int make_arena(void **state) {
    *state = calloc(1, sizeof(sl_arena));
    return *state == NULL;
}

static int free_arena(void **state) {
    sl_arena_release(*state);
    free(*state);
    return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, make_arena, free_arena)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(reads_accepted_modules),
        TEST(reads_every_version_and_byte_order),
        TEST(reads_a_module_without_kernels),
        TEST(lays_out_arguments),
        TEST(sums_memory_over_calls),
        TEST(lays_out_variables),
        TEST(specializes_constants),
        TEST(reads_many_kernels_with_long_names),
        TEST(refuses_bad_instructions),
        TEST(refuses_bad_binaries),
        TEST(limits_types),
        TEST(limits_calls),
        TEST(reads_long_functions),
        TEST(survives_mutations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
