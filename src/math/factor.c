#include "fitd/math/factor.h"

#include "lapack.h"

#include <math.h>

static bool factor_new(size_t order, Arena *arena, TriangularFactor *out, Error *err)
{
    *out = (TriangularFactor){.order = order};
    return ARENA_NEW(arena, out->pivots, order, err) &&
           ARENA_NEW(arena, out->r, saturating_mul(order, order), err) &&
           ARENA_NEW(arena, out->scratch, order, err);
}

/* Converts LAPACK's pivots, which count from 1, and undoes the scaling of each column. */
static void factor_finish(TriangularFactor *factor, const lapack_int *pivots, const double *norms)
{
    for (size_t k = 0; k < factor->order; k++) {
        size_t column = factor->pivots[k] = (size_t)pivots[k] - 1;
        double *r = factor->r + k * factor->order;
        for (size_t i = 0; i < factor->order; i++)
            r[i] = i <= k && i < factor->rank ? r[i] * norms[column] : 0;
    }
}

bool factor_gram(const double *gram, size_t order, size_t stride, const bool *omitted,
                 double tolerance, Arena *arena, TriangularFactor *out, Error *err)
{
    TriangularFactor factor;
    lapack_int *pivots, n = (lapack_int)order, rank = 0;
    TRY(factor_new(order, arena, &factor, err));
    TRY(ARENA_NEW(arena, pivots, order, err));

    double *norms = factor.scratch;
    for (size_t j = 0; j < order; j++) {
        norms[j] = omitted && omitted[j] ? 0 : sqrt(fmax(gram[j * stride + j], 0));
        for (size_t i = 0; i <= j; i++)
            if (norms[i] > 0 && norms[j] > 0)
                factor.r[j * order + i] = i == j ? 1 : gram[j * stride + i] / norms[i] / norms[j];
        pivots[j] = (lapack_int)j + 1;
    }
    lapack_int info =
        LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', n, factor.r, n, pivots, &rank, tolerance);
    TRY(lapack_check(MIN(info, 0), "a Cholesky factorisation", err)); /* 1 means a lower rank */

    factor.rank = (size_t)rank;
    factor_finish(&factor, pivots, norms);
    *out = factor;
    return true;
}

static void copy_scaled(const double *triangle, const double *norms, size_t order, double *out)
{
    for (size_t j = 0; j < order; j++)
        for (size_t i = 0; i < order; i++)
            out[j * order + i] = i <= j && norms[j] > 0 ? triangle[j * order + i] / norms[j] : 0;
}

bool factor_triangle(const double *triangle, size_t order, const double *norms, double tolerance,
                     Arena *arena, TriangularFactor *out, Error *err)
{
    TriangularFactor factor;
    lapack_int *pivots, n = (lapack_int)order;
    TRY(factor_new(order, arena, &factor, err));
    TRY(ARENA_NEW(arena, pivots, order, err));

    double *singular = factor.scratch;
    copy_scaled(triangle, norms, order, factor.r);
    TRY(lapack_check(
        LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', n, n, factor.r, n, singular, NULL, 1, NULL, 1),
        "a singular value decomposition", err));
    while (factor.rank < order && singular[factor.rank] > tolerance * fmax(singular[0], 1))
        factor.rank++;

    copy_scaled(triangle, norms, order, factor.r);
    TRY(lapack_check(LAPACKE_dgeqp3(LAPACK_COL_MAJOR, n, n, factor.r, n, pivots, factor.scratch),
                     "a QR factorisation", err));
    factor_finish(&factor, pivots, norms);
    *out = factor;
    return true;
}

double factor_solve(const TriangularFactor *factor, double *x)
{
    int rank = (int)factor->rank, stride = (int)factor->order;
    double *y = factor->scratch;
    for (size_t k = 0; k < factor->rank; k++)
        y[k] = x[factor->pivots[k]];
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, rank, factor->r, stride, y, 1);
    double quadratic_form = cblas_ddot(rank, y, 1, y, 1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, rank, factor->r, stride, y,
                1);
    for (size_t k = 0; k < factor->order; k++)
        x[factor->pivots[k]] = k < factor->rank ? y[k] : 0;
    return quadratic_form;
}

/* (R'R)^-1 = R^-1 R^-T, so its diagonal holds the squared norms of the rows of R^-1. */
bool factor_inverse_diagonal(const TriangularFactor *factor, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t order = factor->order;
    double *inverse;
    TRY(ARENA_NEW(&arena, inverse, factor->rank * order, err));
    memcpy(inverse, factor->r, factor->rank * order * sizeof *inverse);
    TRY(lapack_check(LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', (lapack_int)factor->rank, inverse,
                                    (lapack_int)order),
                     "a matrix inverse", err));

    memset(out, 0, order * sizeof *out);
    for (size_t k = 0; k < factor->rank; k++)
        for (size_t i = 0; i <= k; i++)
            out[factor->pivots[i]] += inverse[k * order + i] * inverse[k * order + i];
    return true;
}
