/* Triangular factors that reveal rank. Of the columns of a matrix A they choose a basis B, and
 * hold R with R'R = B'B. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    size_t order, rank;
    size_t *pivots; /* the columns of A: the `rank` of the basis, then the others */

    /* r[k * order + i], for i <= k and i < rank, is entry i of the column pivots[k]. */
    double *r;
    double *scratch;
} Factor;

/* By pivoted Cholesky, from the symmetric A'A. A column stays out of the basis if it is `omitted`
 * (which may be NULL), or if the basis leaves no more than the share `cut` of its sum of squares.
 */
bool factor_gram(const double *gram, size_t order, size_t stride, const bool *omitted, double cut,
                 Arena *arena, Factor *out, Error *err);

/* From the column-major triangle of a QR factorisation of A. With each column divided by its entry
 * in `norms`, the rank is the count of singular values above `cut`. */
bool factor_triangle(const double *triangle, size_t order, const double *norms, double cut,
                     Arena *arena, Factor *out, Error *err);

/* Replaces x by (B'B)^-1 x, with zeros outside the basis, and returns x'(B'B)^-1 x. */
double factor_solve(const Factor *factor, double *x);

/* The diagonal of (B'B)^-1, with zeros outside the basis. */
bool factor_inverse_diagonal(const Factor *factor, double *out, Error *err);
