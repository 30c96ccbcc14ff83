/* The steps of the pass, and the check of divisions. */
#include "compiler/check/check.h"

#include "compiler/builtins/lower.h"
#include "compiler/check/checker.h"
#include "compiler/debug/lines.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/pointer.h"
#include "compiler/program/operations.h"
#include "compiler/program/program.h"

static const char divisor_mark[] = "sl_zero_divisor";

static void mark_divisor(sl_job *job, LLVMValueRef division, LLVMValueRef mark) {
    LLVMValueRef divisor = LLVMGetOperand(division, 1), zero = NULL;
    sl_before(job, division);
    for (unsigned i = 0; i < sl_component_count(LLVMTypeOf(divisor)); i++) {
        LLVMValueRef this_one = LLVMBuildIsNull(job->builder, sl_get_component(job, divisor, i), "");
        zero = zero ? LLVMBuildOr(job->builder, zero, this_one, "") : this_one;
    }
    if (!LLVMIsNull(zero))
        sl_build_call(job, mark, &zero);
}

/* The program's own variables that are not local are constants, as all others have left for their block. */
static void set_constancy(sl_job *job, bool constant) {
    SL_EACH_GLOBAL (variable, job->module)
        if (sl_program_name(sl_name(variable)) && LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != SL_SPACE_LOCAL)
            LLVMSetGlobalConstant(variable, constant);
}

void sl_prepare_checks(sl_job *job) {
    LLVMTypeRef truth = sl_int(job, 1);
    LLVMValueRef mark = LLVMAddFunction(job->module, divisor_mark,
                                        LLVMFunctionType(LLVMVoidTypeInContext(job->context), &truth, 1, false));
    SL_EACH_FUNCTION (function, job->module)
        SL_EACH_BLOCK (block, function)
            SL_EACH_INST (inst, block)
                if (sl_is_division(inst))
                    mark_divisor(job, inst, mark);
    sl_forget_line(job);
    set_constancy(job, false);
}

static void check_divisions(sl_checker *c) {
    LLVMValueRef mark = LLVMGetNamedFunction(c->job->module, divisor_mark), none = sl_i64(c->job, 0);
    for (LLVMUseRef use; mark && (use = LLVMGetFirstUse(mark));) {
        LLVMValueRef call = LLVMGetUser(use);
        sl_split_before(c->job, call);
        LLVMBasicBlockRef after = sl_begin_if(c, LLVMGetOperand(call, 0), true);
        SL_CALL_RUNTIME(c, sl_checked_event, sl_launch_of(c), sl_site_of(c, call, SL_DOES_DIVISION, 0, 0), c->item,
                        none, none);
        sl_end_if(c, after);
        LLVMBuildBr(c->builder, LLVMGetInstructionParent(call));
        sl_replace(call, NULL);
    }
}

/* LLVM would unroll these if it were not for the checks, and a private array then becomes values. */
static void unroll_short_loops(sl_job *job) {
    enum { MOST_INSTRUCTIONS = 24 };
    const sl_cfg *cfg = sl_cfg_of(job, job->kernel);
    struct {
        uint32_t length;
        bool indexes, keeps;
    } *notes = sl_arena_alloc(job->arena, cfg->loops.count, sizeof *notes);
    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        for (const sl_loop *loop = cfg->blocks.items[i]->loop; loop; loop = loop->parent)
            SL_EACH_INST (inst, cfg->blocks.items[i]->ref) {
                LLVMValueRef pointer = sl_accessed_pointer(inst);
                notes[loop->index].length++;
                notes[loop->index].indexes |= pointer && LLVMIsAAllocaInst(sl_pointer_root(pointer));
                notes[loop->index].keeps |= loop != cfg->blocks.items[i]->loop ||
                                            (pointer && sl_space_of(pointer) == SL_SPACE_LOCAL) ||
                                            LLVMGetMetadata(inst, sl_metadata_kind(job, "llvm.loop"));
            }
    for (uint32_t i = 0; i < cfg->loops.count; i++) {
        const sl_loop *loop = cfg->loops.items[i];
        if (notes[loop->index].indexes && !notes[loop->index].keeps && notes[loop->index].length <= MOST_INSTRUCTIONS)
            sl_ask_to_unroll(job, loop, 0);
    }
}

static void make_start(sl_checker *c) {
    sl_job *job = c->job;
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)), group = sl_i64(job, 0);
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    sl_before(job, first);
    sl_forget_line(job);
    for (unsigned d = 3; d-- > 0;)
        group = SL_BUILD(c, Add, SL_BUILD(c, Mul, group, sl_build_query(job, SL_OP_GROUP_COUNT, d)),
                         sl_build_query(job, SL_OP_GROUP_ID, d));
    LLVMValueRef local = sl_build_local_linear_id(job);
    c->item = SL_BUILD(c, Add, SL_BUILD(c, Mul, group, sl_i64(job, SL_MAX_GROUP_ITEMS)), local);
    c->local_id = SL_BUILD(c, Trunc, local, sl_int(job, 32));
    c->start = SL_BUILD(c, Freeze, sl_i32(job, 0));
}

sl_status sl_add_checks(sl_job *job) {
    const uint32_t *size = job->request->variant.group_size;
    sl_map empty = {.arena = job->arena};
    sl_checker c = {job, job->builder, .items = size[0] * size[1] * size[2], empty, empty, .sizes = empty};
    SL_TRY(sl_split_private_structs(&c));
    unroll_short_loops(job);
    sl_values insts = sl_instructions(job, job->kernel);
    make_start(&c);
    sl_find_roots(&c);
    sl_reaches reaches = sl_find_reaches(&c, insts);
    sl_plan_shadow(&c, reaches, insts);
    sl_find_unrivalled(&c, reaches, insts);
    sl_guard_accesses(&c, reaches);
    sl_check_barriers(&c, insts);
    check_divisions(&c);
    sl_forget_line(job);
    set_constancy(job, true);
    return SL_OK;
}
