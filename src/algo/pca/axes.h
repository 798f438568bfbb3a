/* The principal axes of the features: the leading eigenvectors of their scatter matrix. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/eigen.h"

typedef struct {
    Eigenpairs pairs; /* the values are sums of squares, in the `unit` */
    double total;     /* of all the eigenvalues, found or not */
    double unit;      /* in scaled units; it keeps squares from overflowing */

    /* The mean of each level and word; for a number, what its rounded mean misses by. */
    double *offsets;
} Axes;

/* Refuses a count of axes that no method can find in reasonable time. */
bool axes_plan(const Features *x, size_t count, size_t *bytes, Error *err);

bool axes_find(const Problem *problem, size_t count, Arena *arena, Axes *out, Error *err);
