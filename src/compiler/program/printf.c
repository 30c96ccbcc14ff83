/* printf as straight code: one atomic addition claims room in the launch's buffer, and stores fill it with the record
 * of compiler/launch.h. Strings stay where they are, and the host finds them by their addresses. */
#include "compiler/builtins/lower.h"
#include "compiler/program/operations.h"
#include "compiler/program/program.h"

#include <string.h>

static LLVMValueRef as_word(sl_job *job, LLVMValueRef value) {
    if (sl_is_kind(value, LLVMPointerTypeKind))
        return LLVMBuildPtrToInt(job->builder, value, sl_int(job, 64), "");
    if (sl_real_bits(LLVMTypeOf(value)))
        value = sl_build_bits(job, LLVMBuildFPCast(job->builder, value, LLVMDoubleTypeInContext(job->context), ""));
    return LLVMBuildZExtOrBitCast(job->builder, value, sl_int(job, 64), "");
}

static sl_status add_argument(sl_job *job, LLVMValueRef value, sl_values *record) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned bits = LLVMGetTypeKind(type) == LLVMPointerTypeKind ? 64 : sl_integer_bits(type) + sl_real_bits(type);
    if (!bits || bits > 64 || sl_component_count(type) > 16)
        return sl_fail(SL_BUILD_FAILED, "printf takes only numbers, vectors and pointers");
    sl_print_argument argument = {sl_component_count(type), SL_MAX(bits, 8), sl_real_bits(type) != 0};
    uint64_t word;
    memcpy(&word, &argument, sizeof word);
    SL_PUSH(job->arena, record, sl_i64(job, word));
    for (unsigned i = 0; i < argument.components; i++)
        SL_PUSH(job->arena, record, as_word(job, sl_get_component(job, value, i)));
    return SL_OK;
}

static sl_status append(sl_job *job, sl_values record, LLVMValueRef *fits) {
    LLVMTypeRef word = sl_int(job, 64);
    LLVMValueRef buffer = sl_build_op(job, SL_OP_PRINT_BUFFER, NULL), start;
    sl_memory_order relaxed = {SL_SCOPE_DEVICE, LLVMAtomicOrderingMonotonic};
    SL_TRY(sl_build_atomic(
        job, &(sl_atomic){LLVMAtomicRMW, LLVMAtomicRMWBinOpAdd, relaxed, word, buffer, sl_i64(job, record.count), NULL},
        &start));
    *fits = LLVMBuildICmp(job->builder, LLVMIntULT, start, sl_i64(job, SL_PRINTF_WORDS), "");
    LLVMBasicBlockRef done = sl_new_block(job, ""), write = sl_new_block(job, "");
    LLVMBuildCondBr(job->builder, *fits, write, done);
    LLVMPositionBuilderAtEnd(job->builder, write);
    LLVMValueRef place = LLVMBuildGEP2(job->builder, word, buffer, &start, 1, "");
    for (uint32_t i = 0; i < record.count; i++)
        LLVMBuildStore(
            job->builder, record.items[i],
            sl_build_offset(job, place, sl_i64(job, offsetof(sl_print_buffer, words) + i * sizeof(uint64_t))));
    LLVMBuildBr(job->builder, done);
    LLVMPositionBuilderAtEnd(job->builder, done);
    return SL_OK;
}

static sl_status print(sl_job *job, LLVMValueRef *args, unsigned count, uint64_t flags, LLVMValueRef *out) {
    if (!count || !sl_is_kind(args[0], LLVMPointerTypeKind))
        return sl_fail(SL_BUILD_FAILED, "printf needs a format");
    sl_values record = {0};
    SL_PUSH(job->arena, &record, NULL);
    SL_PUSH(job->arena, &record, as_word(job, args[0]));
    for (unsigned i = 1; i < count; i++)
        SL_TRY(add_argument(job, args[i], &record));
    if (record.count > SL_MAX_PRINTF_RECORD_WORDS)
        return sl_fail(SL_BUILD_FAILED, "printf has too many arguments");
    record.items[0] = sl_i64(job, record.count | flags);
    LLVMValueRef fits;
    SL_TRY(append(job, record, &fits));
    *out = LLVMBuildSelect(job->builder, fits, sl_i32(job, 0), sl_i32(job, -1), "");
    return SL_OK;
}

sl_status sl_build_printf(sl_job *job, LLVMValueRef *args, unsigned count, LLVMValueRef *out) {
    return print(job, args, count, 0, out);
}

static LLVMValueRef assertion_format(sl_job *job) {
    static const char text[] = "%s:%d: %s: global id: [%lu,%lu,%lu], local id: [%lu,%lu,%lu] Assertion `%s` failed.\n";
    LLVMValueRef format = LLVMGetNamedGlobal(job->module, "assertion");
    if (!format) {
        LLVMValueRef bytes = LLVMConstStringInContext2(job->context, text, strlen(text), false);
        format = LLVMAddGlobalInAddressSpace(job->module, LLVMTypeOf(bytes), "assertion", SL_SPACE_GLOBAL);
        LLVMSetInitializer(format, bytes);
        LLVMSetGlobalConstant(format, true);
    }
    return format;
}

/* The work-item goes no further, so that what the assertion guards cannot crash ahead of the message. */
sl_status sl_build_failed_assertion(sl_job *job, LLVMValueRef args[SL_ASSERTION_ARGS]) {
    LLVMValueRef reordered[SL_ASSERTION_ARGS + 1] = {assertion_format(job), [SL_ASSERTION_ARGS] = args[0]};
    memcpy((void *)(reordered + 1), (void *)(args + 1), (SL_ASSERTION_ARGS - 1) * sizeof *args);
    SL_TRY(print(job, reordered, SL_COUNT(reordered), SL_PRINTF_FATAL, &(LLVMValueRef){NULL}));
    LLVMBuildUnreachable(job->builder);
    LLVMPositionBuilderAtEnd(job->builder, sl_new_block(job, ""));
    return SL_OK;
}

static bool is_string(sl_job *job, LLVMValueRef variable) {
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    if (LLVMGetTypeKind(type) != LLVMArrayTypeKind || LLVMGetElementType(type) != sl_int(job, 8))
        return false;
    LLVMValueRef last = LLVMGetAggregateElement(LLVMGetInitializer(variable), LLVMGetArrayLength(type) - 1);
    return last && LLVMIsNull(last);
}

void sl_expose_strings(sl_job *job) {
    if (!sl_any_call(job, SL_OP_PRINT_BUFFER))
        return;
    SL_EACH_GLOBAL (variable, job->module)
        if (!LLVMIsDeclaration(variable) && is_string(job, variable))
            LLVMSetGlobalConstant(variable, false);
}
