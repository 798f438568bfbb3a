#include "fitd/math/eigen.h"

#include "fitd/base/heap.h"
#include "fitd/math/factor.h"
#include "lapack.h"

#include <float.h>
#include <math.h>

enum { MAX_JACOBI_ORDER = 256 };

/* If the diagonal spans a larger ratio than this, the ordinary solver would give the small
 * eigenvalues fewer than 10 correct digits. */
static const double GRADED_RATIO = 1e6;

static double rounding_level(size_t order)
{
    return DBL_EPSILON * (16 + sqrt((double)order) * 4);
}

/* LAPACKE allocates its own workspace, of about this many square matrices. */
enum { DSYEVD_SQUARES = 2, DGESDD_SQUARES = 4 };

static void refund_workspace(void *bytes)
{
    heap_refund(GPOINTER_TO_SIZE(bytes));
}

static bool charge_workspace(size_t squares, size_t order, Arena *arena, Error *err)
{
    size_t bytes = squares * order * order * sizeof(double);
    TRY(heap_charge(bytes, err));
    arena_adopt(arena, GSIZE_TO_POINTER(bytes), refund_workspace);
    return true;
}

/* Copies out the largest of the `found` pairs, which LAPACK lists in ascending order. */
static void copy_largest(const double *values, const double *vectors, size_t found, Eigenpairs out)
{
    for (size_t k = 0; k < out.count; k++) {
        size_t from = found - 1 - k;
        out.values[k] = values[from];
        memcpy(out.vectors + k * out.order, vectors + from * out.order, out.order * sizeof(double));
    }
}

/* Finds only the wanted eigenpairs, which is faster than finding all. LAPACK's bisection can
 * return too few if the range ends among equal eigenvalues, as it may with a category's equally
 * common levels. So this works on a copy, and the caller falls back to the full solver. */
static bool try_partial_solve(const double *matrix, Eigenpairs out, bool *solved, Error *err)
{
    g_auto(Arena) arena = {0};
    lapack_int n = (lapack_int)out.order, wanted = (lapack_int)out.count, found = 0, *support;
    double *copy, *values, *vectors;
    TRY(ARENA_NEW(&arena, copy, out.order * out.order, err));
    TRY(ARENA_NEW(&arena, values, out.order, err));
    TRY(ARENA_NEW(&arena, vectors, out.count * out.order, err));
    TRY(ARENA_NEW(&arena, support, 2 * out.order, err));
    memcpy(copy, matrix, out.order * out.order * sizeof *copy);
    lapack_int info = LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'U', n, copy, n, 0, 0,
                                     n + 1 - wanted, n, 0, &found, values, vectors, n, support);
    *solved = info == 0 && found == wanted;
    if (*solved)
        copy_largest(values, vectors, out.count, out);
    return true;
}

bool eigen_symmetric(double *matrix, Eigenpairs out, Error *err)
{
    bool solved = false;
    if (out.count * 4 <= out.order)
        TRY(try_partial_solve(matrix, out, &solved, err));
    if (solved)
        return true;

    g_auto(Arena) arena = {0};
    lapack_int n = (lapack_int)out.order;
    double *values;
    TRY(ARENA_NEW(&arena, values, out.order, err));
    TRY(charge_workspace(DSYEVD_SQUARES, out.order, &arena, err));
    TRY(lapack_check(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', n, matrix, n, values),
                     "an eigenvalue solver", err));
    copy_largest(values, matrix, out.order, out);
    return true;
}

bool eigenvalues_of(const double *matrix, size_t order, size_t count, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    lapack_int n = (lapack_int)order;
    double *copy, *values;
    TRY(ARENA_NEW(&arena, copy, order * order, err) && ARENA_NEW(&arena, values, order, err));
    memcpy(copy, matrix, order * order * sizeof *copy);
    TRY(lapack_check(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', n, copy, n, values),
                     "an eigenvalue solver", err));
    for (size_t k = 0; k < count; k++)
        out[k] = values[order - 1 - k];
    return true;
}

static bool is_graded(const double *matrix, size_t order)
{
    double min = INFINITY, max = 0;
    for (size_t j = 0; j < order; j++) {
        double entry = matrix[j * order + j];
        min = entry > 0 ? fmin(min, entry) : min;
        max = fmax(max, entry);
    }
    return max > GRADED_RATIO * min;
}

/* One-sided Jacobi is insensitive to the scale of each column, so every singular value has a
 * small relative error (Demmel and Veselic, "Jacobi's method is more accurate than QR", 1992). */
static bool jacobi_svd(double *r, size_t order, double *singular, double *right, Error *err)
{
    g_auto(Arena) arena = {0};
    lapack_int n = (lapack_int)order, counts[3];
    double *left, statistics[7];
    TRY(ARENA_NEW(&arena, left, order * order, err));
    TRY(lapack_check(LAPACKE_dgejsv(LAPACK_COL_MAJOR, 'C', 'U', 'V', 'N', 'N', 'N', n, n, r, n,
                                    singular, left, n, right, n, statistics, counts),
                     "a singular value decomposition", err));
    cblas_dscal(n, statistics[0] / statistics[1], singular, 1);
    return true;
}

