/* Small modules that ask for a great deal, and large ones that do not. */
#include "read_test.h"

static sl_span declare(sl_arena *arena, const char *first, int count, const char *format) {
    return assemble(arena,
                    (module_text){.globals = sl_arena_printf(arena, "%s %s", first, repeat(arena, count, format))});
}

void limits_types(void **state) {
    sl_arena *arena = *state;
    const char *nest = "%%t%2$d = OpTypeStruct %%t%1$d ";
    read_program(arena, declare(arena, "%t0 = OpTypeStruct", 250, nest));
    expect_refusal(arena, declare(arena, "%t0 = OpTypeStruct", 300, nest),
                   "OpTypeStruct *: types nest more than 255 deep");
    expect_refusal(arena, declare(arena, "%t0 = OpTypeStruct", 60, "%%t%2$d = OpTypeStruct %%t%1$d %%t%1$d "),
                   "OpTypeStruct *: the type has more than 65536 members*");
    expect_refusal(arena, declare(arena, "%t0 = OpTypeStruct", 60, "%%t%2$d = OpTypeArray %%t%1$d %%i4 "),
                   "OpTypeArray *: the type is larger than the limit*");
    expect_refusal(arena, declare(arena, "%t9000 = OpTypeStruct", 9000, "%%t%1$d = OpTypeStruct %%t%2$d "),
                   "OpTypeStruct *: declarations name later ones more than 255 deep");
    expect_refusal(arena,
                   declare(arena,
                           "%v = OpVariable %global_int CrossWorkgroup %c0 = OpSpecConstantOp %long ConvertPtrToU %v",
                           60, "%%c%2$d = OpSpecConstantOp %%long IAdd %%c%1$d %%c%1$d "),
                   "OpSpecConstantOp *: the result of OpIAdd cannot be worked out*");
}

void limits_calls(void **state) {
    assert_int_equal(read_program(*state, call_chain(*state, 254, 1, "")).kernel_count, 1);
    expect_refusal(*state, call_chain(*state, 255, 1, ""), "OpFunction *: calls nest more than 256 deep");
    expect_refusal(*state, call_chain(*state, 100, 2, ""),
                   "OpFunction *: the kernel has more than * instructions once*");
}

/* Many blocks that all may leave by one exit, and a sum of addresses that doubles in each. */
void reads_long_functions(void **state) {
    const char *blocks = repeat(*state, 20000,
                                "%%b%1$d = OpLabel %%x%2$d = OpIAdd %%long %%x%1$d %%x%1$d "
                                "OpBranchConditional %%true %%b%2$d %%exit ");
    module_text text = {.globals = "%v = OpVariable %global_int CrossWorkgroup",
                        .body = sl_arena_printf(*state,
                                                "%%x0 = OpConvertPtrToU %%long %%v OpBranch %%b0 %s %%b20000 = OpLabel "
                                                "OpStore %%out %%x20000 OpBranch %%exit %%exit = OpLabel",
                                                blocks)};
    assert_int_equal(read_program(*state, assemble(*state, text)).variables.size, sizeof(int));
}
