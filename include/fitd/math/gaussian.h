/* A vector kernel for the densities of independent normal distributions. */
#pragma once

#include "fitd/math/isa.h"

#include <stdbool.h>
#include <stddef.h>

/* For |z| above this, the squared distances from two means could overflow, or lose their
 * difference to rounding. */
#define GAUSSIAN_MAX_Z 0x1p20

/* A normal distribution for each column and class. It describes the standardised value z = x *
 * unit - centre. */
typedef struct {
    size_t columns, classes;
    const double *units, *centres; /* of each column */

    /* At [column * classes + class]: the mean, 1 / deviation, and log variance. */
    const double *means, *inverse_deviations, *log_variances;
} Gaussians;

typedef struct {
    /* Adds one row's log density to each class's score, omitting the constant that all classes
     * share. A NaN adds nothing. If any |z| exceeds GAUSSIAN_MAX_Z, it returns false and changes
     * no score. */
    bool (*add_log_density)(const Gaussians *gaussians, const double *const *columns, size_t row,
                            double *scores);
} GaussianKernels;

KERNEL_FAMILY(GaussianKernels, gaussian_kernels)
