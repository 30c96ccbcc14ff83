/* What clang's metadata tells of a kernel. */
#include "compiler/builtins/lower.h"
#include "compiler/opencl_c/copy.h"
#include "compiler/program/images.h"

#include <string.h>

/* An operand of the kernel's node of this kind, or null. */
static LLVMValueRef item(sl_job *job, LLVMValueRef kernel, const char *kind, unsigned index) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &count);
    LLVMValueRef node = NULL;
    for (size_t i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == sl_metadata_kind(job, kind))
            node = LLVMMetadataAsValue(job->context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

static const char *text_item(sl_job *job, LLVMValueRef kernel, const char *kind, unsigned index) {
    LLVMValueRef value = item(job, kernel, kind, index);
    unsigned length = 0;
    const char *text = value ? LLVMGetMDString(value, &length) : NULL;
    return text ? sl_arena_printf(job->arena, "%.*s", (int)length, text) : "";
}

static uint32_t number_item(sl_job *job, LLVMValueRef kernel, const char *kind, unsigned index) {
    LLVMValueRef value = item(job, kernel, kind, index);
    return value && LLVMIsAConstantInt(value) ? (uint32_t)LLVMConstIntGetZExtValue(value) : 0;
}

static const char *spell(sl_job *job, LLVMTypeRef type) {
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    static const char *const reals[] = {[2] = "half", [4] = "float", [8] = "double"};
    const char *name =
        sl_real_bits(type) ? reals[sl_real_bits(type) / 8] : integers[SL_MIN(sl_integer_bits(type) / 8, 8)];
    if (!name)
        return "struct";
    return sl_is_vector(type) ? sl_arena_printf(job->arena, "%s%u", name, sl_component_count(type)) : name;
}

/* From a base type such as "uint*", "_Atomic(int)*" or "float __attribute__((ext_vector_type(4)))". */
static const char *without_sign(sl_job *job, const char *base) {
    static const char *const names[] = {"char", "short", "int", "long", "half", "float", "double", "void", "bool"};
    const char *word = base + (strncmp(base, "_Atomic(", strlen("_Atomic(")) == 0 ? strlen("_Atomic(") : 0);
    word += *word == 'u';
    size_t length = strcspn(word, " *)");
    const char *star = strchr(base, '*') ? "*" : "", *width = strstr(base, "vector_type(");
    width = width ? width + strlen("vector_type(") : "";
    for (size_t i = 0; i < SL_COUNT(names); i++)
        if (strlen(names[i]) == length && strncmp(word, names[i], length) == 0)
            return sl_arena_printf(job->arena, "%s%.*s%s", names[i], (int)strcspn(width, ")"), width, star);
    return sl_arena_printf(job->arena, "struct%s", star);
}

static sl_image_type image_type_of(LLVMTypeRef type) {
    uint32_t operands[sizeof(sl_image_type) / sizeof(uint32_t)] = {0};
    for (unsigned i = 0; i < SL_MIN(LLVMGetTargetExtTypeNumIntParams(type), SL_COUNT(operands)); i++)
        operands[i] = LLVMGetTargetExtTypeIntParam(type, i);
    return *(sl_image_type *)memcpy(&(sl_image_type){0}, operands, sizeof operands);
}

static sl_arg_source describe_argument(sl_job *job, LLVMValueRef kernel, unsigned index) {
    const char *qualifiers = text_item(job, kernel, "kernel_arg_type_qual", index);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    sl_arg_source arg = {
        .name = text_item(job, kernel, "kernel_arg_name", index),
        .type =
            is_pointer ? without_sign(job, text_item(job, kernel, "kernel_arg_base_type", index)) : spell(job, type),
        .constant = is_pointer && LLVMGetPointerAddressSpace(type) == SL_SPIR_CONSTANT,
        .declared = text_item(job, kernel, "kernel_arg_type", index),
        .qualifiers = (strstr(qualifiers, "const") ? SL_ARG_IS_CONST : 0) |
                      (strstr(qualifiers, "restrict") ? SL_ARG_IS_RESTRICT : 0) |
                      (strstr(qualifiers, "volatile") ? SL_ARG_IS_VOLATILE : 0),
    };
    if (sl_is_opaque_type(type, "spirv.Image"))
        sl_describe_image(job, image_type_of(type), &arg);
    if (sl_is_opaque_type(type, "spirv.Sampler"))
        sl_describe_sampler(&arg);
    return arg;
}

/* Adds the attribute to the text, each with a space ahead of it. */
static const uint32_t *group_size(sl_job *job, LLVMValueRef kernel, const char *kind, const char **text) {
    uint32_t *size = SL_NEW(job->arena, uint32_t, 3);
    for (unsigned i = 0; i < 3; i++)
        size[i] = number_item(job, kernel, kind, i);
    if (size[0])
        *text = sl_arena_printf(job->arena, "%s %s(%u,%u,%u)", *text, kind, size[0], size[1], size[2]);
    return size;
}

static const uint32_t *sub_group_size(sl_job *job, LLVMValueRef kernel, const char **text) {
    static const char kind[] = "intel_reqd_sub_group_size";
    uint32_t size = number_item(job, kernel, kind, 0);
    if (size)
        *text = sl_arena_printf(job->arena, "%s %s(%u)", *text, kind, size);
    return sl_arena_copy(job->arena, &size, sizeof size);
}

static const char *type_hint(sl_job *job, LLVMValueRef kernel) {
    LLVMValueRef hint = item(job, kernel, "vec_type_hint", 0);
    if (!hint)
        return "";
    bool is_unsigned = sl_integer_bits(LLVMTypeOf(hint)) && !number_item(job, kernel, "vec_type_hint", 1);
    return sl_arena_printf(job->arena, " vec_type_hint(%s%s)", is_unsigned ? "u" : "", spell(job, LLVMTypeOf(hint)));
}

/* Clang says so below OpenCL C 2.0, and for -cl-uniform-work-group-size. */
static bool has_uniform_groups(LLVMValueRef kernel) {
    static const char name[] = "uniform-work-group-size";
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, name, strlen(name));
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return length == strlen("true") && memcmp(value, "true", length) == 0;
}

sl_kernel_source sl_describe_kernel(sl_job *job, LLVMValueRef original, LLVMValueRef copy) {
    sl_arg_source *args = SL_NEW(job->arena, sl_arg_source, LLVMCountParams(original));
    for (unsigned i = 0; i < LLVMCountParams(original); i++)
        args[i] = describe_argument(job, original, i);
    sl_kernel_source kernel = {sl_name(original), copy, args, .attributes = type_hint(job, original)};
    kernel.required_group_size = group_size(job, original, "reqd_work_group_size", &kernel.attributes);
    kernel.hinted_group_size = group_size(job, original, "work_group_size_hint", &kernel.attributes);
    kernel.required_sub_group_size = sub_group_size(job, original, &kernel.attributes);
    kernel.attributes += *kernel.attributes == ' ';
    kernel.uniform_groups = has_uniform_groups(original);
    return kernel;
}
