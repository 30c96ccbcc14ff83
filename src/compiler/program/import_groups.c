/* OpenCL C's functions of a sub-group or a work-group. */
#include "compiler/groups/groups.h"
#include "compiler/program/import.h"

#include <string.h>

static sl_status query(sl_import_call *call) {
    call->result = sl_build_sub_group_query(call->job, (sl_sub_group_query)call->variant);
    return SL_OK;
}

static sl_fold fold_of(const sl_import_call *call) {
    static const struct {
        const char *suffix;
        sl_fold fold;
    } folds[] = {{"_add", SL_FOLD_ADD}, {"_mul", SL_FOLD_MUL},        {"_min", SL_FOLD_MIN},
                 {"_max", SL_FOLD_MAX}, {"logical_and", SL_FOLD_ALL}, {"logical_or", SL_FOLD_ANY},
                 {"_all", SL_FOLD_ALL}, {"logical_xor", SL_FOLD_ODD}, {"_any", SL_FOLD_ANY},
                 {"_and", SL_FOLD_AND}, {"_or", SL_FOLD_OR},          {"_xor", SL_FOLD_XOR}};
    sl_fold fold = SL_FOLD_ADD;
    for (size_t i = SL_COUNT(folds); i-- > 0;)
        fold = strstr(call->name, folds[i].suffix) ? folds[i].fold : fold;
    bool by_sign = fold == SL_FOLD_MIN || fold == SL_FOLD_MAX;
    return by_sign && call->is_unsigned ? fold - SL_FOLD_MIN + SL_FOLD_UMIN : fold;
}

static sl_status build(sl_import_call *call, sl_across across) {
    sl_group_call group = {call->variant, across, fold_of(call), call->type, call->args, call->count};
    return sl_build_group_function(call->job, &group, &call->result);
}

static sl_status by_all(sl_import_call *call) {
    return build(call, call->name[0] == 'w' ? SL_ACROSS_GROUP : SL_ACROSS_SUB_GROUP);
}

static sl_status by_active(sl_import_call *call) {
    return build(call, SL_ACROSS_ACTIVE);
}

#define FOLDS "_@(add|mul|min|max|?(logical_)@(and|or|xor))"
#define FOR_ANY_GROUP(prefix, builder)                                                                                 \
    {prefix "_@(all|any|reduce" FOLDS ")", builder, SL_GROUP_REDUCE},                                                  \
        {prefix "_scan_inclusive" FOLDS, builder, SL_GROUP_INCLUSIVE_SCAN},                                            \
        {prefix "_scan_exclusive" FOLDS, builder, SL_GROUP_EXCLUSIVE_SCAN}, {                                          \
        prefix "_broadcast", builder, SL_GROUP_BROADCAST                                                               \
    }

const sl_import sl_group_imports[] = {
    {"get_max_sub_group_size", query, SL_SUB_GROUP_WIDTH},
    {"get_sub_group_size", query, SL_SUB_GROUP_SIZE},
    {"get_num_sub_groups", query, SL_SUB_GROUP_COUNT},
    {"get_enqueued_num_sub_groups", query, SL_SUB_GROUP_ENQUEUED_COUNT},
    {"get_sub_group_id", query, SL_SUB_GROUP_ID},
    {"get_sub_group_local_id", query, SL_SUB_GROUP_LANE},
    {"get_sub_group_eq_mask", query, SL_SUB_GROUP_EQ_MASK},
    {"get_sub_group_ge_mask", query, SL_SUB_GROUP_GE_MASK},
    {"get_sub_group_gt_mask", query, SL_SUB_GROUP_GT_MASK},
    {"get_sub_group_le_mask", query, SL_SUB_GROUP_LE_MASK},
    {"get_sub_group_lt_mask", query, SL_SUB_GROUP_LT_MASK},
    FOR_ANY_GROUP("work_group", by_all),
    FOR_ANY_GROUP("sub_group", by_all),
    FOR_ANY_GROUP("sub_group_non_uniform", by_active),
    {"sub_group_clustered_reduce" FOLDS, by_active, SL_GROUP_REDUCE},
    {"sub_group_non_uniform_all_equal", by_active, SL_GROUP_ALL_EQUAL},
    {"sub_group_broadcast_first", by_active, SL_GROUP_BROADCAST_FIRST},
    {"sub_group_shuffle", by_active, SL_GROUP_BROADCAST},
    {"sub_group_shuffle_xor", by_active, SL_GROUP_SHUFFLE_XOR},
    {"sub_group_shuffle_up", by_active, SL_GROUP_SHUFFLE_UP},
    {"sub_group_shuffle_down", by_active, SL_GROUP_SHUFFLE_DOWN},
    {"sub_group_?(clustered_)rotate", by_active, SL_GROUP_ROTATE},
    {"sub_group_elect", by_active, SL_GROUP_ELECT},
    {"sub_group_ballot", by_active, SL_GROUP_BALLOT},
    {"sub_group_@(inverse_ballot|ballot_bit_extract)", by_active, SL_GROUP_MASK_BIT},
    {"sub_group_ballot_bit_count", by_active, SL_GROUP_MASK_COUNT},
    {"sub_group_ballot_inclusive_scan", by_active, SL_GROUP_MASK_INCLUSIVE_COUNT},
    {"sub_group_ballot_exclusive_scan", by_active, SL_GROUP_MASK_EXCLUSIVE_COUNT},
    {"sub_group_ballot_find_lsb", by_active, SL_GROUP_MASK_LOWEST},
    {"sub_group_ballot_find_msb", by_active, SL_GROUP_MASK_HIGHEST},
    {0},
};
