/* Source lines on the scalar form, from both doors. */
#include "compiler/debug/lines.h"

#include "compiler/stages.h"
#include "spirv/modules.h"
#include "support/producer.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "#line 1 \"helper.h\"\n"
                             "typedef struct node { global struct node *next; int values[2][3]; } node;\n"
                             "static void put(global float *p, float x) {\n"
                             "    *p = x;\n"
                             "}\n"
                             "#line 20 \"main.cl\"\n"
                             "kernel void k(global float *p, global node *n) {\n"
                             "    for (int i = 0; i < n->values[1][2]; i++)\n"
                             "        put(p + get_global_id(0) * i, exp(p[i]));\n"
                             "}\n";

static const sl_producer_options producers[] = {
    {SL_BITCODE, "-g"}, {SL_LLVM_SPIRV_15, "-g -O0"}, {SL_LLVM_SPIRV_15, "-g -O2"}};

static sl_arena arena;

static sl_span produce(const sl_producer_options *options) {
    sl_span made = sl_produce_spirv(source, options);
    assert_non_null(made.data);
    sl_span copy = {sl_arena_copy(&arena, made.data, made.size), made.size};
    free((void *)made.data);
    return copy;
}

static sl_request read_kernel(sl_span bytes, sl_debug_level level) {
    sl_source given = {.spirv = bytes, .debug = level};
    if (memcmp(bytes.data, "BC", 2) == 0)
        given = (sl_source){.objects = &bytes, .object_count = 1, .debug = level};
    sl_program *program = SL_NEW(&arena, sl_program, 1);
    if (sealevel_compiler.read(&given, &arena, program) != SL_OK)
        fail_msg("%s", sl_message());
    return (sl_request){program, program->kernels, {.isa = SL_ISA_AVX2}, .variant.group_size = {8, 1, 1}};
}

static sl_span compile(sl_request request) {
    sl_code code;
    if (sealevel_compiler.compile(&request, &arena, &code) != SL_OK)
        fail_msg("%s", sl_message());
    return code.image;
}

typedef struct {
    sl_request request;
    sl_job *job;
    const char *places;
} search;

static void find_store(void *user, const char *stage, const char *text) {
    (void)stage, (void)text;
    search *s = user;
    sl_values insts = sl_instructions(s->job, s->job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_lines lines = LLVMIsAStoreInst(insts.items[i]) ? sl_lines_of(s->job, insts.items[i]) : (sl_lines){0};
        for (const sl_line *line = lines.items; lines.count; line++, lines.count--) {
            const char *slash = strrchr(line->file, '/');
            s->places = sl_arena_printf(&arena, "%s%s %s:%u;", s->places, line->function,
                                        slash ? slash + 1 : line->file, line->line);
        }
    }
}

static sl_status prepare(sl_job *job, void *data) {
    search *s = data;
    s->job = job;
    s->request.observer = (sl_observer){find_store, s};
    job->request = &s->request;
    SL_TRY(sl_load_kernel(job));
    SL_TRY(sl_job_target(job, "x86_64-unknown-linux-gnu", "x86-64-v3", "", LLVMCodeGenLevelDefault));
    return sl_prepare_kernel(job, &(sl_fields){0});
}

static const char *places_of_store(sl_request request) {
    search s = {request, .places = ""};
    assert_int_equal(sl_job_run(prepare, &s, &arena), SL_OK);
    return s.places;
}

static void lines_outlast_inlining(void **state) {
    (void)state;
    for (size_t i = 0; i < SL_COUNT(producers); i++) {
        sl_span module = produce(&producers[i]);
        assert_string_equal(places_of_store(read_kernel(module, SL_DEBUG_LINES)), "put helper.h:3;k main.cl:22;");
        assert_string_equal(places_of_store(read_kernel(module, SL_DEBUG_NONE)), "");
    }
}

static const char *places_in(module_text text) {
    return places_of_store(read_kernel(assemble(&arena, text), SL_DEBUG_LINES));
}

static void a_line_needs_no_scope_and_ends_with_its_block(void **state) {
    (void)state;
    module_text text = {"%file = OpString \"a.cl\" OpName %k \"k\"", .body = "OpLine %file 7 2 OpStore %out %i1"};
    assert_string_equal(places_in(text), "k a.cl:7;");
    text.body = "OpLine %file 7 2 OpNoLine OpStore %out %i1";
    assert_string_equal(places_in(text), "");
    text.body = "OpLine %file 7 2 %x = OpLoad %int %in Volatile OpBranch %next %next = OpLabel OpStore %out %x";
    assert_string_equal(places_in(text), "");
}

