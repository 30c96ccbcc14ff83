/* The loops that run a kernel's gangs over a range of tiles. See sl_cpu_entry in compiler/launch.h. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/x86/x86.h"

#include <string.h>

typedef struct {
    sl_job *job;
    LLVMBuilderRef builder;
    const sl_gangs *gangs;
    const sl_layout *layout;
    LLVMValueRef function, local_args;
    unsigned order[3];    /* Of the dimensions, from the innermost loop out. */
    LLVMValueRef size[3]; /* Of the range. */
    LLVMValueRef tile[3]; /* The numbers of the current one. */
    LLVMValueRef room[3]; /* How much of it lies inside the range. */
} sl_entry;

static LLVMValueRef times(const sl_entry *e, LLVMValueRef value, uint64_t factor) {
    return LLVMBuildNUWMul(e->builder, value, sl_i64(e->job, factor), "");
}

static LLVMValueRef plus(const sl_entry *e, LLVMValueRef value, uint64_t more) {
    return LLVMBuildNUWAdd(e->builder, value, sl_i64(e->job, more), "");
}

/* Runs a gang whose first work-item is `at` within the tile. `memory` is its share of the scratch memory. */
static LLVMValueRef call_gang(const sl_entry *e, const sl_gang *gang, LLVMValueRef *at, LLVMValueRef memory,
                              LLVMValueRef resume) {
    sl_job *job = e->job;
    LLVMBuilderRef b = e->builder;
    LLVMValueRef args[SL_GANG_PARAMETERS] = {[SL_GANG_LAUNCH] = LLVMGetParam(e->function, SL_ENTRY_LAUNCH),
                                             [SL_GANG_LOCAL_ARGS] = e->local_args,
                                             [SL_GANG_PRIVATE] =
                                                 sl_build_offset(job, memory, sl_i64(job, gang->frame_bytes)),
                                             [SL_GANG_FRAME] = memory,
                                             [SL_GANG_RESUME] = resume};
    for (unsigned d = 0; d < 3; d++) {
        uint32_t tile = e->layout->tile[d], size = job->request->variant.group_size[d];
        LLVMValueRef position = LLVMBuildNUWAdd(b, times(e, e->tile[d], tile), at[d], "");
        if (d == e->layout->lane_dimension)
            args[SL_GANG_LIVE_LANES] = LLVMBuildTrunc(b, LLVMBuildSub(b, e->room[d], at[d], ""), sl_int(job, 32), "");
        args[SL_GANG_POSITION + d] = position;
        args[SL_GANG_LOCAL_ID + d] = tile == size ? at[d] : LLVMBuildURem(b, position, sl_i64(job, size), "");
        args[SL_GANG_GROUP_ID + d] = tile == size ? e->tile[d] : LLVMBuildUDiv(b, position, sl_i64(job, size), "");
    }
    return sl_build_call(job, gang->function, args);
}

static LLVMValueRef run_once(const sl_entry *e, const sl_gang *gang, LLVMValueRef *at) {
    return call_gang(e, gang, at, LLVMGetParam(e->function, SL_ENTRY_SCRATCH), sl_i32(e->job, 0));
}

/* Calls `body` for each gang of `layout` in the block from `first` up to `end`. */
static void for_each_gang(const sl_entry *e, const sl_layout *layout, LLVMValueRef *first, LLVMValueRef *end,
                          void (*body)(const sl_entry *, LLVMValueRef *at)) {
    sl_counted_loop loops[3];
    LLVMValueRef at[3];
    for (unsigned rank = 3; rank-- > 0;) {
        unsigned d = e->order[rank];
        loops[rank] = sl_begin_loop(e->job, first[d], end[d], sl_gang_extent(layout, d));
        at[d] = loops[rank].counter;
    }
    body(e, at);
    for (unsigned rank = 0; rank < 3; rank++)
        sl_end_loop(e->job, loops[rank]);
}

static void run_edge_gang(const sl_entry *e, LLVMValueRef *at) {
    run_once(e, &e->gangs->edge, at);
}

