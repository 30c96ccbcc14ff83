/* What the parts of the check pass share. */
#pragma once

#include "base/map.h"
#include "compiler/checks.h"
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"

/* Where a pointer comes from, as values of the kernel. */
typedef union {
    struct {
        LLVMValueRef offset, readable, writable; /* i64 */
        LLVMValueRef place;                      /* i64: of the object in the shadow, or SL_NOT_LOCAL. */
        LLVMValueRef object, bounds;             /* An sl_source_object, and sl_bounds or null. */
    };
    LLVMValueRef parts[6];
} sl_origin;

#define SL_NOT_LOCAL UINT64_MAX

/* One side of an instruction that reaches memory. */
typedef struct {
    LLVMValueRef inst;
    unsigned operand; /* That holds the address. */
    sl_deed deed;
    uint32_t flags;  /* SL_SITE_* */
    bool shadowed;   /* It may reach local memory, and counts there. */
    bool unrivalled; /* It is a read whose races, if it can have any, are found without it. */
    bool updates;    /* It is a write that stands for a read too, so it races even with one of the same value. */
    const sl_origin *origin;
    LLVMValueRef site;
    uint32_t number; /* Of the site. */
} sl_reach;

typedef struct {
    sl_job *job;
    LLVMBuilderRef builder;
    LLVMValueRef start;          /* In the entry block, behind the allocas and all that is computed once. */
    LLVMValueRef item, local_id; /* As compiler/checks.h has it, and the linear local id as an i32. */
    uint32_t items;              /* In a group. */
    sl_map constants, origins;
    sl_values roots; /* Local objects, and private ones whose addresses are stored. */
    sl_map sizes;    /* Of the variables and allocas that have been given margins: an i64 each. */

    /* For local memory. */
    sl_shadow_plan plan;
    LLVMValueRef shadow;   /* Null if the kernel has none. */
    LLVMValueRef epoch;    /* A slot, with the epoch as a cell's state has it. */
    LLVMValueRef arrivals; /* Null if the kernel has no barrier. */
    LLVMValueRef turn;     /* A slot, with the barriers so far modulo 2. */
    sl_values local_sites;
    bool has_padded_locals;
} sl_checker;

#define SL_BUILD(c, operation, ...) LLVMBuild##operation((c)->builder, __VA_ARGS__, "")
#define SL_COMPARE(c, predicate, a, b) LLVMBuildICmp((c)->builder, LLVMInt##predicate, a, b, "")

/* parts.c */
LLVMValueRef sl_site_of(sl_checker *c, LLVMValueRef inst, sl_deed deed, uint32_t flags, uint32_t number);
LLVMValueRef sl_describe_object(sl_checker *c, sl_region_kind kind, const char *name, int argument);
LLVMValueRef sl_describe_shadow(sl_checker *c);
void sl_call_runtime(sl_checker *c, const char *name, LLVMValueRef *args, unsigned count);
#define SL_CALL_RUNTIME(c, function, ...)                                                                              \
    sl_call_runtime(c, #function, (LLVMValueRef[]){__VA_ARGS__}, SL_COUNT(((LLVMValueRef[]){__VA_ARGS__})))

/* A variable of the checker's own, for the group or for each work-item. The second moves the builder. */
LLVMValueRef sl_add_local(sl_checker *c, const char *name, uint64_t bytes);
LLVMValueRef sl_add_counter(sl_checker *c, LLVMValueRef first);

static inline LLVMValueRef sl_launch_of(const sl_checker *c) {
    return LLVMGetParam(c->job->kernel, 0);
}

/* The builder is at the end of a block. It is behind the condition after the first, and behind it all after the second,
 * which takes what the first gave. */
LLVMBasicBlockRef sl_begin_if(sl_checker *c, LLVMValueRef condition, bool rare);
void sl_end_if(sl_checker *c, LLVMBasicBlockRef after);

/* objects.c: the memory whose bounds the compiler knows. */

/* Splits private structs into values, so that the pointers in them can be followed. No fault is lost in that. */
sl_status sl_split_private_structs(sl_checker *c);
/* Finds the roots, and gives them margins. */
void sl_find_roots(sl_checker *c);
/* Of an alloca, a variable or an argument that is passed by value; otherwise null. */
const sl_origin *sl_origin_of_object(sl_checker *c, LLVMValueRef object);
/* Whether the memory is the compiler's own. */
bool sl_is_trusted(const sl_checker *c, LLVMValueRef pointer);
/* Whether `pointer` lies a constant number of bytes from its root. */
bool sl_constant_offset(sl_checker *c, LLVMValueRef pointer, uint64_t *offset);

/* origins.c. It moves the builder, and adds no block. */
const sl_origin *sl_origin_of(sl_checker *c, LLVMValueRef pointer);
const sl_origin *sl_keep_origin(sl_checker *c, LLVMValueRef pointer, sl_origin origin);

/* reaches.c */
typedef SL_LIST(sl_reach) sl_reaches;
sl_reaches sl_find_reaches(sl_checker *c, sl_values insts);

/* accesses.c */
LLVMValueRef sl_reach_bytes(sl_checker *c, const sl_reach *reach); /* As an i64. */
void sl_guard_accesses(sl_checker *c, sl_reaches reaches);

/* shadow.c */
void sl_plan_shadow(sl_checker *c, sl_reaches reaches, sl_values insts);
bool sl_is_always_local(const sl_reach *reach);
/* For an access within local memory. Gives whether the runtime must take a look. */
LLVMValueRef sl_note_cells(sl_checker *c, const sl_reach *reach);
/* These two surround an access that is within its bounds. The second takes what the first gave. */
LLVMValueRef sl_shadow_before(sl_checker *c, const sl_reach *reach);
void sl_shadow_after(sl_checker *c, const sl_reach *reach, LLVMValueRef changes);

/* epochs.c */
void sl_find_unrivalled(sl_checker *c, sl_reaches reaches, sl_values insts);

/* barriers.c */
bool sl_orders_local_memory(const sl_checker *c, LLVMValueRef barrier);
void sl_check_barriers(sl_checker *c, sl_values insts);
/* Whether the instruction orders a work-item's accesses with those of another. */
bool sl_acquires(LLVMValueRef inst, bool has_fences);
bool sl_has_fences(sl_values insts);
