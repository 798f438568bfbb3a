/* The two scans that make up a step of sequential minimal optimisation. Among equals, each chooses
 * the first. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>

enum { SMO_MULTIPLE = 16 };

/* The least curvature that a step assumes, so that it is finite where the kernel is indefinite. */
#define SMO_FLATTEST 1e-12

/* Raising variable i gains residuals[i] + rise[i] for each unit, and lowering it costs
 * residuals[i] + fall[i]. A move that a bound forbids has an infinite offset. */
typedef struct {
    size_t count; /* a multiple of SMO_MULTIPLE */
    double *residuals, *rise, *fall;
    double *diagonal; /* of the kernel matrix */
} SmoVariables;

typedef struct {
    /* Subtracts step (raised - lowered) from the residuals, and returns the variable that then
     * gains most by rising. */
    size_t (*advance)(const SmoVariables *variables, double step, const double *raised,
                      const double *lowered);

    /* The variable to lower against `riser`, whose kernel row is given: that with the largest
     * (gain - cost)^2 / curvature among those that cost less than the gain. Sets `gap` to the
     * largest gain - cost, or 0. */
    size_t (*partner)(const SmoVariables *variables, size_t riser, const double *row, double *gap);
} SmoKernels;

KERNEL_FAMILY(SmoKernels, smo_kernels)
