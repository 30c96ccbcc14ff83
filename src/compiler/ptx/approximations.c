/* pin-approximations: NVIDIA's assembler works out an approximation of a constant more exactly than the hardware does,
 * and which operands it sees as constants depends on facts and on unrolling. So an operand that might become one is
 * mixed with a zero that the assembler cannot know. Keeps: the CFG. */
#include "base/map.h"
#include "compiler/ir/build.h"
#include "compiler/ptx/lower.h"

#include <string.h>

static bool is_approximation(LLVMValueRef inst) {
    const char *name = LLVMIsACallInst(inst) ? sl_name(LLVMGetCalledValue(inst)) : "";
    return sl_is_kind(inst, LLVMFloatTypeKind) && (strstr(name, ".approx") || strstr(name, "nvvm.div.full"));
}

/* `known` holds the answers so far: the value itself if it may become a constant, and else the map. A cycle counts as
 * unforeseeable, as the loop's first value decides. */
static bool is_foreseeable(sl_map *known, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return LLVMIsAConstant(value);
    const void *answer = sl_map_get(known, value);
    if (answer)
        return answer == value;
    sl_map_put(known, value, known);
    int count = LLVMIsACallInst(value) ? (int)LLVMGetNumArgOperands(value) : LLVMGetNumOperands(value);
    if (!count || LLVMIsALoadInst(value) || LLVMIsAtomic(value) || is_approximation(value))
        return false;
    bool chooses = LLVMIsAPHINode(value) || LLVMIsASelectInst(value), any = false, all = true;
    for (int i = 0; i < count; i++) {
        bool one = is_foreseeable(known, LLVMGetOperand(value, i));
        any |= one;
        all &= one;
    }
    bool result = LLVMIsAPHINode(value) ? any : chooses ? any && is_foreseeable(known, LLVMGetOperand(value, 0)) : all;
    if (result)
        sl_map_put(known, value, value);
    return result;
}

/* The high half of the count of groups in y. */
static LLVMValueRef load_zero(sl_job *job) {
    uint64_t offset = offsetof(sl_launch_header, group_count[1]) + sizeof(uint32_t);
    LLVMValueRef address = sl_build_offset(job, LLVMGetParam(job->kernel, 0), sl_i64(job, offset));
    return LLVMBuildLoad2(job->builder, sl_int(job, 32), address, "zero");
}

void sl_ptx_pin_approximations(sl_job *job) {
    LLVMBuilderRef b = job->builder;
    sl_map known = {.arena = job->arena};
    sl_values insts = sl_instructions(job, job->kernel);
    LLVMValueRef zero = NULL;
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef call = insts.items[i];
        if (!is_approximation(call))
            continue;
        unsigned last = LLVMGetNumArgOperands(call) - 1; /* A divisor comes last. */
        if (!is_foreseeable(&known, LLVMGetOperand(call, last)))
            continue;
        sl_before(job, insts.items[0]);
        zero = zero ? zero : load_zero(job);
        sl_before(job, call);
        LLVMValueRef bits = LLVMBuildBitCast(b, LLVMGetOperand(call, last), sl_int(job, 32), "");
        LLVMSetOperand(call, last, LLVMBuildBitCast(b, LLVMBuildXor(b, bits, zero, ""), LLVMTypeOf(call), ""));
    }
}
