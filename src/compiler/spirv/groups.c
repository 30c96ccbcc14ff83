/* Instructions of a sub-group or a work-group. sl_build_group_function checks their types. */
#include "compiler/groups/groups.h"

#include "compiler/spirv/reader.h"

static sl_status build(sl_reader *reader, sl_step *step, sl_group_call call, unsigned first_operand) {
    call.type = step->type ? step->type->llvm : LLVMVoidTypeInContext(reader->job->context);
    call.args = step->args + first_operand;
    call.count = step->count - first_operand;
    return sl_build_group_function(reader->job, &call, &step->result);
}

static sl_status read_scope(sl_reader *reader, const sl_step *step, sl_across *out) {
    uint64_t scope;
    SL_TRY(sl_spirv_number(reader, step->words[0], &scope));
    if (scope != SpvScopeSubgroup && scope != SpvScopeWorkgroup)
        return sl_refuse("its execution scope must be Workgroup or Subgroup, not %zu", scope);
    bool by_active = (step->opcode >= SpvOpGroupNonUniformElect && step->opcode <= SpvOpGroupNonUniformQuadSwap) ||
                     step->opcode == SpvOpGroupNonUniformRotateKHR;
    *out = scope == SpvScopeWorkgroup ? SL_ACROSS_GROUP : by_active ? SL_ACROSS_ACTIVE : SL_ACROSS_SUB_GROUP;
    return SL_OK;
}

static sl_status scoped(sl_reader *reader, sl_step *step) {
    sl_group_call call = {.function = step->variant};
    SL_TRY(read_scope(reader, step, &call.across));
    return build(reader, step, call, 1);
}

static sl_status vote(sl_reader *reader, sl_step *step) {
    sl_group_call call = {.function = SL_GROUP_REDUCE, .fold = step->variant};
    SL_TRY(read_scope(reader, step, &call.across));
    return build(reader, step, call, 1);
}

/* A reduction or a scan, as the second operand says. */
static sl_status fold(sl_reader *reader, sl_step *step) {
    bool counts = step->opcode == SpvOpGroupNonUniformBallotBitCount;
    uint32_t operation = step->words[1] == SpvGroupOperationClusteredReduce ? SpvGroupOperationReduce : step->words[1];
    if (operation > SpvGroupOperationExclusiveScan)
        return sl_refuse("group operation %u is not supported", operation);
    sl_group_call call = {.function = (counts ? SL_GROUP_MASK_COUNT : SL_GROUP_REDUCE) + operation,
                          .fold = step->variant};
    SL_TRY(read_scope(reader, step, &call.across));
    if (call.across == SL_ACROSS_SUB_GROUP && step->count > 3)
        call.across = SL_ACROSS_ACTIVE;
    return build(reader, step, call, 2);
}

/* Intel's instructions have no scope. */
static sl_status unscoped(sl_reader *reader, sl_step *step) {
    return build(reader, step, (sl_group_call){.function = step->variant, .across = SL_ACROSS_ACTIVE}, 0);
}

#define FOLD(name, class, kind) {SpvOpGroup##name, SL_IN_FUNCTION, class ":I#=*", fold, SL_FOLD_##kind}
#define FOLDS(name, suffix, class, kind) FOLD(name##suffix, class, kind), FOLD(NonUniform##name, class, kind)
#define ACTIVE(name, function) {SpvOpGroupNonUniform##name, SL_IN_FUNCTION, "a:I*", scoped, SL_GROUP_##function}
#define INTEL(name, signature, function)                                                                               \
    {SpvOpSubgroup##name##INTEL, SL_IN_FUNCTION, signature, unscoped, SL_GROUP_##function}

const sl_rule sl_group_rules[] = {
    {SpvOpGroupAll, SL_IN_FUNCTION, "B:IB", vote, SL_FOLD_ALL},
    {SpvOpGroupAny, SL_IN_FUNCTION, "B:IB", vote, SL_FOLD_ANY},
    {SpvOpGroupNonUniformAll, SL_IN_FUNCTION, "B:IB", vote, SL_FOLD_ALL},
    {SpvOpGroupNonUniformAny, SL_IN_FUNCTION, "B:IB", vote, SL_FOLD_ANY},
    {SpvOpGroupBroadcast, SL_IN_FUNCTION, "a:I=a", scoped, SL_GROUP_BROADCAST},
    FOLDS(IAdd, , "i", ADD),
    FOLDS(FAdd, , "f", ADD),
    FOLDS(SMin, , "i", MIN),
    FOLDS(UMin, , "i", UMIN),
    FOLDS(FMin, , "f", MIN),
    FOLDS(SMax, , "i", MAX),
    FOLDS(UMax, , "i", UMAX),
    FOLDS(FMax, , "f", MAX),
    FOLDS(IMul, KHR, "i", MUL),
    FOLDS(FMul, KHR, "f", MUL),
    FOLDS(BitwiseAnd, KHR, "n", AND),
    FOLDS(BitwiseOr, KHR, "n", OR),
    FOLDS(BitwiseXor, KHR, "n", XOR),
    FOLDS(LogicalAnd, KHR, "n", ALL),
    FOLDS(LogicalOr, KHR, "n", ANY),
    FOLDS(LogicalXor, KHR, "n", ODD),
    {SpvOpGroupNonUniformBallotBitCount, SL_IN_FUNCTION, "I:I#a", fold, 0},
    ACTIVE(Elect, ELECT),
    ACTIVE(AllEqual, ALL_EQUAL),
    ACTIVE(Broadcast, BROADCAST),
    ACTIVE(BroadcastFirst, BROADCAST_FIRST),
    ACTIVE(Ballot, BALLOT),
    ACTIVE(InverseBallot, MASK_BIT),
    ACTIVE(BallotBitExtract, MASK_BIT),
    ACTIVE(BallotFindLSB, MASK_LOWEST),
    ACTIVE(BallotFindMSB, MASK_HIGHEST),
    ACTIVE(Shuffle, BROADCAST),
    ACTIVE(ShuffleXor, SHUFFLE_XOR),
    ACTIVE(ShuffleUp, SHUFFLE_UP),
    ACTIVE(ShuffleDown, SHUFFLE_DOWN),
    ACTIVE(RotateKHR, ROTATE),
    INTEL(Shuffle, "a:=I", BROADCAST),
    INTEL(ShuffleXor, "a:=I", SHUFFLE_XOR),
    INTEL(ShuffleUp, "a:==I", SHUFFLE_UP_PAIR),
    INTEL(ShuffleDown, "a:==I", SHUFFLE_DOWN_PAIR),
    INTEL(BlockRead, "a:p", BLOCK_READ),
    INTEL(BlockWrite, "-:pa", BLOCK_WRITE),
    {0},
};
