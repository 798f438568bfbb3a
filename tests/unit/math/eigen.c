#include "fitd/math/eigen.h"

#include "fitd/math/dense.h"
#include "support/test.h"

typedef struct {
    size_t order;
    double *entries;
} Matrix;

/* Q'diag(values) Q for a random orthogonal Q. */
static Matrix with_spectrum(const double *values, size_t order)
{
    Rng rng = rng_stream(3, order);
    double *q = test_doubles(order * order), *scratch = test_doubles(order);
    Matrix matrix = {order, test_doubles(order * order)};
    for (size_t k = 0; k < order; k++) {
        orthonormalise(q, order, k, &rng, scratch);
        for (size_t i = 0; i < order; i++)
            dense_kernels()->axpy(values[k] * q[k * order + i], q + k * order,
                                  matrix.entries + i * order, order);
    }
    return matrix;
}

static Eigenpairs room_for(size_t count, size_t order)
{
    return (Eigenpairs){count, order, test_doubles(count), test_doubles(count * order)};
}

static void assert_eigenpairs(Matrix matrix, Eigenpairs pairs, const double *values)
{
    size_t order = pairs.order;
    for (size_t k = 0; k < pairs.count; k++) {
        const double *vector = pairs.vectors + k * order;
        assert_near(pairs.values[k], values[k], 1e-12);
        for (size_t j = 0; j < order; j++)
            assert_near(dense_kernels()->dot(matrix.entries + j * order, vector, order),
                        values[k] * vector[j], 1e-9);
        for (size_t other = 0; other <= k; other++)
            assert_near(dense_kernels()->dot(vector, pairs.vectors + other * order, order),
                        other == k, 1e-12);
    }
}

static const struct {
    size_t order, rank, count;
} shapes[] = {{1, 1, 1},  {7, 7, 7},     {9, 9, 4},    {60, 0, 3},
              {90, 2, 5}, {200, 200, 1}, {200, 200, 6}};

/* The largest eigenvalue comes three times, and the rest fall slowly. */
TEST_EACH(both_solvers_find_a_known_spectrum, G_N_ELEMENTS(shapes))
{
    Error err;
    bool converged;
    size_t order = shapes[_i].order;
    double *values = test_doubles(order);
    for (size_t k = 0; k < shapes[_i].rank; k++)
        values[k] = pow(0.99, (double)MAX(k, 2));
    Matrix matrix = with_spectrum(values, order);

    Eigenpairs pairs = room_for(shapes[_i].count, order);
    StoredMatrix stored = {matrix.entries, order};
    assert_ok(eigen_lanczos((LinearOperator){stored_matrix_apply, &stored}, 0, (Progress){0}, pairs,
                            &converged, &err));
    ck_assert(converged);
    assert_eigenpairs(matrix, pairs, values);

    pairs = room_for(shapes[_i].count, order);
    assert_ok(eigen_semidefinite(with_spectrum(values, order).entries, pairs, &err));
    assert_eigenpairs(matrix, pairs, values);
    for (size_t k = shapes[_i].rank; k < pairs.count; k++)
        assert_near(pairs.values[k], 0, 0);
}

TEST(a_graded_matrix_keeps_its_small_eigenvalues)
{
    /* Correlations of 1/2 leave Schur complements of 3/4 and 2/3. */
    Error err;
    const double sizes[] = {1e-10, 1e10, 0, 1}, expected[] = {1e20, 0.75, 2e-20 / 3, 0};
    double matrix[16];
    for (size_t i = 0; i < 16; i++)
        matrix[i] = sizes[i / 4] * sizes[i % 4] * (i % 5 == 0 ? 1 : 0.5);
    Eigenpairs pairs = room_for(4, 4);
    assert_ok(eigen_semidefinite(matrix, pairs, &err));
    const size_t along[] = {1, 3, 0, 2};
    for (size_t k = 0; k < 4; k++) {
        assert_near(pairs.values[k], expected[k], 1e-14 * expected[k]);
        assert_near(fabs(pairs.vectors[k * 4 + along[k]]), 1, 1e-14);
    }
}
