#include "compiler/gang/shape.h"

#include "compiler/gang/gang.h"

#include <string.h>

sl_shape sl_varying(sl_extent extent, unsigned axes) {
    return (sl_shape){.lanes = axes & SL_AXIS_LANES && extent.lanes > 1 ? SL_VARYING : SL_UNIFORM,
                      .rows = axes & SL_AXIS_ROWS && extent.rows > 1 ? SL_VARYING : SL_UNIFORM};
}

void sl_set_offsets(sl_extent extent, sl_shape *shape, const int64_t *offsets) {
    bool differ = false;
    for (unsigned lane = 0; lane < extent.lanes; lane++)
        differ |= offsets[lane] != 0;
    shape->lanes = differ ? SL_AFFINE : SL_UNIFORM;
    shape->offsets = differ ? sl_arena_copy(extent.arena, offsets, extent.lanes * sizeof *offsets) : NULL;
}

void sl_set_stride(sl_extent extent, sl_shape *shape, uint64_t stride) {
    int64_t offsets[SL_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < extent.lanes; lane++)
        offsets[lane] = (int64_t)(lane * stride);
    sl_set_offsets(extent, shape, offsets);
}

bool sl_usual_stride(sl_extent extent, sl_shape shape, int64_t *stride) {
    if (shape.lanes != SL_AFFINE) {
        *stride = shape.lanes == SL_VARYING ? shape.guess : 0;
        return shape.lanes == SL_UNIFORM || shape.has_guess;
    }
    *stride = shape.offsets[1];
    for (unsigned lane = 2; lane < extent.lanes; lane++)
        if ((uint64_t)shape.offsets[lane] != lane * (uint64_t)*stride)
            return false;
    return true;
}

static void add_lanes(sl_extent extent, sl_shape *sum, sl_shape a, sl_shape b, uint64_t factor, unsigned bits) {
    int64_t offsets[SL_MAX_LANES], first, second;
    if (a.lanes == SL_VARYING || b.lanes == SL_VARYING) {
        sum->lanes = SL_VARYING;
        sum->has_guess = sl_usual_stride(extent, a, &first) && sl_usual_stride(extent, b, &second);
        sum->guess = sum->has_guess ? sl_wrap((uint64_t)first + (uint64_t)second * factor, bits) : 0;
        return;
    }
    sum->zeros = SL_MIN(a.zeros, b.zeros + (unsigned)__builtin_ctzg(factor, 64));
    if (a.lanes == SL_UNIFORM && b.lanes == SL_UNIFORM)
        return;
    for (unsigned lane = 0; lane < extent.lanes; lane++)
        offsets[lane] = sl_wrap((uint64_t)sl_lane_offset(a, lane) + (uint64_t)sl_lane_offset(b, lane) * factor, bits);
    sl_set_offsets(extent, sum, offsets);
}

sl_shape sl_add_shapes(sl_extent extent, sl_shape a, sl_shape b, uint64_t factor, unsigned bits) {
    sl_shape sum = {.rows = SL_VARYING};
    add_lanes(extent, &sum, a, b, factor, bits);
    if (a.rows != SL_VARYING && b.rows != SL_VARYING) {
        sum.row_step = sl_wrap((uint64_t)a.row_step + (uint64_t)b.row_step * factor, bits);
        sum.rows = sum.row_step ? SL_AFFINE : SL_UNIFORM;
    }
    sum.positional = (a.positional || sl_is_uniform(a)) && (b.positional || sl_is_uniform(b)) && !sl_is_uniform(sum);
    return sum;
}

static bool same_lanes(sl_extent extent, sl_shape a, sl_shape b) {
    return a.lanes == b.lanes &&
           (a.lanes != SL_AFFINE || memcmp(a.offsets, b.offsets, extent.lanes * sizeof *a.offsets) == 0);
}

/* A choice between a moving index and a fixed one is a clamp, which seldom bites. */
static void guess_either(sl_extent extent, sl_shape *result, sl_shape a, sl_shape b) {
    int64_t first, second;
    result->has_guess = sl_usual_stride(extent, a, &first) && sl_usual_stride(extent, b, &second) && (first || second);
    if (result->has_guess)
        result->guess = first > 0 || !second ? first : second;
}

sl_shape sl_either_shape(sl_extent extent, sl_shape a, sl_shape b, unsigned axes) {
    sl_shape result = sl_varying(extent, axes);
    if (result.lanes == SL_UNIFORM && a.lanes != SL_VARYING && same_lanes(extent, a, b)) {
        result.lanes = a.lanes;
        result.offsets = a.offsets;
        result.zeros = SL_MIN(a.zeros, b.zeros);
    } else {
        result.lanes = SL_VARYING;
        guess_either(extent, &result, a, b);
    }
    if (result.rows == SL_UNIFORM && a.rows == b.rows && a.row_step == b.row_step) {
        result.rows = a.rows;
        result.row_step = a.row_step;
    } else {
        result.rows = SL_VARYING;
    }
    return result;
}

bool sl_same_shape(sl_extent extent, sl_shape a, sl_shape b) {
    return same_lanes(extent, a, b) && a.rows == b.rows && a.row_step == b.row_step && a.zeros == b.zeros &&
           a.has_guess == b.has_guess && a.guess == b.guess && a.positional == b.positional;
}
