/* What the reader tells the runtime about kernels and variables. */
#include "read_test.h"

#include <string.h>

void lays_out_arguments(void **state) {
    module_text text = {
        .head =
            "OpEntryPoint Kernel %f \"f\" OpExecutionMode %f LocalSize 8 4 2 "
            "OpExecutionModeId %f LocalSizeHintId %i4 %i1 %i1 OpDecorate %c FuncParamAttr ByVal OpName %a \"first\"",
        .globals =
            "%record = OpTypeStruct %double %char %by_value = OpTypePointer Function %record "
            "%constant = OpTypePointer UniformConstant %float2 "
            "%type = OpTypeFunction %void %char %long3 %by_value %short %local_int %constant %global_int %record",
        .functions = "%f = OpFunction %void None %type %a = OpFunctionParameter %char %b = OpFunctionParameter %long3 "
                     "%c = OpFunctionParameter %by_value %d = OpFunctionParameter %short "
                     "%e = OpFunctionParameter %local_int %g = OpFunctionParameter %constant "
                     "%h = OpFunctionParameter %global_int %i = OpFunctionParameter %record "
                     "%start = OpLabel OpReturn OpFunctionEnd"};
    static const struct {
        sl_arg_kind kind;
        uint32_t size, offset;
        const char *name, *type;
    } expected[] = {
        {SL_ARG_VALUE, 1, 168, "first", "char"}, {SL_ARG_VALUE, 32, 192, "", "long3"},
        {SL_ARG_VALUE, 16, 224, "", "struct"},   {SL_ARG_VALUE, 2, 240, "", "short"},
        {SL_ARG_LOCAL, 8, 248, "", "int*"},      {SL_ARG_CONSTANT, 8, 256, "", "float2*"},
        {SL_ARG_GLOBAL, 8, 264, "", "int*"},     {SL_ARG_VALUE, 16, 272, "", "struct"},
    };
    sl_program program = read_program(*state, assemble(*state, text));
    const sl_kernel_info *kernel = &program.kernels[1];
    assert_int_equal(kernel->arg_count, SL_COUNT(expected));
    for (size_t i = 0; i < SL_COUNT(expected); i++) {
        assert_int_equal(kernel->args[i].kind, expected[i].kind);
        assert_int_equal(kernel->args[i].size, expected[i].size);
        assert_int_equal(kernel->args[i].offset, expected[i].offset);
        assert_string_equal(kernel->args[i].name, expected[i].name);
        assert_string_equal(kernel->args[i].type, expected[i].type);
    }
    assert_int_equal(kernel->launch_bytes, 288);
    assert_memory_equal(kernel->required_group_size, ((uint32_t[]){8, 4, 2}), sizeof kernel->required_group_size);
    assert_memory_equal(kernel->hinted_group_size, ((uint32_t[]){4, 1, 1}), sizeof kernel->hinted_group_size);
    assert_int_equal(program.kernels[0].required_group_size[0], 0);
}

void sums_memory_over_calls(void **state) {
    module_text text = {.head = "OpEntryPoint Kernel %other \"other\"",
                        .globals = "%a = OpVariable %local_int Workgroup %b = OpVariable %local_int Workgroup "
                                   "%unused = OpVariable %local_int Workgroup",
                        .body = "OpStore %a %i0 %x = OpFunctionCall %void %f %y = OpFunctionCall %void %f",
                        .functions =
                            "%f = OpFunction %void None %plain %f0 = OpLabel %v = OpVariable %private_int Function "
                            "%g = OpPtrCastToGeneric %generic_int %b OpStore %g %i0 OpStore %a %i0 "
                            "OpControlBarrier %i2 %i2 %i0 OpReturn OpFunctionEnd "
                            "%other = OpFunction %void None %plain %o0 = OpLabel OpReturn OpFunctionEnd"};
    sl_program program = read_program(*state, assemble(*state, text));
    assert_int_equal(program.kernels[0].local_bytes, 8);
    assert_int_equal(program.kernels[0].private_bytes, 8);
    assert_int_equal(program.kernels[1].local_bytes, 0);
}

void lays_out_variables(void **state) {
    module_text text = {
        .head = "OpDecorate %zero Alignment 64",
        .globals = "%zero = OpVariable %global_int CrossWorkgroup %array = OpTypeArray %int %i2 "
                   "%values = OpConstantComposite %array %i3 %i4 %table_type = OpTypePointer UniformConstant %array "
                   "%table = OpVariable %table_type UniformConstant %values "
                   "%apart = OpVariable %table_type UniformConstant %values "
                   "%element = OpTypePointer UniformConstant %int "
                   "%second = OpSpecConstantOp %element InBoundsPtrAccessChain %table %i0 %i1 "
                   "%record = OpTypeStruct %float %element %global_int %one = OpConstant %float 1 "
                   "%fields = OpConstantComposite %record %one %second %zero "
                   "%holder_type = OpTypePointer UniformConstant %record "
                   "%holder = OpVariable %holder_type UniformConstant %fields"};
    sl_variables variables = read_program(*state, assemble(*state, text)).variables;
    static const uint64_t initial[] = {0x400000003, 0x3f800000, 4, 64};
    static const uint64_t pointers[] = {16, 24};
    assert_int_equal(variables.size, 68);
    assert_int_equal(variables.alignment, 64);
    assert_int_equal(variables.initial.size, sizeof initial);
    assert_memory_equal(variables.initial.data, initial, sizeof initial);
    assert_int_equal(variables.pointer_count, SL_COUNT(pointers));
    assert_memory_equal(variables.pointers, pointers, sizeof pointers);
}

void specializes_constants(void **state) {
    module_text text = {
        .head =
            "OpDecorate %flag SpecId 1 OpDecorate %byte SpecId 2 OpDecorate %wide SpecId 3 OpDecorate %kept SpecId 4",
        .globals = "%flag = OpSpecConstantFalse %bool %byte = OpSpecConstant %char 1 %wide = OpSpecConstant %double 1 "
                   "%kept = OpSpecConstant %int 9 %record = OpTypeStruct %bool %char %int %double "
                   "%all = OpSpecConstantComposite %record %flag %byte %kept %wide "
                   "%pointer = OpTypePointer CrossWorkgroup %record %v = OpVariable %pointer CrossWorkgroup %all"};
    const sl_spec_constant given[] = {{1, &(char){2}}, {2, &(char){7}}, {3, &(double){2}}, {99, &(char){0}}};
    sl_source source = {.spirv = assemble(*state, text), .constants = given, .constant_count = SL_COUNT(given)};
    sl_program program;
    assert_int_equal(sealevel_compiler.read(&source, *state, &program), SL_OK);
    static const uint64_t expected[] = {0x900000701, 0x4000000000000000};
    assert_int_equal(program.variables.initial.size, sizeof expected);
    assert_memory_equal(program.variables.initial.data, expected, sizeof expected);
}

void reads_many_kernels_with_long_names(void **state) {
    enum { KERNELS = 1000, NAME_LENGTH = 657 };
    module_text text = {
        .head = repeat(*state, KERNELS, "OpEntryPoint Kernel %%f%1$d \"%1$0657d\" "),
        .functions = repeat(*state, KERNELS,
                            "%%f%1$d = OpFunction %%void None %%plain %%b%1$d = OpLabel OpReturn OpFunctionEnd ")};
    sl_program program = read_program(*state, assemble(*state, text));
    assert_int_equal(program.kernel_count, KERNELS + 1);
    const char *name = program.kernels[KERNELS].name;
    assert_int_equal(strlen(name), NAME_LENGTH);
    assert_string_equal(name + NAME_LENGTH - 4, "0999");
}
