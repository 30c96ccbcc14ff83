#include "compiler/ir/leaves.h"

#include "compiler/ir/pointer.h"

#include <llvm-c/Target.h>

bool sl_is_compound(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMVectorTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind;
}

uint64_t sl_member_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind: return LLVMGetVectorSize(type);
    case LLVMStructTypeKind: return LLVMCountStructElementTypes(type);
    default: return LLVMGetArrayLength2(type);
    }
}

LLVMTypeRef sl_member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t sl_leaf_count(LLVMTypeRef type) {
    if (!sl_is_compound(type))
        return 1;
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return sl_member_count(type) * sl_leaf_count(LLVMGetElementType(type));
    uint64_t count = 0;
    for (unsigned i = 0; i < sl_member_count(type); i++)
        count += sl_leaf_count(sl_member_type(type, i));
    return count;
}

/* Bits [first, first + count) of the leaves laid end to end, as an integer. */
static LLVMValueRef cut_bits(sl_job *job, sl_values leaves, unsigned first, unsigned count) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = sl_int(job, count);
    LLVMValueRef result = LLVMConstNull(type);
    for (unsigned i = 0, start = 0, end; i < leaves.count; i++, start = end) {
        end = start + sl_bits_of(job, LLVMTypeOf(leaves.items[i]));
        if (end <= first || start >= first + count)
            continue;
        LLVMValueRef piece = LLVMBuildBitCast(b, leaves.items[i], sl_int(job, end - start), "");
        if (LLVMIsUndef(piece))
            continue; /* Such as the fourth element of a vector of three: it must not spoil its neighbours. */
        if (start < first)
            piece = LLVMBuildLShr(b, piece, sl_constant(LLVMTypeOf(piece), first - start), "");
        piece = LLVMBuildIntCast2(b, piece, type, false, "");
        if (start > first)
            piece = LLVMBuildShl(b, piece, sl_constant(type, start - first), "");
        result = LLVMIsNull(result) ? piece : LLVMBuildOr(b, result, piece, "");
    }
    return result;
}

sl_values sl_repack(sl_job *job, sl_values leaves, LLVMTypeRef type) {
    LLVMTypeRef element = sl_element_type(type);
    unsigned bits = sl_bits_of(job, element);
    sl_values out = {0};
    for (unsigned i = 0; i < sl_leaf_count(type); i++)
        SL_PUSH(job->arena, &out, LLVMBuildBitCast(job->builder, cut_bits(job, leaves, i * bits, bits), element, ""));
    return out;
}

static bool is_odd(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return false;
    unsigned bits = LLVMGetIntTypeWidth(type);
    return bits < 8 || bits > 64 || !sl_is_power_of_two(bits);
}

bool sl_is_odd_access(LLVMValueRef inst) {
    return (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && is_odd(sl_accessed_type(inst));
}

typedef struct {
    sl_job *job;
    LLVMValueRef inst;
    bool stores;
    sl_values leaves; /* A load adds to them, and a store uses them up. */
} sl_transfer;

static LLVMValueRef access_at(sl_transfer *t, LLVMTypeRef type, uint64_t offset, LLVMValueRef value) {
    sl_job *job = t->job;
    LLVMValueRef address = sl_build_offset(job, sl_accessed_pointer(t->inst), sl_i64(job, offset));
    LLVMValueRef piece =
        value ? LLVMBuildStore(job->builder, value, address) : LLVMBuildLoad2(job->builder, type, address, "");
    LLVMSetAlignment(piece, (unsigned)sl_alignment_at(LLVMGetAlignment(t->inst), offset));
    LLVMSetVolatile(piece, LLVMGetVolatile(t->inst));
    sl_copy_memory_tags(job, piece, t->inst);
    return piece;
}

static sl_values take(sl_transfer *t, uint64_t count) {
    sl_values taken = {.items = t->leaves.items, .count = (uint32_t)count};
    t->leaves.items += count;
    return taken;
}

/* Moves a vector or an integer as the fewest whole integers that cover its bytes. */
static void transfer_packed(sl_transfer *t, LLVMTypeRef type, uint64_t offset) {
    sl_job *job = t->job;
    bool stores = t->stores;
    sl_values pieces = stores ? take(t, sl_leaf_count(type)) : (sl_values){0};
    unsigned bytes = (sl_bits_of(job, type) + 7) / 8;
    for (unsigned done = 0, size = 8; done < bytes; done += size) {
        while (size > bytes - done)
            size /= 2;
        if (stores)
            access_at(t, NULL, offset + done, cut_bits(job, pieces, 8 * done, 8 * size));
        else
            SL_PUSH(job->arena, &pieces, access_at(t, sl_int(job, 8 * size), offset + done, NULL));
    }
    sl_values loaded = stores ? (sl_values){0} : sl_repack(job, pieces, type);
    for (uint32_t i = 0; i < loaded.count; i++)
        SL_PUSH(job->arena, &t->leaves, loaded.items[i]);
}

/* A pixel of two or four bytes is one contiguous access in a gang, where its components would be strided ones. */
static bool is_small_vector(const sl_job *job, LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind && (sl_bits_of(job, type) == 16 || sl_bits_of(job, type) == 32);
}

static void transfer(sl_transfer *t, LLVMTypeRef type, uint64_t offset) {
    sl_job *job = t->job;
    if (is_odd(sl_element_type(type)) || is_small_vector(job, type)) {
        transfer_packed(t, type, offset);
    } else if (sl_is_compound(type)) {
        for (unsigned i = 0; i < sl_member_count(type); i++)
            transfer(t, sl_member_type(type, i),
                     offset + (LLVMGetTypeKind(type) == LLVMStructTypeKind
                                   ? LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, i)
                                   : i * sl_size_of(job, LLVMGetElementType(type))));
    } else if (t->stores) {
        access_at(t, NULL, offset, take(t, 1).items[0]);
    } else {
        SL_PUSH(job->arena, &t->leaves, access_at(t, type, offset, NULL));
    }
}

sl_values sl_load_leaves(sl_job *job, LLVMValueRef load) {
    sl_transfer t = {.job = job, .inst = load};
    transfer(&t, LLVMTypeOf(load), 0);
    return t.leaves;
}

void sl_store_leaves(sl_job *job, LLVMValueRef store, sl_values leaves) {
    transfer(&(sl_transfer){job, store, true, leaves}, sl_accessed_type(store), 0);
}
