/* What every front door does once it has made LLVM IR. Nothing in this folder knows the language that was read. */
#pragma once

#include "base/map.h"
#include "compiler/ir/build.h"

enum {
    SL_MAX_CALL_DEPTH = 256,
    SL_MAX_KERNEL_INSTRUCTIONS = 1 << 21, /* Once every call is inlined. */
    SL_MAX_UNROLL_COUNT = 1024, /* LLVM makes as many copies of a loop as it is asked for, whatever their size. */
};

/* What a kernel's function does not tell about it. */
typedef struct {
    const char *name, *type;
    bool constant;        /* A pointer to constant memory. */
    const char *declared; /* May be null. */
    uint32_t qualifiers;
    sl_arg_kind kind; /* Only for an image or a sampler. The type tells any other. */
    sl_image_info image;
} sl_arg_source;

typedef struct {
    const char *name;
    LLVMValueRef function;
    const sl_arg_source *args;
    const uint32_t *required_group_size, *hinted_group_size; /* Three each. */
    const char *attributes;                                  /* May be null. */
    bool uniform_groups;
    const uint32_t *required_sub_group_size; /* One, which is zero if any will do. */
} sl_kernel_source;

/* An sl_symbol whose place is not known yet. A variable that is imported is only declared. */
typedef struct {
    sl_symbol symbol;
    LLVMValueRef variable; /* Null for a function, unless that is an import whose address is taken. */
} sl_symbol_source;

/* All that is seen of a program from outside. */
typedef struct {
    SL_LIST(sl_kernel_source) kernels;
    SL_LIST(sl_symbol_source) symbols;
    bool has_units; /* Kernels of different units may have the same name. */
} sl_interface;

/* Checks the calls and the kernels of job->module, brings it to the scalar form, and describes it in `out`, which lives
 * in `arena`. On failure `*culprit` is the function or the variable at fault, if there is one. */
sl_status sl_finish_program(sl_job *job, sl_interface *interface, sl_arena *arena, sl_program *out,
                            LLVMValueRef *culprit);

/* A name for a function or a variable of the program. It is unique for each `number`, valid in PTX, and unlike the
 * names of LLVM, of the scalar form and of the built-in library, whatever `hint` holds. */
const char *sl_program_symbol(sl_job *job, uint32_t number, const char *hint);
/* What is left of the hint in such a symbol, or null for any other. */
const char *sl_program_name(const char *symbol);

/* The metadata on a call of sl.variables that stands for one variable: its offset, its size and its symbol. */
#define SL_VARIABLE_NOTE "sl.variable"

/* The value of an integer or pointer constant: a number, plus the address of a variable if there is one. */
typedef struct {
    LLVMValueRef variable;
    uint64_t offset;
} sl_address;

/* Gives false for a constant that has no such form, such as the difference of two addresses. */
bool sl_resolve_address(sl_job *job, LLVMValueRef constant, sl_address *out);

/* Writes a constant that holds no address into zeroed memory, as it lies in a device's. */
sl_status sl_write_plain_constant(sl_job *job, LLVMValueRef constant, char *bytes);

/* The steps of sl_finish_program. */

/* What a function amounts to with all that it calls. */
typedef struct sl_summary {
    uint64_t instructions, private_bytes;
    uint32_t depth; /* Zero until its callees are known. */
    bool uses_barriers, uses_group_functions, uses_locals, prints;
    sl_values locals;                     /* The local variables that it names itself. */
    SL_LIST(struct sl_summary *) callees; /* Only those that use local variables. */
    const void *visitor;                  /* The last walk that came by. */
} sl_summary;

/* Maps each defined function to its sl_summary. Refuses recursion and calls that nest too deeply. */
sl_status sl_summarize_calls(sl_job *job, sl_map *summaries, LLVMValueRef *culprit);

/* The bytes of all local variables that a function reaches. */
uint64_t sl_local_bytes(sl_job *job, sl_summary *summary);

/* If the program prints, marks all strings as mutable, so that they join the block of variables that the host knows. */
void sl_expose_strings(sl_job *job);

/* Moves variables into the program's block, and makes their users find them through sl.variables. The symbols of
 * variables get their places. */
sl_status sl_place_variables(sl_job *job, sl_interface *interface, sl_arena *arena, sl_variables *out,
                             LLVMValueRef *culprit);
