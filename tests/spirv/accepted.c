/* What the reader must take: valid modules of rare shapes, and the faults of real producers. */
#include "modules.h"

/* %id is the work-item's local id, and %mine its element of %out. */
#define ID_HEAD "OpDecorate %ids BuiltIn LocalInvocationId "
#define ID_GLOBALS(storage) "%ids_type = OpTypePointer " storage " %long3 %ids = OpVariable %ids_type " storage " "
#define ID_BODY                                                                                                        \
    "%all = OpLoad %long3 %ids %wide = OpCompositeExtract %long %all 0 %id = OpUConvert %int %wide "                   \
    "%mine = OpPtrAccessChain %global_int %out %id "
#define ID_INPUT ID_GLOBALS("Input")
#define WITH_ID(head, globals, body) {ID_HEAD head, ID_INPUT globals, ID_BODY body, NULL}
#define ID_IN(storage) {ID_HEAD, ID_GLOBALS(storage), ID_BODY "OpStore %mine %id", NULL}

#define LOOP(control)                                                                                                  \
    {.body = "OpBranch %head %head = OpLabel %i = OpPhi %int %i0 %entry %next %head %next = OpIAdd %int %i %i1 "       \
             "%more = OpULessThan %bool %next %i3 OpLoopMerge %done %head " control                                    \
             " OpBranchConditional %more %head %done %done = OpLabel OpStore %out %next"}
#define PRODUCT "%bits = OpLoad %int %in %x = OpBitcast %float %bits %y = OpFMul %float %x %x "
#define IMPORT(name, result, parameter, call)                                                                          \
    {"OpDecorate %f LinkageAttributes \"" name "\" Import", "%type = OpTypeFunction " result " " parameter, call,      \
     "%f = OpFunction " result " None %type %p = OpFunctionParameter " parameter " OpFunctionEnd"}

