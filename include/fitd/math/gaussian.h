/* A vector kernel for the densities of independent normal distributions. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>

/* Further out than this, a value counts as being just this far. Its squared distances from two
 * means would otherwise round to the same number, or overflow. */
#define GAUSSIAN_REACH 0x1p20

/* A distribution for each column and class, of z = x * unit - centre. */
typedef struct {
    size_t columns, classes;
    const double *units, *centres; /* of each column */

    /* At [column * classes + class]: the mean, 1 / deviation, and log variance. */
    const double *means, *sharpness, *log_variances;
} Gaussians;

typedef struct {
    /* Adds to each class's score the log density of one row, but for a term that all classes share.
     * A NaN adds nothing. */
    void (*add_log_density)(const Gaussians *gaussians, const double *const *columns, size_t row,
                            double *scores);
} GaussianKernels;

KERNEL_FAMILY(GaussianKernels, gaussian_kernels)
