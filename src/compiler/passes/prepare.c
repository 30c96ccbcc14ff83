/* The part of the pipeline that both targets share. */
#include "compiler/check/check.h"
#include "compiler/debug/lines.h"
#include "compiler/groups/groups.h"
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/count.h"
#include "compiler/passes/passes.h"
#include "compiler/stages.h"

/* Not LLVM's default<O2>: jump threading, unswitching and the widening of loop counters all make code worse once it
 * runs in lanes. */
static const char first_cleanup[] = "function(sroa,early-cse,simplifycfg," SL_INSTCOMBINE ")";
static const char optimise[] =
    "function(simplifycfg,reassociate,loop-mssa(loop-rotate,licm),simplifycfg," SL_INSTCOMBINE
    ",loop(loop-deletion,loop-unroll-full),sroa,gvn,sccp," SL_INSTCOMBINE
    ",dse,loop-mssa(licm),adce,simplifycfg),globaldce";
static const char optimise_without_loops[] =
    "function(simplifycfg,reassociate,sroa,early-cse," SL_INSTCOMBINE ",adce,simplifycfg),globaldce";
static const char bare_cleanup[] = "function(sroa,instsimplify,simplifycfg,adce),globaldce";

bool sl_has_many_loops(sl_job *job) {
    enum { MOST_LOOPS = 250 };
    return sl_cfg_of(job, job->kernel)->loops.count > MOST_LOOPS;
}

static sl_status run_optimiser(sl_job *job) {
    return sl_job_passes(job, sl_has_many_loops(job) ? optimise_without_loops : optimise);
}

static sl_status inline_all(sl_job *job) {
    SL_EACH_FUNCTION (function, job->module) {
        if (function == job->kernel || LLVMIsDeclaration(function) || sl_is_image_function(function))
            continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    }
    SL_EACH_GLOBAL (global, job->module)
        if (!LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    if (!job->request->variant.checked)
        return sl_job_passes(job, "function(sroa),always-inline,globaldce");
    SL_TRY(sl_job_passes(job, "function(mem2reg),always-inline,globaldce,function(mem2reg)"));
    return sl_add_checks(job);
}

/* With everything inlined, a work-item ends by returning. */
static void lower_exits(sl_job *job) {
    for (LLVMValueRef call; (call = sl_any_call(job, SL_OP_EXIT));) {
        LLVMBasicBlockRef rest = LLVMGetInstructionParent(call);
        sl_split_before(job, call);
        LLVMBuildRetVoid(job->builder);
        LLVMMoveBasicBlockAfter(rest, LLVMGetLastBasicBlock(job->kernel));
        sl_replace(call, NULL);
    }
}

sl_status sl_bind_kernel(sl_job *job) {
    SL_TRY(sl_check_sub_group_size(job->request->kernel, job->request->target));
    if (job->request->variant.checked)
        sl_prepare_checks(job);
    SL_TRY(sl_link_builtins(job));
    sl_guard_division(job);
    sl_define_group_functions(job);
    sl_bind_launch(job);
    return SL_OK;
}

sl_status sl_prepare_kernel(sl_job *job, sl_fields *fields) {
    SL_TRY(sl_bind_kernel(job));
    SL_TRY(inline_all(job));
    SL_TRY(sl_inline_images(job));
    lower_exits(job);
    sl_lower_queries(job);
    if (job->request->options.unoptimized) {
        SL_TRY(sl_job_passes(job, bare_cleanup));
    } else {
        SL_TRY(sl_job_passes(job, first_cleanup));
        sl_tag_spaces(job);
        SL_TRY(run_optimiser(job));
    }
    sl_contract(job);
    sl_mark_fields(job);
    sl_list_fields(job, fields);
    if (job->request->variant.counts)
        sl_count_operations(job);
    if (job->request->facts) { /* Only now, so that they cannot change how anything is rounded. */
        sl_apply_facts(job);
        SL_TRY(sl_job_passes(job, "function(sccp," SL_INSTCOMBINE ")"));
        SL_TRY(run_optimiser(job));
    }
    sl_hide_launch(job);
    sl_job_show(job, "scalar");
    sl_drop_debug_info(job);
    return SL_OK;
}
