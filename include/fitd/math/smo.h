/* The two scans that make up a step of sequential minimal optimisation, with the second-order
 * working set selection of Fan, Chen and Lin (2005). Ties go to the last index. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>

enum { SMO_MULTIPLE = 16 };

/* The smallest curvature that a step assumes, so that the step is finite even if the kernel is
 * indefinite. LIBSVM calls it TAU. */
#define SMO_MIN_CURVATURE 1e-12

/* Raising variable i by one unit gains residuals[i] + rise[i], and lowering it costs
 * residuals[i] + fall[i]. Where a bound forbids the move, that offset is infinite. */
typedef struct {
    size_t count; /* a multiple of SMO_MULTIPLE */
    double *residuals, *rise, *fall;
    double *diagonal; /* of the kernel matrix */
} SmoVariables;

typedef struct {
    /* Subtracts step * (raised - lowered) from the residuals, where `raised` and `lowered` are
     * the kernel rows of the two variables that moved. Returns the variable that now costs least
     * to lower. */
    size_t (*update_residuals)(const SmoVariables *variables, double step, const double *raised,
                               const double *lowered);

    /* Returns the variable to raise while the variable `down` is lowered. `row` is the kernel
     * row of `down`. Among the variables whose gain exceeds its cost, the result has the largest
     * (gain - cost)^2 / curvature. Sets `gap` to the largest gain - cost, or 0. */
    size_t (*select_partner)(const SmoVariables *variables, size_t down, const double *row,
                             double *gap);
} SmoKernels;

KERNEL_FAMILY(SmoKernels, smo_kernels)
