/* flatten: splits every vector, struct and array value into its scalars, so that the vectorizer can put the same
 * component of many work-items side by side. LLVM's scalarizer leaves aggregates and some bit casts behind.
 * Keeps: the CFG. Leaves: scalar values only, but for the struct results of calls and of cmpxchg, which extractvalue
 * takes apart at once; loads and stores of 1, 2, 4 or 8 bytes only. With job->whole_vectors, plain operations on
 * vectors stay as they are. */
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/elementwise.h"
#include "compiler/ir/leaves.h"
#include "compiler/passes/passes.h"

/* Beyond this, a value is better off in memory, where every producer keeps it. */
enum { MOST_LEAVES = 1 << 16 };

typedef struct {
    sl_job *job;
    sl_map leaves;  /* From a value to its sl_values. */
    sl_values dead; /* What has been replaced. */
    sl_values phis;
} sl_flattener;

static void push(sl_flattener *f, sl_values *list, LLVMValueRef value) {
    SL_PUSH(f->job->arena, list, value);
}

static void append(sl_flattener *f, sl_values *list, sl_values more, uint64_t first, uint64_t end) {
    for (uint64_t i = first; i < end; i++)
        push(f, list, more.items[i]);
}

/* Takes apart a constant, or a value that stays whole. */
static void take_apart(sl_flattener *f, LLVMValueRef value, sl_values *out) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!sl_is_compound(type)) {
        push(f, out, value);
        return;
    }
    for (unsigned i = 0; i < sl_member_count(type); i++)
        take_apart(f,
                   sl_is_kind(value, LLVMVectorTypeKind)
                       ? LLVMBuildExtractElement(f->job->builder, value, sl_i32(f->job, i), "")
                       : LLVMBuildExtractValue(f->job->builder, value, i, ""),
                   out);
}

static sl_values leaves_of(sl_flattener *f, LLVMValueRef value) {
    const sl_values *known = sl_map_get(&f->leaves, value);
    sl_values fresh = {0};
    if (known)
        return *known;
    take_apart(f, value, &fresh);
    return fresh;
}

static sl_values operand(sl_flattener *f, LLVMValueRef inst, unsigned index) {
    return leaves_of(f, LLVMGetOperand(inst, index));
}

/* The leaves [*first, *end) that the indices of an extractvalue or insertvalue name. */
static void member_range(LLVMValueRef inst, uint64_t *first, uint64_t *end) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(inst, 0));
    *first = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(inst); level++) {
        unsigned index = LLVMGetIndices(inst)[level];
        for (unsigned i = 0; i < index; i++)
            *first += sl_leaf_count(sl_member_type(type, i));
        type = sl_member_type(type, index);
    }
    *end = *first + sl_leaf_count(type);
}

static LLVMValueRef pick(sl_flattener *f, LLVMValueRef index, unsigned i, LLVMValueRef hit, LLVMValueRef miss) {
    LLVMBuilderRef b = f->job->builder;
    LLVMValueRef wide = LLVMBuildIntCast2(b, index, sl_int(f->job, 32), false, "");
    if (LLVMIsAConstantInt(wide))
        return LLVMConstIntGetZExtValue(wide) == i ? hit : miss;
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntEQ, wide, sl_i32(f->job, i), ""), hit, miss, "");
}

static void rearrange(sl_flattener *f, LLVMValueRef inst, sl_values *out) {
    sl_values whole = operand(f, inst, 0);
    uint64_t first, end;
    if (LLVMIsAExtractValueInst(inst)) {
        member_range(inst, &first, &end);
        append(f, out, whole, first, end);
    } else if (LLVMIsAInsertValueInst(inst)) {
        member_range(inst, &first, &end);
        append(f, out, whole, 0, first);
        append(f, out, operand(f, inst, 1), 0, end - first);
        append(f, out, whole, end, whole.count);
    } else if (LLVMIsAExtractElementInst(inst)) {
        append(f, out, whole, 0, 1);
        for (unsigned i = 1; i < whole.count; i++)
            out->items[0] = pick(f, LLVMGetOperand(inst, 1), i, whole.items[i], out->items[0]);
    } else if (LLVMIsAInsertElementInst(inst)) {
        for (unsigned i = 0; i < whole.count; i++)
            push(f, out, pick(f, LLVMGetOperand(inst, 2), i, LLVMGetOperand(inst, 1), whole.items[i]));
    } else {
        sl_values second = operand(f, inst, 1);
        for (unsigned i = 0; i < LLVMGetNumMaskElements(inst); i++) {
            unsigned from = (unsigned)SL_MAX(LLVMGetMaskValue(inst, i), 0); /* Any value will do for poison. */
            push(f, out, from < whole.count ? whole.items[from] : second.items[from - whole.count]);
        }
    }
}