/* The operations are Source, Function, InlinedAt, Scope and Line. Only version 200 gives an inlined call a column. */
static void the_non_semantic_sets_have_constants_for_numbers(void **state) {
    (void)state;
    for (int version = 100; version <= 200; version += 100) {
        module_text text = {
            sl_arena_printf(&arena,
                            "%%set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.%d\" %%file = OpString \"a.cpp\" "
                            "%%outer = OpString \"outer\" %%inner = OpString \"inner\"",
                            version),
            sl_arena_printf(&arena,
                            "%%source = OpExtInst %%void %%set !35 %%file "
                            "%%f = OpExtInst %%void %%set !20 %%outer %%i0 %%source %%i1 "
                            "%%g = OpExtInst %%void %%set !20 %%inner %%i0 %%source %%i1 "
                            "%%at = OpExtInst %%void %%set !25 %%i4 %s %%f",
                            version == 200 ? "%i2" : ""),
            "%a = OpExtInst %void %set !23 %g %at %b = OpExtInst %void %set !103 %source %i3 %i3 %i1 %i2 "
            "OpStore %out %i1",
            NULL};
        assert_string_equal(places_in(text), "inner a.cpp:3;outer a.cpp:4;");
    }
}

static void assert_same(sl_span a, sl_span b) {
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

static void debug_information_changes_no_code(void **state) {
    (void)state;
    sl_request plain = read_kernel(produce(&(sl_producer_options){SL_BITCODE, NULL}), SL_DEBUG_NONE);
    assert_same(read_kernel(produce(&producers[0]), SL_DEBUG_NONE).program->bitcode, plain.program->bitcode);
    for (size_t i = 0; i < SL_COUNT(producers); i++) {
        sl_span module = produce(&producers[i]);
        assert_same(compile(read_kernel(module, SL_DEBUG_LINES)), compile(read_kernel(module, SL_DEBUG_NONE)));
    }
}

/* Gives the words of all lines, and of all extended instructions without a result, but for their sets. */
static size_t find_debug_operands(uint32_t *words, size_t count, uint32_t **out) {
    size_t found = 0;
    uint32_t nothing = 0;
    for (size_t at = 5, length; at < count; at += length) {
        length = words[at] >> SpvWordCountShift;
        uint32_t opcode = words[at] & SpvOpCodeMask;
        nothing = opcode == SpvOpTypeVoid ? words[at + 1] : nothing;
        bool is_debug = opcode == SpvOpExtInst && words[at + 1] == nothing;
        for (size_t i = opcode == SpvOpLine ? 1 : is_debug ? 4 : length; i < length; i++)
            out[found++] = &words[at + i];
    }
    return found;
}

static void damaged_debug_information_is_never_refused(void **state) {
    (void)state;
    const char *asked = getenv("SL_TEST_ROUNDS");
    const sl_span modules[] = {produce(&producers[1]), produce(&producers[2])};
    for (unsigned round = 0, seed = 1; round < (asked ? strtoul(asked, NULL, 10) : 100); round++) {
        sl_span module = modules[round % 2];
        uint32_t *words = sl_arena_copy(&arena, module.data, module.size);
        uint32_t **operands = SL_NEW(&arena, uint32_t *, module.size / 4);
        size_t count = find_debug_operands(words, module.size / 4, operands);
        for (unsigned i = 0; count && i <= round % 40; i++)
            *operands[rand_r(&seed) % count] =
                i % 2 ? *operands[rand_r(&seed) % count] : rand_r(&seed) % (words[3] + 2);
        sl_request request = read_kernel((sl_span){words, module.size}, SL_DEBUG_VARIABLES);
        request.options = (sl_build_options){.unoptimized = true, .steppable = true};
        assert_true(compile(request).size > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_outlast_inlining),
                                       cmocka_unit_test(a_line_needs_no_scope_and_ends_with_its_block),
                                       cmocka_unit_test(the_non_semantic_sets_have_constants_for_numbers),
                                       cmocka_unit_test(debug_information_changes_no_code),
                                       cmocka_unit_test(damaged_debug_information_is_never_refused)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sl_arena_release(&arena);
    return failed != 0;
}
