/* Checks a call against a signature: one letter for the result, and then one for each operand.
 *
 * The first of these letters fixes the call's type T, and later ones must repeat it:
 *   f  floating-point    q  the same, of at most four components    x  the same, of three or four
 *   i  integer           g  either                                  u  either, and a vector
 * The others follow from T:
 *   e  its component     n  32-bit integers of its shape    w  integers of its shape and twice its width
 *   s  a vector of its components                           c  a literal: the number of its components
 *   F, E, N  pointers to f, e and n
 * or stand alone:
 *   v  void    z  an integer scalar    m  integers of the result's shape    r  a literal rounding mode
 *   p  a pointer    H  a pointer to half
 */
#pragma once

#include "compiler/builtins/lower.h"

/* Widens a scalar that stands for a whole vector, as in fmax(float4, float): some producers leave those as they are in
 * OpenCL C. `name` is for the message. */
sl_status sl_check_builtin(sl_builtin *call, const char *name, const char *signature);