static void map_elements(sl_flattener *f, LLVMValueRef inst, sl_values *out) {
    sl_values inputs[SL_MAX_ELEMENTWISE_OPERANDS] = {0};
    unsigned count = sl_data_operand_count(inst), length = 0;
    for (unsigned i = 0; i < count; i++) {
        inputs[i] = operand(f, inst, i);
        length = inputs[i].count;
    }
    sl_values results = {0};
    for (unsigned element = 0; element < length; element++) {
        LLVMValueRef operands[SL_MAX_ELEMENTWISE_OPERANDS] = {0};
        for (unsigned i = 0; i < count; i++)
            operands[i] = inputs[i].items[inputs[i].count == 1 ? 0 : element];
        take_apart(f, sl_build_like(f->job, inst, operands), &results);
    }
    /* An intrinsic with two results gives a struct of vectors, not a vector of structs. */
    for (unsigned member = 0; length && member < results.count / length; member++)
        for (unsigned element = 0; element < length; element++)
            push(f, out, results.items[element * (results.count / length) + member]);
}

/* LLVM makes these out of chains of operations on a vector's elements. */
static sl_status reduce(sl_flattener *f, LLVMValueRef call, sl_values *out) {
    static const struct {
        const char *name;
        LLVMOpcode opcode;
    } kinds[] = {{"llvm.vector.reduce.add", LLVMAdd},
                 {"llvm.vector.reduce.mul", LLVMMul},
                 {"llvm.vector.reduce.and", LLVMAnd},
                 {"llvm.vector.reduce.or", LLVMOr},
                 {"llvm.vector.reduce.xor", LLVMXor}};
    for (size_t k = 0; k < SL_COUNT(kinds); k++) {
        if (!sl_is_intrinsic(call, kinds[k].name))
            continue;
        sl_values elements = operand(f, call, 0);
        LLVMValueRef result = elements.items[0];
        for (unsigned i = 1; i < elements.count; i++)
            result = LLVMBuildBinOp(f->job->builder, kinds[k].opcode, result, elements.items[i], "");
        push(f, out, result);
        return SL_OK;
    }
    return sl_fail(SL_INTERNAL, "cannot split the vectors of %s",
                   LLVMIsACallInst(call) ? sl_name(LLVMGetCalledValue(call)) : "an instruction");
}

static void split_address(sl_flattener *f, LLVMValueRef gep, sl_values *out) {
    unsigned count = (unsigned)LLVMGetNumOperands(gep);
    LLVMValueRef *operands = SL_NEW(f->job->arena, LLVMValueRef, count);
    for (unsigned element = 0; element < sl_leaf_count(LLVMTypeOf(gep)); element++) {
        for (unsigned i = 0; i < count; i++) {
            sl_values input = operand(f, gep, i);
            operands[i] = input.items[input.count == 1 ? 0 : element];
        }
        push(
            f, out,
            LLVMBuildGEP2(f->job->builder, LLVMGetGEPSourceElementType(gep), operands[0], operands + 1, count - 1, ""));
    }
}

static void split_phi(sl_flattener *f, LLVMValueRef phi, sl_values *out) {
    sl_values zeros = leaves_of(f, LLVMConstNull(LLVMTypeOf(phi)));
    for (uint32_t i = 0; i < zeros.count; i++)
        push(f, out, LLVMBuildPhi(f->job->builder, LLVMTypeOf(zeros.items[i]), ""));
    push(f, &f->phis, phi);
}

static void complete_phi(sl_flattener *f, LLVMValueRef phi) {
    sl_values parts = leaves_of(f, phi);
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, edge);
        sl_before(f->job, LLVMGetBasicBlockTerminator(from));
        sl_values incoming = leaves_of(f, LLVMGetIncomingValue(phi, edge));
        for (uint32_t i = 0; i < parts.count; i++)
            LLVMAddIncoming(parts.items[i], &incoming.items[i], &from, 1);
    }
}

