/* fuzz-seeds FOLDER FILE...: writes each fuzzer's first inputs. They come from the modules of tests/spirv, and from
 * the files, which are kernels in OpenCL C or stored binaries. */
#include "compiler/portable/packing.h"
#include "compiler/portable/stored.h"
#include "spirv/modules.h"
#include "support/producer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static sl_arena arena;

static void write_seed(const char *target, sl_span bytes) {
    mkdir(target, 0777);
    FILE *file = fopen(sl_arena_printf(&arena, "%s/%016lx", target, sl_checksum(bytes)), "we");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0)
        abort();
}

static void write_entry(sl_packed kind, const void *result) {
    sl_span packed;
    assert_int_equal(sl_pack(kind, result, &arena, &packed), SL_OK);
    char *bytes = SL_NEW(&arena, char, packed.size + 1);
    bytes[0] = (char)kind;
    memcpy(bytes + 1, packed.data, packed.size);
    write_seed("cache", (sl_span){bytes, packed.size + 1});
}

static void write_built(const sl_source *source) {
    sl_span binary;
    assert_int_equal(sl_store_binary(&(sl_stored){.source = *source}, &arena, &binary), SL_OK);
    write_seed("binary", binary);
    sl_program program;
    if (sealevel_compiler.read(source, &arena, &program) != SL_OK || !program.kernel_count)
        return;
    write_entry(SL_PACKED_PROGRAM, &program);
    sl_code code;
    if (sealevel_compiler.compile(&(sl_request){&program, program.kernels, .variant.group_size = {4, 1, 1}}, &arena,
                                  &code) == SL_OK)
        write_entry(SL_PACKED_CODE, &code);
}

/* The header's last word chooses how the fuzzer compiles a module. */
static void write_module(sl_span module) {
    static uint32_t count;
    ((uint32_t *)module.data)[4] = ++count * 0x9e3779b1U >> 16;
    write_seed("spirv", module);
    if (count % 24 == 0)
        write_built(&(sl_source){.spirv = module});
}

static void write_kernel(const char *source, int number) {
    static const sl_producer_options ways[] = {{SL_CLANG_22, ""}, {SL_LLVM_SPIRV_15, "-O0 -g"}, {SL_LLVM_SPIRV_15, ""}};
    sl_span module = sl_produce_spirv(source, &ways[number % SL_COUNT(ways)]);
    if (module.data)
        write_module(module);
    free((void *)module.data);
    sl_span object = number % 8 ? (sl_span){0} : sl_produce_spirv(source, &(sl_producer_options){SL_BITCODE, ""});
    if (!object.data)
        return;
    write_built(&(sl_source){.objects = &object, .object_count = 1});
    write_entry(SL_PACKED_CLANG_OUTPUT, &(sl_clang_output){object, "warning: a log", true});
    free((void *)object.data);
}

int main(int argc, char **argv) {
    static const char *const options[] = {
        "-D A=1 -DB=\"x y\" -U C -I 'a folder' -Iother\\ one -w -Werror -g",
        "-cl-std=CL2.0 -cl-fast-relaxed-math -cl-opt-disable -cl-denorms-are-zero -cl-nv-verbose -ze-opt-level=2",
        "-create-library -enable-link-options -cl-no-signed-zeroes",
    };
    if (argc < 2 || chdir(argv[1]) != 0)
        return EXIT_FAILURE;
    for (size_t i = 0; i < SL_COUNT(options); i++)
        write_seed("options", (sl_span){options[i], strlen(options[i])});
    for (size_t i = 0; i < accepted_module_count; i++)
        write_module(assemble(&arena, accepted_modules[i].text));
    for (size_t i = 0; i < instruction_case_count; i++)
        write_module(assemble_instruction(&arena, &instruction_cases[i]));
    for (int i = 2; i < argc; i++) {
        sl_span file = sl_test_read_file(argv[i]);
        if (strstr(argv[i], ".bin"))
            write_seed("binary", file);
        else
            write_kernel(file.data, i);
        free((void *)file.data);
    }
    sl_arena_release(&arena);
    return EXIT_SUCCESS;
}
