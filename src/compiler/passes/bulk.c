/* expand-bulk-memory: turns memcpy, memmove and memset into loads and stores, so that they run in lanes like any
 * others. Short ones become straight code, and the rest loops. */
#include "compiler/ir/build.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

enum { MOST_STRAIGHT_UNITS = 64, MOST_STRAIGHT_FILLS = 16 };

typedef struct {
    sl_job *job;
    LLVMValueRef call, to, from; /* `from` is the byte to fill with, for memset. */
    bool fills, may_overlap;
    unsigned alignment;
} sl_bulk;

/* A private array is laid out best when all that touch it move whole elements. */
static unsigned private_element_bytes(const sl_job *job, LLVMValueRef pointer) {
    LLVMValueRef root = sl_pointer_root(pointer);
    if (!LLVMIsAAllocaInst(root))
        return 0;
    LLVMTypeRef type = LLVMGetAllocatedType(root);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind || LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? 0 : (unsigned)sl_size_of(job, type);
}

static unsigned choose_unit(const sl_bulk *bulk) {
    unsigned unit = private_element_bytes(bulk->job, bulk->to);
    if (!unit && !bulk->fills)
        unit = private_element_bytes(bulk->job, bulk->from);
    return unit ? SL_MIN(unit, 8) : 4;
}

static LLVMValueRef read_unit(const sl_bulk *bulk, unsigned unit, LLVMValueRef offset) {
    sl_job *job = bulk->job;
    LLVMTypeRef type = sl_int(job, 8 * unit);
    if (bulk->fills)
        return LLVMBuildMul(job->builder, LLVMBuildZExtOrBitCast(job->builder, bulk->from, type, ""),
                            sl_constant(type, UINT64_C(0x0101010101010101)), "");
    LLVMValueRef load = LLVMBuildLoad2(job->builder, type, sl_build_offset(job, bulk->from, offset), "");
    LLVMSetAlignment(load, SL_MIN(unit, bulk->alignment));
    return load;
}

static void write_unit(const sl_bulk *bulk, unsigned unit, LLVMValueRef offset, LLVMValueRef value) {
    LLVMValueRef store = LLVMBuildStore(bulk->job->builder, value, sl_build_offset(bulk->job, bulk->to, offset));
    LLVMSetAlignment(store, SL_MIN(unit, bulk->alignment));
}

static void expand_straight(const sl_bulk *bulk, unsigned unit, uint64_t count) {
    LLVMValueRef values[MOST_STRAIGHT_UNITS];
    sl_before(bulk->job, bulk->call);
    for (uint64_t i = 0; i < count; i++)
        values[i] = read_unit(bulk, unit, sl_i64(bulk->job, i * unit));
    for (uint64_t i = 0; i < count; i++)
        write_unit(bulk, unit, sl_i64(bulk->job, i * unit), values[i]);
}

/* Moves `count` units that start `first` bytes in. */
static void expand_loop(const sl_bulk *bulk, unsigned unit, LLVMValueRef first, LLVMValueRef count) {
    sl_job *job = bulk->job;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(bulk->call);
    sl_split_before(job, bulk->call);
    sl_counted_loop loop = sl_begin_loop(job, sl_i64(job, 0), count, 1);
    LLVMValueRef index = loop.counter;
    if (bulk->may_overlap) {
        LLVMValueRef backwards = LLVMBuildICmp(b, LLVMIntUGT, LLVMBuildPtrToInt(b, bulk->to, sl_int(job, 64), ""),
                                               LLVMBuildPtrToInt(b, bulk->from, sl_int(job, 64), ""), "");
        index = LLVMBuildSelect(b, backwards, LLVMBuildAdd(b, count, LLVMBuildNot(b, index, ""), ""), index, "");
    }
    LLVMValueRef offset = LLVMBuildAdd(b, LLVMBuildMul(b, index, sl_i64(job, unit), ""), first, "");
    write_unit(bulk, unit, offset, read_unit(bulk, unit, offset));
    sl_end_loop(job, loop);
    LLVMBuildBr(b, rest);
}

static void expand(sl_bulk *bulk) {
    sl_job *job = bulk->job;
    LLVMBuilderRef b = job->builder;
    sl_before(job, bulk->call);
    LLVMValueRef bytes = LLVMBuildZExtOrBitCast(b, LLVMGetOperand(bulk->call, 2), sl_int(job, 64), "");
    unsigned unit = choose_unit(bulk);
    if (LLVMIsAConstantInt(bytes)) {
        unit = (unsigned)sl_alignment_at(unit, LLVMConstIntGetZExtValue(bytes));
        uint64_t count = LLVMConstIntGetZExtValue(bytes) / unit;
        if (count <= (bulk->fills ? MOST_STRAIGHT_FILLS : MOST_STRAIGHT_UNITS))
            expand_straight(bulk, unit, count);
        else
            expand_loop(bulk, unit, sl_i64(job, 0), sl_i64(job, count));
    } else if (bulk->may_overlap || unit == 1) {
        expand_loop(bulk, 1, sl_i64(job, 0), bytes);
    } else {
        LLVMValueRef rest = LLVMBuildAnd(b, bytes, sl_i64(job, unit - 1), "");
        LLVMValueRef whole = LLVMBuildSub(b, bytes, rest, "");
        expand_loop(bulk, unit, sl_i64(job, 0), LLVMBuildLShr(b, bytes, sl_i64(job, __builtin_ctz(unit)), ""));
        expand_loop(bulk, 1, whole, rest);
    }
    sl_replace(bulk->call, NULL);
}

void sl_expand_bulk_memory(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef call = insts.items[i];
        if (!LLVMIsAMemIntrinsic(call))
            continue;
        sl_bulk bulk = {.job = job,
                        .call = call,
                        .to = LLVMGetOperand(call, 0),
                        .from = LLVMGetOperand(call, 1),
                        .fills = LLVMIsAMemSetInst(call),
                        .may_overlap = LLVMIsAMemMoveInst(call),
                        .alignment = sl_stated_alignment(call, 0)};
        if (!bulk.fills)
            bulk.alignment = SL_MIN(bulk.alignment, sl_stated_alignment(call, 1));
        expand(&bulk);
    }
}
