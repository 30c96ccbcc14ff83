/* The back end for NVIDIA GPUs. A work-item is a thread and a work-group is a block, until the kernel proves hot. */
#include "compiler/gang/coarsen.h"
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/passes/count.h"
#include "compiler/passes/passes.h"
#include "compiler/ptx/lower.h"
#include "compiler/stages.h"

#include <string.h>

/* The architectures that LLVM knows, each with the first PTX version that has it. A card also runs the PTX of any
 * earlier architecture, so rows are needed only where one brings instructions that LLVM can use. */
static const struct {
    uint32_t sm, ptx_version;
} architectures[] = {{120, 87}, {100, 86}, {90, 78}, {89, 78}, {86, 71}, {80, 70}, {75, 63}, {70, 60}};

/* Taking the address of a kernel parameter needs PTX 7.7. */
static const uint32_t ptx_versions[] = {90, 88, 87, 86, 85, 84, 83, 82, 81, 80, 78, 77};

static sl_status choose_target(sl_job *job) {
    const sl_target *target = &job->request->target;
    for (size_t v = 0; v < SL_COUNT(ptx_versions); v++)
        for (size_t a = 0; a < SL_COUNT(architectures) && ptx_versions[v] <= target->ptx_version; a++)
            if (architectures[a].sm <= target->sm && architectures[a].ptx_version <= ptx_versions[v])
                return sl_job_target(job, "nvptx64-nvidia-cuda",
                                     sl_arena_printf(job->arena, "sm_%u", architectures[a].sm),
                                     sl_arena_printf(job->arena, "+ptx%u", ptx_versions[v]), LLVMCodeGenLevelDefault);
    return sl_fail(SL_UNSUPPORTED, "sm_%u with PTX %u.%u is too old: the least is sm_70 with PTX 7.7", target->sm,
                   target->ptx_version / 10, target->ptx_version % 10);
}

static void each_function(sl_job *job, void (*pass)(sl_job *job, LLVMValueRef function)) {
    SL_EACH_FUNCTION (function, job->module)
        if (!LLVMIsDeclaration(function))
            pass(job, function);
}

/* Marks the program's float divisions with the error that OpenCL allows. Those of the built-in library, which is
 * linked later, keep the accuracy that they ask for. */
static void allow_inexact_divisions(sl_job *job, LLVMValueRef function) {
    LLVMMetadataRef ulps = LLVMValueAsMetadata(LLVMConstReal(LLVMFloatTypeInContext(job->context), 2.5));
    LLVMValueRef accuracy = LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, &ulps, 1));
    SL_EACH_BLOCK (block, function)
        SL_EACH_INST (inst, block)
            if (sl_opcode(inst) == LLVMFDiv && LLVMGetTypeKind(sl_element_type(LLVMTypeOf(inst))) == LLVMFloatTypeKind)
                LLVMSetMetadata(inst, sl_metadata_kind(job, "fpmath"), accuracy);
}

/* Deals the work-items out to threads. Gives the bytes of local-memory arguments that became a variable. */
static sl_status deal_out(sl_job *job, sl_code *code, uint64_t *args_bytes) {
    sl_dealing dealing;
    *args_bytes = sl_ptx_fix_local_args(job);
    if (job->request->facts)
        SL_TRY(sl_promote_arrays(job));
    SL_TRY(sl_ptx_plan(job, &dealing, code->other_gangs));
    sl_ptx_lower_ids(job, &dealing);
    for (unsigned d = 0; d < 3; d++) {
        code->threads[d] = dealing.threads[d];
        code->tile[d] = dealing.threads[d] * dealing.copies[d];
    }
    code->lanes = (uint16_t)dealing.copies[0];
    code->rows = (uint16_t)dealing.copies[1];
    SL_TRY(sl_coarsen(job, dealing.copies, dealing.mixes_groups));
    return job->request->facts ? sl_ptx_unroll(job, &dealing) : SL_OK;
}

/* The pipeline's vectorizers can take most of its time, for vectors that are split again. Only this attribute stops
 * them, but it would also stop the joining of loads that comes later. */
