/* Private arrays, local and constant variables, and structs that are passed by value. */
#include "compiler/check/checker.h"
#include "compiler/ir/pointer.h"
#include "compiler/program/program.h"

#include <string.h>

static const char argument_note[] = "sl.argument";

bool sl_constant_offset(sl_checker *c, LLVMValueRef pointer, uint64_t *offset) {
    *offset = 0;
    for (LLVMValueRef root = sl_pointer_root(pointer); pointer != root; pointer = LLVMGetOperand(pointer, 0)) {
        for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
            if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
                return false;
        if (LLVMGetNumOperands(pointer) > 1)
            *offset += LLVMConstIntGetZExtValue(sl_build_gep_offset(c->job, pointer));
    }
    return true;
}

static bool is_local_variable(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SL_SPACE_LOCAL;
}

static uint64_t size_of_object(const sl_checker *c, LLVMValueRef object) {
    LLVMValueRef before_margins = sl_map_get(&c->sizes, object);
    if (before_margins)
        return LLVMConstIntGetZExtValue(before_margins);
    if (LLVMIsAGlobalVariable(object))
        return sl_size_of(c->job, LLVMGlobalGetValueType(object));
    LLVMValueRef count = LLVMIsAConstantInt(LLVMGetOperand(object, 0)); /* Any other is refused later. */
    return sl_size_of(c->job, LLVMGetAllocatedType(object)) * (count ? LLVMConstIntGetZExtValue(count) : 1);
}

/* LLVM's SROA deletes the accesses that it sees to be out of bounds, so it must not touch their objects. It can come to
 * see more as it goes, which is why it gets no array at all. */
static bool needs_pin(sl_checker *c, LLVMValueRef pointer, LLVMValueRef bytes) {
    LLVMValueRef root = sl_pointer_root(pointer);
    uint64_t offset;
    if (!LLVMIsAAllocaInst(root) || !sl_constant_offset(c, pointer, &offset))
        return false;
    uint64_t size = size_of_object(c, root);
    return offset > size || (LLVMIsAConstantInt(bytes) && LLVMConstIntGetZExtValue(bytes) > size - offset);
}

/* The index of the struct argument that `object` is, or is a copy of; or -1. */
static int value_argument(const sl_checker *c, LLVMValueRef object) {
    LLVMValueRef note =
        LLVMIsAAllocaInst(object) ? LLVMGetMetadata(object, sl_metadata_kind(c->job, argument_note)) : NULL;
    for (unsigned i = 1; i < LLVMCountParams(c->job->kernel); i++)
        if (LLVMGetParam(c->job->kernel, i) == object)
            return (int)i - 1;
    return note ? (int)LLVMConstIntGetZExtValue(LLVMGetOperand(note, 0)) : -1;
}

static void note_copy(sl_checker *c, LLVMValueRef to, LLVMValueRef from) {
    int index = value_argument(c, from);
    LLVMMetadataRef number = LLVMValueAsMetadata(sl_i32(c->job, (uint64_t)index));
    if (index >= 0 && LLVMIsAAllocaInst(to))
        LLVMSetMetadata(to, sl_metadata_kind(c->job, argument_note),
                        LLVMMetadataAsValue(c->job->context, LLVMMDNodeInContext2(c->job->context, &number, 1)));
}

static void pin(sl_checker *c, LLVMValueRef function, LLVMValueRef alloca) {
    sl_before(c->job, LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(alloca)));
    sl_build_call(c->job, function, &alloca);
}

/* In pieces, the copy of a struct from local memory would seem to read padding for its own sake. */
static void prepare_bulk_memory(sl_checker *c, LLVMValueRef function, LLVMValueRef call) {
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1);
    for (unsigned side = 0; side < 2; side++)
        if (needs_pin(c, side ? from : to, LLVMGetOperand(call, 2)))
            pin(c, function, sl_pointer_root(side ? from : to));
    if (LLVMIsAMemSetInst(call))
        return;
    note_copy(c, to, from);
    if (sl_space_of(from) == SL_SPACE_LOCAL && LLVMIsAAllocaInst(sl_pointer_root(to)))
        pin(c, function, sl_pointer_root(to));
}

