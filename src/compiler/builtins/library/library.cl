/* The built-in library: scalar functions of the type `real`. The build compiles this file for float and for double
 * (BITS), for each instruction set (ISA), and sl_link_builtins gives every function that is not static its full name.
 *
 * The vectorizer widens this code, so it picks between values where other libraries branch, and reads no tables. A real
 * branch guards only a path that is both rare and long. The compiler fuses nothing by itself: `mad` is fused exactly
 * where the processor has FMA, and every function must meet its limit both ways. */
#include "real.cl"

#include "coefficients.cl"

/* Each part uses those above it. */
/* clang-format off */
#include "rounding.cl"
#include "parts.cl"
#include "wide.cl"
#include "remainder.cl"
#include "roots.cl"
#include "common.cl"
#include "exp.cl"
#include "log.cl"
#include "pow.cl"
#include "hyperbolic.cl"
#include "trig.cl"
#include "inverse_trig.cl"
#include "special.cl"
#include "native.cl"
#if BITS == 32
#include "pixel.cl"
#include "image.cl"
#endif
/* clang-format on */
