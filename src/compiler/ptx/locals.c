/* Local memory, which PTX calls shared. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/ptx/lower.h"

#include <llvm-c/Target.h>

static bool is_local_pointer(LLVMValueRef value) {
    return sl_is_kind(value, LLVMPointerTypeKind) && LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SL_SPACE_LOCAL;
}

static bool is_cast_of_null(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast &&
           LLVMIsNull(LLVMGetOperand(value, 0));
}

static bool mentions_null_local(sl_values insts) {
    for (uint32_t i = 0; i < insts.count; i++)
        for (int n = 0; n < LLVMGetNumOperands(insts.items[i]); n++) {
            LLVMValueRef operand = LLVMGetOperand(insts.items[i], n);
            if (is_cast_of_null(operand) || (is_local_pointer(operand) && LLVMIsNull(operand)))
                return true;
        }
    return false;
}

static void keep_null(sl_job *job, LLVMValueRef cast) {
    LLVMValueRef from = LLVMGetOperand(cast, 0);
    sl_before(job, cast);
    LLVMValueRef is_null = LLVMBuildIsNull(job->builder, from, "");
    LLVMValueRef converted = LLVMBuildAddrSpaceCast(job->builder, from, LLVMTypeOf(cast), "");
    sl_replace(cast, LLVMBuildSelect(job->builder, is_null, LLVMConstNull(LLVMTypeOf(cast)), converted, ""));
}

bool sl_ptx_keep_null_locals(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    if (!mentions_null_local(insts))
        return false;
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        for (int n = 0; n < LLVMGetNumOperands(inst); n++)
            if (is_cast_of_null(LLVMGetOperand(inst, n)))
                LLVMSetOperand(inst, n, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(inst, n))));
        if (sl_opcode(inst) == LLVMAddrSpaceCast &&
            (is_local_pointer(inst) || is_local_pointer(LLVMGetOperand(inst, 0))))
            keep_null(job, inst);
    }
    return true;
}

uint64_t sl_ptx_fix_local_args(sl_job *job) {
    uint64_t bytes;
    if (!sl_any_call(job, SL_OP_LOCAL_ARGS) || !sl_find_fact(job->request->facts, sl_local_args_field(), &bytes))
        return 0;
    LLVMTypeRef type = LLVMArrayType2(sl_int(job, 8), bytes);
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(job->module, type, "local_args", SL_SPACE_LOCAL);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetAlignment(variable, SL_MAX_ALIGNMENT);
    for (LLVMValueRef call; (call = sl_any_call(job, SL_OP_LOCAL_ARGS));)
        sl_replace(call, variable);
    return bytes;
}

static LLVMValueRef address_in(sl_job *job, LLVMValueRef block, uint64_t offset) {
    return LLVMConstGEP2(sl_int(job, 8), block, (LLVMValueRef[]){sl_i64(job, offset)}, 1);
}

uint64_t sl_ptx_place_locals(sl_job *job, bool avoid_null) {
    sl_values variables = {0};
    SL_EACH_GLOBAL (global, job->module)
        if (is_local_pointer(global))
            SL_PUSH(job->arena, &variables, global);
    LLVMValueRef block =
        LLVMAddGlobalInAddressSpace(job->module, LLVMArrayType2(sl_int(job, 8), 0), "local_memory", SL_SPACE_LOCAL);
    LLVMSetAlignment(block, SL_MAX_ALIGNMENT);
    uint64_t end = avoid_null;
    for (uint32_t i = 0; i < variables.count; i++) {
        LLVMValueRef variable = variables.items[i];
        uint64_t start =
            sl_round_up(end, LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), variable));
        end = start + sl_size_of(job, LLVMGlobalGetValueType(variable));
        LLVMReplaceAllUsesWith(variable, address_in(job, block, start));
        LLVMDeleteGlobal(variable);
    }
    end = sl_round_up(end, SL_MAX_ALIGNMENT);
    for (LLVMValueRef call; (call = sl_any_call(job, SL_OP_LOCAL_ARGS));)
        sl_replace(call, address_in(job, block, end));
    return end;
}
