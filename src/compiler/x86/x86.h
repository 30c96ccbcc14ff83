/* The parts of the x86-64 back end. */
#pragma once

#include "compiler/gang/gang.h"

/* lower.c: leaves only what the vectorizer takes. Returns the bytes of the kernel's local variables, which lie just
 * below its local-memory arguments. */
uint64_t sl_lower_for_cpu(sl_job *job);

/* line.c: may give the job a request of its own, whose groups have the same number of work-items in another shape. */
sl_status sl_line_up(sl_job *job);

/* expand.c: rewrites what x86 can do in vectors only in another form. */
void sl_expand_for_lanes(sl_job *job);

enum { SL_ENTRY_LAUNCH, SL_ENTRY_SCRATCH, SL_ENTRY_FIRST, SL_ENTRY_COUNT };

/* entry.c: builds the sl_cpu_entry that runs the gangs over a range, and fills in what `code` tells of them. */
void sl_build_entry(sl_job *job, const sl_gangs *gangs, uint64_t local_bytes, sl_code *code);

/* sums.c: the scratch memory that job->deferrals need, and the pass that uses it. */
uint64_t sl_deferred_bytes(const sl_job *job);
void sl_defer_sums(sl_job *job, uint64_t scratch_offset);

/* size.c: keeps the code generator's time in step with the kernel's size. Gives whether that takes the simple one. */
bool sl_limit_generation_time(sl_job *job);

/* The name of a constant that stands for the size of the scratch memory until that is known. */
#define SL_SCRATCH_BYTES_SYMBOL "sl.scratch_bytes"
void sl_define_scratch_bytes(sl_job *job, uint64_t bytes);

/* whole.c: whether the kernel is best run as a gang of one, on its own vectors. Sets job->components. */
bool sl_prefers_whole_vectors(sl_job *job);