const accepted_module accepted_modules[] = {
    {"built-in in Input", ID_IN("Input"), .results = "0 1 2 3", .present = "@sl.local_id(i32 0)"},
    {"built-in in CrossWorkgroup", ID_IN("CrossWorkgroup"), .results = "0 1 2 3", .absent = "sl.variables"},
    {"built-in in UniformConstant", ID_IN("UniformConstant"), .results = "0 1 2 3"},
    {"built-in through casts and access chains",
     WITH_ID("OpDecorate %sizes BuiltIn WorkgroupSize",
             "%sizes_type = OpTypePointer CrossWorkgroup %long3 %sizes = OpVariable %sizes_type CrossWorkgroup",
             "%part = OpInBoundsAccessChain %global_long %sizes %i0 %parts = OpPtrAccessChain %global_long %part %id "
             "%low = OpBitcast %global_int %parts %generic = OpPtrCastToGeneric %generic_int %low "
             "%size = OpLoad %int %generic OpStore %mine %size"),
     .results = "4 1 1 1", .absent = " load "},
    {"dynamic component of a built-in",
     WITH_ID("", "",
             "%zero = OpLoad %int %in %x = OpVectorExtractDynamic %long %all %zero "
             "%y = OpUConvert %int %x OpStore %mine %y"),
     .results = "0 1 2 3"},
    {"scalar built-ins",
     {"OpDecorate %a BuiltIn LocalInvocationIndex OpDecorate %b BuiltIn GlobalLinearId",
      "%input = OpTypePointer Input %long %a = OpVariable %input Input %b = OpVariable %input Input",
      "%x = OpLoad %long %a %y = OpLoad %long %b %z = OpUConvert %int %y "
      "%p = OpPtrAccessChain %global_int %out %x OpStore %p %z",
      NULL},
     .results = "0 1 2 3"},
    {"unused built-in and import that are not supported",
     {.head = "OpDecorate %a BuiltIn SubgroupSize OpDecorate %b LinkageAttributes \"b\" Import",
      .globals = "%a = OpVariable %global_int CrossWorkgroup %b = OpVariable %global_int CrossWorkgroup"},
     .absent = "addrspace(1) global"},

    {"value ahead of its definition, in a block ahead of its dominator",
     {.body = "OpBranch %first %second = OpLabel OpStore %out %x OpBranch %last "
              "%first = OpLabel %x = OpIAdd %int %i3 %i4 OpBranch %second %last = OpLabel"},
     .results = "7"},
    {"variable outside the first block, with an initializer",
     {.body = "OpBranch %next %next = OpLabel %v = OpVariable %private_int Function %i3 %x = OpLoad %int %v "
              "OpStore %out %x"},
     .results = "3",
     .present = "alloca i32, align 4\n  br label"},
    {"irreducible flow",
     WITH_ID("", "",
             "%low = OpULessThan %bool %id %i2 OpBranchConditional %low %a %b "
             "%a = OpLabel %x = OpPhi %int %id %entry %v %b %u = OpIAdd %int %x %i1 OpBranch %b "
             "%b = OpLabel %y = OpPhi %int %id %entry %u %a %v = OpIAdd %int %y %i2 "
             "%more = OpULessThan %bool %v %i4 OpBranchConditional %more %a %done %done = OpLabel OpStore %mine %v"),
     .results = "6 4 4 5"},
    {"phi of repeated edges and of a block that nothing reaches",
     WITH_ID("", "",
             "OpSwitch %wide %other 1 %join 0x100000000 %other 3 %join %other = OpLabel OpBranch %join "
             "%dead = OpLabel %lost = OpLoad %int %in OpBranch %join "
             "%join = OpLabel %x = OpPhi %int %lost %dead %i4 %entry %i2 %other OpStore %mine %x"),
     .results = "2 4 2 4"},
    {"unreachable",
     WITH_ID("", "",
             "%odd = OpIEqual %bool %id %i1 OpBranchConditional %odd %never %on %never = OpLabel OpUnreachable "
             "%on = OpLabel OpControlBarrier %i2 %i2 %i0 OpStore %mine %i3"),
     .results = "3 0 3 3", .present = "call void @sl.exit()\n  unreachable"},
    {"Unroll", LOOP("Unroll"), .results = "3", .present = "llvm.loop.unroll.enable"},
    {"DontUnroll", LOOP("DontUnroll"), .present = "llvm.loop.unroll.disable"},
    {"PartialCount", LOOP("MaxIterations|PartialCount 9 2"), .present = "llvm.loop.unroll.count\", i32 2"},

    {"capabilities that are declared and not used, without their extensions",
     {.head = "OpCapability ImageBasic OpCapability Groups OpCapability Pipes OpCapability SubgroupShuffleINTEL "
              "OpCapability AtomicFloat32AddEXT OpCapability Shader OpCapability !6146"},
     .present = "define linkonce_odr void"},
    {"a decoration twice, a group, and one on a missing id",
     {.head = "OpDecorate %group NoSignedWrap %group = OpDecorationGroup OpGroupDecorate %group %y "
              "OpDecorate %y NoUnsignedWrap OpDecorate %y NoUnsignedWrap OpDecorate %missing Constant",
      .body = "%x = OpLoad %int %in %y = OpIAdd %int %x %i1 OpStore %out %y"},
     .results = "1",
     .present = "add nuw nsw"},
    {"debug instructions of any form in any place",
     {.head = "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.200\" %file = OpString \"a.cl\"",
      .globals = "%a = OpExtInst %void %debug 9999 %later %b = OpExtInst %void %debug 3",
      .body = "OpBranch %later OpLine %file 1 1 %c = OpExtInst %void %debug 24 %later = OpLabel OpNoLine "
              "%x = OpPhi %int %i2 %entry OpStore %out %x"},
     .results = "2"},
    {"hints",
     {.head = "OpExecutionMode %k VecTypeHint 5 OpExecutionMode %k SubgroupSize 16",
      .globals = "%domain = OpAliasDomainDeclINTEL %scope = OpAliasScopeDeclINTEL %domain "
                 "%list = OpAliasScopeListDeclINTEL %scope",
      .body = "%v = OpVariable %private_int Function OpLifetimeStart %v 0 OpAssumeTrueKHR %true "
              "%x = OpExpectKHR %int %i3 %i1 OpStore %out %x Volatile|Aligned|AliasScopeINTELMask 2 %list "
              "OpLifetimeStop %v 0"},
     .results = "3",
     .present = "store volatile i32 3, ptr addrspace(1) %0, align 2"},
    {"a wrapper with the name of an export, and names of LLVM's and ours",
     {"OpDecorate %f LinkageAttributes \"k\" Export OpName %g \"sl.barrier\" OpName %k \"llvm.trap\"", NULL,
      "%x = OpFunctionCall %void %f %out %in",
      "%f = OpFunction %void DontInline %kernel %p = OpFunctionParameter %global_int "
      "%q = OpFunctionParameter %global_int %b = OpLabel OpStore %p %i4 %y = OpFunctionCall %void %g OpReturn "
      "OpFunctionEnd %g = OpFunction %void None %plain %c = OpLabel OpReturn OpFunctionEnd"},
     .results = "4",
     .present = "convergent nounwind",
     .absent = "@sl.barrier"},
    {"restrict", {.head = "OpDecorate %in FuncParamAttr NoAlias"}, .present = "noalias %1"},
    {"restrict across a barrier",
     {.head = "OpDecorate %in Restrict", .body = "OpControlBarrier %i2 %i2 %i0"},
     .absent = "noalias"},

    {"contraction", {.body = PRODUCT}, .present = "fmul contract"},
    {"NoContraction", {.head = "OpDecorate %y NoContraction", .body = PRODUCT}, .absent = "contract"},
    {"ContractionOff on another kernel that calls this one",
     {"OpEntryPoint Kernel %f \"f\" OpExecutionMode %f ContractionOff", NULL, PRODUCT,
      "%f = OpFunction %void None %kernel %p = OpFunctionParameter %global_int %q = OpFunctionParameter %global_int "
      "%b = OpLabel %c = OpFunctionCall %void %k %p %q OpReturn OpFunctionEnd"},
     .absent = "contract"},
    {"fast maths", {.head = "OpDecorate %y FPFastMathMode NotNaN|NSZ", .body = PRODUCT}, .present = "fmul nnan nsz"},

    {"linked list whose access chain names another struct",
     {"",
      "OpTypeForwardPointer %link CrossWorkgroup %node = OpTypeStruct %link %int "
      "%link = OpTypePointer CrossWorkgroup %node %twin = OpTypeStruct %link %int "
      "%twin_link = OpTypePointer CrossWorkgroup %twin %field = OpTypePointer CrossWorkgroup %twin_link "
      "%first_value = OpConstantComposite %node %second %i1 %first = OpVariable %link CrossWorkgroup %first_value "
      "%second_value = OpConstantComposite %node %first %i4 %second = OpVariable %link CrossWorkgroup %second_value",
      "%p = OpAccessChain %field %first %i0 %next = OpLoad %twin_link %p %q = OpAccessChain %global_int %next %i1 "
      "%x = OpLoad %int %q OpStore %out %x",
      NULL},
     .results = "4",
     .present = "sl.variables"},
    {"a struct of variables' addresses as a value",
     {.globals = "%v = OpVariable %global_int CrossWorkgroup %i3 %holder = OpTypeStruct %int %global_int "
                 "%both = OpConstantComposite %holder %i1 %v %slot = OpTypePointer Function %holder",
      .body = "%s = OpVariable %slot Function %both %copy = OpLoad %holder %s "
              "%p = OpCompositeExtract %global_int %copy 1 %x = OpLoad %int %p OpStore %out %x"},
     .results = "3"},
    {"a constant table stays with the code",
     WITH_ID("",
             "%array = OpTypeArray %int %i4 %values = OpConstantComposite %array %i4 %i2 %i3 %i1 "
             "%table_type = OpTypePointer UniformConstant %array %element = OpTypePointer UniformConstant %int "
             "%table = OpVariable %table_type UniformConstant %values",
             "%p = OpInBoundsAccessChain %element %table %id %x = OpLoad %int %p OpStore %mine %x"),
     .results = "4 2 3 1", .present = "linkonce_odr addrspace(1) constant [4 x i32]", .absent = "sl.variables"},
    {"specialization constant operations",
     {.globals = "%n = OpSpecConstant %int 7 %m = OpSpecConstantOp %int SMod %n %i4 "
                 "%s = OpSpecConstantOp %int ShiftLeftLogical %m %l1 %w = OpSpecConstantOp %long SConvert %s "
                 "%array = OpTypeArray %int %w %v = OpSpecConstantComposite %int2 %s %n "
                 "%less = OpSpecConstantOp %bool ULessThan %n %s %x = OpSpecConstantOp %int CompositeExtract %v 0 "
                 "%y = OpSpecConstantOp %int Select %less %i0 %x %slot = OpTypePointer Function %array",
      .body = "%a = OpVariable %slot Function OpStore %out %y"},
     .results = "6",
     .present = "alloca [6 x i32]"},
    {"packed struct",
     {"OpDecorate %packed CPacked", "%packed = OpTypeStruct %char %int %pointer = OpTypePointer CrossWorkgroup %packed",
      "%s = OpBitcast %pointer %in %p = OpPtrAccessChain %global_int %s %i1 %i1 %x = OpLoad %int %p OpStore %out %x",
      NULL},
     .results = "131072",
     .present = ", align 1"},
    {"booleans in a struct, nested insertion and OpCopyMemory",
     {.globals = "%flags = OpTypeArray %bool %i4 %record = OpTypeStruct %int %flags %blank = OpConstantNull %record "
                 "%slot = OpTypePointer Function %record %global_record = OpTypePointer CrossWorkgroup %record",
      .body = "%v = OpVariable %slot Function %r = OpCompositeInsert %record %true %blank 1 1 OpStore %v %r "
              "%p = OpBitcast %global_record %out OpCopyMemory %p %v"},
     .results = "0 256"},
    {"a large constant is stored",
     WITH_ID("",
             "%count = OpConstant %int 5000 %array = OpTypeArray %int %count %zeros = OpConstantNull %array "
             "%record = OpTypeStruct %array %int %value = OpConstantComposite %record %zeros %i3 "
             "%slot = OpTypePointer Function %record",
             "%v = OpVariable %slot Function %value %p = OpAccessChain %private_int %v %i1 %x = OpLoad %int %p "
             "OpStore %mine %x"),
     .results = "3 3 3 3", .present = "llvm.memcpy"},
    {"odd integer width and a vector of one",
     {.globals = "%ten = OpTypeInt 10 0 %int1 = OpTypeVector %int 1 %big = OpConstant %ten 1023",
      .body = "%x = OpLoad %int %in %y = OpUConvert %ten %x %z = OpISub %ten %y %big %w = OpUConvert %int %z "
              "%v = OpBitcast %int1 %w %u = OpIAdd %int1 %v %v %r = OpCompositeExtract %int %u 0 OpStore %out %r"},
     .results = "2"},
    {"generic pointers, kept in local memory and told apart",
     WITH_ID("",
             "%array = OpTypeArray %generic_int %i4 %array_type = OpTypePointer Workgroup %array "
             "%element = OpTypePointer Workgroup %generic_int %shared = OpVariable %array_type Workgroup "
             "%l = OpVariable %local_int Workgroup %null = OpConstantNull %local_int",
             "%v = OpVariable %private_int Function %g0 = OpPtrCastToGeneric %generic_int %in "
             "%g1 = OpPtrCastToGeneric %generic_int %l %g2 = OpPtrCastToGeneric %generic_int %v "
             "%is0 = OpIEqual %bool %id %i0 %is1 = OpIEqual %bool %id %i1 %other = OpSelect %generic_int %is1 %g1 %g2 "
             "%g = OpSelect %generic_int %is0 %g0 %other %p = OpAccessChain %element %shared %id OpStore %p %g "
             "OpControlBarrier %i2 %i2 %i0 %h = OpLoad %generic_int %p %kind = OpGenericPtrMemSemantics %int %h "
             "%back = OpGenericCastToPtrExplicit %private_int %h Function %address = OpConvertPtrToU %long %back "
             "%private = OpINotEqual %bool %address %l0 %x = OpSelect %int %private %i1 %kind OpStore %mine %x"),
     .results = "512 256 1 1"},

    {"relaxed atomic with storage bits, at the scope that producers give OpenCL 1.2's",
     {.globals = "%storage = OpConstant %int 0x380", .body = "%x = OpAtomicIAdd %int %out %i2 %storage %i2"},
     .results = "8",
     .present = "syncscope(\"device\") monotonic",
     .absent = "fence"},
    {"barrier that orders the group's memory",
     {.globals = "%order = OpConstant %int 0x310", .body = "OpControlBarrier %i2 %i2 %order"},
     .present = "@sl.barrier()",
     .absent = "fence"},
    {"barrier that orders the device's memory, with that as its execution scope",
     {.globals = "%order = OpConstant %int 0x208", .body = "OpControlBarrier %i1 %i1 %order"},
     .present = "fence syncscope(\"device\") acq_rel\n  call void @sl.barrier()"},
    {"copies by the group",
     {.globals = "%event = OpTypeEvent %none = OpConstantNull %event %events = OpTypePointer Function %event "
                 "%six = OpConstant %long 6 %three = OpConstant %long 3 %array = OpTypeArray %int %six "
                 "%array_type = OpTypePointer Workgroup %array %shared = OpVariable %array_type Workgroup",
      .body = "%list = OpVariable %events Function %l = OpBitcast %local_int %shared "
              "%a = OpGroupAsyncCopy %event %i2 %l %in %six %three %none OpStore %list %a "
              "OpGroupWaitEvents %i2 %i1 %list %b = OpGroupAsyncCopy %event %i2 %out %l %six %l1 %none "
              "OpBranch %next %next = OpLabel %c = OpPhi %event %b %entry OpStore %list %c "
              "OpGroupWaitEvents %i2 %i1 %list"},
     .results = "0 3 6 9 12 15 0"},

    {"a call through a pointer that differs between items",
     {"OpDecorate %id BuiltIn LocalInvocationIndex",
      "%input = OpTypePointer Input %long %id = OpVariable %input Input %type = OpTypeFunction %int %int "
      "%code = OpTypePointer CodeSectionINTEL %type %pf = OpConstantFunctionPointerINTEL %code %f "
      "%pg = OpConstantFunctionPointerINTEL %code %g",
      "%l = OpLoad %long %id %i = OpUConvert %int %l %low = OpULessThan %bool %i %i2 %p = OpSelect %code %low %pf %pg "
      "%x = OpFunctionPointerCallINTEL %int %p %i %at = OpPtrAccessChain %global_int %out %i OpStore %at %x",
      "%f = OpFunction %int None %type %a = OpFunctionParameter %int %fb = OpLabel %s = OpIAdd %int %a %i4 "
      "OpReturnValue %s OpFunctionEnd %g = OpFunction %int None %type %b = OpFunctionParameter %int %gb = OpLabel "
      "%m = OpIMul %int %b %b %t = OpFunctionPointerCallINTEL %int %pf %m OpReturnValue %t OpFunctionEnd"},
     .results = "4 5 8 13"},
    {"a constant in pieces",
     WITH_ID("",
             "%table_type = OpTypeArray %int %i4 %pointer = OpTypePointer UniformConstant %table_type "
             "%element = OpTypePointer UniformConstant %int %values = OpConstantComposite %table_type %i3 "
             "OpConstantCompositeContinuedINTEL %i1 %i4 OpConstantCompositeContinuedINTEL %i2 "
             "%table = OpVariable %pointer UniformConstant %values",
             "%at = OpAccessChain %element %table %id %x = OpLoad %int %at OpStore %mine %x"),
     .results = "3 1 4 2"},
    {"hints for Intel's devices, and a split barrier",
     WITH_ID("OpCapability KernelAttributesINTEL OpExecutionMode %k MaxWorkgroupSizeINTEL 4 1 1", "",
             "OpStore %mine %id OpControlBarrierArriveINTEL %i2 %i2 %i0 %other = OpBitwiseXor %int %id %i1 "
             "OpControlBarrierWaitINTEL %i2 %i2 %i0 %at = OpPtrAccessChain %global_int %out %other "
             "%x = OpLoad %int %at OpControlBarrier %i2 %i2 %i0 OpStore %mine %x"),
     .results = "1 0 3 2"},
    {"imported intrinsic",
     IMPORT("llvm.tanh.f32", "%float", "%float",
            "%x = OpConvertSToF %float %i4 %y = OpFMul %float %x %x %z = OpFunctionCall %float %f %y "
            "%r = OpExtInst %float %std round %z %n = OpConvertFToS %int %r OpStore %out %n"),
     .results = "1", .absent = "llvm.tanh"},
    {"imported conversions of bfloat16",
     {"OpDecorate %narrow LinkageAttributes \"__devicelib_ConvertFToBF16INTELVec2\" Import "
      "OpDecorate %widen LinkageAttributes \"__devicelib_ConvertBF16ToFINTEL\" Import",
      "%two = OpTypeFunction %void %global_int %global_int %one = OpTypeFunction %float %global_int "
      "%tie = OpConstant %int 0x3f818000 %small = OpConstant %int 0x12345678",
      "OpStore %in %tie %second = OpPtrAccessChain %global_int %in %i1 OpStore %second %small "
      "%a = OpFunctionCall %void %narrow %in %out %x = OpFunctionCall %float %widen %out %bits = OpBitcast %int %x "
      "%next = OpPtrAccessChain %global_int %out %i1 OpStore %next %bits",
      "%narrow = OpFunction %void None %two %p = OpFunctionParameter %global_int %q = OpFunctionParameter %global_int "
      "OpFunctionEnd %widen = OpFunction %float None %one %r = OpFunctionParameter %global_int OpFunctionEnd"},
     .results = "0x12343f82 0x3f820000"},
    {"the translator's funnel shift, by zero too",
     {ID_HEAD "OpName %f \"spirv.llvm_fshl_i32\"",
      ID_INPUT "%type = OpTypeFunction %int %int %int %int %top = OpConstant %int 0x80000000 %i32 = OpConstant %int 32",
      ID_BODY "%x = OpFunctionCall %int %f %i3 %top %id OpStore %mine %x",
      "%f = OpFunction %int None %type %a = OpFunctionParameter %int %b = OpFunctionParameter %int "
      "%n = OpFunctionParameter %int %start = OpLabel %high = OpShiftLeftLogical %int %a %n %rest = OpISub %int %i32 "
      "%n "
      "%low = OpShiftRightLogical %int %b %rest %r = OpBitwiseOr %int %high %low OpReturnValue %r OpFunctionEnd"},
     .results = "3 7 14 28"},
    {"imported atomic", IMPORT("_Z10atomic_incPU3AS1Vi", "%int", "%global_int", "%x = OpFunctionCall %int %f %out"),
     .results = "4"},
    {"imported work-item function",
     IMPORT("_Z14get_local_sizej", "%long", "%int",
            "%d = OpLoad %int %in %x = OpFunctionCall %long %f %d %y = OpUConvert %int %x OpStore %out %y"),
     .results = "4"},
};

const size_t accepted_module_count = SL_COUNT(accepted_modules);
