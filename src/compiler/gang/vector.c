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

LLVMValueRef sl_pick(sl_emitter *e, LLVMValueRef data, unsigned first, unsigned count, LLVMValueRef sources) {
    unsigned per = LLVMGetVectorSize(LLVMTypeOf(sources));
    if (count <= per)
        return sl_build_intrinsic(e->job, per == 16 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd", NULL, 0,
                                  (LLVMValueRef[]){sl_slice(e, data, first, per), sources});
    if (per == 16 && count <= 2 * per)
        return sl_build_intrinsic(
            e->job, "llvm.x86.avx512.vpermi2var.d.512", NULL, 0,
            (LLVMValueRef[]){sl_slice(e, data, first, per), sources, sl_slice(e, data, first + per, per)});
    unsigned half = (unsigned)sl_power_of_two_above(count) / 2;
    LLVMValueRef low = sl_pick(e, data, first, half, sources);
    LLVMValueRef high = sl_pick(e, data, first + half, count - half, sources);
    LLVMValueRef bit = LLVMBuildAnd(e->builder, sources, sl_constant(LLVMTypeOf(sources), half), "");
    return LLVMBuildSelect(e->builder, LLVMBuildIsNull(e->builder, bit, ""), low, high, "");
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

static LLVMValueRef tagged(sl_emitter *e, const sl_access *access, LLVMValueRef move, bool streams) {
    sl_copy_memory_tags(e->job, move, access->value->ref);
    if (!streams)
        LLVMSetMetadata(move, sl_metadata_kind(e->job, "nontemporal"), NULL);
    return move;
}

static unsigned alignment_of(const sl_access *access) {
    return SL_MIN(access->bytes, LLVMGetAlignment(access->value->ref));
}

static LLVMValueRef move_whole(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                               LLVMValueRef value, bool streams) {
    LLVMValueRef move =
        value ? LLVMBuildStore(e->builder, value, address) : LLVMBuildLoad2(e->builder, type, address, "");
    LLVMSetAlignment(move, streams ? sl_register_bytes(e->job) : alignment_of(access));
    return tagged(e, access, move, streams);
}

/* Only whole, aligned registers can bypass the cache. */
static void store_streaming(sl_emitter *e, const sl_access *access, LLVMValueRef address, LLVMValueRef value) {
    LLVMBuilderRef b = e->builder;
    LLVMBasicBlockRef done = sl_new_block(e->job, "stored");
    LLVMBasicBlockRef ways[] = {sl_new_block(e->job, "cached"), sl_new_block(e->job, "streamed")};
    LLVMValueRef number = LLVMBuildPtrToInt(b, address, sl_int(e->job, 64), "");
    LLVMValueRef odd = LLVMBuildAnd(b, number, sl_i64(e->job, sl_register_bytes(e->job) - 1), "");
    sl_build_likely_branch(e->job, LLVMBuildIsNull(b, odd, ""), ways[1], ways[0]);
    for (unsigned streams = 0; streams < 2; streams++) {
        LLVMPositionBuilderAtEnd(b, ways[streams]);
        move_whole(e, access, LLVMTypeOf(value), address, value, streams);
        LLVMBuildBr(b, done);
    }
    LLVMPositionBuilderAtEnd(b, done);
}

LLVMValueRef sl_move_plainly(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                             LLVMValueRef value) {
    return move_whole(e, access, type, address, value, false);
}

LLVMValueRef sl_divert(sl_emitter *e, LLVMValueRef addresses, LLVMValueRef booleans) {
    const uint64_t room = (SL_MAX_BUNDLE + 2) * sizeof(uint64_t);
    if (!e->spare) {
        e->spare = sl_build_slot(e->job, LLVMArrayType2(sl_int(e->job, 8), 2 * room));
        LLVMSetAlignment(e->spare, SL_PIECE_BYTES);
    }
    LLVMTypeRef type = LLVMTypeOf(addresses);
    LLVMValueRef spare = sl_build_offset(e->job, e->spare, sl_i64(e->job, room));
    spare = LLVMBuildPointerCast(e->builder, spare, LLVMGetElementType(type), "");
    return LLVMBuildSelect(e->builder, booleans, addresses, sl_build_splat(e->job, spare, LLVMGetVectorSize(type)), "");
}

static LLVMValueRef move_by_mask(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                                 LLVMValueRef booleans, LLVMValueRef value) {
    booleans = booleans ? booleans : LLVMConstAllOnes(LLVMVectorType(sl_int(e->job, 1), LLVMGetVectorSize(type)));
    LLVMValueRef move = move_masked(e, type, address, booleans, value);
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAddCallSiteAttribute(move, value ? 2 : 1, LLVMCreateEnumAttribute(e->job->context, kind, alignment_of(access)));
    return tagged(e, access, move, false);
}

/* LLVM would branch on each lane, which is slow to compile and often slow to run. */
static LLVMValueRef move_diverted(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef addresses,
                                  LLVMValueRef booleans, LLVMValueRef value) {
    LLVMValueRef moved = move_by_mask(e, access, type, sl_divert(e, addresses, booleans), NULL, value);
    return value ? NULL : LLVMBuildFreeze(e->builder, moved, "");
}

/* For neighbouring elements where the target has no masked move. Usually all lanes are on. */
static LLVMValueRef move_all_or_diverted(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                                         LLVMValueRef booleans, LLVMValueRef value) {
    LLVMBuilderRef b = e->builder;
    unsigned count = LLVMGetVectorSize(type);
    LLVMBasicBlockRef done = sl_new_block(e->job, "moved");
    LLVMBasicBlockRef ways[] = {sl_new_block(e->job, "some_lanes"), sl_new_block(e->job, "all_lanes")};
    LLVMValueRef off = LLVMBuildNot(b, LLVMBuildBitCast(b, booleans, sl_int(e->job, count), ""), "");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, off, ""), ways[1], ways[0]);
    LLVMValueRef steps[SL_MAX_LANES], moved[2];
    for (unsigned i = 0; i < count; i++)
        steps[i] = sl_i64(e->job, (uint64_t)i * access->bytes);
    LLVMPositionBuilderAtEnd(b, ways[0]);
    moved[0] = move_diverted(e, access, type, sl_build_offset(e->job, address, LLVMConstVector(steps, count)), booleans,
                             value);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, ways[1]);
    moved[1] = sl_move_plainly(e, access, type, address, value);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, done);
    if (value)
        return NULL;
    LLVMValueRef phi = LLVMBuildPhi(b, type, "");
    LLVMAddIncoming(phi, moved, ways, 2);
    return phi;
}

LLVMValueRef sl_move(sl_emitter *e, const sl_access *access, LLVMTypeRef type, LLVMValueRef address,
                     LLVMValueRef booleans, LLVMValueRef value) {
    bool scattered = sl_is_kind(address, LLVMVectorTypeKind);
    if (!scattered && (!booleans || booleans == LLVMConstAllOnes(LLVMTypeOf(booleans)))) {
        if (!value || sl_size_of(e->job, type) % sl_register_bytes(e->job) ||
            !LLVMGetMetadata(access->value->ref, sl_metadata_kind(e->job, "nontemporal")))
            return sl_move_plainly(e, access, type, address, value);
        store_streaming(e, access, address, value);
        return NULL;
    }
    unsigned bytes = (unsigned)sl_size_of(e->job, LLVMGetElementType(type));
    if (!booleans || LLVMIsConstant(booleans) || sl_is_native(e->job, bytes, value, scattered))
        return move_by_mask(e, access, type, address, booleans, value);
    return (scattered ? move_diverted : move_all_or_diverted)(e, access, type, address, booleans, value);
}
