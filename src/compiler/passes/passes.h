/* Passes on the scalar form. Each works on job->kernel unless it says otherwise; its file states its contract. */
#pragma once

#include "compiler/job.h"

/* For both targets. */
void sl_guard_division(sl_job *job);
void sl_bind_launch(sl_job *job);
void sl_lower_queries(sl_job *job);
void sl_hide_launch(sl_job *job);
void sl_tag_spaces(sl_job *job);
void sl_contract(sl_job *job);

/* Ahead of the gang vectorizer. */
void sl_expand_bulk_memory(sl_job *job);
sl_status sl_flatten(sl_job *job);
void sl_plain_indices(sl_job *job);

/* LLVM's pass, with the check that would otherwise end the process turned off. */
#define SL_INSTCOMBINE "instcombine<no-verify-fixpoint>"
