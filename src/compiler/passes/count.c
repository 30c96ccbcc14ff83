/* count: ends each block with one tally for each counter that it adds to. The amounts are constants, except for
 * copies of a variable length and for generic pointers that may point into several spaces.
 * Needs: to run after all that settles a kernel's results, so that counting changes none. Keeps: the CFG. */
#include "compiler/passes/count.h"

#include "base/map.h"
#include "compiler/builtins/lower.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"

#include <llvm-c/Target.h>
#include <string.h>

/* The launch block is in none of them: reading an argument is not counted. */
enum { IN_GLOBAL = 1, IN_LOCAL = 2, IN_PRIVATE = 4, IN_ANY = 7 };

typedef struct {
    sl_job *job;
    unsigned spaces; /* That the kernel has. */
    uint64_t fixed[SL_KERNEL_COUNTERS];
} sl_counting;

void sl_build_tally(sl_job *job, unsigned counter, LLVMValueRef amount) {
    LLVMValueRef none = LLVMConstNull(sl_pointer(job, SL_SPACE_GENERIC));
    sl_build_op(job, SL_OP_TALLY, (LLVMValueRef[]){amount, none, none, sl_i32(job, counter)});
}

unsigned sl_tallied_counter(LLVMValueRef call) {
    return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 3));
}

/* Memory */

static unsigned spaces_of_root(LLVMValueRef root) {
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(root));
    if (space != SL_SPACE_GENERIC)
        return space == SL_SPACE_LOCAL ? IN_LOCAL : IN_GLOBAL;
    if (LLVMIsAAllocaInst(root))
        return IN_PRIVATE;
    if (LLVMIsAArgument(root) || sl_op_of(root) == SL_OP_LAUNCH || LLVMIsNull(root) || LLVMIsUndef(root))
        return 0;
    return IN_ANY;
}

/* Follows the pointers that a phi or a select chooses from. */
static unsigned spaces_of(sl_map *seen, LLVMValueRef pointer) {
    LLVMValueRef root = sl_space_of(pointer) && sl_space_of(pointer) != sl_space_of(sl_pointer_root(pointer))
                            ? pointer
                            : sl_pointer_root(pointer);
    unsigned spaces = spaces_of_root(root);
    if (spaces != IN_ANY)
        return spaces;
    if (LLVMIsALoadInst(root)) /* The host can name only global memory. */
        return spaces_of_root(sl_pointer_root(LLVMGetOperand(root, 0))) ? IN_ANY : IN_GLOBAL;
    if (!LLVMIsAPHINode(root) && !LLVMIsASelectInst(root))
        return IN_ANY;
    if (sl_map_get(seen, root))
        return 0;
    sl_map_put(seen, root, root);
    spaces = 0;
    for (int i = LLVMIsASelectInst(root) ? 1 : 0; i < LLVMGetNumOperands(root); i++)
        spaces |= spaces_of(seen, LLVMGetOperand(root, i));
    return spaces;
}

/* `amount` if `pointer`, which is in one of `spaces`, is in `wanted`. */
static LLVMValueRef build_if_in(sl_job *job, LLVMValueRef pointer, unsigned spaces, unsigned wanted,
                                LLVMValueRef amount) {
    if (spaces == wanted || !(spaces & wanted))
        return spaces == wanted ? amount : sl_i64(job, 0);
    for (unsigned space = IN_LOCAL; space <= IN_PRIVATE; space *= 2) {
        if (!(spaces & space) || (wanted != space && wanted != IN_GLOBAL))
            continue;
        LLVMValueRef inside = sl_build_op(job, space == IN_LOCAL ? SL_OP_IS_LOCAL : SL_OP_IS_PRIVATE, &pointer);
        LLVMValueRef arms[] = {sl_i64(job, 0), amount};
        amount = LLVMBuildSelect(job->builder, inside, arms[wanted == space], arms[wanted != space], "");
    }
    return amount;
}

LLVMValueRef sl_build_if_global(sl_job *job, LLVMValueRef pointer, LLVMValueRef amount) {
    return build_if_in(job, pointer, spaces_of(&(sl_map){.arena = job->arena}, pointer), IN_GLOBAL, amount);
}

/* `counters` has one for each space. */
static void count_access(sl_counting *c, LLVMValueRef pointer, LLVMValueRef amount, const unsigned counters[3]) {
    unsigned spaces = spaces_of(&(sl_map){.arena = c->job->arena}, pointer) & c->spaces;
    for (unsigned i = 0; i < 3; i++) {
        LLVMValueRef part = build_if_in(c->job, pointer, spaces, 1U << i, amount);
        if (LLVMIsAConstantInt(part))
            c->fixed[counters[i]] += LLVMConstIntGetZExtValue(part);
        else
            sl_build_tally(c->job, counters[i], part);
    }
}

static const unsigned loads[] = {SL_COUNTER_GLOBAL_LOADED, SL_COUNTER_LOCAL_LOADED, SL_COUNTER_PRIVATE_LOADED};
static const unsigned stores[] = {SL_COUNTER_GLOBAL_STORED, SL_COUNTER_LOCAL_STORED, SL_COUNTER_PRIVATE_STORED};
static const unsigned atomics[] = {SL_COUNTER_GLOBAL_ATOMICS, SL_COUNTER_LOCAL_ATOMICS, SL_COUNTER_LOCAL_ATOMICS};

/* SPIR-V has no memset, so an array is cleared by a copy of constant zeros, which loads nothing. */
static bool is_constant_zeros(LLVMValueRef pointer) {
    LLVMValueRef root = sl_pointer_root(pointer);
    return LLVMIsAGlobalVariable(root) && LLVMIsGlobalConstant(root) && LLVMGetInitializer(root) &&
           LLVMIsNull(LLVMGetInitializer(root));
}