/* Runs the main gang on a block or, if the block sticks out or is turned down, edge gangs. */
static void run_block(const sl_entry *e, LLVMValueRef *at) {
    sl_job *job = e->job;
    LLVMBuilderRef b = e->builder;
    if (!e->gangs->edge.function) {
        run_once(e, &e->gangs->main, at);
        return;
    }
    LLVMBasicBlockRef done = sl_new_block(job, "block_done"), edges = sl_new_block(job, "edges");
    LLVMBasicBlockRef full = sl_new_block(job, "full");
    LLVMValueRef end[3], fits = LLVMConstAllOnes(sl_int(job, 1));
    for (unsigned d = 0; d < 3; d++) {
        end[d] = plus(e, at[d], sl_gang_extent(e->layout, d));
        if (sl_gang_extent(e->layout, d) > 1 && !(e->layout->masked && d == e->layout->lane_dimension))
            fits = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntULE, end[d], e->room[d], ""), fits, "");
    }
    sl_build_likely_branch(job, fits, full, edges);
    LLVMPositionBuilderAtEnd(b, full);
    sl_build_likely_branch(job, LLVMBuildIsNull(b, run_once(e, &e->gangs->main, at), ""), done, edges);
    LLVMPositionBuilderAtEnd(b, edges);
    for (unsigned d = 0; d < 3; d++)
        end[d] = sl_gang_extent(e->layout, d) > 1 ? SL_CALL(job, "llvm.umin", end[d], e->room[d]) : end[d];
    for_each_gang(e, &e->gangs->edge.layout, at, end, run_edge_gang);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, done);
}

static uint64_t gangs_along(const sl_layout *layout, unsigned dimension) {
    return sl_div_up(layout->tile[dimension], sl_gang_extent(layout, dimension));
}

static uint64_t gang_count(const sl_gang *gang) {
    return gang->stops ? gangs_along(&gang->layout, 0) * gangs_along(&gang->layout, 1) * gangs_along(&gang->layout, 2)
                       : 1;
}

static LLVMValueRef resume_gang(const sl_entry *e, LLVMValueRef number, LLVMValueRef resume) {
    const sl_gang *gang = &e->gangs->main;
    LLVMValueRef at[3], rest = number;
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef count = sl_i64(e->job, gangs_along(e->layout, d));
        at[d] = times(e, LLVMBuildURem(e->builder, rest, count, ""), sl_gang_extent(e->layout, d));
        rest = LLVMBuildUDiv(e->builder, rest, count, "");
    }
    LLVMValueRef memory = sl_build_offset(e->job, LLVMGetParam(e->function, SL_ENTRY_SCRATCH),
                                          times(e, number, gang->frame_bytes + gang->private_bytes));
    return call_gang(e, gang, at, memory, resume);
}

/* Runs each gang of a group up to its next barrier, round after round, until all have ended. A gang that ends early
 * counts as arrived at every later barrier. */
