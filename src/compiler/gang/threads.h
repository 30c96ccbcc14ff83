/* What survey.c and coarsen.c share. */
#pragma once

#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"

/* Puts job->kernel into the form that a graph needs, and reads it. */
sl_status sl_read_thread(sl_job *job, sl_graph **out);

/* The local variables that job->kernel uses. */
sl_values sl_local_variables(sl_job *job);

/* Analyses the graph for copies along one dimension. The local variables that they cannot share are left varying. */
void sl_analyse_copies(sl_graph *graph, unsigned dimension, unsigned count, bool independent);

/* Whether the analysed copies would meet their barriers and exchange their values rightly. */
bool sl_copies_keep_step(const sl_graph *graph);
