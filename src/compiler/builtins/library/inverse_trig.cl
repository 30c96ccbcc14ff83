/* Inverse trigonometric functions. Each finds a small angle in radians and reflects it in the result's own unit, so
 * that the forms in half turns are exact at the axes. */

typedef struct {
    real per_radian, half_turn, half_turn_low;
} unit;

#define RADIANS ((unit){1, PI.high, PI.low})
#define HALF_TURNS ((unit){0.31830988618379067154, 1, 0})

static real reflect_if(bool condition, real limit, real angle) {
    return pick(condition, limit - angle, angle);
}

/* asin a up to 1/2, and above that acos a, which is 2 asin(sqrt((1 - a) / 2)). */
static real small_arc(real a, unit unit) {
    real square = pick(a > 0.5, mad(a, -0.5, 0.5), a * a);
    real sine = pick(a > 0.5, exact_sqrt(square), a);
    return mad(sine * square, POLYNOMIAL(square, asin_terms), sine) * pick(a > 0.5, 2, 1) * unit.per_radian;
}

static real arc_sine(real x, unit unit) {
    return copysign(reflect_if(fabs(x) > 0.5, unit.half_turn / 2, small_arc(fabs(x), unit)), x);
}

static real arc_cosine(real x, unit unit) {
    real arc = small_arc(fabs(x), unit);
    return pick(fabs(x) > 0.5, reflect_if(x < 0, unit.half_turn, arc), unit.half_turn / 2 - copysign(arc, x));
}

/* The angle of a line in the first quadrant. `slope` is at most 1, and is against the y axis if the line is steep. */
static real slope_angle(real slope, bool is_steep, unit unit) {
    real square = slope * slope;
    real angle = mad(slope * square, POLYNOMIAL(square, atan_terms), slope) * unit.per_radian;
    return pick(is_steep, unit.half_turn / 2 - (angle - unit.half_turn_low / 2), angle);
}

static real arc_tangent(real x, unit unit) {
    real a = fabs(x);
    return copysign(slope_angle(pick(a > 1, quotient(1, at_most(a, 0x1p60)), a), a > 1, unit), x);
}

static real arc_tangent2(real y, real x, unit unit) {
    real a = fabs(y), b = fabs(x);
    real slope = pick(a > b, b, a) / pick(a > b, a, b);
    real angle = slope_angle(slope, a > b, unit);
    angle = pick(a == b, pick(a == 0, 0, unit.half_turn / 4), angle);
    return copysign(reflect_if(has_sign(x), unit.half_turn, angle), y);
}

real asin(real x) {
    return arc_sine(x, RADIANS);
}

real asinpi(real x) {
    return arc_sine(x, HALF_TURNS);
}

real acos(real x) {
    return arc_cosine(x, RADIANS);
}

real acospi(real x) {
    return arc_cosine(x, HALF_TURNS);
}

real atan(real x) {
    return arc_tangent(x, RADIANS);
}

real atanpi(real x) {
    return arc_tangent(x, HALF_TURNS);
}

real atan2(real y, real x) {
    return arc_tangent2(y, x, RADIANS);
}

real atan2pi(real y, real x) {
    return arc_tangent2(y, x, HALF_TURNS);
}
