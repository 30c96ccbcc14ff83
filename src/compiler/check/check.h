/* check: makes a kernel test its own accesses, barriers and divisions, and report what fails (compiler/checks.h).
 *
 * The tests are scalar code that is added before LLVM has optimised anything. So no fault has been folded away, tests
 * that cannot fail vanish afterwards, and the rest are vectorized like any other code. */
#pragma once

#include "compiler/job.h"

/* Notes the divisors, and hides the values of constants, which inlining would fold.
 * Needs: to run ahead of sl_link_builtins and sl_guard_division. Works on: every function. */
void sl_prepare_checks(sl_job *job);

/* Needs: sl_bind_launch's kernel with all inlined, and no other optimisation than mem2reg. */
sl_status sl_add_checks(sl_job *job);
