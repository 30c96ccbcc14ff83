/* The vectorizer's steps, in order. */
#include "compiler/gang/barrier.h"
#include "compiler/gang/emit.h"
#include "compiler/passes/passes.h"

#include <string.h>

static const char unroll[] =
    "function(loop(loop-unroll-full),loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,"
    "early-cse," SL_INSTCOMBINE ",simplifycfg)";

static sl_status read_kernel(sl_job *job, sl_graph **graph) {
    SL_TRY(sl_make_reducible(job));
    SL_TRY(sl_job_passes(job, "function(loop-simplify)"));
    sl_plain_indices(job);
    SL_TRY(sl_job_passes(job, "function(adce,loop-simplify,lcssa)"));
    return sl_graph_of(job, graph);
}

/* Unrolling serves lanes. A gang of one that is asked for does without it, and is then often quicker. */
static void offer_rolled_loops(sl_graph *graph) {
    memmove(graph->others + 1, graph->others, sizeof graph->others - sizeof *graph->others);
    graph->others[0] = (sl_gang_shape){1, 1, 0};
}

/* Gives the graph an analysis for its best layout. */
static sl_status plan(sl_job *job, sl_graph **graph) {
    SL_TRY(read_kernel(job, graph));
    bool unrolls = !job->request->options.unoptimized && !sl_has_many_loops(job);
    if (unrolls) {
        sl_analyse(*graph, sl_usual_layout(*graph));
        unrolls = sl_mark_for_unrolling(*graph);
    }
    if (unrolls) {
        SL_TRY(sl_job_passes(job, unroll));
        SL_TRY(sl_flatten(job));
        SL_TRY(read_kernel(job, graph));
    }
    sl_analyse(*graph, sl_plan(*graph));
    if (unrolls && (*graph)->layout.lanes == 1)
        offer_rolled_loops(*graph);
    return SL_OK;
}

static sl_gang make_gang(sl_graph *graph, const char *name) {
    uint64_t items = (uint64_t)graph->layout.lanes * graph->layout.rows;
    return (sl_gang){.function = sl_emit_gang(graph, name),
                     .layout = graph->layout,
                     .private_bytes = sl_round_up(graph->private_bytes * items, SL_MAX_ALIGNMENT)};
}

static sl_status settle_barriers(sl_job *job, sl_gang *gang) {
    if (sl_spans_group(job, &gang->layout)) {
        sl_drop_barriers(job, gang->function);
        return SL_OK;
    }
    SL_TRY(sl_job_passes(job, "function(mem2reg,early-cse,adce,simplifycfg)"));
    gang->frame_bytes = sl_round_up(sl_stop_at_barriers(job, gang->function), SL_MAX_ALIGNMENT);
    gang->stops = true;
    return SL_OK;
}

sl_status sl_make_gangs(sl_job *job, sl_gangs *out) {
    const sl_observer *observer = &job->request->observer;
    sl_graph *graph;
    SL_TRY(plan(job, &graph));
    if (graph->private_bytes * graph->sub_group > SL_COMPACT_BYTES && graph->sub_group > 1)
        return sl_fail(SL_NO_RESOURCES, "a sub-group's private memory takes more than %zu bytes", SL_COMPACT_BYTES);
    *out = (sl_gangs){.has_loops = graph->cfg->loops.count > 0, .keeps_groups_apart = !sl_shares_nothing(graph)};
    if (graph->strands) {
        sl_merge_barriers(job);
        SL_TRY(sl_flatten(job));
        SL_TRY(read_kernel(job, &graph));
        sl_analyse(graph, sl_plan(graph));
    }
    memcpy(out->others, graph->others, sizeof out->others);
    sl_job_show(job, "flat");
    if (observer->show)
        observer->show(observer->user, "shape", graph->report);

    sl_note_avoided_gathers(graph);
    sl_layout layout = graph->layout;
    out->main = make_gang(graph, "gang");
    if (graph->speculated || !sl_covers_range(job, &layout)) {
        sl_analyse(graph, sl_edge_layout(graph, layout));
        out->edge = make_gang(graph, "edge_gang");
    }
    LLVMDeleteFunction(job->kernel);
    job->kernel = NULL;
    return graph->has_barriers ? settle_barriers(job, &out->main) : SL_OK;
}
