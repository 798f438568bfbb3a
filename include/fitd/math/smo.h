/* The two scans that make up a step of sequential minimal optimisation. Among equals, each chooses
 * the last. */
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
     * costs least to lower. */
    size_t (*advance)(const SmoVariables *variables, double step, const double *raised,
                      const double *lowered);

    /* The variable to raise against `faller`, whose kernel row is given: that with the largest
     * (gain - cost)^2 / curvature among those that gain more than the cost. Sets `gap` to the
     * largest gain - cost, or 0. */
    size_t (*partner)(const SmoVariables *variables, size_t faller, const double *row, double *gap);
} SmoKernels;

KERNEL_FAMILY(SmoKernels, smo_kernels)
