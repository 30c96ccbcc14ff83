/* Modules that import and export: linked when they are built, linked later, and back from their binaries. */
#include "modules.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

#define LIST(type, ...) (type[]){__VA_ARGS__}, SL_COUNT(((type[]){__VA_ARGS__}))
#define PROGRAM(test, ...) program(test, ZE_RESULT_SUCCESS, ZE_MODULE_FORMAT_IL_SPIRV, NULL, LIST(sl_span, __VA_ARGS__))
#define LINK(expected, ...) link_modules(expected, LIST(ze_module_handle_t, __VA_ARGS__))

static sl_arena arena;
static const char *last_log;

static const char user_source[] = "extern global int count; int add(int); global int *global where = &count;"
                                  "kernel void k(global int *p, global int *in) { *p = add(2) + 100 * ++*where; }";
static const char library_source[] = "global int count = 5; static global int calls; constant int table[] = {7, 8, 9};"
                                     "int add(int i) { return table[i] + 1000 * ++calls; }"
                                     "kernel void own(global int *p, global int *in) { *p = add(0) + 100 * count; }";

static sl_span compile(sl_test *test, const char *source) {
    return sl_test_spirv(test, source, &(sl_producer_options){SL_LLVM_SPIRV_15, "-cl-std=CL2.0"});
}

static ze_module_handle_t module_of(sl_test *test, const char *source) {
    return sl_test_module(test, compile(test, source), NULL);
}

static void keep_log(ze_module_build_log_handle_t log) {
    size_t size = 0;
    ZE_OK(zeModuleBuildLogGetString(log, &size, NULL));
    char *text = SL_NEW(&arena, char, size);
    ZE_OK(zeModuleBuildLogGetString(log, &size, text));
    ZE_OK(zeModuleBuildLogDestroy(log));
    last_log = text;
}

static void assert_logged(const char *part) {
    if (!strstr(last_log, part))
        fail_msg("The log lacks '%s': %s", part, last_log);
}

static void destroy_module(sl_test *test, void *module) {
    (void)test;
    ZE_OK(zeModuleDestroy(module));
}

static ze_module_handle_t program(sl_test *test, ze_result_t expected, ze_module_format_t format,
                                  const ze_module_constants_t **constants, const sl_span *inputs, uint32_t count) {
    size_t *sizes = SL_NEW(&arena, size_t, count);
    const uint8_t **bytes = SL_NEW(&arena, const uint8_t *, count);
    for (uint32_t i = 0; i < count; i++) {
        sizes[i] = inputs[i].size;
        bytes[i] = inputs[i].data;
    }
    ze_module_program_exp_desc_t parts = {
        ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC, NULL, count, sizes, bytes, NULL, constants};
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, &parts, .format = format};
    ze_module_handle_t module = NULL;
    ze_module_build_log_handle_t log;
    ZE_EXPECT(expected, zeModuleCreate(test->context, test->device, &desc, &module, &log));
    keep_log(log);
    if (module)
        sl_test_defer(test, destroy_module, module);
    return module;
}

static void link_modules(ze_result_t expected, ze_module_handle_t *modules, uint32_t count) {
    ze_module_build_log_handle_t log;
    ZE_EXPECT(expected, zeModuleDynamicLink(count, modules, &log));
    keep_log(log);
}

static sl_span binary_of(ze_module_handle_t module) {
    size_t size = 0;
    ZE_OK(zeModuleGetNativeBinary(module, &size, NULL));
    uint8_t *bytes = SL_NEW(&arena, uint8_t, size);
    ZE_OK(zeModuleGetNativeBinary(module, &size, bytes));
    return (sl_span){bytes, size};
}

static int run_with(sl_test *test, ze_module_handle_t module, const char *name, void *input) {
    int *out = sl_test_alloc(test, sizeof *out);
    void **in = (void **)sl_test_copy(test, (void *)&input, sizeof input);
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, name);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(in));
    sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
    return *out;
}

static int run(sl_test *test, ze_module_handle_t module, const char *name) {
    return run_with(test, module, name, NULL);
}

static void *variable(ze_module_handle_t module, const char *name, size_t expected_size) {
    size_t size;
    void *address;
    ZE_OK(zeModuleGetGlobalPointer(module, name, &size, &address));
    assert_int_equal(size, expected_size);
    return address;
}

static int read_int(sl_test *test, const void *address) {
    int value;
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, &value, address, sizeof value, NULL, 0, NULL));
    return value;
}

static bool has_imports(ze_module_handle_t module) {
    ze_module_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
    ZE_OK(zeModuleGetProperties(module, &properties));
    return properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS;
}

