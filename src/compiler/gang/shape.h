/* How a value differs between the work-items of a gang, along its lanes and, separately, along its rows.
 * A shape is a promise about the work-items that are switched on. Its arithmetic wraps at the value's width. */
#pragma once

#include "base/arena.h"

enum { SL_AXIS_LANES = 1, SL_AXIS_ROWS = 2 };

typedef enum {
    SL_UNIFORM,
    SL_AFFINE, /* The first lane's or row's value plus constants. */
    SL_VARYING
} sl_spread;

typedef struct {
    sl_spread lanes, rows;
    const int64_t *offsets; /* Affine lanes: what each adds to the first. They need not be evenly spaced. */
    int64_t row_step;       /* Affine rows. */
    unsigned zeros;         /* Unless the lanes vary: low bits that are zero in the first lane of every row. */
    /* Varying lanes: each is usually this much more than the one before, as with a clamped index. No promise. */
    bool has_guess;
    int64_t guess;
    /* It rises or falls with the position in the range, or compares such a value, so that it changes in few gangs. */
    bool positional;
} sl_shape;

/* What the operations below need to know of the gang. */
typedef struct {
    sl_arena *arena;
    unsigned lanes, rows;
} sl_extent;

static inline bool sl_is_uniform(sl_shape shape) {
    return shape.lanes == SL_UNIFORM && shape.rows == SL_UNIFORM;
}

static inline unsigned sl_axes_of(sl_shape shape) {
    return (shape.lanes != SL_UNIFORM ? SL_AXIS_LANES : 0) | (shape.rows != SL_UNIFORM ? SL_AXIS_ROWS : 0);
}

static inline int64_t sl_lane_offset(sl_shape shape, unsigned lane) {
    return shape.lanes == SL_AFFINE ? shape.offsets[lane] : 0;
}

/* How many rows of code a value takes. */
static inline unsigned sl_row_count(sl_extent extent, sl_shape shape) {
    return shape.rows == SL_VARYING ? extent.rows : 1;
}

/* `value` cut to `bits` bits, as a signed number. */
static inline int64_t sl_wrap(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Varying along those of `axes` on which the gang has more than one work-item. */
sl_shape sl_varying(sl_extent extent, unsigned axes);

/* Sets the lanes from `offsets`, whose first must be zero, and which may be a temporary. */
void sl_set_offsets(sl_extent extent, sl_shape *shape, const int64_t *offsets);
void sl_set_stride(sl_extent extent, sl_shape *shape, uint64_t stride);

/* Whether neighbouring lanes always or usually differ by one amount. */
bool sl_usual_stride(sl_extent extent, sl_shape shape, int64_t *stride);

/* The shape of a + b * factor. */
sl_shape sl_add_shapes(sl_extent extent, sl_shape a, sl_shape b, uint64_t factor, unsigned bits);

/* The shape of a value that is one or the other, where the choice differs along `axes`. */
sl_shape sl_either_shape(sl_extent extent, sl_shape a, sl_shape b, unsigned axes);

bool sl_same_shape(sl_extent extent, sl_shape a, sl_shape b);
