/* Finds the fields of the launch block that a kernel reads, and puts what is known of them to use.
 * Needs: sl_bind_launch's parameters, with everything inlined. Keeps: the CFG. */
#include "base/map.h"
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

/* Adds the constant offset of `pointer` from its root, if it has one. */
static bool add_offset(sl_job *job, LLVMValueRef pointer, uint64_t *offset) {
    for (; LLVMIsAInstruction(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
            if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
                return false;
        if (LLVMIsAGetElementPtrInst(pointer))
            *offset += LLVMConstIntGetZExtValue(sl_build_gep_offset(job, pointer));
    }
    return true;
}

/* Whether `value` loads a field. */
static bool find_field(sl_job *job, LLVMValueRef value, sl_launch_field *out) {
    const sl_kernel_info *kernel = job->request->kernel;
    if (!LLVMIsALoadInst(value) || LLVMGetVolatile(value))
        return false;
    LLVMValueRef root = sl_pointer_root(LLVMGetOperand(value, 0));
    bool is_pointer = sl_is_kind(value, LLVMPointerTypeKind);
    if (!LLVMIsAArgument(root) || (!is_pointer && !sl_is_kind(value, LLVMIntegerTypeKind)))
        return false;
    uint64_t offset = 0, bytes = sl_size_of(job, LLVMTypeOf(value));
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        offset = root == LLVMGetParam(job->kernel, i + 1) ? kernel->args[i].offset : offset;
    if (bytes > sizeof(uint64_t) || !add_offset(job, LLVMGetOperand(value, 0), &offset) ||
        offset > kernel->launch_bytes - bytes)
        return false;
    *out = (sl_launch_field){(uint16_t)offset, (uint8_t)bytes, is_pointer};
    return true;
}

static bool is_address(LLVMValueRef load) {
    SL_EACH_USE (use, load)
        if (LLVMIsAIntToPtrInst(LLVMGetUser(use)))
            return sl_is_kind(load, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(LLVMTypeOf(load)) == 64;
    return false;
}

/* A copy of a struct turns its pointers into integers. */
static void load_as_pointers(sl_job *job, LLVMValueRef load) {
    for (LLVMUseRef use = LLVMGetFirstUse(load), next; use; use = next) {
        LLVMValueRef cast = LLVMGetUser(use);
        next = LLVMGetNextUse(use);
        if (!LLVMIsAIntToPtrInst(cast))
            continue;
        sl_before(job, load);
        LLVMValueRef pointer = LLVMBuildLoad2(job->builder, LLVMTypeOf(cast), LLVMGetOperand(load, 0), "");
        LLVMSetAlignment(pointer, LLVMGetAlignment(load));
        sl_mark_invariant(job, pointer);
        sl_replace(cast, pointer);
    }
    if (!LLVMGetFirstUse(load))
        sl_replace(load, NULL);
}

void sl_mark_fields(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel), addresses = {0};
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (!LLVMIsALoadInst(inst) || !LLVMIsAArgument(sl_pointer_root(LLVMGetOperand(inst, 0))))
            continue;
        sl_mark_invariant(job, inst);
        if (is_address(inst))
            SL_PUSH(job->arena, &addresses, inst);
    }
    for (uint32_t i = 0; i < addresses.count; i++)
        load_as_pointers(job, addresses.items[i]);
}

static void add_field(sl_fields *fields, sl_launch_field field) {
    for (uint32_t i = 0; i < fields->count; i++)
        if (fields->items[i].offset == field.offset && fields->items[i].bytes == field.bytes &&
            fields->items[i].is_pointer == field.is_pointer)
            return;
    if (fields->count < (field.is_pointer ? SL_MAX_POINTER_FIELDS : SL_MAX_FIELDS))
        fields->items[fields->count++] = field;
}

static void add_fields(sl_job *job, sl_values insts, bool pointers, sl_fields *out) {
    sl_launch_field field;
    for (uint32_t i = 0; i < insts.count; i++)
        if (find_field(job, insts.items[i], &field) && field.is_pointer == pointers)
            add_field(out, field);
}

void sl_list_fields(sl_job *job, sl_fields *out) {
    sl_values insts = sl_instructions(job, job->kernel);
    add_fields(job, insts, true, out);
    out->pointer_count = out->count;
    if (job->request->target.isa == SL_ISA_PTX) { /* These decide how work-items can be dealt out to threads. */
        for (unsigned d = 0; d < 3; d++)
            add_field(out, sl_group_count_field(d));
        if (sl_any_call(job, SL_OP_LOCAL_ARGS))
            add_field(out, sl_local_args_field());
    }
    add_fields(job, insts, false, out);
}

