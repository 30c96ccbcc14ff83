#include "compile.h"

#include <stdlib.h>
#include <string.h>

const sl_program *read_program(sl_arena *arena, sl_span spirv) {
    assert_non_null(spirv.data);
    sl_program *program = SL_NEW(arena, sl_program, 1);
    bool is_bitcode = memcmp(spirv.data, "BC", 2) == 0;
    sl_status status = sealevel_compiler.read(
        is_bitcode ? &(sl_source){.objects = &spirv, .object_count = 1} : &(sl_source){.spirv = spirv}, arena, program);
    free((void *)spirv.data);
    if (status != SL_OK)
        fail_msg("%s", sealevel_compiler.message());
    return program;
}

sl_request request_for(const sl_program *program, uint32_t kernel) {
    sl_request request = {.program = program,
                          .kernel = &program->kernels[kernel],
                          .target = {.isa = SL_ISA_PTX, .sm = 90, .ptx_version = 80},
                          .variant.group_size = {64, 1, 1}};
    for (int i = 0; i < 3 && request.kernel->required_group_size[0]; i++)
        request.variant.group_size[i] = request.kernel->required_group_size[i];
    return request;
}

sl_code compile(sl_arena *arena, const sl_request *request) {
    sl_code code;
    if (sealevel_compiler.compile(request, arena, &code) != SL_OK)
        fail_msg("%s: %s", request->kernel->name, sealevel_compiler.message());
    return code;
}

sl_code compile_hot(sl_arena *arena, sl_request request, const uint64_t groups[3], uint64_t number) {
    sl_launch_header header = {.group_count = {groups[0], groups[1], groups[2]}, .local_args_bytes = 1024};
    request.variant.zero_offset = true;
    sl_facts facts = {.fields = compile(arena, &request).fields};
    for (uint32_t i = 0; i < facts.fields.count; i++) {
        sl_launch_field field = facts.fields.items[i];
        facts.known |= UINT64_C(1) << i;
        if (field.is_pointer)
            facts.values[i] = (i + 1) | SL_OBJECT_ALIGNED;
        else if (field.offset < sizeof header)
            memcpy(&facts.values[i], (const char *)&header + field.offset, field.bytes);
        else
            facts.values[i] = number;
    }
    request.facts = &facts;
    return compile(arena, &request);
}
