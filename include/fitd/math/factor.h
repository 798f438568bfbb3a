/* Rank-revealing triangular factorisations. Each chooses a basis B from among the columns of a
 * matrix A, and holds the upper triangle R with R'R = B'B. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    size_t order, rank;
    size_t *pivots; /* the columns of A: the `rank` of the basis, then the others */

    /* r[k * order + i], for i <= k and i < rank, is entry i of the column pivots[k]. */
    double *r;
    double *scratch;
} TriangularFactor;

/* Factors the Gram matrix A'A by pivoted Cholesky. A column stays out of the basis if it is
 * marked in `omitted` (which may be NULL), or if the basis explains all but the fraction
 * `tolerance` of its sum of squares. */
bool factor_gram(const double *gram, size_t order, size_t stride, const bool *omitted,
                 double tolerance, Arena *arena, TriangularFactor *out, Error *err);

/* Factors A, given the column-major triangle of its QR factorisation. The rank is the number of
 * singular values above `tolerance`, after each column is divided by its entry in `norms`. */
bool factor_triangle(const double *triangle, size_t order, const double *norms, double tolerance,
                     Arena *arena, TriangularFactor *out, Error *err);

/* Replaces x by (B'B)^-1 x, with zeros outside the basis, and returns x'(B'B)^-1 x. */
double factor_solve(const TriangularFactor *factor, double *x);

/* The diagonal of (B'B)^-1, with zeros outside the basis. */
bool factor_inverse_diagonal(const TriangularFactor *factor, double *out, Error *err);
