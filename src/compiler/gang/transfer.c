/* The shape that each kind of instruction gives. A value whose lanes do not vary is computed for the first lane
 * alone, by the same instruction, so each rule here must hold for that lane even when it is switched off. */
#include "compiler/gang/access.h"
#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"

static const sl_shape zero = {.zeros = 64};

static unsigned trailing_zeros(uint64_t value) {
    return (unsigned)__builtin_ctzg(value, 64);
}

sl_shape sl_item_shape(const sl_graph *graph, uint64_t factor) {
    sl_extent extent = sl_extent_of(graph);
    sl_shape shape = {.row_step = extent.rows > 1 ? (int64_t)(extent.lanes * factor) : 0};
    shape.rows = shape.row_step ? SL_AFFINE : SL_UNIFORM;
    sl_set_stride(extent, &shape, factor);
    return shape;
}

static sl_shape id_shape(const sl_graph *graph, sl_op op, unsigned dimension) {
    const sl_layout *layout = &graph->layout;
    uint32_t size = graph->job->request->variant.group_size[dimension], tile = layout->tile[dimension];
    unsigned extent = sl_gang_extent(layout, dimension);
    bool spans_groups = extent > size && tile > size;
    /* In merged groups, group * size + local id is a position too. */
    sl_shape shape = {.positional = op != SL_OP_LOCAL_ID || spans_groups};
    if (dimension == layout->row_dimension && extent > 1) {
        shape.rows = spans_groups && op != SL_OP_POSITION ? SL_VARYING : op == SL_OP_GROUP_ID ? SL_UNIFORM : SL_AFFINE;
        shape.row_step = shape.rows == SL_AFFINE;
        return shape;
    }
    int64_t offsets[SL_MAX_LANES] = {0};
    for (unsigned lane = 0, group = 0; lane < extent; lane++) {
        group += spans_groups && lane == (group + 1) * size;
        offsets[lane] = op == SL_OP_POSITION ? lane : op == SL_OP_GROUP_ID ? group : lane - group * size;
    }
    sl_set_offsets(sl_extent_of(graph), &shape, offsets);
    if (op != SL_OP_GROUP_ID)
        shape.zeros = trailing_zeros(op == SL_OP_POSITION ? extent | tile : extent);
    return shape;
}

/* All that can be said of any operation without effects. */
static sl_shape general_shape(const sl_graph *graph, const sl_value *value) {
    unsigned axes = 0;
    for (unsigned i = 0; i < value->operand_count; i++)
        axes |= sl_axes_of(value->operands[i]->shape);
    return sl_varying(sl_extent_of(graph), axes);
}

static uint64_t apply_bitwise(LLVMOpcode opcode, uint64_t offset, uint64_t constant) {
    switch (opcode) {
    case LLVMAnd: return offset & constant;
    case LLVMOr: return offset | constant;
    case LLVMXor: return offset ^ constant;
    case LLVMLShr:
    case LLVMAShr: return offset >> constant;
    default: return offset;
    }
}

/* When the offsets fit in low bits that are zero in the first lane, no carry joins the two, and an operation on bits
 * applies to each apart. */
static bool split_bitwise(const sl_graph *graph, const sl_value *value, uint64_t constant, sl_shape *shape) {
    sl_extent extent = sl_extent_of(graph);
    sl_shape in = value->operands[0]->shape;
    unsigned zeros = SL_MIN(in.zeros, value->operands[0]->bits - 1);
    bool shifts = value->opcode == LLVMLShr || value->opcode == LLVMAShr;
    if (in.lanes == SL_VARYING || (shifts && constant >= value->bits))
        return false;
    int64_t offsets[SL_MAX_LANES] = {0};
    uint64_t first = apply_bitwise(value->opcode, 0, constant);
    for (unsigned lane = 0; lane < extent.lanes && in.lanes == SL_AFFINE; lane++) {
        if ((uint64_t)in.offsets[lane] >> zeros)
            return false;
        offsets[lane] = (int64_t)(apply_bitwise(value->opcode, (uint64_t)in.offsets[lane], constant) - first);
    }
    if (in.lanes == SL_AFFINE)
        sl_set_offsets(extent, shape, offsets);
    shape->zeros = shifts                     ? zeros - SL_MIN(zeros, (unsigned)constant)
                   : value->opcode == LLVMAnd ? SL_MAX(zeros, trailing_zeros(constant))
                                              : SL_MIN(zeros, trailing_zeros(first));
    if (value->opcode == LLVMAnd && constant >> zeros == 0)
        shape->zeros = 64;
    return true;
}