enum { UNKNOWN_OBJECT = 0, NO_OBJECT_YET = UINT32_MAX };

/* The SL_OBJECT_* facts of all that `pointer` may be derived from, if they agree. */
static uint32_t object_of(sl_job *job, LLVMValueRef pointer, sl_map *seen) {
    pointer = sl_pointer_root(pointer);
    sl_launch_field field;
    uint64_t fact = UNKNOWN_OBJECT;
    if (find_field(job, pointer, &field))
        sl_find_fact(job->request->facts, field, &fact);
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return (uint32_t)fact;
    if (sl_map_get(seen, pointer))
        return NO_OBJECT_YET;
    sl_map_put(seen, pointer, pointer);
    uint32_t common = NO_OBJECT_YET;
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++) {
        uint32_t object = object_of(job, LLVMGetOperand(pointer, i), seen);
        if (object != NO_OBJECT_YET && common != NO_OBJECT_YET && object != common)
            return UNKNOWN_OBJECT;
        common = object == NO_OBJECT_YET ? common : object;
    }
    return common;
}

static uint32_t object_behind(sl_job *job, LLVMValueRef pointer) {
    uint32_t object = object_of(job, pointer, &(sl_map){.arena = job->arena});
    return object == NO_OBJECT_YET ? UNKNOWN_OBJECT : object;
}

static uint32_t accessed_object(sl_job *job, LLVMValueRef inst) {
    return object_behind(job, sl_accessed_pointer(inst));
}

/* Whether the pointer, which may be null, may lead to memory of the application's. */
static bool reaches_buffers(LLVMValueRef pointer) {
    LLVMValueRef root = pointer ? sl_pointer_root(pointer) : NULL;
    return root && sl_space_of(pointer) != SL_SPACE_LOCAL && !LLVMIsAArgument(root) && !LLVMIsAAllocaInst(root) &&
           !LLVMIsAGlobalVariable(root);
}

static bool reads_buffers(LLVMValueRef inst) {
    return !LLVMIsAStoreInst(inst) && reaches_buffers(sl_accessed_pointer(inst));
}

/* Where an instruction may write, or null. */
static LLVMValueRef written_pointer(LLVMValueRef inst) {
    return LLVMIsAMemIntrinsic(inst) ? LLVMGetOperand(inst, 0)
           : LLVMIsALoadInst(inst)   ? NULL
                                     : sl_accessed_pointer(inst);
}

/* A GPU's assembler may move a load of what the kernel never writes past any store or barrier. */
static void mark_unchanging_loads(sl_job *job, sl_values insts) {
    uint32_t written = 1U << UNKNOWN_OBJECT;
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef pointer = written_pointer(insts.items[i]);
        if (!reaches_buffers(pointer))
            continue;
        uint32_t number = object_behind(job, pointer) & SL_OBJECT_NUMBER;
        written |= number == UNKNOWN_OBJECT ? UINT32_MAX : 1U << number;
    }
    for (uint32_t i = 0; i < insts.count; i++)
        if (LLVMIsALoadInst(insts.items[i]) &&
            !(written >> (accessed_object(job, insts.items[i]) & SL_OBJECT_NUMBER) & 1))
            sl_mark_invariant(job, insts.items[i]);
}

static void mark_aligned(sl_job *job, LLVMValueRef load) {
    LLVMMetadataRef bytes = LLVMValueAsMetadata(sl_i64(job, SL_ALIGNED_BYTES));
    LLVMSetMetadata(load, sl_metadata_kind(job, "align"),
                    LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, &bytes, 1)));
}

/* A store to a huge buffer that the kernel does not read need not fetch the line first, nor leave it in the cache. */
static void mark_streaming_stores(sl_job *job, sl_values insts) {
    uint32_t read = 0;
    for (uint32_t i = 0; i < insts.count; i++)
        if (reads_buffers(insts.items[i]))
            read |= 1U << (accessed_object(job, insts.items[i]) & SL_OBJECT_NUMBER);
    LLVMMetadataRef one = LLVMValueAsMetadata(sl_i32(job, 1));
    LLVMValueRef mark = LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, &one, 1));
    for (uint32_t i = 0; i < insts.count; i++) {
        uint32_t object = LLVMIsAStoreInst(insts.items[i]) ? accessed_object(job, insts.items[i]) : UNKNOWN_OBJECT;
        if (object & SL_OBJECT_HUGE && !(read >> (object & SL_OBJECT_NUMBER) & 1))
            LLVMSetMetadata(insts.items[i], sl_metadata_kind(job, "nontemporal"), mark);
    }
}

