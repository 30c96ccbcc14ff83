/* The kernel's entry point, and the sl.* operations in NVPTX's terms. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ptx/lower.h"

#include <string.h>

/* Parameter memory is read 16 bytes at a time at most. */
enum { PARAMETER_ALIGNMENT = 16 };

/* A grid constant stays in the constant bank even where the kernel takes its address. */
static void describe_parameter(sl_job *job, LLVMValueRef entry) {
    static const char grid_constant[] = "nvvm.grid_constant";
    LLVMTypeRef block = LLVMArrayType2(sl_int(job, 8), job->request->kernel->launch_bytes);
    unsigned byval = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAddAttributeAtIndex(entry, 1, LLVMCreateTypeAttribute(job->context, byval, block));
    LLVMAddAttributeAtIndex(entry, 1,
                            LLVMCreateStringAttribute(job->context, grid_constant, strlen(grid_constant), "", 0));
    sl_add_attribute(entry, 1, "align", PARAMETER_ALIGNMENT);
    sl_add_attribute(entry, 1, "readonly", 0);
    sl_add_attribute(entry, 1, "noalias", 0);
}

static LLVMValueRef declare_entry(sl_job *job, const uint32_t size[3]) {
    LLVMTypeRef parameter = sl_pointer(job, SL_SPACE_GENERIC);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), &parameter, 1, false);
    LLVMValueRef entry = LLVMAddFunction(job->module, "entry", type);
    LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
    sl_add_attribute(entry, LLVMAttributeFunctionIndex, "convergent", 0);
    sl_add_attribute(entry, LLVMAttributeFunctionIndex, "nounwind", 0);
    sl_add_string_attribute(entry, SL_PTX_GROUP_SIZE,
                            sl_arena_printf(job->arena, "%u,%u,%u", size[0], size[1], size[2]));
    /* LLVM would turn a switch into a table, which could hold addresses that PTX allows in no initializer. */
    sl_add_string_attribute(entry, "no-jump-tables", "true");
    describe_parameter(job, entry);
    return entry;
}

static LLVMValueRef build_launch(sl_job *job, LLVMValueRef call) {
    (void)call;
    return LLVMGetParam(job->kernel, 0);
}

/* barrier.sync, unlike bar.sync, lets the threads of a warp arrive apart. Threads that have exited count as arrived. */
static LLVMValueRef build_barrier(sl_job *job, LLVMValueRef call) {
    (void)call;
    sl_build_intrinsic(job, "llvm.nvvm.barrier.cta.sync.all", NULL, 0, (LLVMValueRef[]){sl_i32(job, 0)});
    return NULL;
}

static LLVMValueRef build_space_test(sl_job *job, LLVMValueRef call) {
    const char *test = sl_op_of(call) == SL_OP_IS_LOCAL ? "llvm.nvvm.isspacep.shared" : "llvm.nvvm.isspacep.local";
    return sl_build_intrinsic(job, test, NULL, 0, (LLVMValueRef[]){LLVMGetOperand(call, 0)});
}

static const struct {
    sl_op op;
    LLVMValueRef (*build)(sl_job *job, LLVMValueRef call);
} lowerings[] = {
    {SL_OP_LAUNCH, build_launch},
    {SL_OP_BARRIER, build_barrier},
    {SL_OP_IS_LOCAL, build_space_test},
    {SL_OP_IS_PRIVATE, build_space_test},
    {SL_OP_SHUFFLE, sl_ptx_build_shuffle},
    {SL_OP_BALLOT, sl_ptx_build_ballot},
    {SL_OP_SUB_GROUP_BARRIER, sl_ptx_build_sub_group_barrier},
};

void sl_ptx_make_entry(sl_job *job, const uint32_t threads[3]) {
    LLVMValueRef entry = declare_entry(job, threads);
    sl_move_blocks(job->kernel, entry);
    LLVMDeleteFunction(job->kernel);
    job->kernel = entry;
    for (size_t i = 0; i < SL_COUNT(lowerings); i++)
        for (LLVMValueRef call; (call = sl_any_call(job, lowerings[i].op));) {
            sl_before(job, call);
            sl_replace(call, lowerings[i].build(job, call));
        }
}