static void run_rounds(const sl_entry *e) {
    sl_job *job = e->job;
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef word = sl_int(job, 32);
    uint64_t count = gang_count(&e->gangs->main);
    LLVMValueRef zero = sl_i32(job, 0), ended = LLVMConstAllOnes(word);
    LLVMValueRef places = sl_build_slot(job, LLVMArrayType2(word, count)), unfinished = sl_build_slot(job, word);
    LLVMBuildMemSet(b, places, LLVMConstNull(sl_int(job, 8)), sl_i64(job, 4 * count), 4);
    LLVMBasicBlockRef done = sl_new_block(job, "group_done"), round = sl_new_block(job, "round");
    LLVMBuildBr(b, round);

    LLVMPositionBuilderAtEnd(b, round);
    LLVMBuildStore(b, zero, unfinished);
    sl_counted_loop loop = sl_begin_loop(job, sl_i64(job, 0), sl_i64(job, count), 1);
    LLVMBasicBlockRef next = sl_new_block(job, "next_gang"), run = sl_new_block(job, "run_gang");
    LLVMValueRef place = LLVMBuildGEP2(b, word, places, &loop.counter, 1, "");
    LLVMValueRef resume = LLVMBuildLoad2(b, word, place, "");
    sl_build_likely_branch(job, LLVMBuildICmp(b, LLVMIntNE, resume, ended, ""), run, next);

    LLVMPositionBuilderAtEnd(b, run);
    LLVMValueRef stop = resume_gang(e, loop.counter, resume);
    LLVMBuildStore(b, LLVMBuildSelect(b, LLVMBuildIsNull(b, stop, ""), ended, stop, ""), place);
    LLVMBuildStore(b, LLVMBuildOr(b, LLVMBuildLoad2(b, word, unfinished, ""), stop, ""), unfinished);
    LLVMBuildBr(b, next);

    LLVMPositionBuilderAtEnd(b, next);
    sl_end_loop(job, loop);
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, LLVMBuildLoad2(b, word, unfinished, ""), ""), done, round);
    LLVMPositionBuilderAtEnd(b, done);
}

static void run_tile(sl_entry *e) {
    sl_job *job = e->job;
    for (unsigned d = 0; d < 3; d++) {
        uint32_t tile = e->layout->tile[d];
        e->room[d] = sl_i64(job, tile);
        if (job->request->variant.group_size[d] % tile)
            e->room[d] = SL_CALL(job, "llvm.umin", e->room[d],
                                 LLVMBuildSub(e->builder, e->size[d], times(e, e->tile[d], tile), ""));
    }
    LLVMValueRef corner[] = {sl_i64(job, 0), sl_i64(job, 0), sl_i64(job, 0)};
    if (e->gangs->main.stops)
        run_rounds(e);
    else
        for_each_gang(e, e->layout, corner, e->room, run_block);
}

/* Only the first tile's numbers take a division; the rest are counted. */
static void run_tiles(sl_entry *e) {
    sl_job *job = e->job;
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef type = sl_int(job, 64);
    LLVMValueRef tiles[3], numbers[3], rest = LLVMGetParam(e->function, SL_ENTRY_FIRST);
    for (unsigned rank = 0; rank < 3; rank++) {
        unsigned d = e->order[rank];
        LLVMValueRef field = sl_build_offset(job, LLVMGetParam(e->function, SL_ENTRY_LAUNCH),
                                             sl_i64(job, offsetof(sl_launch_header, group_count[d])));
        e->size[d] = times(e, LLVMBuildLoad2(b, type, field, ""), job->request->variant.group_size[d]);
        tiles[d] = LLVMBuildUDiv(b, plus(e, e->size[d], e->layout->tile[d] - 1), sl_i64(job, e->layout->tile[d]), "");
        numbers[d] = sl_build_slot(job, type);
        LLVMBuildStore(b, rank < 2 ? LLVMBuildURem(b, rest, tiles[d], "") : rest, numbers[d]);
        rest = LLVMBuildUDiv(b, rest, tiles[d], "");
    }
    sl_counted_loop loop = sl_begin_loop(job, sl_i64(job, 0), LLVMGetParam(e->function, SL_ENTRY_COUNT), 1);
    for (unsigned d = 0; d < 3; d++)
        e->tile[d] = LLVMBuildLoad2(b, type, numbers[d], "tile");
    run_tile(e);
    LLVMBasicBlockRef counted = sl_new_block(job, "counted");
    for (unsigned rank = 0; rank < 2; rank++) {
        unsigned d = e->order[rank];
        LLVMBasicBlockRef carry = sl_new_block(job, "carry");
        LLVMValueRef next = plus(e, e->tile[d], 1);
        LLVMBuildStore(b, next, numbers[d]);
        sl_build_likely_branch(job, LLVMBuildICmp(b, LLVMIntNE, next, tiles[d], ""), counted, carry);
        LLVMPositionBuilderAtEnd(b, carry);
        LLVMBuildStore(b, sl_i64(job, 0), numbers[d]);
    }
    LLVMBuildStore(b, plus(e, e->tile[e->order[2]], 1), numbers[e->order[2]]);
    LLVMBuildBr(b, counted);
    LLVMPositionBuilderAtEnd(b, counted);
    sl_end_loop(job, loop);
    if (job->request->facts) /* Streaming stores must be seen before the launch is seen to end. */
        sl_build_intrinsic(job, "llvm.x86.sse.sfence", NULL, 0, NULL);
    LLVMBuildRetVoid(b);
}