static sl_status run_usual_passes(sl_job *job) {
    static const char no_vectors[] = "noimplicitfloat";
    sl_add_attribute(job->kernel, LLVMAttributeFunctionIndex, no_vectors, 0);
    SL_TRY(sl_job_passes(job, "default<O3>,function(scalarizer,infer-address-spaces,simplifycfg)"));
    LLVMRemoveEnumAttributeAtIndex(job->kernel, LLVMAttributeFunctionIndex,
                                   LLVMGetEnumAttributeKindForName(no_vectors, strlen(no_vectors)));
    return SL_OK;
}

static sl_status optimize(sl_job *job) {
    SL_TRY(sl_job_passes(job, "function(infer-address-spaces,simplifycfg),globaldce"));
    if (job->request->options.unoptimized)
        return SL_OK;
    SL_TRY(run_usual_passes(job));
    each_function(job, sl_ptx_take_shortcuts);
    return sl_job_passes(job, "function(early-cse,dce)");
}

/* Profilers show this name, so it keeps what it can of the kernel's. The prefix avoids PTX's own words. */
static const char *name_entry(sl_job *job, sl_arena *arena) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char *name = sl_arena_printf(arena, "sl_%s", job->request->kernel->name);
    for (char *next = name; *(next += strspn(next, allowed));)
        *next = '_';
    LLVMSetValueName2(job->kernel, name, strlen(name));
    return name;
}

static sl_status make_entry(sl_job *job, const uint32_t threads[3]) {
    if (job->request->variant.counts)
        sl_ptx_tally_warps(job);
    sl_ptx_make_entry(job, threads);
    if (!job->request->variant.counts)
        return SL_OK;
    sl_total_tallies(job, sl_ptx_add_sum);
    return sl_job_passes(job, "function(mem2reg)");
}

static sl_status emit(sl_job *job, sl_arena *arena, sl_span *out) {
    const sl_observer *observer = &job->request->observer;
    SL_TRY(sl_job_emit(job, LLVMAssemblyFile, job->arena, out));
    *out = sl_ptx_mend_text(job, (char *)out->data, arena);
    if (observer->show)
        observer->show(observer->user, "assembly", out->data);
    return SL_OK;
}

sl_status sl_compile_ptx(sl_job *job, sl_arena *arena, sl_code *out) {
    SL_TRY(choose_target(job));
    if (!job->request->options.exact_divide_sqrt)
        each_function(job, allow_inexact_divisions);
    SL_TRY(sl_prepare_kernel(job, &out->fields));
    uint64_t args_bytes;
    SL_TRY(deal_out(job, out, &args_bytes));
    SL_TRY(make_entry(job, out->threads));
    bool has_null_locals = sl_ptx_keep_null_locals(job);
    each_function(job, sl_ptx_guard_private_atomics);
    SL_TRY(optimize(job));
    /* In a loop with two entries, NVIDIA's assembler lets threads that have parted share one counter. */
    if (sl_is_irreducible(sl_cfg_of(job, job->kernel)))
        SL_TRY(sl_make_reducible(job));
    if (job->request->options.flush_denormals)
        each_function(job, sl_ptx_signs_as_bits);
    sl_ptx_pin_approximations(job);
    each_function(job, sl_ptx_lower_atomics);
    each_function(job, sl_ptx_narrow_stores);
    out->scratch_bytes = sl_ptx_place_locals(job, has_null_locals);
    out->scratch_bytes -= SL_MIN(args_bytes, out->scratch_bytes); /* A launch adds them again. */
    SL_TRY(sl_ptx_flatten_constants(job));
    /* As a directive, it would make the driver's assembler spend registers as if one group had the whole core. */
    LLVMRemoveStringAttributeAtIndex(job->kernel, LLVMAttributeFunctionIndex, SL_PTX_GROUP_SIZE,
                                     strlen(SL_PTX_GROUP_SIZE));
    out->flush_denormals = job->request->options.flush_denormals;
    out->symbol = name_entry(job, arena);
    sl_job_show(job, "nvptx");
    SL_TRY(sl_job_verify(job));
    return emit(job, arena, &out->image);
}
