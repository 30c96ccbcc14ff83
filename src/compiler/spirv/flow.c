/* Translates a function's blocks in order, with their branches and phis. */
#include "compiler/spirv/blocks.h"
#include "compiler/spirv/debug.h"

#include <string.h>

static sl_status translate_block(sl_reader *reader, sl_block *block) {
    reader->block = block;
    LLVMPositionBuilderAtEnd(reader->builder, block->entry);
    for (sl_inst *inst = block->label; inst <= block->terminator; inst++) {
        if (reader->linker->debug)
            sl_spirv_follow_lines(reader, inst);
        if (inst != block->label)
            SL_TRY(sl_spirv_run(reader, inst));
    }
    sl_forget_line(reader->job);
    block->exit = LLVMGetInsertBlock(reader->builder);
    return SL_OK;
}

/* LLVM wants a value for each edge, where SPIR-V has one for each predecessor. */
static sl_status finish_phi(sl_reader *reader, const sl_block *block, const sl_inst *phi) {
    reader->current = phi;
    reader->phi_edges += block->predecessors.count;
    if (reader->phi_edges > SL_SPIRV_MAX_PHI_EDGES)
        return sl_refuse("the module's phis have more than %d edges", SL_SPIRV_MAX_PHI_EDGES);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        sl_block *parent;
        SL_TRY(sl_spirv_find_block(reader, phi->words[i + 1], &parent));
        parent->phi = phi;
        parent->phi_value = phi->words[i];
    }
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        sl_block *parent = block->predecessors.items[i];
        sl_inst *def;
        if (parent->phi != phi)
            return sl_refuse("it has no value for block %%%u", parent->label->id);
        reader->block = parent;
        SL_TRY(sl_spirv_value(reader, parent->phi_value, &def));
        if (def->type->llvm != phi->type->llvm)
            return sl_refuse("%%%u does not have the result's type", def->id);
        LLVMAddIncoming(phi->value, &def->value, &parent->exit, 1);
    }
    return SL_OK;
}

/* LLVM keeps a loop's hints on its back edges, in a node whose first operand is itself. */
static void attach_loop_hint(sl_reader *reader, const sl_block *header) {
    LLVMContextRef context = reader->job->context;
    LLVMMetadataRef self = LLVMTemporaryMDNode(context, NULL, 0);
    LLVMValueRef node =
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){self, header->loop_hint}, 2));
    LLVMMetadataReplaceAllUsesWith(self, LLVMValueAsMetadata(node));
    unsigned kind = LLVMGetMDKindIDInContext(context, "llvm.loop", strlen("llvm.loop"));
    for (uint32_t i = 0; i < header->predecessors.count; i++)
        if (header->predecessors.items[i]->rank <= header->rank)
            LLVMSetMetadata(LLVMGetLastInstruction(header->predecessors.items[i]->exit), kind, node);
}

static sl_status finish_block(sl_reader *reader, const sl_block *block) {
    if (block->loop_hint)
        attach_loop_hint(reader, block);
    for (const sl_inst *inst = block->label; inst < block->terminator; inst++)
        if (inst->opcode == SpvOpPhi)
            SL_TRY(finish_phi(reader, block, inst));
    return SL_OK;
}

sl_status sl_spirv_translate_body(sl_reader *reader, sl_function *function) {
    reader->function = function;
    sl_blocks order = {0};
    SL_TRY(sl_spirv_order_blocks(reader, &order));
    if (reader->linker->debug)
        sl_spirv_begin_lines(reader);
    for (uint32_t i = order.count; i-- > 0;)
        order.items[i]->entry = LLVMAppendBasicBlockInContext(reader->job->context, function->llvm, "");
    for (uint32_t i = order.count; i-- > 0;)
        SL_TRY(translate_block(reader, order.items[i]));
    for (uint32_t i = order.count; i-- > 0;)
        SL_TRY(finish_block(reader, order.items[i]));
    if (reader->linker->debug)
        sl_spirv_declare_variables(reader);
    return SL_OK;
}

static sl_status phi(sl_reader *reader, sl_step *step) {
    LLVMValueRef last = LLVMGetLastInstruction(reader->block->entry);
    if ((last && !LLVMIsAPHINode(last)) || reader->block->predecessors.count == 0)
        return sl_refuse("it is not at the start of a block that has predecessors");
    if (step->count % 2)
        return sl_refuse("its last value has no block");
    step->result = LLVMBuildPhi(reader->builder, step->type->llvm, "");
    return SL_OK;
}

