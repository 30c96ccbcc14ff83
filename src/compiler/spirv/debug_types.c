/* The types of variables, as far as a debugger needs them to show a value. Qualifiers, templates and methods are left
 * out. */
#include "compiler/spirv/debug.h"

#include <string.h>

enum { DW_TAG_STRUCTURE = 0x13, DW_TAG_REFERENCE = 0x10, DW_ATE_UNSIGNED = 7 };

static LLVMDIBuilderRef builder_of(sl_remark type) {
    return sl_debug_builder(type.reader->job);
}

static LLVMMetadataRef basic(sl_remark type, uint64_t bits, uint32_t encoding) {
    /* DWARF's numbers for an address, a truth, a real, and signed and unsigned integers and characters. */
    static const uint8_t encodings[] = {DW_ATE_UNSIGNED, 1, 2, 4, 5, 6, 7, 8};
    const char *name = sl_remark_text(type, 0);
    return LLVMDIBuilderCreateBasicType(builder_of(type), name, strlen(name), bits,
                                        encodings[encoding < SL_COUNT(encodings) ? encoding : 0], LLVMDIFlagZero);
}

static LLVMMetadataRef pointer(sl_remark type, LLVMMetadataRef target) {
    enum { FLAGS = 2 };
    const uint32_t references =
        NonSemanticShaderDebugInfo100FlagLValueReference | NonSemanticShaderDebugInfo100FlagRValueReference;
    if (target && sl_remark_number(type, FLAGS) & references)
        return LLVMDIBuilderCreateReferenceType(builder_of(type), DW_TAG_REFERENCE, target);
    return LLVMDIBuilderCreatePointerType(builder_of(type), target, 64, 0, 0, "", 0);
}

/* A length is a constant, or in version 200 a range. The Khronos translator may add a zero for each lower bound. */
static LLVMMetadataRef array(sl_remark type, LLVMMetadataRef element) {
    enum { RANGE_COUNT = 2 };
    LLVMMetadataRef *ranges = SL_NEW(type.reader->job->arena, LLVMMetadataRef, sl_remark_count(type));
    unsigned count = 0;
    for (uint32_t i = 1; i < sl_remark_count(type); i++) {
        uint64_t length = sl_remark_constant(type, i) | sl_remark_constant(sl_remark_operand(type, i), RANGE_COUNT);
        if (i == 1 || length)
            ranges[count++] = LLVMDIBuilderGetOrCreateSubrange(builder_of(type), 0, (int64_t)(length & INT64_MAX));
    }
    return LLVMDIBuilderCreateArrayType(builder_of(type), 0, 0, element, ranges, count);
}

static LLVMMetadataRef vector(sl_remark type, LLVMMetadataRef element) {
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(builder_of(type), 0, sl_remark_number(type, 1));
    return LLVMDIBuilderCreateVectorType(builder_of(type), 0, 0, element, &range, 1);
}

/* The older sets also name the composite that a member or a base class belongs to. */
static LLVMMetadataRef member(sl_remark part, LLVMMetadataRef whole, unsigned depth) {
    bool is_base = part.op == SL_DEBUG_OP(TypeInheritance);
    uint32_t offset = (is_base ? 1 : 5) + !part.has_constants;
    if ((!is_base && part.op != SL_DEBUG_OP(TypeMember)) ||
        sl_remark_number(part, offset + 2) & NonSemanticShaderDebugInfo100FlagStaticMember)
        return NULL;
    LLVMMetadataRef type = sl_spirv_debug_type(sl_remark_operand(part, is_base ? offset - 1 : 1), depth);
    uint64_t at = sl_remark_constant(part, offset), bits = sl_remark_constant(part, offset + 1);
    const char *name = sl_remark_text(part, 0);
    if (!type || is_base)
        return type ? LLVMDIBuilderCreateInheritance(builder_of(part), whole, type, at, 0, LLVMDIFlagZero) : NULL;
    if (at % 8 || bits % 8)
        return LLVMDIBuilderCreateBitFieldMemberType(builder_of(part), NULL, name, strlen(name), NULL, 0, bits, at, 0,
                                                     LLVMDIFlagZero, type);
    return LLVMDIBuilderCreateMemberType(builder_of(part), NULL, name, strlen(name), NULL, 0, bits, 0, at,
                                         LLVMDIFlagZero, type);
}

/* A type that leads back to itself finds only its name there, by which the debugger looks it up. */
static LLVMMetadataRef composite(sl_remark type, unsigned depth) {
    enum { SIZE = 7, FIRST_MEMBER = 9 };
    const char *name = sl_remark_text(type, 0);
    LLVMMetadataRef named = LLVMDIBuilderCreateForwardDecl(builder_of(type), DW_TAG_STRUCTURE, name, strlen(name), NULL,
                                                           NULL, 0, 0, 0, 0, "", 0);
    sl_map_put(&type.reader->linker->debug->types, type.inst, named);
    LLVMMetadataRef *members = SL_NEW(type.reader->job->arena, LLVMMetadataRef, sl_remark_count(type));
    unsigned count = 0;
    for (uint32_t i = FIRST_MEMBER; i < sl_remark_count(type); i++) {
        members[count] = member(sl_remark_operand(type, i), named, depth);
        count += members[count] != NULL;
    }
    /* A union is a struct whose members overlap. */
    return LLVMDIBuilderCreateStructType(builder_of(type), NULL, name, strlen(name), NULL, 0,
                                         sl_remark_constant(type, SIZE), 0, LLVMDIFlagZero, NULL, members, count, 0,
                                         NULL, "", 0);
}

static LLVMMetadataRef make_type(sl_remark type, unsigned depth) {
    enum { ENUM_SIZE = 6, SIGNED = 4 };
    const char *name = sl_remark_text(type, 0);
    LLVMMetadataRef inner = sl_spirv_debug_type(sl_remark_operand(type, type.op == SL_DEBUG_OP(Typedef)), depth);
    switch (type.op) {
    case SL_DEBUG_OP(TypeBasic): return basic(type, sl_remark_constant(type, 1), sl_remark_number(type, 2));
    case SL_DEBUG_OP(TypeEnum): return basic(type, sl_remark_constant(type, ENUM_SIZE), SIGNED);
    case SL_DEBUG_OP(TypePointer): return pointer(type, inner);
    case SL_DEBUG_OP(TypeArray): return inner ? array(type, inner) : NULL;
    case SL_DEBUG_OP(TypeVector): return inner ? vector(type, inner) : NULL;
    case SL_DEBUG_OP(TypeComposite): return composite(type, depth);
    case SL_DEBUG_OP(Typedef):
        return inner ? LLVMDIBuilderCreateTypedef(builder_of(type), inner, name, strlen(name), NULL, 0, NULL, 0) : NULL;
    case SL_DEBUG_OP(TypeQualifier):
    case SL_DEBUG_OP(TypeTemplate): return inner;
    default: return NULL;
    }
}

LLVMMetadataRef sl_spirv_debug_type(sl_remark type, unsigned depth) {
    sl_map *types = &type.reader->linker->debug->types;
    if (!type.inst || depth > SL_MAX_DEBUG_DEPTH)
        return NULL;
    if (!sl_map_get(types, type.inst))
        sl_map_put(types, type.inst, make_type(type, depth + 1));
    return sl_map_get(types, type.inst);
}
