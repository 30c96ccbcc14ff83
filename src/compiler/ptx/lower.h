/* The steps that turn a prepared kernel into IR that LLVM's NVPTX back end compiles correctly. */
#pragma once

#include "compiler/job.h"

/* The attribute from which LLVM's optimiser learns the range of the local ids. */
#define SL_PTX_GROUP_SIZE "nvvm.reqntid"

/* How work-items are dealt out to threads. A block takes `threads` times `copies` of them in each dimension. */
typedef struct {
    uint32_t threads[3], copies[3];
    bool neighbours[3]; /* A thread's work-items are next to each other, and not `threads` apart. */
    bool mixes_groups;  /* They need nothing of each other, so blocks and warps pay no heed to groups. */
    uint64_t groups[3]; /* Zero where the count is not known. */
} sl_dealing;

enum { SL_BUSY_THREADS = 48 << 10 }; /* Fewer leave a large card partly idle. */

/* Of the whole launch, or zero if that is not known. */
uint64_t sl_ptx_thread_count(const sl_job *job, const sl_dealing *dealing);

/* plan.c: also names the shapes that may prove faster. */
sl_status sl_ptx_plan(sl_job *job, sl_dealing *out, sl_gang_shape others[SL_OTHER_GANGS]);

/* ids.c: works the ids out from the thread's, the block's and sl.copy, and ends the work-items beyond the range. */
void sl_ptx_lower_ids(sl_job *job, const sl_dealing *dealing);
/* Whether the last block along that dimension may stick out of the range. */
bool sl_ptx_sticks_out(const sl_job *job, const sl_dealing *dealing, unsigned dimension);

/* text.c: spoils `ptx`, and gives the mended text with its NUL. */
sl_span sl_ptx_mend_text(sl_job *job, char *ptx, sl_arena *arena);

/* For hot kernels. */
sl_status sl_ptx_unroll(sl_job *job, const sl_dealing *dealing);

/* Makes job->kernel a PTX entry point whose one parameter is the launch block, and replaces the remaining sl.*
 * operations, all but sl.local_args, with NVPTX's own. */
void sl_ptx_make_entry(sl_job *job, const uint32_t threads[3]);

/* warps.c: what takes the place of each operation of a sub-group. */
LLVMValueRef sl_ptx_build_shuffle(sl_job *job, LLVMValueRef call);
LLVMValueRef sl_ptx_build_ballot(sl_job *job, LLVMValueRef call);
LLVMValueRef sl_ptx_build_sub_group_barrier(sl_job *job, LLVMValueRef call);

/* tally.c: these come before and after sl_ptx_make_entry, the second through sl_total_tallies. */
void sl_ptx_tally_warps(sl_job *job);
void sl_ptx_add_sum(sl_job *job, LLVMValueRef address, LLVMValueRef sum);

/* Gives atomics on private memory, which PTX forbids, a path of plain accesses. Runs before LLVM's optimiser, which
 * removes the test wherever it can tell the address space. */
void sl_ptx_guard_private_atomics(sl_job *job, LLVMValueRef function);

/* Renames sync scopes, and spells out the orderings and scopes that NVPTX would drop. */
void sl_ptx_lower_atomics(sl_job *job, LLVMValueRef function);

/* Address zero is valid in shared memory, and a cast does not map null to null. If the kernel has null local
 * pointers, this makes its casts keep them and gives true. */
bool sl_ptx_keep_null_locals(sl_job *job);

/* If the size of the local-memory arguments is a fact, makes them one variable and gives that size. */
uint64_t sl_ptx_fix_local_args(sl_job *job);

/* Lays out the local variables and then the local arguments in dynamic shared memory, as static shared memory is
 * limited to 48 KiB. Gives the bytes ahead of the arguments. Runs after LLVM's optimiser, which gains from knowing
 * that the variables are distinct. */
uint64_t sl_ptx_place_locals(sl_job *job, bool avoid_null);

void sl_ptx_take_shortcuts(sl_job *job, LLVMValueRef function);

/* One instruction of PTX, with no effect but its result, which LLVM does not look into. */
LLVMValueRef sl_ptx_build_instruction(sl_job *job, LLVMTypeRef result, const char *text, const char *operands,
                                      LLVMValueRef value);

/* Keeps the bits of a float from being taken for its value when only the low ones are stored. */
void sl_ptx_narrow_stores(sl_job *job, LLVMValueRef function);

/* Keeps the bits of a denormal whose sign is changed and which is then used as an integer. */
void sl_ptx_signs_as_bits(sl_job *job, LLVMValueRef function);

/* Keeps NVIDIA's assembler from working out the hardware's approximations itself. */
void sl_ptx_pin_approximations(sl_job *job);

/* Gives each constant variable a name that PTX accepts and an initializer of plain bytes. */
sl_status sl_ptx_flatten_constants(sl_job *job);