static bool is_clamp(const sl_value *value) {
    static const char *const names[] = {"llvm.smin", "llvm.smax", "llvm.umin",
                                        "llvm.umax", "llvm.abs",  "llvm.usub.sat"};
    for (size_t i = 0; i < SL_COUNT(names) && value->opcode == LLVMCall; i++)
        if (sl_is_intrinsic(value->ref, names[i]))
            return true;
    return false;
}

/* For operations that bend a row of indices only here and there. */
static void guess_stride(const sl_graph *graph, const sl_value *value, sl_shape *shape) {
    int64_t strides[3] = {0};
    for (unsigned i = 0; i < value->operand_count; i++)
        if (!sl_usual_stride(sl_extent_of(graph), value->operands[i]->shape, &strides[i]))
            return;
    LLVMOpcode opcode = value->opcode;
    bool commutes = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || is_clamp(value);
    bool keeps = commutes || opcode == LLVMURem || opcode == LLVMSRem || LLVMIsACastInst(value->ref);
    bool divides = opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr;
    if (!strides[0] && !strides[1] && !strides[2]) {
        shape->has_guess = true;
    } else if (keeps && (!strides[1] || (commutes && !strides[0])) && !strides[2]) {
        shape->has_guess = true;
        shape->guess = strides[0] + strides[1];
    } else {
        shape->has_guess = divides && strides[0] == 1 && !strides[1];
    }
}

static bool follows_position(const sl_value *value) {
    bool any = false;
    for (unsigned i = 0; i < value->operand_count; i++) {
        sl_shape in = value->operands[i]->shape;
        if (!in.positional && !sl_is_uniform(in))
            return false;
        any |= in.positional;
    }
    return any;
}

/* A pattern that repeats within the gang, as a local id does in merged groups, divides every gang. */
static bool has_even_operands(const sl_graph *graph, const sl_value *value) {
    int64_t stride;
    for (unsigned i = 0; i < value->operand_count; i++)
        if (value->operands[i]->shape.lanes == SL_AFFINE &&
            !sl_usual_stride(sl_extent_of(graph), value->operands[i]->shape, &stride))
            return false;
    return true;
}

static sl_shape nonlinear_shape(const sl_graph *graph, const sl_value *value) {
    sl_shape shape = general_shape(graph, value);
    LLVMOpcode opcode = value->opcode;
    bool extends = (opcode == LLVMSExt || opcode == LLVMZExt) && value->operands[0]->bits > 1;
    bool on_bits =
        opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMLShr || opcode == LLVMAShr;
    shape.positional = (extends || opcode == LLVMMul) && follows_position(value);
    if (extends && split_bitwise(graph, value, 0, &shape))
        return shape;
    if (on_bits && LLVMIsAConstantInt(value->operands[1]->ref) &&
        split_bitwise(graph, value, LLVMConstIntGetZExtValue(value->operands[1]->ref), &shape))
        return shape;
    if (shape.lanes == SL_VARYING)
        guess_stride(graph, value, &shape);
    return shape;
}

static bool is_complement(const sl_value *value) {
    return value->opcode == LLVMXor && value->operands[1]->ref == LLVMConstAllOnes(LLVMTypeOf(value->ref));
}

static bool keeps_low_bits(const sl_value *value) {
    LLVMOpcode opcode = value->opcode;
    return (opcode == LLVMTrunc || opcode == LLVMFreeze || opcode == LLVMAddrSpaceCast || opcode == LLVMPtrToInt ||
            opcode == LLVMIntToPtr) &&
           value->bits <= value->operands[0]->bits && value->operands[0]->bits <= 64;
}

