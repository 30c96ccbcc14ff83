/* Follows each pointer back to the object that it was made from, so that an access is held to that object wherever it
 * lands. Where the trail ends, at a load or an integer, the pointer's own value tells the object. */
#include "compiler/check/checker.h"
#include "compiler/ir/pointer.h"

const sl_origin *sl_keep_origin(sl_checker *c, LLVMValueRef pointer, sl_origin origin) {
    sl_origin *kept = sl_arena_copy(c->job->arena, &origin, sizeof origin);
    sl_map_put(&c->origins, pointer, kept);
    return kept;
}

static void place_behind(sl_checker *c, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value))
        sl_before(c->job, c->start);
    else
        sl_before(c->job, LLVMIsAPHINode(value) ? sl_first_non_phi(LLVMGetInstructionParent(value))
                                                : LLVMGetNextInstruction(value));
}

static LLVMValueRef load_field(sl_checker *c, LLVMTypeRef type, LLVMValueRef from, uint64_t offset) {
    LLVMValueRef load = SL_BUILD(c, Load2, type, sl_build_offset(c->job, from, sl_i64(c->job, offset)));
    sl_mark_invariant(c->job, load);
    return load;
}

static LLVMValueRef address_of(sl_checker *c, LLVMValueRef pointer) {
    return SL_BUILD(c, PtrToInt, pointer, sl_int(c->job, 64));
}

/* The offset is that of address zero. */
static sl_origin read_bounds(sl_checker *c, LLVMValueRef bounds, LLVMValueRef object) {
    LLVMTypeRef word = sl_int(c->job, 64);
    return (sl_origin){{SL_BUILD(c, Neg, load_field(c, word, bounds, offsetof(sl_bounds, base))),
                        load_field(c, word, bounds, offsetof(sl_bounds, readable)),
                        load_field(c, word, bounds, offsetof(sl_bounds, writable)), sl_i64(c->job, SL_NOT_LOCAL),
                        object, bounds}};
}

/* Whether `value` is loaded from a word of an argument, for which the runtime has looked up the bounds. */
static bool find_word(sl_checker *c, LLVMValueRef value, uint64_t *word, int *index) {
    const sl_kernel_info *kernel = c->job->request->kernel;
    if (!LLVMIsALoadInst(value) || !sl_constant_offset(c, LLVMGetOperand(value, 0), word))
        return false;
    LLVMValueRef root = sl_pointer_root(LLVMGetOperand(value, 0));
    for (*index = 0; *index < (int)kernel->arg_count; ++*index) {
        const sl_arg_info *arg = &kernel->args[*index];
        uint64_t offset = *word + (root == sl_launch_of(c) ? 0 : arg->offset);
        if ((root == sl_launch_of(c) || root == LLVMGetParam(c->job->kernel, *index + 1)) && offset % 8 == 0 &&
            offset >= arg->offset && offset < arg->offset + arg->size && arg->offset + arg->size - offset >= 8) {
            *word = offset / 8;
            return true;
        }
    }
    return false;
}

/* Gives false unless `value` comes from an argument. The pointer is `value` itself, or else is made of it. */
static bool trace_argument(sl_checker *c, LLVMValueRef value, LLVMValueRef pointer, sl_origin *out) {
    sl_job *job = c->job;
    uint64_t word;
    int index;
    if (!find_word(c, value, &word, &index))
        return false;
    const sl_arg_info *arg = &job->request->kernel->args[index];
    LLVMTypeRef type = sl_pointer(job, SL_SPACE_GENERIC);
    if (arg->kind != SL_ARG_LOCAL && LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == SL_SPACE_LOCAL)
        return false;
    sl_before(job, c->start);
    LLVMValueRef checks = load_field(c, type, sl_launch_of(c), offsetof(sl_launch_header, checks));
    *out = read_bounds(
        c, load_field(c, type, checks, offsetof(sl_launch_checks, regions) + word * sizeof(uint64_t)),
        sl_describe_object(c, arg->kind == SL_ARG_LOCAL ? SL_REGION_LOCAL : SL_REGION_UNKNOWN, arg->name, index));
    if (arg->kind == SL_ARG_LOCAL) {
        out->place = SL_BUILD(c, Sub, sl_i64(job, c->plan.variable_bytes), out->offset);
        out->offset = sl_i64(job, 0);
    } else {
        place_behind(c, pointer);
        out->offset = SL_BUILD(c, Add, address_of(c, pointer), out->offset);
    }
    return true;
}