sl_status sl_split_private_structs(sl_checker *c) {
    sl_job *job = c->job;
    LLVMTypeRef pointer = sl_pointer(job, SL_SPACE_GENERIC);
    LLVMValueRef function =
        LLVMAddFunction(job->module, "sl_pin", LLVMFunctionType(LLVMVoidTypeInContext(job->context), &pointer, 1, 0));
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i], address = sl_accessed_pointer(inst);
        if (LLVMIsAAllocaInst(inst) && LLVMGetTypeKind(LLVMGetAllocatedType(inst)) == LLVMArrayTypeKind)
            pin(c, function, inst);
        if (address && needs_pin(c, address, sl_i64(job, sl_bits_of(job, sl_accessed_type(inst)) / 8)))
            pin(c, function, sl_pointer_root(address));
        if (LLVMIsAMemIntrinsic(inst))
            prepare_bulk_memory(c, function, inst);
    }
    SL_TRY(sl_job_passes(job, "function(sroa<preserve-cfg>)"));
    while (LLVMGetFirstUse(function))
        sl_replace(LLVMGetUser(LLVMGetFirstUse(function)), NULL);
    return SL_OK;
}

/* Whether a pointer of unknown origin may come from this one. */
static bool escapes(LLVMValueRef pointer) {
    SL_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (sl_pointer_root(user) != user ? escapes(user)
            : LLVMIsAStoreInst(user)      ? LLVMGetOperand(user, 0) == pointer
                                          : !LLVMIsACallInst(user) && !sl_accessed_pointer(user))
            return true;
    }
    return false;
}

/* Room behind an object keeps the address of its end apart from that of the next one's start. */
static LLVMValueRef add_margin(sl_checker *c, LLVMValueRef object) {
    sl_job *job = c->job;
    uint64_t size = size_of_object(c, object);
    LLVMTypeRef type = LLVMArrayType2(sl_int(job, 8), size + 2 * SL_CHECKED_MARGIN);
    LLVMValueRef roomy;
    if (LLVMIsAAllocaInst(object)) {
        sl_before(job, object);
        roomy = LLVMBuildAlloca(c->builder, type, "");
        note_copy(c, roomy, object);
    } else {
        const char *name = sl_arena_printf(job->arena, "%s", sl_name(object));
        LLVMSetValueName2(object, "", 0);
        roomy = sl_add_local(c, name, sl_size_of(job, type));
    }
    LLVMSetAlignment(roomy, LLVMGetAlignment(object));
    LLVMReplaceAllUsesWith(object, roomy);
    sl_map_put(&c->sizes, roomy, sl_i64(job, size));
    return roomy;
}

/* Clang puts the kernel's name ahead of those of its variables. */
static const char *variable_name(const sl_checker *c, const char *symbol) {
    const char *name = sl_program_name(symbol), *kernel = c->job->request->kernel->name;
    size_t length = strlen(kernel);
    return strncmp(name, kernel, length) == 0 && name[length] == '_' ? name + length + 1 : name;
}

static const sl_origin *keep_object(sl_checker *c, LLVMValueRef object, uint64_t size, LLVMValueRef description,
                                    uint64_t place) {
    sl_job *job = c->job;
    bool writable = !LLVMIsAGlobalVariable(object) || is_local_variable(object);
    return sl_keep_origin(c, object,
                          (sl_origin){{sl_i64(job, 0), sl_i64(job, size), sl_i64(job, writable ? size : 0),
                                       sl_i64(job, place), description, LLVMConstNull(LLVMTypeOf(description))}});
}

static void add_local_variable(sl_checker *c, LLVMValueRef variable) {
    if (escapes(variable)) {
        variable = add_margin(c, variable);
        SL_PUSH(c->job->arena, &c->roots, variable);
    }
    uint64_t size = size_of_object(c, variable);
    keep_object(c, variable, size, sl_describe_object(c, SL_REGION_LOCAL, variable_name(c, sl_name(variable)), -1),
                c->plan.variable_bytes);
    c->plan.variable_bytes += sl_round_up(size, SL_SHADOW_ALIGNMENT);
}

