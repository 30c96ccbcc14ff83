#include "compiler/builtins/signature.h"

#include <string.h>

static bool is_integer(LLVMTypeRef type) {
    return sl_integer_bits(type) >= 8 && sl_integer_bits(type) <= 64;
}

/* Whether `type` may be T. */
static bool is_of_class(char letter, LLVMTypeRef type) {
    unsigned count = sl_component_count(type);
    if (count != 3 && (count > 16 || !sl_is_power_of_two(count)))
        return false;
    bool is_real = sl_real_bits(type) != 0;
    switch (letter) {
    case 'f': return is_real;
    case 'q': return is_real && count <= 4;
    case 'x': return is_real && (count == 3 || count == 4);
    case 'i': return is_integer(type);
    case 'u': return (is_real || is_integer(type)) && sl_is_vector(type);
    default: return is_real || is_integer(type);
    }
}

static bool fits_pointer(const sl_builtin *call, char letter, LLVMTypeRef subject) {
    switch (letter) {
    case 'F': return call->pointee == subject;
    case 'E': return call->pointee == sl_component_type(subject);
    case 'N': return call->pointee == sl_shaped_like(subject, sl_int(call->job, 32));
    case 'H': return call->pointee == LLVMHalfTypeInContext(call->job->context);
    default: return letter == 'p';
    }
}

static bool fits_type(const sl_builtin *call, char letter, LLVMTypeRef type, LLVMTypeRef subject) {
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return fits_pointer(call, letter, subject);
    switch (letter) {
    case 'v': return LLVMGetTypeKind(type) == LLVMVoidTypeKind;
    case 'e': return type == sl_component_type(subject);
    case 'n': return type == sl_shaped_like(subject, sl_int(call->job, 32));
    case 'w':
        return is_integer(type) && type == sl_shaped_like(subject, sl_int(call->job, 2 * sl_integer_bits(subject)));
    case 's': return sl_is_vector(type) && sl_component_type(type) == sl_component_type(subject);
    case 'z': return is_integer(type) && !sl_is_vector(type);
    case 'm': return is_integer(type) && type == sl_shaped_like(call->type, sl_component_type(type));
    default: return strchr("fqxigu", letter) && type == subject;
    }
}

static bool fits_operand(const sl_builtin *call, char letter, LLVMValueRef operand, LLVMTypeRef subject) {
    if (letter != 'c' && letter != 'r')
        return fits_type(call, letter, LLVMTypeOf(operand), subject);
    if (!LLVMIsAConstantInt(operand) || LLVMTypeOf(operand) != sl_int(call->job, 32))
        return false;
    uint64_t literal = LLVMConstIntGetZExtValue(operand);
    return letter == 'c' ? literal == sl_component_count(subject) : literal <= SL_ROUND_DOWN - SL_ROUND_EVEN;
}

/* Position 0 is the result. */
static LLVMTypeRef type_at(const sl_builtin *call, size_t position) {
    return position == 0 ? call->type : LLVMTypeOf(call->args[position - 1]);
}

static sl_status misfit(const sl_builtin *call, const char *name, size_t position) {
    char *type = LLVMPrintTypeToString(type_at(call, position));
    if (position == 0)
        sl_set_message("%s cannot give a result of type %s here", name, type);
    else
        sl_set_message("%s: operand %zu, of type %s, does not fit the instruction", name, position, type);
    LLVMDisposeMessage(type);
    return SL_BUILD_FAILED;
}

sl_status sl_check_builtin(sl_builtin *call, const char *name, const char *signature) {
    size_t first = strcspn(signature, "fqxigu");
    LLVMTypeRef subject = type_at(call, signature[first] ? first : 0);
    if (signature[first] && !is_of_class(signature[first], subject))
        return misfit(call, name, first);
    if (!fits_type(call, signature[0], call->type, subject))
        return misfit(call, name, 0);
    for (unsigned i = 0; i < call->count; i++) {
        char letter = signature[i + 1];
        LLVMValueRef *operand = &call->args[i];
        bool is_scalar = fits_type(call, letter, LLVMTypeOf(*operand), sl_component_type(subject));
        if (sl_is_vector(subject) && strchr("fin", letter) && is_scalar)
            *operand = sl_build_splat(call->job, *operand, sl_component_count(subject));
        if (!fits_operand(call, letter, *operand, subject))
            return misfit(call, name, i + 1);
    }
    return SL_OK;
}