static bool bidiagonal_svd(double *r, size_t order, double *singular, double *right, Error *err)
{
    g_auto(Arena) arena = {0};
    lapack_int n = (lapack_int)order;
    TRY(charge_workspace(DGESDD_SQUARES, order, &arena, err));
    TRY(lapack_check(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'O', n, n, r, n, singular, NULL, n, right, n),
                     "a singular value decomposition", err));
    cblas_dimatcopy(CblasColMajor, CblasTrans, n, n, 1, right, n, n);
    return true;
}

/* With A = R'R, the eigenvectors of A are the right singular vectors of R. Cholesky loses nothing
 * to the scale of the columns, and singular values span only the square root of the range. */
static bool eigen_graded(double *matrix, Eigenpairs out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t order = out.order;
    double *singular, *right = matrix;
    TriangularFactor factor;
    TRY(factor_gram(matrix, order, order, NULL, rounding_level(order), &arena, &factor, err));
    TRY(ARENA_NEW(&arena, singular, order, err));
    TRY(order <= MAX_JACOBI_ORDER ? jacobi_svd(factor.r, order, singular, right, err)
                                  : bidiagonal_svd(factor.r, order, singular, right, err));

    for (size_t k = 0; k < out.count; k++) {
        out.values[k] = k < factor.rank ? singular[k] * singular[k] : 0;
        for (size_t j = 0; j < order; j++)
            out.vectors[k * order + factor.pivots[j]] = right[k * order + j];
    }
    return true;
}

bool eigen_of_rows(double *rows, size_t count, size_t stride, Eigenpairs out, Error *err)
{
    g_auto(Arena) arena = {0};
    double *singular, *unused;
    TRY(ARENA_NEW(&arena, singular, count, err));
    TRY(ARENA_NEW(&arena, unused, count * count, err));
    TRY(charge_workspace(DGESDD_SQUARES, count, &arena, err));
    TRY(lapack_check(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'O', (lapack_int)out.order, (lapack_int)count,
                                    rows, (lapack_int)stride, singular, NULL, 1, unused,
                                    (lapack_int)count),
                     "a singular value decomposition", err));
    for (size_t k = 0; k < out.count; k++) {
        bool is_noise = singular[k] <= rounding_level(count) * singular[0];
        out.values[k] = is_noise ? 0 : singular[k] * singular[k];
        memcpy(out.vectors + k * out.order, rows + k * stride, out.order * sizeof *rows);
    }
    return true;
}

bool eigen_semidefinite(double *matrix, Eigenpairs out, Error *err)
{
    if (is_graded(matrix, out.order))
        return eigen_graded(matrix, out, err);
    TRY(eigen_symmetric(matrix, out, err));
    eigen_drop_noise(out);
    return true;
}

size_t eigen_bytes(size_t order)
{
    return saturating_mul(saturating_mul(order, order + 64), 6 * sizeof(double));
}

void eigen_drop_noise(Eigenpairs pairs)
{
    double noise = rounding_level(pairs.order) * fmax(pairs.values[0], 0);
    for (size_t k = 0; k < pairs.count; k++)
        if (pairs.values[k] <= noise)
            pairs.values[k] = 0;
}

/* Gram-Schmidt, repeated until a pass removes little (Daniel, Gragg, Kaufman and Stewart, 1976). */
void orthonormalise(double *rows, size_t order, size_t index, Rng *rng, double *scratch)
{
    int n = (int)order, earlier = (int)index;
    double *row = rows + index * order;
    for (;;) {
        double norm = cblas_dnrm2(n, row, 1);
        for (int pass = 0; pass < 3 && norm >= DBL_MIN && norm <= DBL_MAX; pass++) {
            cblas_dscal(n, 1 / norm, row, 1);
            cblas_dgemv(CblasRowMajor, CblasNoTrans, earlier, n, 1, rows, n, row, 1, 0, scratch, 1);
            cblas_dgemv(CblasRowMajor, CblasTrans, earlier, n, -1, rows, n, scratch, 1, 1, row, 1);
            norm = cblas_dnrm2(n, row, 1);
            if (norm > M_SQRT1_2) {
                cblas_dscal(n, 1 / norm, row, 1);
                return;
            }
        }
        for (size_t j = 0; j < order; j++)
            row[j] = rng_uniform(rng) - 0.5;
    }
}

double sign_of_largest(const double *values, size_t count, double tie)
{
    double largest = values[0];
    for (size_t i = 1; i < count; i++)
        if (fabs(values[i]) > fabs(largest) * (1 + tie))
            largest = values[i];
    return copysign(1, largest);
}

void orient_axis(double *axis, size_t width)
{
    double sign = sign_of_largest(axis, width, 8 * DBL_EPSILON);
    for (size_t j = 0; j < width; j++)
        axis[j] = axis[j] == 0 ? 0 : sign * axis[j];
}
