/* The largest eigenvalues of symmetric matrices, and their eigenvectors. */
#pragma once

#include "fitd/base/progress.h"
#include "fitd/math/rng.h"

/* Space, provided by the caller, for the `count` largest eigenpairs in descending order. `order`
 * is the size of the matrix, and count <= order. */
typedef struct {
    size_t count, order;
    double *values;
    double *vectors; /* orthonormal rows of `order` entries */
} Eigenpairs;

/* Solves a row-major symmetric matrix. It reads the lower triangle and overwrites the whole.
 * Errors are about 1e-16 of the largest eigenvalue. */
bool eigen_symmetric(double *matrix, Eigenpairs out, Error *err);

/* Finds only the `count` largest eigenvalues, which is quicker, and leaves the matrix as it was. */
bool eigenvalues_of(const double *matrix, size_t order, size_t count, double *out, Error *err);

/* Solves a positive semidefinite matrix in the same way, and sets eigenvalues that are only
 * rounding error to 0. Small eigenvalues stay accurate even if the diagonal spans many orders of
 * magnitude. */
bool eigen_semidefinite(double *matrix, Eigenpairs out, Error *err);

/* Finds the eigenpairs of A'A from the SVD of A, which has `count` <= order rows and is
 * overwritten. This is slower than forming A'A, but resolves eigenvalues down to about 1e-28 of
 * the largest. */
bool eigen_of_rows(double *rows, size_t count, size_t stride, Eigenpairs out, Error *err);

/* The peak memory of any of the solvers above, for a matrix with this order or this many
 * rows. */
size_t eigen_bytes(size_t order);

/* Sets to 0 the eigenvalues that are within the rounding error of the largest. */
void eigen_drop_noise(Eigenpairs pairs);

/* A symmetric matrix that is known only by its products with `count` consecutive vectors. */
typedef struct {
    bool (*apply)(void *context, const double *vectors, size_t count, double *products, Error *err);
    void *context;
} LinearOperator;

typedef struct {
    const double *entries; /* row-major; only the lower triangle is read */
    size_t order;
} StoredMatrix;

/* The `apply` of a LinearOperator whose context is a StoredMatrix. */
bool stored_matrix_apply(void *context, const double *vectors, size_t count, double *products,
                         Error *err);

/* Solves an operator by a block Krylov method, which also finds repeated eigenvalues. It suits a
 * count well below the order, and applies the operator to at most that many vectors at once. If
 * it runs out of steps, it returns its best estimate and sets `converged` to false. */
bool eigen_lanczos(LinearOperator matrix, uint64_t seed, Progress progress, Eigenpairs out,
                   bool *converged, Error *err);
size_t eigen_lanczos_bytes(size_t order, size_t count);

/* Makes row `index` of `rows` a unit vector orthogonal to the orthonormal rows before it, of which
 * there are fewer than `order`. If it lies in their span, a random direction replaces it.
 * `scratch` has room for `index` doubles. */
void orthonormalise(double *rows, size_t order, size_t index, Rng *rng, double *scratch);

/* Returns the sign, 1 or -1, of the value with the largest magnitude. Magnitudes within the
 * relative tolerance `tie` count as equal, and the first of them wins. */
double sign_of_largest(const double *values, size_t count, double tie);

/* Flips the axis, if necessary, so that its entry of largest magnitude is positive. If several
 * differ only by rounding, the first decides. */
void orient_axis(double *axis, size_t width);