static LLVMValueRef declare_entry(sl_job *job, const char *name) {
    LLVMTypeRef pointer = sl_pointer(job, SL_SPACE_GENERIC), number = sl_int(job, 64);
    LLVMTypeRef types[] = {pointer, pointer, number, number};
    LLVMValueRef function = LLVMAddFunction(
        job->module, name, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, SL_COUNT(types), false));
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    sl_add_attribute(function, SL_ENTRY_LAUNCH + 1, "dereferenceable", job->request->kernel->launch_bytes);
    sl_add_attribute(function, SL_ENTRY_LAUNCH + 1, "align", SL_MAX_ALIGNMENT);
    sl_add_attribute(function, SL_ENTRY_SCRATCH + 1, "align", SL_MAX_ALIGNMENT);
    /* Without these, LLVM keeps to 256-bit registers. */
    sl_add_string_attribute(function, "min-legal-vector-width", "512");
    sl_add_string_attribute(function, "prefer-vector-width", "512");
    /* A frame larger than the stack then meets the guard page, and not what lies beyond. */
    sl_add_string_attribute(function, "probe-stack", "inline-asm");
    return function;
}

static void mark_for_inlining(LLVMValueRef gang) {
    if (!gang)
        return;
    LLVMSetLinkage(gang, LLVMInternalLinkage);
    sl_add_attribute(gang, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    sl_add_string_attribute(gang, "min-legal-vector-width", "512");
}

void sl_define_scratch_bytes(sl_job *job, uint64_t bytes) {
    LLVMValueRef constant = LLVMGetNamedGlobal(job->module, SL_SCRATCH_BYTES_SYMBOL);
    if (!constant)
        return;
    LLVMSetInitializer(constant, sl_i64(job, bytes));
    LLVMSetGlobalConstant(constant, true);
    LLVMSetLinkage(constant, LLVMInternalLinkage);
}

void sl_build_entry(sl_job *job, const sl_gangs *gangs, uint64_t local_bytes, sl_code *code) {
    const sl_gang *main = &gangs->main;
    code->symbol = "sl_kernel";
    code->scratch_bytes = gang_count(main) * (main->frame_bytes + main->private_bytes) + local_bytes;
    code->lanes = (uint16_t)main->layout.lanes;
    code->rows = (uint16_t)main->layout.rows;
    code->keeps_groups_apart = gangs->keeps_groups_apart;
    code->bounded = !gangs->has_loops;
    memcpy(code->other_gangs, gangs->others, sizeof code->other_gangs);
    memcpy(code->tile, main->layout.tile, sizeof code->tile);
    sl_define_scratch_bytes(job, code->scratch_bytes);
    mark_for_inlining(main->function);
    mark_for_inlining(gangs->edge.function);

    sl_entry e = {.job = job, .builder = job->builder, .gangs = gangs, .layout = &main->layout};
    for (unsigned rank = 0; rank < 3; rank++)
        e.order[rank] = sl_dimension_by_rank(main->layout.innermost, rank);
    job->kernel = e.function = declare_entry(job, code->symbol);
    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlockInContext(job->context, e.function, "start"));
    LLVMValueRef end =
        sl_build_offset(job, LLVMGetParam(e.function, SL_ENTRY_SCRATCH), sl_i64(job, code->scratch_bytes));
    e.local_args = LLVMBuildAddrSpaceCast(e.builder, end, sl_pointer(job, SL_SPACE_LOCAL), "");
    run_tiles(&e);
}
