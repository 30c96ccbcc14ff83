/* Offers every OpenCL.std instruction operands of random types. It must refuse them with a message, or build valid IR
 * whose calls the library of every instruction set can serve. */
#include "compiler/builtins/lower.h"
#include "compiler/ir/ops.h"
#include "compiler/stages.h"
#include "numbers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <spirv/unified1/OpenCL.std.h>

enum { INSTRUCTION_LIMIT = OpenCLstd_UMad_hi + 4, TRIES = 4000, KEPT = 24, MAX_ARGS = SL_MAX_BUILTIN_ARGS + 1 };

/* Counted, as cmocka cannot fail a test from the job's thread. */
static int bad_answers;

static LLVMTypeRef random_component(const sl_job *job) {
    switch (random_bits() % 8) {
    case 0: return LLVMHalfTypeInContext(job->context);
    case 1: return LLVMFloatTypeInContext(job->context);
    case 2: return LLVMDoubleTypeInContext(job->context);
    case 3: return sl_int(job, 1 + random_bits() % 64);
    default: return sl_int(job, 8 << random_bits() % 4);
    }
}

/* Mostly a relative of `base`, so that some calls fit. */
static LLVMTypeRef random_type(const sl_job *job, LLVMTypeRef base) {
    switch (random_bits() % 8) {
    case 0: return sl_component_type(base);
    case 1: return sl_shaped_like(base, sl_int(job, 32));
    case 2: return sl_shaped_like(base, random_component(job));
    case 3: return random_bits() % 2 ? sl_int(job, 64) : LLVMHalfTypeInContext(job->context);
    default: return base;
    }
}

static LLVMValueRef random_operand(sl_job *job, LLVMTypeRef base, bool is_pointer, bool is_last) {
    if (is_last && random_bits() % 3 == 0)
        return sl_i32(job, random_bits() % 5);
    LLVMTypeRef type = is_pointer ? sl_pointer(job, random_bits() % 2) : random_type(job, base);
    return LLVMBuildFreeze(job->builder, LLVMGetPoison(random_bits() % 64 ? type : LLVMArrayType2(type, 2)), "");
}

static bool try_call(sl_job *job, uint32_t instruction) {
    LLVMTypeRef base = random_component(job);
    if (random_bits() % 2)
        base = LLVMVectorType(base, 1 + random_bits() % 5);
    unsigned count = random_bits() % (MAX_ARGS + 1);
    unsigned pointer = random_bits() % (MAX_ARGS + 1);
    LLVMTypeRef pointee = pointer < count ? random_type(job, base) : NULL;
    LLVMTypeRef type = random_bits() % 3 ? random_type(job, base) : LLVMVoidTypeInContext(job->context);
    LLVMValueRef args[MAX_ARGS];
    for (unsigned i = 0; i < count; i++)
        args[i] = random_operand(job, base, i == pointer, i + 1 == count);
    LLVMValueRef result;
    sl_set_message("%s", "");
    sl_status status = sl_build_opencl_std(job, instruction, type, args, count, pointee, &result);
    if (status == SL_OK)
        bad_answers += LLVMGetTypeKind(type) != LLVMVoidTypeKind && LLVMTypeOf(result) != type;
    else
        bad_answers += status != SL_BUILD_FAILED || !*sl_message();
    return status == SL_OK;
}

static bool is_served(uint32_t instruction) {
    return instruction <= OpenCLstd_Fast_normalize ||
           (instruction >= OpenCLstd_SAbs && instruction <= OpenCLstd_Select && instruction != OpenCLstd_Printf) ||
           (instruction >= OpenCLstd_UAbs && instruction <= OpenCLstd_UMad_hi);
}

/* Gives how many calls were built. Few tries fit the instructions that take literals, so those get more. */
static int try_instruction(sl_job *job, uint32_t instruction) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    int built = 0;
    for (int i = 0; i < (built == 0 && is_served(instruction) ? 500 * TRIES : TRIES) && built < KEPT; i++) {
        LLVMValueRef function = LLVMAddFunction(job->module, "", type);
        LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, function, ""));
        bool fits = try_call(job, instruction);
        LLVMBuildRetVoid(job->builder);
        built += fits;
        if (!fits)
            LLVMDeleteFunction(function);
    }
    return built;
}

/* LLVM lets a call's type differ from its callee's. */
static sl_status check_call_types(sl_job *job) {
    SL_EACH_FUNCTION (function, job->module)
        SL_EACH_USE (use, function)
            if (LLVMGetCalledFunctionType(LLVMGetUser(use)) != LLVMGlobalGetValueType(function))
                return sl_fail(SL_INTERNAL, "%s is called with other types than it has", sl_name(function));
    return SL_OK;
}

static sl_status build_and_link(sl_job *job, void *data) {
    (void)data;
    LLVMModuleRef calls = job->module = LLVMModuleCreateWithNameInContext("calls", job->context);
    LLVMSetDataLayout(calls, SL_DATA_LAYOUT);
    for (uint32_t instruction = 0; instruction < INSTRUCTION_LIMIT; instruction++)
        if ((try_instruction(job, instruction) > 0) != is_served(instruction))
            return sl_fail(SL_INTERNAL, "instruction %u was wrongly taken or refused", instruction);
    for (sl_isa isa = SL_ISA_SSE2; isa <= SL_ISA_PTX; isa++) {
        sl_request *request = SL_NEW(job->arena, sl_request, 1);
        request->target.isa = isa;
        job->request = request;
        job->module = LLVMCloneModule(calls);
        SL_TRY(sl_link_builtins(job));
        SL_TRY(sl_job_verify(job));
        SL_TRY(check_call_types(job));
    }
    return SL_OK;
}

static void random_operands(void **state) {
    (void)state;
    sl_arena arena = {0};
    if (sl_job_run(build_and_link, NULL, &arena) != SL_OK)
        fail_msg("%s", sl_message());
    assert_int_equal(bad_answers, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_operands)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
