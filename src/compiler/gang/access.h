/* Loads and stores: each address as a root pointer plus a sum, and how a gang can best reach it.
 *
 * Nearly every kernel computes 32-bit indices and then widens them, and an index may wrap between two lanes. If the
 * root points into an object of under 2 GiB, that cannot matter: the offset of any valid access is its own low 32
 * bits, sign-extended. Such an access is *compact*, and its sum is taken modulo 2^32. Any other access keeps exact
 * sums, and checks for wrapping when it runs. */
#pragma once

#include "compiler/gang/graph.h"

enum { SL_MAX_TERMS = 12, SL_MAX_BUNDLE = 16, SL_PIECE_BYTES = 16 };

typedef enum { SL_AS_IS, SL_SIGN_EXTENDED, SL_ZERO_EXTENDED } sl_widening;

typedef struct {
    sl_value *value;
    uint64_t bytes; /* What each unit of the value adds. */
    sl_widening widening;
} sl_term;

typedef struct {
    sl_term terms[SL_MAX_TERMS + 1]; /* In order of definition. One more for a private array's work-item number. */
    unsigned count;
    uint64_t constant;
    uint64_t granule; /* Compact: a power of two by which the terms' sum may be multiplied after it is widened. */
} sl_sum;

/* A compact sum wraps as a 32-bit count of granules, so its bytes wrap at this width. */
static inline unsigned sl_wrapped_bits(const sl_sum *sum) {
    return 32 + (unsigned)__builtin_ctzll(sum->granule);
}

typedef enum {
    SL_WAY_SCALAR,    /* All lanes have one address. */
    SL_WAY_BROADCAST, /* They usually have. */
    SL_WAY_WINDOWS,   /* They lie close together, always or usually, at the offsets of the access's shape. */
    SL_WAY_GATHER,
} sl_way;

/* What the lanes of a load that would gather pick from instead. There is none if it has no bytes. */
typedef struct {
    unsigned bytes;
    bool is_whole; /* It is the root's object. Otherwise it starts at the part of the address that all share. */
} sl_table;

typedef struct sl_access {
    sl_value *value, *root;
    unsigned bytes;
    bool small_object;
    uint64_t object_bytes; /* Zero unless the root is the start of an object of known size. */
    bool avoids_gather;    /* See sl_note_avoided_gathers. */
    sl_sum exact, wrapped;

    /* For one layout. */
    bool compact;
    sl_sum sum;
    sl_shape shape; /* Of the address, with guesses taken as true. */
    sl_way way;
    sl_table table;
    bool guessed; /* The shape rests on guesses, or on indices not wrapping. */
    bool checked; /* The way holds only if a test at run time says so; otherwise the access gathers. */
    sl_value *inputs[SL_MAX_TERMS + 3];
    unsigned input_count;
    /* Strided or scattered accesses to neighbouring addresses, such as a vector's components, are done together. The
     * leader is the first of loads or the last of stores, and lists all. */
    struct sl_access *leader, *bundle[SL_MAX_BUNDLE];
    unsigned bundle_count;
} sl_access;

/* sum.c */
void sl_find_accesses(sl_graph *graph);

/* access.c */
void sl_plan_access(sl_graph *graph, sl_access *access);
void sl_bundle_accesses(sl_graph *graph);
bool sl_are_neighbours(const sl_access *a, const sl_access *b); /* They lie a small constant apart. */

/* A part of a bundle that each lane moves at once, when it cannot be moved in windows. */
typedef struct {
    int64_t start; /* In bytes from the leader. */
    unsigned bytes;
    uint32_t members; /* A bit for each. */
} sl_piece;

/* pieces.c: gives their number, which is at most SL_MAX_BUNDLE. */
unsigned sl_cut_bundle(const sl_graph *graph, const sl_access *leader, sl_piece *pieces);

/* tables.c */
sl_table sl_find_table(const sl_graph *graph, const sl_access *access);
double sl_table_operations(const sl_graph *graph, const sl_access *access); /* For one row. */

/* unroll.c: marks the loops that LLVM should unroll, for the analysed layout. Gives whether there are any. */
bool sl_mark_for_unrolling(sl_graph *graph);

/* The bytes by which each round of its loop moves the access, or zero unless that is a constant. */
int64_t sl_loop_step(const sl_access *access);

/* Whether the target has masked moves, or else gathers or scatters, for elements of this size. */
bool sl_is_native(const sl_job *job, unsigned bytes, bool stores, bool gathers);

/* Whether each lane's address is the first one's plus a constant of the access's shape. */
bool sl_has_fixed_offsets(const sl_graph *graph, const sl_access *access);

/* The values that the code for `value` reads: for an access, the parts of its address and not the address. */
sl_value_list sl_inputs_of(const sl_value *value);

/* How many lanes of this access one register holds. */
unsigned sl_lanes_per_register(const sl_graph *graph, const sl_access *access);

/* How many registers' worth of memory the access spans for each register of lanes, at most. */
unsigned sl_window_count(const sl_graph *graph, const sl_access *access);

bool sl_is_contiguous(const sl_graph *graph, const sl_access *access);

/* For a contiguous load that is better done as two aligned ones and a shuffle: how many elements past a register's
 * boundary it starts. Otherwise zero. */
unsigned sl_misalignment(const sl_graph *graph, const sl_access *access);
