/* lower-for-cpu: gives local variables their places, answers the questions that depend on where memory lies, and
 * drops what means nothing once a group runs on one thread. Needs: scalar values. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/variables.h"
#include "compiler/x86/x86.h"

#include <string.h>

enum { CACHE_LINE = 64 };

static void place_variable(sl_job *job, LLVMValueRef variable, uint64_t below) {
    sl_values users = sl_instructions_using(job, variable);
    if (!users.count)
        return;
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)));
    LLVMValueRef address = sl_build_offset(job, sl_build_op(job, SL_OP_LOCAL_ARGS, NULL), sl_i64(job, -below));
    sl_redirect(users, variable, address);
}

static uint64_t place_local_variables(sl_job *job) {
    uint64_t bytes = 0;
    SL_EACH_GLOBAL (variable, job->module) {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != SL_SPACE_LOCAL)
            continue;
        bytes = sl_round_up(bytes + sl_size_of(job, LLVMGlobalGetValueType(variable)),
                            SL_MAX(LLVMGetAlignment(variable), CACHE_LINE));
        place_variable(job, variable, bytes);
    }
    return sl_round_up(bytes, SL_MAX_ALIGNMENT);
}

static LLVMValueRef load_header(sl_job *job, unsigned bits, uint64_t offset) {
    LLVMValueRef address = sl_build_offset(job, sl_build_op(job, SL_OP_LAUNCH, NULL), sl_i64(job, offset));
    LLVMValueRef field = LLVMBuildLoad2(job->builder, sl_int(job, bits), address, "");
    sl_mark_invariant(job, field);
    return LLVMBuildZExtOrBitCast(job->builder, field, sl_int(job, 64), "");
}

static LLVMValueRef load_scratch_bytes(sl_job *job) {
    LLVMValueRef constant = LLVMGetNamedGlobal(job->module, SL_SCRATCH_BYTES_SYMBOL);
    if (!constant)
        constant = LLVMAddGlobal(job->module, sl_int(job, 64), SL_SCRATCH_BYTES_SYMBOL);
    return LLVMBuildLoad2(job->builder, sl_int(job, 64), constant, "");
}

/* The scratch memory holds private memory, then the local variables, then the local-memory arguments. */
static LLVMValueRef test_space(sl_job *job, LLVMValueRef call, uint64_t local_bytes) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef arguments = LLVMBuildPtrToInt(b, sl_build_op(job, SL_OP_LOCAL_ARGS, NULL), sl_int(job, 64), "");
    LLVMValueRef offset =
        LLVMBuildSub(b, LLVMBuildPtrToInt(b, LLVMGetOperand(call, 0), sl_int(job, 64), ""), arguments, "");
    LLVMValueRef first = sl_i64(job, -local_bytes), end = first;
    if (sl_op_of(call) == SL_OP_IS_LOCAL)
        end = load_header(job, 32, offsetof(sl_launch_header, local_args_bytes));
    else
        first = LLVMBuildNeg(b, load_scratch_bytes(job), "");
    return LLVMBuildICmp(b, LLVMIntULT, LLVMBuildSub(b, offset, first, ""), LLVMBuildSub(b, end, first, ""), "");
}

static LLVMValueRef global_id(sl_job *job, unsigned dimension) {
    LLVMValueRef position = sl_build_query(job, SL_OP_POSITION, dimension);
    if (job->request->variant.zero_offset)
        return position;
    return LLVMBuildAdd(job->builder, position,
                        load_header(job, 64, offsetof(sl_launch_header, global_offset[dimension])), "");
}

static bool is_needless(const sl_job *job, LLVMValueRef inst) {
    static const char *const hints[] = {"llvm.lifetime.start", "llvm.lifetime.end", "llvm.assume", "llvm.prefetch",
                                        "llvm.experimental.noalias.scope.decl"};
    for (size_t i = 0; i < SL_COUNT(hints); i++)
        if (sl_is_intrinsic(inst, hints[i]))
            return true;
    return LLVMIsAFenceInst(inst) &&
           LLVMGetAtomicSyncScopeID(inst) == LLVMGetSyncScopeID(job->context, "workgroup", strlen("workgroup"));
}

uint64_t sl_lower_for_cpu(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    sl_expand_constants(job);
    uint64_t local_bytes = place_local_variables(job);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        sl_op op = sl_op_of(inst);
        sl_before(job, inst);
        if (op == SL_OP_GLOBAL_ID)
            sl_replace(inst, global_id(job, sl_op_dimension(inst)));
        else if (op == SL_OP_IS_LOCAL || op == SL_OP_IS_PRIVATE)
            sl_replace(inst, test_space(job, inst, local_bytes));
        else if (sl_is_intrinsic(inst, "llvm.expect"))
            sl_replace(inst, LLVMGetOperand(inst, 0));
        else if (is_needless(job, inst))
            sl_replace(inst, NULL);
        else if (LLVMIsAFenceInst(inst)) /* For any narrower scope, LLVM lets a load pass an earlier store. */
            LLVMSetAtomicSyncScopeID(inst, LLVMGetSyncScopeID(job->context, "", 0));
        else /* They speak of one work-item, and the gang mixes many. */
            LLVMSetMetadata(inst, sl_metadata_kind(job, "noalias"), NULL);
    }
    return local_bytes;
}