static void modules_of_a_program_share_their_names(void **state) {
    sl_test *test = *state;
    sl_span user = compile(test, user_source), library = compile(test, library_source);
    sl_span binaries[] = {binary_of(PROGRAM(test, user)), binary_of(PROGRAM(test, library))};
    ze_module_handle_t programs[] = {
        PROGRAM(test, user, library), sl_test_module(test, binary_of(PROGRAM(test, library, user)), NULL),
        program(test, ZE_RESULT_SUCCESS, ZE_MODULE_FORMAT_NATIVE, NULL, binaries, SL_COUNT(binaries))};
    for (size_t i = 0; i < SL_COUNT(programs); i++) {
        assert_false(has_imports(programs[i]));
        assert_int_equal(run(test, programs[i], "k"), 1609);
        assert_int_equal(run(test, programs[i], "own"), 2607);
    }
}

static void a_variable_that_two_modules_export_is_one(void **state) {
    sl_span other = compile(*state, "global int count; kernel void k(global int *p, global int *in) { *p = ++count; }");
    ze_module_handle_t module = PROGRAM(*state, compile(*state, library_source), other);
    assert_int_equal(run(*state, module, "k"), 6);
    assert_int_equal(run(*state, module, "own"), 1607);
}

/* The translator puts a function for the checked product into each module, and gives it a wrong body. */
static void helpers_of_the_translator_merge(void **state) {
    const char *library = "int wraps(ulong a, ulong b) { return __builtin_mul_overflow(a, b, &a); }";
    const char *user =
        "int wraps(ulong, ulong); kernel void k(global int *p, global ulong *in) {"
        "  uint n = in[0], r; *p = __builtin_mul_overflow(n, n + 1, &r) ? -1 : r;"
        "  ulong wide; *p += 100 * wraps(n, 1ul << 62) + 1000 * __builtin_mul_overflow(*in, *in + 2, &wide); }";
    ze_module_handle_t module = PROGRAM(*state, compile(*state, user), compile(*state, library));
    assert_int_equal(run_with(*state, module, "k", (void *)3), 12);
    assert_int_equal(run_with(*state, module, "k", (void *)0x10000), 99);
}

static void expect_clash(sl_test *test, const char *first, const char *second, const char *cause) {
    program(test, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, ZE_MODULE_FORMAT_IL_SPIRV, NULL,
            LIST(sl_span, compile(test, first), compile(test, second)));
    assert_logged(cause);
}

static void names_that_clash_are_refused(void **state) {
    expect_clash(*state, library_source, "int add(int i) { return i; }", "\"add\" is exported by module 0 too");
    expect_clash(*state, user_source, "float add(float x) { return x; }", "\"add\" is defined with another type");
    expect_clash(*state, user_source, "global int add;", "\"add\" names both a function and a variable");
    program(*state, ZE_RESULT_ERROR_INVALID_SIZE, ZE_MODULE_FORMAT_IL_SPIRV, NULL, NULL, 0);
}

/* A module whose kernel adds a specialization constant to a link-once variable, and stores the sum. */
static sl_span link_once_module(const char *kernel) {
    const char *text =
        "OpCapability Kernel OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %%k \"%s\" OpDecorate %%step SpecId 1 "
        "OpDecorate %%sum LinkageAttributes \"sum\" LinkOnceODR OpDecorate %%f LinkageAttributes \"f\" LinkOnceODR "
        "%%void = OpTypeVoid %%int = OpTypeInt 32 0 %%ptr = OpTypePointer CrossWorkgroup %%int "
        "%%step = OpSpecConstant %%int 1 %%sum = OpVariable %%ptr CrossWorkgroup %%ft = OpTypeFunction %%int %%int "
        "%%kt = OpTypeFunction %%void %%ptr %%ptr %%f = OpFunction %%int None %%ft %%n = OpFunctionParameter %%int "
        "%%a = OpLabel %%old = OpLoad %%int %%sum %%new = OpIAdd %%int %%old %%n OpStore %%sum %%new "
        "OpReturnValue %%new OpFunctionEnd %%k = OpFunction %%void None %%kt %%out = OpFunctionParameter %%ptr "
        "%%in = OpFunctionParameter %%ptr %%b = OpLabel %%r = OpFunctionCall %%int %%f %%step OpStore %%out %%r "
        "OpReturn OpFunctionEnd";
    return assemble_whole(&arena, sl_arena_printf(&arena, text, kernel));
}

static void check_link_once_program(sl_test *test, ze_module_handle_t module) {
    assert_int_equal(run(test, module, "a"), 20);
    assert_int_equal(run(test, module, "b"), 21);
    assert_int_equal(run(test, module, "c"), 321);
}

