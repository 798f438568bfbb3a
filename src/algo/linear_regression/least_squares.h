/* The least-squares problem in working units. Its columns are Z = [X 1 y], where each number and
 * the target are measured from their means, if there is an intercept, and brought near 1 by a
 * power of two. Weights v, with -1 for the target, minimise
 *
 *     |Z v|^2 + alpha |M v|^2,
 *
 * where the diagonal M turns weights into coefficients in the units that `scale` asks for. With row
 * weights, each row of Z is multiplied by the root of its weight. */
#pragma once

#include "fitd/algo/centring.h"
#include "fitd/algo/gram.h"
#include "fitd/base/warnings.h"
#include "fitd/math/factor.h"
#include "fitd/math/wide.h"

typedef struct {
    DesignMatrix design;
    double total_weight, size;        /* of the rows: problem_weight and problem_size */
    size_t unknowns;                  /* the features and the ones */
    bool fit_intercept;               /* otherwise the weight of the ones stays 0 */
    double sqrt_alpha;                /* the root is kept, because alpha M^2 could overflow */
    const double *coefficient_scales; /* the diagonal of M; 0 for the column of ones */
    Progress progress;
    Warnings *warnings;
} LeastSquares;

typedef struct {
    Wide *weights;           /* one for each column of Z; zeros on entry */
    double *standard_errors; /* of the features' weights, then the intercept; NAN on entry */
} LeastSquaresSolution;

static inline double sqrt_penalty(const LeastSquares *problem, size_t column)
{
    return problem->sqrt_alpha * problem->coefficient_scales[column];
}

/* Returns how much the intercept changes for each unit of a column's weight. */
static inline double intercept_per_weight(const LeastSquares *problem, size_t column)
{
    const Features *x = &problem->design.x;
    if (column < x->layout->n_numbers)
        return -x->scales[column].shift * x->scales[column].factor;
    return column == design_ones(&problem->design);
}

/* Solves by factorisation, and finds standard errors too. */
bool solve_directly(const LeastSquares *problem, LeastSquaresSolution out, Error *err);
size_t direct_bytes(const Features *x);

/* Solves by conjugate gradients, for tables that are too wide to factor. */
bool solve_iteratively(const LeastSquares *problem, LeastSquaresSolution out, Error *err);
size_t iterative_bytes(const Features *x);

/* Computes the gradient Z'Z v + alpha M^2 v over the unknowns, and the sum of squares |Z v|^2. Both
 * are summed in double-double, so they are accurate even where their terms cancel. */
bool exact_gradient(const LeastSquares *problem, const Wide *weights, double *gradient,
                    double *squares, Error *err);

/* Computes the column-major R of a QR factorisation of [X 1], stacked on the penalty's rows
 * sqrt(alpha) M. */
bool chunked_qr(const LeastSquares *problem, double *triangle, Error *err);
size_t chunked_qr_bytes(const Features *x);

/* Vectors n with Z n = 0: the ways in which weights can change and leave the fit as it is. */
typedef struct {
    size_t count;
    size_t n_one_hot; /* the first n_one_hot say only that a category's levels sum to one */
    double *vectors;  /* rows of `unknowns` */
} NullSpace;

/* Moves the weights within the null space to where |M v| is least. */
bool minimise_norm(const LeastSquares *problem, const NullSpace *null, Wide *weights, Error *err);

/* Returns whether the data determines a feature's weight or, for the column of ones, the
 * intercept. */
bool is_identified(const LeastSquares *problem, const NullSpace *null, size_t column);

void warn_if_collinear(const LeastSquares *problem, const NullSpace *null);