static sl_status loop_control(sl_reader *reader, sl_step *step) {
    const uint32_t ahead_of_count = SpvLoopControlDependencyLengthMask | SpvLoopControlMinIterationsMask |
                                    SpvLoopControlMaxIterationsMask | SpvLoopControlIterationMultipleMask |
                                    SpvLoopControlPeelCountMask;
    LLVMContextRef context = reader->job->context;
    uint32_t mask = step->words[step->variant];
    LLVMMetadataRef hint[2] = {NULL, NULL};
    const char *name = "llvm.loop.unroll.enable";
    if (mask & SpvLoopControlDontUnrollMask) {
        name = "llvm.loop.unroll.disable";
    } else if (mask & SpvLoopControlPartialCountMask) {
        uint32_t index = (uint32_t)(step->variant + 1 + __builtin_popcount(mask & ahead_of_count));
        SL_TRY(sl_spirv_need_words(step->count, index + 1));
        name = "llvm.loop.unroll.count";
        hint[1] = LLVMValueAsMetadata(sl_i32(reader->job, SL_MAX(SL_MIN(step->words[index], SL_MAX_UNROLL_COUNT), 1)));
    } else if (!(mask & SpvLoopControlUnrollMask)) {
        return SL_OK;
    }
    hint[0] = LLVMMDStringInContext2(context, name, strlen(name));
    reader->block->loop_hint = LLVMMDNodeInContext2(context, hint, hint[1] ? 2 : 1);
    return SL_OK;
}

static sl_status branch(sl_reader *reader, sl_step *step) {
    sl_block *const *targets = reader->block->successors.items;
    if (step->opcode == SpvOpBranch)
        LLVMBuildBr(reader->builder, targets[0]->entry);
    else
        LLVMBuildCondBr(reader->builder, step->args[0], targets[0]->entry, targets[1]->entry);
    return SL_OK;
}

static sl_status switch_branch(sl_reader *reader, sl_step *step) {
    const sl_type *type = step->defs[0]->type;
    const sl_blocks *targets = &reader->block->successors;
    LLVMValueRef inst = LLVMBuildSwitch(reader->builder, step->args[0], targets->items[0]->entry, targets->count - 1);
    uint32_t words = sl_spirv_case_words(type);
    sl_map taken = {.arena = reader->job->arena};
    for (uint32_t i = 1; i < targets->count; i++) {
        uint64_t literal = 0;
        memcpy(&literal, &step->words[2 + ((i - 1) * words)], (words - 1) * sizeof(uint32_t));
        LLVMValueRef value = sl_constant(type->llvm, literal);
        if (sl_map_get(&taken, value))
            return sl_refuse("it has two cases for %zu", literal);
        sl_map_put(&taken, value, value);
        LLVMAddCase(inst, value, targets->items[i]->entry);
    }
    return SL_OK;
}

static sl_status leave(sl_reader *reader, sl_step *step) {
    const sl_type *result = reader->function->type->element;
    if (step->count ? step->defs[0]->type->llvm != result->llvm : result->kind != SL_TYPE_VOID)
        return sl_refuse("it does not match its function's result type");
    if (step->count)
        LLVMBuildRet(reader->builder, step->args[0]);
    else
        LLVMBuildRetVoid(reader->builder);
    return SL_OK;
}

static sl_status never_reached(sl_reader *reader, sl_step *step) {
    (void)step;
    LLVMBuildUnreachable(reader->builder);
    return SL_OK;
}

/* For a loop's hints, the variant is the operand word that has the mask. */
const sl_rule sl_flow_rules[] = {
    {SpvOpPhi, SL_IN_FUNCTION, "a:.", phi, 0},
    {SpvOpLoopMerge, SL_IN_FUNCTION, "-:###.", loop_control, 2},
    {SpvOpLoopControlINTEL, SL_IN_FUNCTION, "-:#.", loop_control, 0},
    {SpvOpSelectionMerge, SL_IN_FUNCTION, "-:##", NULL, 0},
    {SpvOpBranch, SL_IN_FUNCTION, "-:#", branch, 0},
    {SpvOpBranchConditional, SL_IN_FUNCTION, "-:B##.", branch, 0},
    {SpvOpSwitch, SL_IN_FUNCTION, "-:I#.", switch_branch, 0},
    {SpvOpReturn, SL_IN_FUNCTION, "-:", leave, 0},
    {SpvOpReturnValue, SL_IN_FUNCTION, "-:a", leave, 0},
    {SpvOpUnreachable, SL_IN_FUNCTION, "-:", never_reached, 0},
    {0},
};