static void link_once_merges_and_constants_do_not(void **state) {
    const ze_module_constants_t first = {1, &(uint32_t){1}, (const void *[]){&(int){20}}};
    const ze_module_constants_t last = {1, &(uint32_t){1}, (const void *[]){&(int){300}}};
    ze_module_handle_t module = program(
        *state, ZE_RESULT_SUCCESS, ZE_MODULE_FORMAT_IL_SPIRV, (const ze_module_constants_t *[]){&first, NULL, &last},
        LIST(sl_span, link_once_module("a"), link_once_module("b"), link_once_module("c")));
    check_link_once_program(*state, module);
    check_link_once_program(*state, sl_test_module(*state, binary_of(module), NULL));
}

/* The file holds the program of the test above. It must load for ever, so never make it again. */
static void a_binary_of_format_2_still_runs(void **state) {
    sl_span binary = sl_test_read_file(FIXTURES "/format-2-spirv.bin");
    check_link_once_program(*state, sl_test_module(*state, binary, NULL));
    free((void *)binary.data);
}

static void a_module_waits_for_its_imports(void **state) {
    sl_test *test = *state;
    ze_module_handle_t user = PROGRAM(test, compile(test, user_source)), library = module_of(test, library_source);
    assert_logged("\"add\" is imported");
    assert_true(has_imports(user));
    assert_false(has_imports(library));
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "k"};
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, zeKernelCreate(user, &desc, &(ze_kernel_handle_t){NULL}));
    LINK(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, user);
    assert_logged("module 0 imports \"add\", and no module exports it\nmodule 0 imports \"count\"");
    LINK(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, library, user, module_of(test, "int add(int i) { return i; }"));
    assert_logged("module 1 imports \"add\", and several modules export it");
    LINK(ZE_RESULT_SUCCESS, library, user, library);
    assert_int_equal(run(test, user, "k"), 1609);
}

static void linked_modules_share_their_variables(void **state) {
    sl_test *test = *state;
    ze_module_handle_t library = module_of(test, library_source), first = module_of(test, user_source);
    assert_int_equal(run(test, library, "own"), 1507);
    LINK(ZE_RESULT_SUCCESS, first, library);
    ze_module_handle_t second = sl_test_module(test, binary_of(first), NULL);
    LINK(ZE_RESULT_SUCCESS, library, second);
    assert_int_equal(run(test, first, "k"), 2609);
    assert_int_equal(run(test, second, "k"), 3709);
    assert_int_equal(run(test, library, "own"), 4707);
    assert_ptr_equal(variable(first, "count", sizeof(int)), variable(library, "count", sizeof(int)));
}

/* The two first modules need each other. The third finds its `f` in another module than the first did. */
static void a_module_is_linked_only_once(void **state) {
    sl_test *test = *state;
    ze_module_handle_t a = module_of(test, "int f(void); global int x = 3; int g(void) { return f() + x; }");
    sl_span spirv = compile(test, "extern global int x; global int y = 10; int f(void) { return y * x++; }");
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = spirv.size, .pInputModule = spirv.data};
    ze_module_handle_t b;
    ZE_OK(zeModuleCreate(test->context, test->device, &desc, &b, NULL));
    LINK(ZE_RESULT_SUCCESS, a, b);
    ZE_OK(zeModuleDestroy(b));
    ze_module_handle_t c =
        module_of(test, "int f(void), g(void); kernel void k(global int *p, global int *in) { *p = f() + g(); }");
    LINK(ZE_RESULT_SUCCESS, module_of(test, "int f(void) { return 500; }"), a, c);
    assert_int_equal(run(test, c, "k"), 534);
}

static void linkage_is_listed(void **state) {
    ze_module_handle_t modules[] = {module_of(*state, user_source), module_of(*state, "global int count;")};
    ze_linkage_inspection_ext_desc_t desc = {ZE_STRUCTURE_TYPE_LINKAGE_INSPECTION_EXT_DESC, .flags = 3};
    ze_module_build_log_handle_t log;
    ZE_OK(zeModuleInspectLinkageExt(&desc, SL_COUNT(modules), modules, &log));
    keep_log(log);
    assert_string_equal(last_log, "Imports:\n  module 0: function add\n  module 0: variable count\n"
                                  "Unresolvable imports:\n  module 0: function add\n");
    desc.flags = ZE_LINKAGE_INSPECTION_EXT_FLAG_EXPORTS;
    ZE_OK(zeModuleInspectLinkageExt(&desc, SL_COUNT(modules), modules, &log));
    keep_log(log);
    assert_string_equal(last_log,
                        "Exports:\n  module 0: function k\n  module 0: variable where\n  module 1: variable count\n");
}

