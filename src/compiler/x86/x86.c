/* The x86-64 pipeline, from a loaded kernel to an object file. */
#include "compiler/x86/x86.h"

#include "compiler/passes/count.h"
#include "compiler/passes/passes.h"
#include "compiler/stages.h"
#include "compiler/x86/steps/steps.h"

#include <llvm-c/BitReader.h>
#include <string.h>

/* Levels, not models: code follows what the processor can do, whatever it calls itself. */
static const struct {
    const char *cpu, *features;
} targets[] = {
    [SL_ISA_SSE2] = {"x86-64", ""},
    [SL_ISA_AVX2] = {"x86-64-v3", "+fast-gather"}, /* Otherwise LLVM gathers lane by lane. */
    [SL_ISA_AVX512] = {"x86-64-v4", ""},
};

/* Splitting vectors and copies uncovers scalars that are uniform, unused or the same. */
static const char after_flattening[] =
    "function(sroa,early-cse<memssa>," SL_INSTCOMBINE ",loop-mssa(licm),adce,simplifycfg)";

/* No instcombine: it would narrow the masks again, and the code generator makes the same small gains. */
static const char after_widening[] =
    "function(mem2reg),always-inline,globaldce,function(mem2reg,instsimplify,simplifycfg,"
    "early-cse<memssa>,loop-mssa(licm),early-cse,adce,simplifycfg)";

/* To turn the slot of one mask into values, LLVM walks all the blocks that follow it. */
enum { MOST_BLOCKS = 3000 };
static const char after_widening_sprawl[] = "always-inline,globaldce,function(instsimplify,early-cse,adce)";

static sl_status choose_target(sl_job *job, LLVMCodeGenOptLevel level) {
    sl_isa isa = job->request->target.isa;
    return sl_job_target(job, "x86_64-unknown-linux-gnu", targets[isa].cpu, targets[isa].features, level);
}

static sl_status make_flat(sl_job *job) {
    sl_expand_bulk_memory(job);
    return sl_flatten(job);
}

static sl_status make_entry(sl_job *job, uint64_t local_bytes, sl_code *out) {
    const sl_request *asked = job->request;
    sl_gangs gangs;
    SL_TRY(sl_line_up(job));
    SL_TRY(sl_make_gangs(job, &gangs));
    sl_build_entry(job, &gangs, local_bytes, out);
    if (job->request != asked) /* A tile is one group, whose shape the runtime knows as it asked for it. */
        memcpy(out->tile, asked->variant.group_size, sizeof out->tile);
    return SL_OK;
}

/* A work-item's own loops and vectors are all that can fill registers then. Sums of reals keep their order. Gathers are
 * often why there are no lanes, so they must not come back. */
static sl_status vectorize_gang_of_one(sl_job *job) {
    sl_add_string_attribute(job->kernel, "target-features", "+prefer-no-gather,+prefer-no-scatter");
    return sl_job_passes(job, "function(loop-vectorize,slp-vectorizer)");
}

sl_status sl_compile_whole_module(sl_job *job, sl_arena *arena, sl_code *out) {
    sl_span bitcode = job->request->program->bitcode;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "module", false);
    bool failed = LLVMParseBitcodeInContext2(job->context, buffer, &job->module);
    LLVMDisposeMemoryBuffer(buffer);
    SL_TRY(failed ? SL_INTERNAL : choose_target(job, LLVMCodeGenLevelNone));
    out->symbol = "";
    return sl_job_emit(job, LLVMObjectFile, arena, &out->image);
}

/* Instrumented code needs the usual passes. */
static bool is_for_debugger(const sl_job *job) {
    const sl_variant *variant = &job->request->variant;
    return job->request->options.steppable && !variant->counts && !variant->checked && sl_has_debug_info(job);
}

sl_status sl_compile_x86(sl_job *job, sl_arena *arena, sl_code *out) {
    if (is_for_debugger(job)) {
        SL_TRY(choose_target(job, LLVMCodeGenLevelNone));
        return sl_compile_steps(job, arena, out);
    }
    SL_TRY(choose_target(job, LLVMCodeGenLevelDefault));
    SL_TRY(sl_prepare_kernel(job, &out->fields));
    if (!job->request->options.unoptimized)
        SL_TRY(sl_promote_arrays(job));
    job->whole_vectors = sl_prefers_whole_vectors(job);
    SL_TRY(make_flat(job));
    bool many_loops = !job->request->facts && sl_has_many_loops(job);
    if (!job->request->options.unoptimized && !many_loops) {
        SL_TRY(sl_job_passes(job, after_flattening));
        SL_TRY(make_flat(job));
    }
    bool is_sprawling = many_loops || (!job->request->facts && LLVMCountBasicBlocks(job->kernel) > MOST_BLOCKS);
    sl_expand_for_lanes(job);
    uint64_t local_bytes = sl_lower_for_cpu(job) + sl_deferred_bytes(job);
    SL_TRY(make_entry(job, local_bytes, out));
    out->flush_denormals = job->request->options.flush_denormals;
    SL_TRY(sl_job_verify(job));
    SL_TRY(sl_job_passes(job, is_sprawling ? after_widening_sprawl : after_widening));
    sl_defer_sums(job, out->scratch_bytes - local_bytes);
    if (job->request->variant.counts) {
        sl_total_tallies(job, sl_add_atomically);
        SL_TRY(sl_job_passes(job, "function(mem2reg,early-cse,adce)"));
    }
    if (out->lanes == 1 && !job->request->options.unoptimized && !is_sprawling)
        SL_TRY(vectorize_gang_of_one(job));
    sl_job_show(job, "gang");
    /* The code generator would do this anyway, and it can multiply the blocks. */
    SL_TRY(sl_job_passes(job, "function(scalarize-masked-mem-intrin)"));
    if (sl_limit_generation_time(job))
        SL_TRY(choose_target(job, LLVMCodeGenLevelNone));
    return sl_job_emit(job, LLVMObjectFile, arena, &out->image);
}