static void count_memory(sl_counting *c, LLVMValueRef inst) {
    sl_job *job = c->job;
    LLVMValueRef pointer = sl_accessed_pointer(inst);
    if (pointer && LLVMIsAtomic(inst)) {
        count_access(c, pointer, sl_i64(job, 1), atomics);
    } else if (pointer) {
        uint64_t bytes = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(job->module), sl_accessed_type(inst));
        count_access(c, pointer, sl_i64(job, bytes), LLVMIsALoadInst(inst) ? loads : stores);
    } else if (LLVMIsAMemIntrinsic(inst)) {
        LLVMValueRef bytes = LLVMBuildZExtOrBitCast(job->builder, LLVMGetOperand(inst, 2), sl_int(job, 64), "");
        count_access(c, LLVMGetOperand(inst, 0), bytes, stores);
        if (!LLVMIsAMemSetInst(inst) && !is_constant_zeros(LLVMGetOperand(inst, 1)))
            count_access(c, LLVMGetOperand(inst, 1), bytes, loads);
    }
}

/* Arithmetic */

/* Negation, comparison, conversion and rounding are no floating-point operations by the usual convention. */
static unsigned real_operations(LLVMValueRef inst) {
    if (sl_is_intrinsic(inst, "llvm.fma"))
        return 2;
    if (!LLVMIsACallInst(inst))
        return LLVMIsABinaryOperator(inst) != NULL;
    return sl_is_intrinsic(inst, "llvm.sqrt") || sl_op_of(inst) == SL_OP_RSQRT_ESTIMATE ||
           strncmp(sl_name(LLVMGetCalledValue(inst)), "llvm.nvvm.", strlen("llvm.nvvm.")) == 0;
}

static bool is_half(LLVMValueRef value) {
    return sl_real_bits(LLVMTypeOf(value)) == 16;
}

/* Built-in functions take a root of halves as floats, and fuse halves as doubles. */
static bool stands_for_halves(LLVMValueRef inst) {
    if (!LLVMIsACallInst(inst) || !sl_real_bits(LLVMTypeOf(inst)))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (!LLVMIsConstant(operand) && !(LLVMIsAFPExtInst(operand) && is_half(LLVMGetOperand(operand, 0))))
            return false;
    }
    if (sl_real_bits(LLVMTypeOf(inst)) == 64)
        return sl_is_intrinsic(inst, "llvm.fma");
    for (LLVMUseRef use = LLVMGetFirstUse(inst); use; use = LLVMGetNextUse(use))
        if (!is_half(LLVMGetUser(use)))
            return false;
    return true;
}

static void count_arithmetic(sl_counting *c, LLVMValueRef inst) {
    LLVMTypeRef element = sl_element_type(LLVMTypeOf(inst));
    uint64_t length = sl_is_kind(inst, LLVMVectorTypeKind) ? LLVMGetVectorSize(LLVMTypeOf(inst)) : 1;
    switch (stands_for_halves(inst) ? LLVMHalfTypeKind : LLVMGetTypeKind(element)) {
    case LLVMHalfTypeKind: c->fixed[SL_COUNTER_HALF_OPS] += length * real_operations(inst); break;
    case LLVMFloatTypeKind: c->fixed[SL_COUNTER_FLOAT_OPS] += length * real_operations(inst); break;
    case LLVMDoubleTypeKind: c->fixed[SL_COUNTER_DOUBLE_OPS] += length * real_operations(inst); break;
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(element) > 1 &&
            (LLVMIsABinaryOperator(inst) || (LLVMIsACallInst(inst) && sl_is_elementwise(inst))))
            c->fixed[SL_COUNTER_INTEGER_OPS] += length;
        break;
    default: break;
    }
}

/* Blocks */

/* A call that gives nothing and is no barrier or copy is a hint. */
static bool is_work(LLVMValueRef inst) {
    if (LLVMIsAIntrinsicInst(inst) && sl_is_kind(inst, LLVMVoidTypeKind))
        return LLVMIsAMemIntrinsic(inst);
    return !LLVMIsAPHINode(inst) && !LLVMIsAAllocaInst(inst) && !LLVMIsATerminatorInst(inst);
}

static void count_block(sl_counting *c, LLVMBasicBlockRef block) {
    memset(c->fixed, 0, sizeof c->fixed);
    SL_EACH_INST (inst, block) {
        sl_before(c->job, inst);
        count_memory(c, inst);
        count_arithmetic(c, inst);
        c->fixed[SL_COUNTER_BARRIERS] += sl_op_of(inst) == SL_OP_BARRIER;
        c->fixed[SL_COUNTER_ACTIVE_LANES] += is_work(inst);
    }
    for (unsigned counter = 0; counter < SL_KERNEL_COUNTERS; counter++)
        if (c->fixed[counter])
            sl_build_tally(c->job, counter, sl_i64(c->job, c->fixed[counter]));
}

static unsigned spaces_in_use(sl_job *job) {
    unsigned spaces = IN_GLOBAL | (sl_any_call(job, SL_OP_LOCAL_ARGS) ? IN_LOCAL : 0);
    SL_EACH_GLOBAL (variable, job->module)
        spaces |= sl_space_of(variable) == SL_SPACE_LOCAL ? IN_LOCAL : 0;
    SL_EACH_BLOCK (block, job->kernel)
        SL_EACH_INST (inst, block)
            spaces |= LLVMIsAAllocaInst(inst) ? IN_PRIVATE : 0;
    return spaces;
}

void sl_count_operations(sl_job *job) {
    sl_counting counting = {.job = job, .spaces = spaces_in_use(job)};
    SL_EACH_BLOCK (block, job->kernel)
        count_block(&counting, block);
}
