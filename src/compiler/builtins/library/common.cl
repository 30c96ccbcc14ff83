/* OpenCL's common functions, and the maths functions that only compare. */

real fdim(real x, real y) {
    return pick(x <= y, 0, x - y);
}

real maxmag(real x, real y) {
    return pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y)));
}

real minmag(real x, real y) {
    return pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y)));
}

/* These two leave NaNs undefined, which saves x86 two instructions. */
real fmax_common(real x, real y) {
    return ISA == PTX ? fmax(x, y) : at_least(x, y);
}

real fmin_common(real x, real y) {
    return ISA == PTX ? fmin(x, y) : at_most(x, y);
}

real fclamp(real x, real low, real high) {
    return fmin(fmax(x, low), high);
}

real degrees(real x) {
    return x * 57.295779513082320877;
}

real radians(real x) {
    return x * 0.017453292519943295769;
}

real mix(real x, real y, real share) {
    return mad(y - x, share, x);
}

real step(real edge, real x) {
    return pick(x < edge, 0, 1);
}

real smoothstep(real low, real high, real x) {
    real t = fclamp((x - low) / (high - low), 0, 1);
    return t * t * mad(-2, t, 3);
}

real sign(real x) {
    return pick(is_nan(x), 0, copysign(pick(x == 0, 0, 1), x));
}