void sl_find_roots(sl_checker *c) {
    enum { MOST_PRIVATE_ROOTS = 16 }; /* Each costs a test for every pointer that is loaded. */
    sl_job *job = c->job;
    sl_values variables = {0}, insts = sl_instructions(job, job->kernel);
    SL_EACH_GLOBAL (variable, job->module)
        if (is_local_variable(variable) && sl_program_name(sl_name(variable)))
            SL_PUSH(job->arena, &variables, variable);
    for (uint32_t i = 0; i < variables.count; i++)
        add_local_variable(c, variables.items[i]);
    for (uint32_t i = 0, private_roots = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (LLVMIsAGetElementPtrInst(inst) && sl_op_of(LLVMGetOperand(inst, 0)) == SL_OP_LOCAL_ARGS)
            SL_PUSH(job->arena, &c->roots, inst);
        else if (LLVMIsAAllocaInst(inst) && LLVMGetInstructionParent(inst) == LLVMGetInstructionParent(c->start) &&
                 escapes(inst) && private_roots++ < MOST_PRIVATE_ROOTS)
            SL_PUSH(job->arena, &c->roots, add_margin(c, inst));
    }
}

/* See SL_VARIABLE_NOTE. */
static const sl_origin *origin_of_shared_variable(sl_checker *c, LLVMValueRef call) {
    sl_job *job = c->job;
    LLVMValueRef note = LLVMGetMetadata(call, sl_metadata_kind(job, SL_VARIABLE_NOTE));
    if (!note)
        return NULL;
    unsigned length;
    const char *letters = LLVMGetMDString(LLVMGetOperand(note, 2), &length);
    const char *symbol = sl_arena_printf(job->arena, "%.*s", (int)length, letters);
    LLVMValueRef size = LLVMGetOperand(note, 1),
                 object = sl_describe_object(c, SL_REGION_VARIABLE,
                                             sl_program_name(symbol) ? variable_name(c, symbol) : "", -1);
    return sl_keep_origin(c, call,
                          (sl_origin){{LLVMConstNeg(LLVMGetOperand(note, 0)), size, size, sl_i64(job, SL_NOT_LOCAL),
                                       object, LLVMConstNull(LLVMTypeOf(object))}});
}

const sl_origin *sl_origin_of_object(sl_checker *c, LLVMValueRef object) {
    if (sl_op_of(object) == SL_OP_VARIABLES)
        return origin_of_shared_variable(c, object);
    if (LLVMIsAGlobalVariable(object) && sl_program_name(sl_name(object)))
        return keep_object(c, object, size_of_object(c, object),
                           sl_describe_object(c, SL_REGION_VARIABLE, variable_name(c, sl_name(object)), -1),
                           SL_NOT_LOCAL);
    if (!LLVMIsAAllocaInst(object) && !LLVMIsAArgument(object))
        return NULL;
    int index = value_argument(c, object);
    const sl_arg_info *arg = index < 0 ? NULL : &c->job->request->kernel->args[index];
    return keep_object(c, object, LLVMIsAAllocaInst(object) || !arg ? size_of_object(c, object) : arg->size,
                       sl_describe_object(c, arg ? SL_REGION_VALUE : SL_REGION_PRIVATE, arg ? arg->name : "", index),
                       SL_NOT_LOCAL);
}

bool sl_is_trusted(const sl_checker *c, LLVMValueRef pointer) {
    LLVMValueRef root = sl_pointer_root(pointer);
    if (sl_op_of(root) == SL_OP_VARIABLES)
        return !LLVMGetMetadata(root, sl_metadata_kind(c->job, SL_VARIABLE_NOTE));
    return root == sl_launch_of(c) || sl_op_of(root) == SL_OP_PRINT_BUFFER ||
           (LLVMIsAGlobalVariable(root) && !sl_program_name(sl_name(root)));
}
