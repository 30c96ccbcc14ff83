/* Cutting and joining vectors, and moving them to and from memory. */
#include "compiler/gang/emit.h"

#include <string.h>

/* A negative pick is one that does not matter. */
LLVMValueRef sl_shuffle(sl_emitter *e, LLVMValueRef a, LLVMValueRef b, const int *picks, unsigned count) {
    LLVMValueRef indices[SL_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        indices[i] = picks[i] < 0 ? LLVMGetPoison(sl_int(e->job, 32)) : sl_i32(e->job, (uint64_t)picks[i]);
    return LLVMBuildShuffleVector(e->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)), LLVMConstVector(indices, count),
                                  "");
}

LLVMValueRef sl_slice(sl_emitter *e, LLVMValueRef vector, unsigned first, unsigned count) {
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(vector));
    int picks[SL_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        picks[i] = first + i < length ? (int)(first + i) : -1;
    return first == 0 && count == length ? vector : sl_shuffle(e, vector, NULL, picks, count);
}

LLVMValueRef sl_join(sl_emitter *e, LLVMValueRef *pieces, unsigned count) {
    int picks[SL_MAX_LANES];
    for (int i = 0; i < SL_MAX_LANES; i++)
        picks[i] = i;
    for (; count > 1; count /= 2) {
        unsigned length = 2 * LLVMGetVectorSize(LLVMTypeOf(pieces[0]));
        for (size_t i = 0; i < count / 2; i++)
            pieces[i] = sl_shuffle(e, pieces[2 * i], pieces[2 * i + 1], picks, length);
    }
    return pieces[0];
}

static LLVMValueRef move_masked(sl_emitter *e, LLVMTypeRef type, LLVMValueRef address, LLVMValueRef booleans,
                                LLVMValueRef value) {
    bool scattered = sl_is_kind(address, LLVMVectorTypeKind);
    LLVMTypeRef types[] = {type, LLVMTypeOf(address)};
    if (value)
        return sl_build_intrinsic(e->job, scattered ? "llvm.masked.scatter" : "llvm.masked.store", types, 2,
                                  (LLVMValueRef[]){value, address, booleans});
    return sl_build_intrinsic(e->job, scattered ? "llvm.masked.gather" : "llvm.masked.load", types, 2,
                              (LLVMValueRef[]){address, booleans, LLVMConstNull(type)});
}

LLVMValueRef sl_move(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                     LLVMValueRef booleans, LLVMValueRef value) {
    unsigned alignment = SL_MIN(access->bytes, LLVMGetAlignment(access->value->ref));
    bool scattered = sl_is_kind(address, LLVMVectorTypeKind);
    LLVMValueRef move;
    if (!scattered && (!booleans || booleans == LLVMConstAllOnes(LLVMTypeOf(booleans)))) {
        move = value ? LLVMBuildStore(e->builder, value, address) : LLVMBuildLoad2(e->builder, type, address, "");
        LLVMSetAlignment(move, alignment);
    } else {
        booleans = booleans ? booleans : LLVMConstAllOnes(LLVMVectorType(sl_int(e->job, 1), e->lanes));
        move = move_masked(e, type, address, booleans, value);
        unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
        LLVMAddCallSiteAttribute(move, value ? 2 : 1, LLVMCreateEnumAttribute(e->job->context, kind, alignment));
    }
    sl_copy_memory_tags(e->job, move, access->value->ref);
    return move;
}
