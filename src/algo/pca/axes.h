/* The principal axes of the features: the leading eigenvectors of their scatter matrix. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/eigen.h"

/* The most components that a scree plot shows. */
enum { SCREE_AXES = 30 };

typedef struct {
    Eigenpairs pairs; /* the eigenvalues are sums of squares, measured in `unit` */
    double total;     /* the sum of all the eigenvalues, including those not found */
    double unit;      /* a length in scaled units, chosen so that squares cannot overflow */

    /* For a level or word, this is its mean. For a number, it is the rounding error of the mean
     * that the layout stores. */
    double *offsets;

    /* The leading eigenvalues. Where that is cheap, they go on past those of `pairs`. */
    double scree[SCREE_AXES];
    size_t n_scree;
} Axes;

/* Refuses a count of axes that no method can find in reasonable time. */
bool axes_plan(const Features *x, size_t count, size_t *bytes, Error *err);

bool axes_find(const Problem *problem, size_t count, Arena *arena, Axes *out, Error *err);