static sl_origin choose(sl_checker *c, LLVMValueRef condition, const sl_origin *yes, const sl_origin *no) {
    sl_origin either;
    for (size_t i = 0; i < SL_COUNT(either.parts); i++)
        either.parts[i] =
            yes->parts[i] == no->parts[i] ? no->parts[i] : SL_BUILD(c, Select, condition, yes->parts[i], no->parts[i]);
    return either;
}

static sl_origin nowhere(sl_checker *c, sl_region_kind kind, LLVMValueRef offset) {
    LLVMValueRef zero = sl_i64(c->job, 0), object = sl_describe_object(c, kind, "", -1);
    return (sl_origin){{offset, zero, zero, sl_i64(c->job, SL_NOT_LOCAL), object, LLVMConstNull(LLVMTypeOf(object))}};
}

/* The runtime knows global memory, and only the code knows where its local and private objects lie. */
static sl_origin find_by_address(sl_checker *c, LLVMValueRef pointer) {
    sl_job *job = c->job;
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    for (uint32_t i = 0; i < c->roots.count; i++)
        sl_origin_of(c, c->roots.items[i]);
    place_behind(c, pointer);
    LLVMValueRef address = address_of(c, pointer);
    sl_origin found =
        read_bounds(c, sl_build_op(job, SL_OP_REGION, &address), sl_describe_object(c, SL_REGION_UNKNOWN, "", -1));
    found.offset = SL_BUILD(c, Add, address, found.offset);
    for (uint32_t i = 0; i < c->roots.count && !LLVMIsConstant(pointer); i++) {
        LLVMValueRef root = c->roots.items[i];
        if (space != SL_SPACE_GENERIC && space != LLVMGetPointerAddressSpace(LLVMTypeOf(root)))
            continue;
        sl_origin own = *sl_origin_of(c, root);
        own.offset = SL_BUILD(c, Sub, address, address_of(c, root));
        /* The room is behind each object, so a pointer ahead of the first may lie in some other memory. */
        LLVMValueRef before = sl_i64(job, LLVMIsAAllocaInst(root) ? 0 : SL_CHECKED_MARGIN / 8);
        LLVMValueRef near = SL_COMPARE(c, ULT, SL_BUILD(c, Add, own.offset, before),
                                       SL_BUILD(c, Add, own.readable, sl_i64(job, SL_CHECKED_MARGIN)));
        found = choose(c, near, &own, &found);
    }
    return found;
}

static const sl_origin *trace_phi(sl_checker *c, LLVMValueRef phi) {
    sl_origin origin = nowhere(c, SL_REGION_NULL, sl_i64(c->job, 0));
    sl_before(c->job, phi);
    for (size_t i = 0; i < SL_COUNT(origin.parts); i++)
        origin.parts[i] = SL_BUILD(c, Phi, LLVMTypeOf(origin.parts[i]));
    const sl_origin *kept = sl_keep_origin(c, phi, origin);
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        sl_origin incoming = *sl_origin_of(c, LLVMGetIncomingValue(phi, edge));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, edge);
        for (size_t i = 0; i < SL_COUNT(origin.parts); i++)
            LLVMAddIncoming(origin.parts[i], &incoming.parts[i], &from, 1);
    }
    return kept;
}

static sl_origin trace_offset(sl_checker *c, LLVMValueRef gep) {
    sl_origin origin;
    if (sl_op_of(LLVMGetOperand(gep, 0)) == SL_OP_LOCAL_ARGS && trace_argument(c, LLVMGetOperand(gep, 1), gep, &origin))
        return origin;
    origin = *sl_origin_of(c, LLVMGetOperand(gep, 0));
    place_behind(c, gep);
    origin.offset = SL_BUILD(c, Add, origin.offset, sl_build_gep_offset(c->job, gep));
    if (LLVMIsAInstruction(gep)) /* They promise what is about to be tested. */
        LLVMGEPSetNoWrapFlags(gep, 0);
    return origin;
}

static sl_origin trace_select(sl_checker *c, LLVMValueRef select) {
    const sl_origin *yes = sl_origin_of(c, LLVMGetOperand(select, 1)), *no = sl_origin_of(c, LLVMGetOperand(select, 2));
    place_behind(c, select);
    return choose(c, LLVMGetOperand(select, 0), yes, no);
}

static LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : sl_opcode(value);
}

static bool is_id(sl_op op) {
    return op >= SL_OP_GLOBAL_ID && op <= SL_OP_GLOBAL_OFFSET;
}

/* Whether a 64-bit integer is no address, and no distance between two either. */
static bool is_index(LLVMValueRef integer, sl_map *seen) {
    if (LLVMIsAConstantInt(integer) || sl_map_get(seen, integer))
        return true;
    sl_map_put(seen, integer, integer);
    switch (opcode_of(integer)) {
    case LLVMSExt:
    case LLVMZExt:
    case LLVMMul: return true;
    case LLVMShl: /* A longer shift may put the halves of an address together. */
        return LLVMIsAConstantInt(LLVMGetOperand(integer, 1)) &&
               LLVMConstIntGetZExtValue(LLVMGetOperand(integer, 1)) < 16 && is_index(LLVMGetOperand(integer, 0), seen);
    case LLVMCall: return is_id(sl_op_of(integer));
    case LLVMAdd:
    case LLVMSub:
    case LLVMAnd:
    case LLVMOr:
    case LLVMAShr:
    case LLVMLShr:
    case LLVMPHI:
        for (int i = 0; i < LLVMGetNumOperands(integer); i++)
            if (!is_index(LLVMGetOperand(integer, i), seen))
                return false;
        return true;
    default: return false;
    }
}

/* The pointer from which an integer is made by offsets and masks, or null. Other arithmetic may lead from one object to
 * another. */
static LLVMValueRef pointer_within(sl_checker *c, LLVMValueRef integer) {
    LLVMOpcode opcode = opcode_of(integer);
    if (opcode == LLVMPtrToInt)
        return LLVMGetOperand(integer, 0);
    unsigned sides = opcode == LLVMAdd || opcode == LLVMAnd || opcode == LLVMOr ? 2 : opcode == LLVMSub;
    for (unsigned side = 0; side < sides; side++)
        if (is_index(LLVMGetOperand(integer, 1 - side), &(sl_map){.arena = c->job->arena}))
            return pointer_within(c, LLVMGetOperand(integer, side));
    return NULL;
}

static sl_origin trace_integer(sl_checker *c, LLVMValueRef pointer) {
    LLVMValueRef integer = LLVMGetOperand(pointer, 0);
    sl_origin origin;
    if (LLVMTypeOf(integer) != sl_int(c->job, 64))
        return find_by_address(c, pointer);
    LLVMValueRef source = pointer_within(c, integer);
    if (!source)
        return trace_argument(c, integer, pointer, &origin) ? origin : find_by_address(c, pointer);
    origin = *sl_origin_of(c, source);
    place_behind(c, pointer);
    if (opcode_of(integer) != LLVMPtrToInt)
        origin.offset = SL_BUILD(c, Add, origin.offset, SL_BUILD(c, Sub, integer, address_of(c, source)));
    return origin;
}

static sl_origin trace(sl_checker *c, LLVMValueRef pointer) {
    sl_origin origin;
    if (LLVMIsNull(pointer) || LLVMIsUndef(pointer))
        return nowhere(c, LLVMIsNull(pointer) ? SL_REGION_NULL : SL_REGION_UNMAPPED, sl_i64(c->job, 0));
    switch (opcode_of(pointer)) {
    case LLVMGetElementPtr: return trace_offset(c, pointer);
    case LLVMAddrSpaceCast:
    case LLVMFreeze: return *sl_origin_of(c, LLVMGetOperand(pointer, 0));
    case LLVMSelect: return trace_select(c, pointer);
    case LLVMIntToPtr: return trace_integer(c, pointer);
    default: return trace_argument(c, pointer, pointer, &origin) ? origin : find_by_address(c, pointer);
    }
}

const sl_origin *sl_origin_of(sl_checker *c, LLVMValueRef pointer) {
    const sl_origin *known = sl_map_get(&c->origins, pointer);
    known = known ? known : sl_origin_of_object(c, pointer);
    if (known)
        return known;
    if (LLVMIsAPHINode(pointer))
        return trace_phi(c, pointer);
    sl_origin origin = trace(c, pointer);
    known = sl_map_get(&c->origins, pointer); /* The way through a loop's phi may have come by here. */
    return known ? known : sl_keep_origin(c, pointer, origin);
}
