/* Each refusal names the instruction and the cause. */
#include "read_test.h"

#define FUNCTION(body) "%f = OpFunction %void None %plain %start = OpLabel " body " OpReturn OpFunctionEnd"
#define KERNEL_TAKING(type, declarations)                                                                              \
    .globals = declarations " %type = OpTypeFunction %void " type,                                                     \
    .functions =                                                                                                       \
        "%f = OpFunction %void None %type %p = OpFunctionParameter " type " %b = OpLabel OpReturn OpFunctionEnd"
#define IMPORT(name)                                                                                                   \
    {"OpDecorate %f LinkageAttributes \"" name "\" Import", NULL, "%x = OpFunctionCall %void %f",                      \
     "%f = OpFunction %void None %plain OpFunctionEnd"}
#define BUILT_IN(name, body) {"OpDecorate %v BuiltIn " name, "%v = OpVariable %global_int CrossWorkgroup", body, NULL}
#define LARGE_ARRAY(count) "%n = OpConstant %int " count " %array = OpTypeArray %int %n "

static const struct {
    module_text text;
    const char *message;
} refusals[] = {
    {{.head = "OpName %k \"main\"", .body = "%x = OpIAdd %int %i0 %l0"},
     "OpIAdd %[1-9]* at word [1-9]*, in \"main\": %[1-9]* does not have the result's type"},

    {{.head = "OpCapability Geometry"}, "OpCapability at word *: capability Geometry is not supported"},
    {{.head = "OpCapability !99999"}, "OpCapability at word *: capability 99999 is not supported"},
    {{.head = "OpExtension \"SPV_new\""}, "OpExtension *: extension \"SPV_new\" is not supported"},
    {{.head = "%x = OpExtInstImport \"GLSL.std.450\""}, "OpExtInstImport *: instruction set \"GLSL.std.450\" is not*"},
    {{.head = "OpMemoryModel Physical32 OpenCL"}, "OpMemoryModel *: addressing model Physical32 is not supported*"},
    {{.head = "OpEntryPoint GLCompute %k \"g\""}, "OpEntryPoint *: execution model GLCompute is not supported*"},
    {{.head = "OpEntryPoint Kernel %k \"k\""}, "OpFunction *: two kernels are named \"k\""},
    {{.head = "OpEntryPoint Kernel %int \"g\""}, "OpEntryPoint *: %* is not a function with a body"},
    {{.head = "OpExecutionMode %k Initializer"}, "OpExecutionMode *: execution mode Initializer is not supported"},
    {{.head = "OpExecutionMode %k LocalSize 0 1 1"}, "OpExecutionMode *: a group cannot have size 0"},
    {{.head = "OpExecutionMode %k LocalSize 65536 65536 1"}, "*requires a group of 65536 x 65536 x 1 work-items*"},
    {{.head = "OpDecorate %in Alignment 3"}, "OpDecorate *: alignment 3 is not a power of two"},
    {{.head = "OpNop !0x00030005 %k !0x41414141"}, "OpName *: its string has no end"},

    {{.globals = "%t = OpTypeImage %void 2D 0 0 1 0 Unknown ReadOnly"},
     "OpTypeImage *: multisampled images are not supported"},
    {{.globals = "%t = OpTypePipe ReadOnly"}, "OpTypePipe *: pipes are not supported"},
    {{.body = "%x = OpGroupIAdd %int %i1 Reduce %i1"}, "OpGroupIAdd *: its execution scope must be Workgroup or Sub*"},
    {{.body = "%x = OpGroupNonUniformShuffleXor %int %i2 %i1 %i1"}, "*works on a sub-group, and not on a work-group"},
    {{.body = "%x = OpGroupNonUniformBallot %int %i3 %i1"}, "*the group function does not take or give these types"},
    {{.body = "%x = OpExtInst %int %std printf %i1"}, "OpExtInst *: printf needs a format"},
    {BUILT_IN("ViewIndex", "%x = OpLoad %int %v"), "OpLoad *: built-in variable ViewIndex is not supported"},
    {{.body = "OpNop !0x0001fff0"}, "Opcode 65520 at word *: instructions of this kind are not supported"},

    {{.globals = "%t = OpTypeInt 128 0"}, "OpTypeInt *: integers of 128 bits are not supported*"},
    {{.globals = "%t = OpTypeVector %int 5"}, "OpTypeVector *: vectors of 5 components are not supported"},
    {{.globals = "%t = OpTypeStruct %t"}, "OpTypeStruct *: %* is defined in terms of itself"},
    {{.globals = "%t = OpTypeArray %void %i1"}, "OpTypeArray *: type %* has no size"},
    {{.globals = "%t = OpTypeArray %int %true"}, "OpTypeArray *: %* is not a constant integer"},
    {{.globals = "%t = OpTypePointer Uniform %int"}, "OpTypePointer *: storage class Uniform is not supported"},
    {{.globals = "%c = OpConstantComposite %int2 %i0"}, "OpConstantComposite *: * not a composite of 1 constituents"},
    {{.globals = "%c = OpConstantComposite %int2 %i0 %l0"}, "OpConstantComposite *: constituent %* has the wrong type"},
    {{.globals = "%c = OpIAdd %int %i0 %i0"}, "OpIAdd *: it cannot stand outside a function"},
    {{.globals = "%v = OpVariable %local_int Workgroup %i1"},
     "OpVariable *: a Workgroup variable cannot have an init*"},
    {{.globals = "%v = OpVariable %global_int CrossWorkgroup %l0"}, "OpVariable *: its initializer has the wrong type"},
    {{.globals = "%v = OpVariable %local_int Workgroup %t = OpTypePointer CrossWorkgroup %local_int "
                 "%p = OpVariable %t CrossWorkgroup %v"},
     "OpVariable *: the initializer holds the address of a local variable"},
    {{.globals =
          LARGE_ARRAY("100000000") "%t = OpTypePointer UniformConstant %array %v = OpVariable %t UniformConstant"},
     "OpVariable *: constants and initializers take more than * bytes"},
    {{.globals = LARGE_ARRAY("5000"), .body = "%x = OpLoad %array %in"}, "OpLoad *: a value of 5000 scalars is over*"},

    {{.body = "OpStore %out %nothing"}, "OpStore *: %* is not defined"},
    {{.body = "OpStore %out %int"}, "OpStore *: %* is not a value"},
    {{.body = "%x = OpLoad %i0 %in"}, "OpLoad *: %* is not a type"},
    {{.body = "%x = OpLoad %int %i0"}, "OpLoad *: %* is not a pointer"},
    {{.body = "%x = OpFAdd %int %i0 %i0"}, "OpFAdd *: its result is not a floating-point number*"},
    {{.body = "%x = OpIEqual %bool2 %i0 %i0"}, "OpIEqual *: %* and the result differ in their number of components"},
    {{.body = "%x = OpBitcast %long %i0"}, "OpBitcast *: %* and the result differ in their number of bits"},
    {{.body = "%x = OpPtrAccessChain %local_int %in %i0"}, "OpPtrAccessChain *: its result type does not follow*"},
    {{.body = "%x = OpAccessChain %global_int %in %i0"}, "OpAccessChain *: it indexes a type that is not a composite"},
    {{.body = "%v = OpUndef %int2 %x = OpCompositeExtract %int %v 2"}, "*: index 2 is outside a composite of 2"},
    {{.body = "%v = OpUndef %int2 %x = OpVectorShuffle %int2 %v %v 0 4"}, "*: component 4 is outside both vectors"},
    {{.body = "%x = OpAtomicLoad %int2 %in %i1 %i0"}, "OpAtomicLoad *: this atomic operation does not take*"},
    {{.body = "OpNop !0x0002003e %out"}, "OpStore *: it has 1 operand words and needs 2"},
    {{.body = "%x = OpExtInst %int %std sin %i0"}, "OpExtInst *: *"},
    {BUILT_IN("WorkDim", "OpStore %v %i0"), "OpStore *: %* points to a built-in variable, which can only be loaded"},

    {{.body = "%x = OpIAdd %int %x %i0"}, "OpIAdd *: %* is used where its definition does not dominate"},
    {{.body =
          "OpBranchConditional %true %a %b %a = OpLabel %x = OpLoad %int %in OpBranch %b %b = OpLabel OpStore %out %x"},
     "OpStore *: %* is used where its definition does not dominate"},
    {{.body = "OpBranchConditional %true %a %b %a = OpLabel %x = OpLoad %int %in OpBranch %b %b = OpLabel "
              "%y = OpPhi %int %x %a %x %entry"},
     "OpPhi *: %* is used where its definition does not dominate"},
    {{.body = "OpBranch %a %a = OpLabel %x = OpPhi %int"}, "OpPhi *: it has no value for block %*"},
    {{.body = "OpBranch %entry %a = OpLabel"}, "OpBranch *: it branches to the function's first block"},
    {{.body = "OpBranch %start %a = OpLabel", .functions = FUNCTION("")}, "OpBranch *: %* is not a block of this*"},
    {{.body = "%a = OpLabel"}, "OpLabel *: block %* ahead of it has no terminator"},
    {{.body = "OpReturn"}, "OpReturn *: it stands outside any block"},
    {{.body = "OpSwitch %i0 %a 1 %a 1 %a %a = OpLabel"}, "OpSwitch *: it has two cases for 1"},
    {{.body = "OpReturnValue %i0 %a = OpLabel"}, "OpReturnValue *: it does not match its function's result type"},

    {{.functions = FUNCTION("OpStore %out %i0")}, "OpStore *: %* belongs to another function"},
    {{.body = "%x = OpFunctionCall %void %f %i0", .functions = FUNCTION("")}, "*: it has 1 arguments, and %* takes 0"},
    {{.head = "OpName %f \"again\"", .functions = FUNCTION("%x = OpFunctionCall %void %f")},
     "OpFunction *, in \"again\": the function calls itself*"},
    {IMPORT("helper"), "the function \"helper\" is imported, and nothing defines it"},
    {IMPORT("_Z10atomic_incPU3AS1Vi"),
     "OpFunctionCall *: calling \"_Z10atomic_inc*\": the built-in function has another type"},
    {{"OpDecorate %v LinkageAttributes \"count\" Import", "%v = OpVariable %global_int CrossWorkgroup",
      "OpStore %v %i0", NULL},
     "the variable \"count\" is imported, and nothing defines it"},
    {{"OpEntryPoint Kernel %f \"f\"", KERNEL_TAKING("%bool", "")},
     "OpFunctionParameter *: a kernel cannot take a boolean*"},
    {{"OpEntryPoint Kernel %f \"f\"", KERNEL_TAKING("%private_int", "")}, "*a pointer to storage class Function*"},
    {{"OpEntryPoint Kernel %f \"f\"", KERNEL_TAKING("%array", LARGE_ARRAY("1009"))},
     "OpFunction *: the kernel's arguments take 4036 bytes, and the limit is 3928"},
};