static void the_host_reaches_variables(void **state) {
    sl_test *test = *state;
    ze_module_handle_t module = module_of(test, library_source);
    void *count = variable(module, "count", sizeof(int));
    assert_int_equal(read_int(test, count), 5);
    assert_int_equal(read_int(test, (int *)variable(module, "table", sizeof(int[3])) + 2), 9);
    ZE_OK(zeCommandListAppendMemoryFill(test->list, count, &(int){8}, sizeof(int), sizeof(int), NULL, 0, NULL));
    assert_int_equal(run(test, module, "own"), 1807);
    assert_int_equal(read_int(test, variable(module, "calls", sizeof(int))), 1);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, zeModuleGetGlobalPointer(module, "add", NULL, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, zeModuleGetGlobalPointer(module, "", NULL, NULL));

    /* The assembler has no name for the decoration HostAccessINTEL. */
    module_text named = {"OpDecorate %v !6188 !3 \"outside\" OpDecorate %v Constant",
                         "%v = OpVariable %global_int CrossWorkgroup %i1", "%x = OpLoad %int %v OpStore %out %x", NULL};
    module = sl_test_module(test, assemble(&arena, named), NULL);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, variable(module, "outside", 4), &(int){6}, 4, NULL, 0, NULL));
    assert_int_equal(run(test, module, "k"), 6);
}

/* The kernel gives its argument's function 3, and gives the result to the import `add`, whose address is in a table. */
static void function_pointers_cross_modules(void **state) {
    sl_test *test = *state;
    module_text text = {"OpDecorate %add LinkageAttributes \"add\" Import",
                        "%type = OpTypeFunction %int %int %code = OpTypePointer CodeSectionINTEL %type "
                        "%slot = OpTypePointer CrossWorkgroup %code %first = OpConstantFunctionPointerINTEL %code %add "
                        "%table = OpVariable %slot CrossWorkgroup %first",
                        "%at = OpBitcast %slot %in %p = OpLoad %code %at %x = OpFunctionPointerCallINTEL %int %p %i3 "
                        "%q = OpLoad %code %table %y = OpFunctionPointerCallINTEL %int %q %x OpStore %out %y",
                        "%add = OpFunction %int None %type %n = OpFunctionParameter %int OpFunctionEnd"};
    ze_module_handle_t caller = sl_test_module(test, assemble(&arena, text), NULL);
    ze_module_handle_t library = module_of(test, library_source);
    ze_module_handle_t others = module_of(test, "int less(int i) { return i - 1; } int third(int i) { return i / 3; }");
    void *less, *third;
    ZE_OK(zeModuleGetFunctionPointer(others, "less", &less));
    ZE_OK(zeModuleGetFunctionPointer(others, "third", &third));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_FUNCTION_NAME, zeModuleGetFunctionPointer(library, "count", &(void *){NULL}));
    LINK(ZE_RESULT_SUCCESS, caller, library, others);
    assert_int_equal(run_with(test, caller, "k", less), 1009);
    assert_int_equal(run_with(test, caller, "k", third), 2008);
    assert_int_equal(run_with(test, caller, "k", NULL), 0);
}

/* Byte 24 of a binary has the options that took effect. */
static void build_flags_may_have_quotes_and_spaces(void **state) {
    static const struct {
        const char *flags;
        uint8_t options;
    } cases[] = {{"-ze-opt-level 0", 1},
                 {" -g  '-ze-opt-level' \"O0\" -ze-opt-large-register-file", 9},
                 {"-ze-opt-level=0 -ze-opt-level 2", 0},
                 {"-ze-opt-level", 0},
                 {"-igc_opts 'A=1, -ze-opt-disable ' -ze-fp32-correctly-rounded-divide-sqrt", 2},
                 {"-cl-opt-disable 'open", 1}};
    sl_span spirv = assemble(&arena, (module_text){0});
    for (size_t i = 0; i < SL_COUNT(cases); i++)
        assert_int_equal(((const uint8_t *)binary_of(sl_test_module(*state, spirv, cases[i].flags)).data)[24],
                         cases[i].options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(modules_of_a_program_share_their_names),
        SL_TEST(a_variable_that_two_modules_export_is_one),
        SL_TEST(helpers_of_the_translator_merge),
        SL_TEST(names_that_clash_are_refused),
        SL_TEST(link_once_merges_and_constants_do_not),
        SL_TEST(a_binary_of_format_2_still_runs),
        SL_TEST(a_module_waits_for_its_imports),
        SL_TEST(linked_modules_share_their_variables),
        SL_TEST(a_module_is_linked_only_once),
        SL_TEST(linkage_is_listed),
        SL_TEST(the_host_reaches_variables),
        SL_TEST(function_pointers_cross_modules),
        SL_TEST(build_flags_may_have_quotes_and_spaces),
    };
    return SL_TEST_MAIN(tests);
}
