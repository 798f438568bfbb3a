/* The Gram matrix of the features, computed in parallel with the same bits on any number of
 * threads. Levels and words stay sparse throughout. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/progress.h"

/* The design matrix Z = [X 1 y]: the features, a column of ones, and the target if that is not
 * NULL. */
typedef struct {
    Features x;
    const double *target;
    Affine target_map;
    const double *row_weights; /* or NULL. Each row of Z is multiplied by the root of its weight */
} DesignMatrix;

/* The index of the column of ones, the index of the target's column, and the number of columns. */
static inline size_t design_ones(const DesignMatrix *design)
{
    return design->x.layout->width;
}

static inline size_t design_target(const DesignMatrix *design)
{
    return design->x.layout->width + 1;
}

static inline size_t design_order(const DesignMatrix *design)
{
    return design->x.layout->width + (design->target ? 2 : 1);
}

/* Fills the square `out` with Z'Z. */
bool gram_of(const DesignMatrix *design, Progress progress, double *out, Error *err);

/* The peak memory of gram_of, excluding its result. */
size_t gram_bytes(const Features *x);
