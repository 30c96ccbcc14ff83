#include "modules.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char frame[] =
    "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpCapability Int64\n"
    "%%std = OpExtInstImport \"OpenCL.std\" OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %%k \"k\"\n"
    "%s\n"
    "%%void = OpTypeVoid %%bool = OpTypeBool %%char = OpTypeInt 8 0 %%short = OpTypeInt 16 0 %%int = OpTypeInt 32 0\n"
    "%%long = OpTypeInt 64 0 %%half = OpTypeFloat 16 %%float = OpTypeFloat 32 %%double = OpTypeFloat 64\n"
    "%%bool2 = OpTypeVector %%bool 2 %%char4 = OpTypeVector %%char 4 %%short2 = OpTypeVector %%short 2\n"
    "%%int2 = OpTypeVector %%int 2 %%int4 = OpTypeVector %%int 4 %%long3 = OpTypeVector %%long 3\n"
    "%%half2 = OpTypeVector %%half 2 %%float2 = OpTypeVector %%float 2\n"
    "%%global_int = OpTypePointer CrossWorkgroup %%int %%global_long = OpTypePointer CrossWorkgroup %%long\n"
    "%%local_int = OpTypePointer Workgroup %%int %%private_int = OpTypePointer Function %%int\n"
    "%%generic_int = OpTypePointer Generic %%int %%true = OpConstantTrue %%bool\n"
    "%%i0 = OpConstant %%int 0 %%i1 = OpConstant %%int 1 %%i2 = OpConstant %%int 2 %%i3 = OpConstant %%int 3\n"
    "%%i4 = OpConstant %%int 4 %%l0 = OpConstant %%long 0 %%l1 = OpConstant %%long 1\n"
    "%%plain = OpTypeFunction %%void %%kernel = OpTypeFunction %%void %%global_int %%global_int\n"
    "%s\n"
    "%%k = OpFunction %%void None %%kernel\n"
    "%%out = OpFunctionParameter %%global_int %%in = OpFunctionParameter %%global_int %%entry = OpLabel\n"
    "%s\n"
    "OpReturn OpFunctionEnd\n"
    "%s\n";

sl_span assemble_whole(sl_arena *arena, const char *text) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinary(context, text, strlen(text), &binary, &diagnostic) != SPV_SUCCESS) {
        fail_msg("%s in:\n%s", diagnostic->error, text);
        return (sl_span){0};
    }
    size_t size = binary->wordCount * sizeof *binary->code;
    sl_span spirv = {sl_arena_copy(arena, binary->code, size), size};
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return spirv;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

sl_span assemble(sl_arena *arena, module_text text) {
    return assemble_whole(arena, sl_arena_printf(arena, frame, or_empty(text.head), or_empty(text.globals),
                                                 or_empty(text.body), or_empty(text.functions)));
}

sl_span assemble_instruction(sl_arena *arena, const instruction_case *instruction) {
    const char *globals = sl_arena_printf(arena,
                                          "%%from = OpTypePointer CrossWorkgroup %%%s "
                                          "%%to = OpTypePointer CrossWorkgroup %%%s %%pair = OpTypeStruct %%int %%int",
                                          instruction->operand_type, instruction->result_type);
    const char *body = "";
    for (int i = 0; i < 3; i++)
        body = sl_arena_printf(arena,
                               "%1$s %%at%2$c = OpPtrAccessChain %%global_int %%in %%i%3$d "
                               "%%p%2$c = OpBitcast %%from %%at%2$c %%%2$c = OpLoad %%%4$s %%p%2$c",
                               body, 'a' + i, 2 * i, instruction->operand_type);
    body = sl_arena_printf(arena, "%s %s %%pr = OpBitcast %%to %%out OpStore %%pr %%r", body, instruction->code);
    return assemble(arena, (module_text){.head = instruction->decorations, .globals = globals, .body = body});
}

const char *repeat(sl_arena *arena, int count, const char *format) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (int i = 0; i < count; i++)
        fprintf(stream, format, i, i + 1);
    fclose(stream);
    const char *copy = sl_arena_copy(arena, text, size + 1);
    free(text);
    return copy;
}

sl_span call_chain(sl_arena *arena, int depth, int calls, const char *body) {
    const char *call = "%%x%1$d = OpFunctionCall %%void %%f%2$d ", *again = "%%y%1$d = OpFunctionCall %%void %%f%2$d ";
    const char *format =
        sl_arena_printf(arena, "%s%s%s OpReturn OpFunctionEnd ",
                        "%%f%1$d = OpFunction %%void None %%plain %%b%1$d = OpLabel ", call, calls > 1 ? again : "");
    const char *functions =
        sl_arena_printf(arena, "%s %%f%d = OpFunction %%void None %%plain %%last = OpLabel %s OpReturn OpFunctionEnd",
                        repeat(arena, depth, format), depth, body);
    return assemble(arena, (module_text){.globals = "%v = OpVariable %global_int CrossWorkgroup",
                                         .body = "%x = OpFunctionCall %void %f0",
                                         .functions = functions});
}