static sl_shape integer_shape(const sl_graph *graph, const sl_value *value) {
    sl_extent extent = sl_extent_of(graph);
    sl_value *const *in = value->operands;
    uint64_t factor;
    if (sl_is_sum(value->ref) || value->opcode == LLVMGetElementPtr)
        return sl_add_shapes(extent, in[0]->shape, in[1]->shape, 1, value->bits);
    if (value->opcode == LLVMSub)
        return sl_add_shapes(extent, in[0]->shape, in[1]->shape, UINT64_MAX, value->bits);
    if (is_complement(value))
        return sl_add_shapes(extent, in[1]->shape, in[0]->shape, UINT64_MAX, value->bits);
    if (sl_is_scaling(value->ref, &factor))
        return sl_add_shapes(extent, zero, in[0]->shape, factor, value->bits);
    if (keeps_low_bits(value))
        return sl_add_shapes(extent, zero, in[0]->shape, 1, value->bits);
    if (value->opcode == LLVMSelect)
        return sl_either_shape(extent, in[1]->shape, in[2]->shape, sl_axes_of(in[0]->shape));
    return nonlinear_shape(graph, value);
}

static sl_shape load_shape(sl_graph *graph, const sl_access *access) {
    unsigned axes = sl_axes_of(access->shape) | (access->way != SL_WAY_SCALAR ? SL_AXIS_LANES : 0);
    sl_shape shape = sl_varying(sl_extent_of(graph), axes);
    shape.has_guess = access->way == SL_WAY_BROADCAST;
    return shape;
}

/* Each work-item does it in turn, and gets a result of its own. */
static bool is_serial(const sl_value *value) {
    return value->opcode == LLVMAtomicRMW || value->opcode == LLVMAtomicCmpXchg ||
           (value->opcode == LLVMCall && value->has_effects && !value->op);
}

/* Copies keep their own address arithmetic, so all that matters is whether they differ. */
static sl_shape copy_shape(const sl_graph *graph, const sl_value *value) {
    bool is_id = value->op == SL_OP_COPY || value->op == SL_OP_GLOBAL_ID || value->op == SL_OP_GROUP_ID ||
                 (value->op == SL_OP_LOCAL_ID && graph->layout.speculates);
    if (is_id && sl_op_dimension(value->ref) == graph->layout.row_dimension)
        return (sl_shape){.rows = SL_VARYING, .positional = true};
    if (value->opcode == LLVMAlloca || is_serial(value))
        return sl_varying(sl_extent_of(graph), SL_AXIS_ROWS);
    sl_shape shape = general_shape(graph, value);
    shape.positional = value->elementwise && follows_position(value);
    return shape;
}

sl_shape sl_infer_shape(sl_graph *graph, sl_value *value) {
    if (sl_makes_copies(graph->job))
        return copy_shape(graph, value);
    if (value->access)
        sl_plan_access(graph, value->access);
    if (value->access && value->opcode == LLVMLoad)
        return load_shape(graph, value->access);
    if (value->op == SL_OP_POSITION || value->op == SL_OP_LOCAL_ID || value->op == SL_OP_GROUP_ID)
        return id_shape(graph, value->op, sl_op_dimension(value->ref));
    if (value->op == SL_OP_SHUFFLE || value->op == SL_OP_BALLOT)
        return sl_exchange_shape(graph, value);
    if (value->op == SL_OP_ALL || value->op == SL_OP_APART)
        return (sl_shape){0};
    if (value->private)
        return sl_item_shape(graph, value->private->unit ? 0 : value->private->bytes);
    if (is_serial(value))
        return sl_varying(sl_extent_of(graph), SL_AXIS_LANES | SL_AXIS_ROWS);
    bool is_number = sl_is_kind(value->ref, LLVMIntegerTypeKind) || sl_is_kind(value->ref, LLVMPointerTypeKind);
    if (is_number && value->bits > 1 && value->bits <= 64 && (value->elementwise || value->opcode == LLVMGetElementPtr))
        return integer_shape(graph, value);
    sl_shape shape = general_shape(graph, value);
    shape.positional = value->bits == 1 && value->elementwise && value->opcode != LLVMTrunc &&
                       follows_position(value) && has_even_operands(graph, value);
    return shape;
}
