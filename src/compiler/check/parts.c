/* What checks are built of: constants for the runtime, calls of it, variables and branches. */
#include "base/hash.h"
#include "compiler/check/checker.h"
#include "compiler/debug/lines.h"

#include <string.h>

static uint64_t mix(uint64_t key, const void *data, size_t size) {
    return sl_digest_add((sl_digest){.low = key}, data, size).low;
}

static LLVMValueRef null(const sl_checker *c) {
    return LLVMConstNull(sl_pointer(c->job, SL_SPACE_GENERIC));
}

/* LLVM keeps one copy of each constant, so equal ones share a variable. */
static LLVMValueRef variable_for(sl_checker *c, LLVMValueRef constant) {
    LLVMValueRef variable = sl_map_get(&c->constants, constant);
    if (variable)
        return variable;
    variable = LLVMAddGlobal(c->job->module, LLVMTypeOf(constant), "sl_check");
    LLVMSetInitializer(variable, constant);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    sl_map_put(&c->constants, constant, variable);
    return variable;
}

static LLVMValueRef text(sl_checker *c, const char *letters) {
    return variable_for(c, LLVMConstStringInContext2(c->job->context, letters, strlen(letters), false));
}

#define RECORD(c, ...)                                                                                                 \
    variable_for(c, LLVMConstStructInContext((c)->job->context, (LLVMValueRef[]){__VA_ARGS__},                         \
                                             SL_COUNT(((LLVMValueRef[]){__VA_ARGS__})), false))

LLVMValueRef sl_site_of(sl_checker *c, LLVMValueRef inst, sl_deed deed, uint32_t flags, uint32_t number) {
    sl_job *job = c->job;
    sl_lines lines = sl_lines_of(job, inst);
    LLVMValueRef line = null(c);
    uint64_t key = deed;
    for (uint32_t i = lines.count; i-- > 0;) {
        const sl_line *at = &lines.items[i];
        line =
            RECORD(c, text(c, at->file), text(c, at->function), line, sl_i32(job, at->line), sl_i32(job, at->column));
        key = mix(mix(key, at->file, strlen(at->file)), (uint32_t[]){at->line, at->column}, 2 * sizeof(uint32_t));
    }
    return RECORD(c, sl_i64(job, key), line, sl_i32(job, deed), sl_i32(job, flags), sl_i32(job, number));
}

LLVMValueRef sl_describe_object(sl_checker *c, sl_region_kind kind, const char *name, int argument) {
    sl_job *job = c->job;
    uint64_t key = mix((uint64_t)argument << 32 | kind, name, strlen(name));
    return RECORD(c, sl_i64(job, key), text(c, name), sl_i32(job, kind), sl_i32(job, (uint64_t)argument));
}

LLVMValueRef sl_describe_shadow(sl_checker *c) {
    sl_job *job = c->job;
    LLVMValueRef sites = LLVMConstArray2(LLVMTypeOf(null(c)), c->local_sites.items, c->local_sites.count);
    return RECORD(c, variable_for(c, sites), sl_i32(job, c->plan.capacity), sl_i32(job, c->plan.granule),
                  sl_i32(job, c->plan.stride), sl_i32(job, c->plan.variable_bytes), sl_i32(job, c->plan.ordered));
}

static LLVMValueRef declare(sl_job *job, const char *name, LLVMValueRef *args, unsigned count) {
    enum { OWN_AND_ARGUMENTS = 0xf }; /* LLVM's memory(argmem: readwrite, inaccessiblemem: readwrite). */
    LLVMTypeRef *types = SL_NEW(job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    LLVMValueRef function =
        LLVMAddFunction(job->module, name, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, count, false));
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "memory", OWN_AND_ARGUMENTS);
    for (unsigned i = 0; i < count; i++)
        if (types[i] == sl_pointer(job, SL_SPACE_GENERIC)) /* Only the shadow is written. */
            sl_add_attribute(function, i + 1, "readonly", 0);
    return function;
}

void sl_call_runtime(sl_checker *c, const char *name, LLVMValueRef *args, unsigned count) {
    LLVMValueRef function = LLVMGetNamedFunction(c->job->module, name);
    sl_build_call(c->job, function ? function : declare(c->job, name, args, count), args);
}

LLVMValueRef sl_add_local(sl_checker *c, const char *name, uint64_t bytes) {
    LLVMTypeRef type = LLVMArrayType2(sl_int(c->job, 8), bytes);
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(c->job->module, type, name, SL_SPACE_LOCAL);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetAlignment(variable, SL_MAX_ALIGNMENT);
    return variable;
}

LLVMValueRef sl_add_counter(sl_checker *c, LLVMValueRef first) {
    sl_before(c->job, c->start);
    LLVMValueRef slot = sl_build_slot(c->job, LLVMTypeOf(first));
    LLVMBuildStore(c->builder, first, slot);
    return slot;
}

LLVMBasicBlockRef sl_begin_if(sl_checker *c, LLVMValueRef condition, bool rare) {
    LLVMBasicBlockRef after = sl_new_block(c->job, "checked"), body = sl_new_block(c->job, "check");
    if (rare)
        sl_build_likely_branch(c->job, SL_BUILD(c, Not, condition), after, body);
    else
        LLVMBuildCondBr(c->builder, condition, body, after);
    LLVMPositionBuilderAtEnd(c->builder, body);
    return after;
}

void sl_end_if(sl_checker *c, LLVMBasicBlockRef after) {
    LLVMBuildBr(c->builder, after);
    LLVMPositionBuilderAtEnd(c->builder, after);
}
