/* Constant variables. NVPTX prints a vector of three without its padding, and an integer of odd width as a type that
 * PTX lacks, so it gets only bytes. None of these variables holds an address: those are in the program's block. */
#include "compiler/program/program.h"
#include "compiler/ptx/lower.h"

#include <llvm-c/Target.h>

static sl_status flatten(sl_job *job, LLVMValueRef variable, uint32_t number) {
    uint64_t size = SL_MAX(sl_size_of(job, LLVMGlobalGetValueType(variable)), 1);
    char *bytes = SL_NEW(job->arena, char, size);
    SL_TRY(sl_write_plain_constant(job, LLVMGetInitializer(variable), bytes));
    LLVMValueRef initializer = LLVMConstStringInContext2(job->context, bytes, size, true);
    LLVMValueRef flat = LLVMAddGlobalInAddressSpace(job->module, LLVMTypeOf(initializer),
                                                    sl_arena_printf(job->arena, "constant_%u", number),
                                                    LLVMGetPointerAddressSpace(LLVMTypeOf(variable)));
    LLVMSetInitializer(flat, initializer);
    LLVMSetGlobalConstant(flat, true);
    LLVMSetLinkage(flat, LLVMInternalLinkage);
    LLVMSetAlignment(flat, LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), variable));
    LLVMReplaceAllUsesWith(variable, flat);
    LLVMDeleteGlobal(variable);
    return SL_OK;
}

sl_status sl_ptx_flatten_constants(sl_job *job) {
    sl_values variables = {0};
    SL_EACH_GLOBAL (global, job->module)
        if (LLVMIsGlobalConstant(global) && !LLVMIsDeclaration(global))
            SL_PUSH(job->arena, &variables, global);
    for (uint32_t i = 0; i < variables.count; i++)
        SL_TRY(flatten(job, variables.items[i], i));
    return SL_OK;
}