static bool takes_compound(LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (sl_is_compound(LLVMTypeOf(LLVMGetOperand(inst, i))))
            return true;
    return false;
}

static sl_status split(sl_flattener *f, LLVMValueRef inst, sl_values *out) {
    switch (sl_opcode(inst)) {
    case LLVMPHI: split_phi(f, inst, out); break;
    case LLVMLoad: *out = sl_load_leaves(f->job, inst); break;
    case LLVMStore: sl_store_leaves(f->job, inst, operand(f, inst, 0)); break;
    case LLVMBitCast: *out = sl_repack(f->job, operand(f, inst, 0), LLVMTypeOf(inst)); break;
    case LLVMGetElementPtr: split_address(f, inst, out); break;
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector: rearrange(f, inst, out); break;
    default:
        if (!sl_is_elementwise(inst))
            return reduce(f, inst, out);
        map_elements(f, inst, out);
    }
    return SL_OK;
}

static bool is_aggregate(LLVMValueRef value) {
    return sl_is_kind(value, LLVMStructTypeKind) || sl_is_kind(value, LLVMArrayTypeKind);
}

static bool stays_whole(const sl_flattener *f, LLVMValueRef inst) {
    bool has_vectors = sl_is_kind(inst, LLVMVectorTypeKind), plain = !is_aggregate(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        has_vectors |= sl_is_kind(LLVMGetOperand(inst, i), LLVMVectorTypeKind);
        plain &= !is_aggregate(LLVMGetOperand(inst, i));
    }
    return f->job->whole_vectors && has_vectors && plain && !LLVMIsAGetElementPtrInst(inst) &&
           (!LLVMIsACallInst(inst) || sl_is_elementwise(inst));
}

static LLVMValueRef join_vector(sl_flattener *f, LLVMTypeRef type, sl_values leaves) {
    LLVMValueRef vector = LLVMGetPoison(type);
    for (uint32_t i = 0; i < leaves.count; i++)
        vector = LLVMBuildInsertElement(f->job->builder, vector, leaves.items[i], sl_i32(f->job, i), "");
    return vector;
}

static sl_status visit(sl_flattener *f, LLVMValueRef inst) {
    LLVMTypeRef type = LLVMTypeOf(inst);
    bool takes = takes_compound(inst);
    if ((!takes && !sl_is_compound(type) && !sl_is_odd_access(inst)) || stays_whole(f, inst))
        return SL_OK;
    if (sl_leaf_count(LLVMIsAStoreInst(inst) ? LLVMTypeOf(LLVMGetOperand(inst, 0)) : type) > MOST_LEAVES)
        return sl_fail(SL_NO_RESOURCES, "the kernel handles a value of more than %d elements as a whole", MOST_LEAVES);
    sl_values *out = SL_NEW(f->job->arena, sl_values, 1);
    if (LLVMIsAAtomicCmpXchgInst(inst) || (LLVMIsACallInst(inst) && !takes)) {
        sl_before(f->job, LLVMGetNextInstruction(inst));
        take_apart(f, inst, out);
    } else {
        sl_before(f->job, inst);
        SL_TRY(split(f, inst, out));
        push(f, &f->dead, inst);
        if (f->job->whole_vectors && sl_is_kind(inst, LLVMVectorTypeKind))
            LLVMReplaceAllUsesWith(inst, join_vector(f, type, *out));
    }
    if (sl_is_compound(type))
        sl_map_put(&f->leaves, inst, out);
    else if (out->count)
        LLVMReplaceAllUsesWith(inst, out->items[0]);
    return SL_OK;
}

sl_status sl_flatten(sl_job *job) {
    sl_flattener f = {.job = job, .leaves.arena = job->arena};
    const sl_cfg *cfg = sl_cfg_of(job, job->kernel);
    sl_values insts = {0};
    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        SL_EACH_INST (inst, cfg->blocks.items[i]->ref)
            push(&f, &insts, inst);
    for (uint32_t i = 0; i < insts.count; i++)
        SL_TRY(visit(&f, insts.items[i]));
    for (uint32_t i = 0; i < f.phis.count; i++)
        complete_phi(&f, f.phis.items[i]);
    for (uint32_t i = 0; i < f.dead.count; i++) {
        LLVMValueRef inst = f.dead.items[i];
        sl_replace(inst, LLVMGetFirstUse(inst) ? LLVMGetPoison(LLVMTypeOf(inst)) : NULL);
    }
    return SL_OK;
}