/* Streaming stores and unchanging loads are not ordered with other accesses, so a kernel that publishes its results,
 * or waits for another's, cannot have them. */
static bool synchronizes(sl_values insts) {
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        bool is_access = sl_accessed_pointer(inst);
        if ((is_access && sl_space_of(sl_accessed_pointer(inst)) != SL_SPACE_LOCAL &&
             (LLVMIsAtomic(inst) || LLVMGetVolatile(inst))))
            return true;
    }
    return false;
}

static bool is_blind_addition(LLVMValueRef inst) {
    if (sl_opcode(inst) != LLVMAtomicRMW || LLVMGetFirstUse(inst) ||
        LLVMGetOrdering(inst) != LLVMAtomicOrderingMonotonic)
        return false;
    return LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpAdd || LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpSub;
}

/* A bit for the number of each object whose sums someone could see, or wait for, before the launch has ended. */
static uint32_t find_watched_objects(sl_job *job, sl_values insts) {
    uint32_t watched = 1U << UNKNOWN_OBJECT;
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i], pointer = sl_accessed_pointer(inst);
        if (LLVMIsAFenceInst(inst) || LLVMIsAMemIntrinsic(inst))
            return UINT32_MAX;
        if (!reaches_buffers(pointer))
            continue;
        uint32_t number = object_behind(job, pointer) & SL_OBJECT_NUMBER;
        if (number == UNKNOWN_OBJECT || (!is_blind_addition(inst) && (LLVMIsAtomic(inst) || LLVMGetVolatile(inst))))
            return UINT32_MAX;
        watched |= is_blind_addition(inst) ? 0 : 1U << number;
    }
    return watched;
}

static void note_deferral(sl_job *job, LLVMValueRef addition, sl_launch_field field, uint64_t bytes) {
    LLVMTypeRef type = LLVMTypeOf(addition);
    const char *name = sl_arena_printf(job->arena, "sl.sum.%u.%u", field.offset, LLVMGetIntTypeWidth(type));
    sl_deferred_sums sums = {field.offset, sl_round_up(bytes, sl_size_of(job, type)), type,
                             sl_metadata_kind(job, name)};
    sl_mark(job, addition, name);
    for (uint32_t i = 0; i < job->deferrals.count; i++)
        if (job->deferrals.items[i].mark == sums.mark)
            return;
    SL_PUSH(job->arena, &job->deferrals, sums);
}

/* Threads that add to the same small object would spend their time taking its lines from each other. */
static void find_deferrals(sl_job *job, sl_values insts) {
    uint32_t watched = find_watched_objects(job, insts);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        sl_launch_field field;
        uint64_t object;
        if (is_blind_addition(inst) && find_field(job, sl_pointer_root(sl_accessed_pointer(inst)), &field) &&
            sl_find_fact(job->request->facts, field, &object) && object >> SL_OBJECT_SIZE_SHIFT &&
            !(watched >> (object & SL_OBJECT_NUMBER) & 1))
            note_deferral(job, inst, field, object >> SL_OBJECT_SIZE_SHIFT);
    }
}

void sl_apply_facts(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    find_deferrals(job, insts);
    if (!synchronizes(insts))
        (job->request->target.isa == SL_ISA_PTX ? mark_unchanging_loads : mark_streaming_stores)(job, insts);
    for (uint32_t i = 0; i < insts.count; i++)
        if (LLVMIsALoadInst(insts.items[i]) || LLVMIsAStoreInst(insts.items[i]))
            sl_tag_object(job, insts.items[i], accessed_object(job, insts.items[i]) & SL_OBJECT_NUMBER);
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_launch_field field;
        uint64_t value;
        if (!find_field(job, insts.items[i], &field) || !sl_find_fact(job->request->facts, field, &value))
            continue;
        if (!field.is_pointer)
            sl_replace(insts.items[i], sl_constant(LLVMTypeOf(insts.items[i]), value));
        else if (value & SL_OBJECT_ALIGNED)
            mark_aligned(job, insts.items[i]);
    }
}
