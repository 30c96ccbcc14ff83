/* Short forms of what every pass asks of LLVM-C. */
#pragma once

#include "compiler/job.h"

#define SL_EACH_FUNCTION(function, module)                                                                             \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; (function) = LLVMGetNextFunction(function))
#define SL_EACH_GLOBAL(global, module)                                                                                 \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; (global) = LLVMGetNextGlobal(global))
#define SL_EACH_BLOCK(block, function)                                                                                 \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
#define SL_EACH_INST(inst, block)                                                                                      \
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; (inst) = LLVMGetNextInstruction(inst))
#define SL_EACH_USE(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

typedef SL_LIST(LLVMValueRef) sl_values;

/* A function's instructions as they are now, for a pass that adds or erases some while it walks. */
sl_values sl_instructions(sl_job *job, LLVMValueRef function);

static inline LLVMTypeRef sl_int(const sl_job *job, unsigned bits) {
    return LLVMIntTypeInContext(job->context, bits);
}

static inline LLVMTypeRef sl_pointer(const sl_job *job, unsigned space) {
    return LLVMPointerTypeInContext(job->context, space);
}

/* An integer constant, cut to the width of `type`. For a vector type, every element has the value. */
LLVMValueRef sl_constant(LLVMTypeRef type, uint64_t value);

static inline LLVMValueRef sl_i32(const sl_job *job, uint64_t value) {
    return sl_constant(sl_int(job, 32), value);
}

static inline LLVMValueRef sl_i64(const sl_job *job, uint64_t value) {
    return sl_constant(sl_int(job, 64), value);
}

static inline bool sl_is_kind(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

/* An instruction's opcode, or 0 for any other value. */
static inline LLVMOpcode sl_opcode(LLVMValueRef value) {
    return LLVMGetInstructionOpcode(value);
}

static inline bool sl_is_division(LLVMValueRef value) {
    LLVMOpcode opcode = sl_opcode(value);
    return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

/* An addition, or an `or` of operands that share no bit. */
static inline bool sl_is_sum(LLVMValueRef value) {
    return sl_opcode(value) == LLVMAdd || (sl_opcode(value) == LLVMOr && LLVMGetIsDisjoint(value));
}

/* Whether `value` is its first operand times a constant, by a multiplication or a shift of at most 64 bits. */
bool sl_is_scaling(LLVMValueRef value, uint64_t *factor);

LLVMValueRef sl_first_non_phi(LLVMBasicBlockRef block);

/* A vector's element type, or any other type itself. */
static inline LLVMTypeRef sl_element_type(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

/* What is known of an address that lies `offset` bytes past one with this alignment. */
static inline uint64_t sl_alignment_at(uint64_t alignment, uint64_t offset) {
    return (alignment | offset) & -(alignment | offset);
}

const char *sl_name(LLVMValueRef value);

/* The distance between two elements of an array of `type`. */
uint64_t sl_size_of(const sl_job *job, LLVMTypeRef type);

/* The bits of a value of `type`, without padding. */
unsigned sl_bits_of(const sl_job *job, LLVMTypeRef type);

/* Whether `value` calls the intrinsic with this name, given without its type suffixes. */
bool sl_is_intrinsic(LLVMValueRef value, const char *name);

/* Adds an attribute that LLVM knows by name to a function, or to one of its parameters (from index 1). */
void sl_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value);
void sl_add_string_attribute(LLVMValueRef function, const char *name, const char *value);

unsigned sl_metadata_kind(const sl_job *job, const char *name);

/* Gives an instruction metadata that holds nothing. */
void sl_mark(sl_job *job, LLVMValueRef inst, const char *name);

/* Promises that what a load reads never changes. */
void sl_mark_invariant(sl_job *job, LLVMValueRef load);

/* Carries what is known about one memory access over to another that stands for it. */
void sl_copy_memory_tags(const sl_job *job, LLVMValueRef to, LLVMValueRef from);

/* Promises that a call's integer result is below `limit`, and returns the call. */
LLVMValueRef sl_bound(sl_job *job, LLVMValueRef call, uint64_t limit);

/* Makes the builder insert ahead of `inst`. */
void sl_before(sl_job *job, LLVMValueRef inst);

/* Gives the uses of `inst` to `value`, unless that is NULL, and erases `inst`. */
void sl_replace(LLVMValueRef inst, LLVMValueRef value);

/* Moves all that precedes `inst` in its block into a new block, which takes over the predecessors and is returned
 * without a terminator. Moving the head, not the tail, keeps the successors' phis right. */
LLVMBasicBlockRef sl_split_before(sl_job *job, LLVMValueRef inst);

/* `args` has as many values as `function` takes. */
LLVMValueRef sl_build_call(sl_job *job, LLVMValueRef function, LLVMValueRef *args);

/* Calls an intrinsic. `types` are the ones that it is overloaded on. */
LLVMValueRef sl_build_intrinsic(sl_job *job, const char *name, LLVMTypeRef *types, unsigned type_count,
                                LLVMValueRef *args);

/* Calls an intrinsic that is overloaded on the type of its first argument alone, as in SL_CALL(job, "llvm.fabs", x). */
LLVMValueRef sl_build_simple_intrinsic(sl_job *job, const char *name, LLVMValueRef *args);
#define SL_CALL(job, name, ...) sl_build_simple_intrinsic(job, name, (LLVMValueRef[]){__VA_ARGS__})

/* `pointer` plus `bytes`, with no promise about bounds. */
LLVMValueRef sl_build_offset(sl_job *job, LLVMValueRef pointer, LLVMValueRef bytes);

/* A vector of `count` copies of `scalar`. */
LLVMValueRef sl_build_splat(sl_job *job, LLVMValueRef scalar, unsigned count);

/* A stack slot in the entry block of the function that the builder is in. */
LLVMValueRef sl_build_slot(sl_job *job, LLVMTypeRef type);

/* A branch that nearly always goes to `likely`. */
void sl_build_likely_branch(sl_job *job, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef unlikely);

/* Whether the branch that ends `from` is marked as seldom going to `to`. */
bool sl_is_unlikely(sl_job *job, LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* A function with no parameters, no result and as yet no blocks. */
LLVMValueRef sl_new_kernel(sl_job *job);

void sl_move_blocks(LLVMValueRef from, LLVMValueRef to);

/* A new block after the builder's. */
LLVMBasicBlockRef sl_new_block(sl_job *job, const char *name);

/* `for (counter = first; counter < end; counter += step)`, unsigned, at the end of the builder's block. The builder
 * is in the body after sl_begin_loop, and behind the loop after sl_end_loop. */
typedef struct {
    LLVMValueRef counter, end;
    uint64_t step;
    LLVMBasicBlockRef body, done;
} sl_counted_loop;

sl_counted_loop sl_begin_loop(sl_job *job, LLVMValueRef first, LLVMValueRef end, uint64_t step);
void sl_end_loop(sl_job *job, sl_counted_loop loop);