void refuses_bad_instructions(void **state) {
    for (size_t i = 0; i < SL_COUNT(refusals); i++)
        expect_refusal(*state, assemble(*state, refusals[i].text), refusals[i].message);
}

static void expect_refusal_with_word(sl_arena *arena, size_t index, uint32_t word, const char *message) {
    sl_span spirv = assemble(arena, (module_text){0});
    ((uint32_t *)spirv.data)[index] = word;
    expect_refusal(arena, spirv, message);
}

void refuses_bad_binaries(void **state) {
    expect_refusal_with_word(*state, 0, 0xdec04342, "this is not SPIR-V: it starts with 0xdec04342*");
    expect_refusal_with_word(*state, 1, 0x10700, "SPIR-V 1.7 is not supported*");
    expect_refusal_with_word(*state, 3, UINT32_MAX, "the module's id bound is 4294967295, and the limit is *");
    expect_refusal_with_word(*state, 3, 5, "OpType* %5 at word *: its id is not between 1 and the module's bound of 5");
    expect_refusal_with_word(*state, 5, 17, "OpCapability at word 5: its word count is zero");
    expect_refusal_with_word(*state, 5, 0xffff0011, "OpCapability at word 5: it runs past the end of the module");
    expect_refusal_with_word(*state, 14, 2, "OpFunction %2 at word *: its id is already defined at word 13");
    sl_span spirv = assemble(*state, (module_text){0});
    expect_refusal(*state, (sl_span){NULL, 0}, "this is not SPIR-V: 0 bytes*");
    expect_refusal(*state, (sl_span){spirv.data, 20}, "the module has no OpMemoryModel");
    expect_refusal(*state, (sl_span){spirv.data, spirv.size - 1}, "* not a whole number of words");
    expect_refusal(*state, (sl_span){spirv.data, spirv.size - 4}, "OpFunction *: the function has no OpFunctionEnd");
    expect_refusal(*state, (sl_span){spirv.data, SIZE_MAX}, "the module has * bytes, and the limit is *");
}
