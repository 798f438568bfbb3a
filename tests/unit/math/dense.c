#include "fitd/math/dense.h"
#include "support/test.h"

#include <float.h>

enum { LONGEST = 70 };

static double *normals(Rng *rng, size_t count)
{
    double *values = test_doubles(count);
    for (size_t i = 0; i < count; i++)
        values[i] = rng_normal(rng);
    return values;
}

TEST_EACH_ISA(vector_kernels_match_plain_loops)
{
    Rng rng = rng_stream(1, 0);
    for (size_t count = 0; count <= LONGEST; count++) {
        double *x = normals(&rng, count), *y = normals(&rng, count), out[LONGEST + 1], dot = 0;
        for (size_t i = 0; i < count; i++)
            dot += x[i] * y[i];
        assert_near(dense_kernels()->dot(x, y, count), dot, 1e-13);

        memcpy(out, y, count * sizeof *y);
        out[count] = 7;
        dense_kernels()->axpy(3, x, out, count);
        for (size_t i = 0; i < count; i++)
            assert_near(out[i], y[i] + 3 * x[i], 1e-14);

        x[count / 2] = NAN;
        dense_kernels()->affine(x, count, (Affine){5, 1, 0.5}, out);
        for (size_t i = 0; i < count; i++)
            assert_near(out[i], i == count / 2 ? 2 : (x[i] - 1) * 0.5, 0);
        assert_near(out[count], 7, 0);
    }
}

TEST_EACH_ISA(exp_is_within_two_ulp)
{
    Rng rng = rng_stream(2, 0);
    for (int round = 0; round < 2000; round++) {
        double x[11], y[11];
        for (size_t i = 0; i < 11; i++)
            x[i] = y[i] = (rng_uniform(&rng) - 0.5) * (i % 2 ? 1400 : 4);
        dense_kernels()->exp(y, 11);
        for (size_t i = 0; i < 11; i++)
            assert_near(y[i], exp(x[i]), 2 * DBL_EPSILON * exp(x[i]));
    }
    double edges[] = {0, -INFINITY, -1e9, 709.7, 710, INFINITY, NAN};
    dense_kernels()->exp(edges, G_N_ELEMENTS(edges));
    ck_assert(edges[0] == 1 && edges[1] == 0 && edges[2] == 0);
    assert_near(edges[3] / exp(709.7), 1, 1e-15);
    ck_assert(isinf(edges[4]) && isinf(edges[5]) && isnan(edges[6]));
}

TEST_EACH_ISA(each_entry_of_a_product_stands_alone)
{
    Rng rng = rng_stream(3, 0);
    for (int round = 0; round < 60; round++) {
        size_t m = 1 + rng_below(&rng, 10), n = 1 + rng_below(&rng, 75), k = rng_below(&rng, 20);
        double *a = normals(&rng, m * k), *b = normals(&rng, k * n + n);
        double *c = test_doubles(m * n);
        dense_kernels()->product(&(MatrixProduct){m, n, k, a, k, 1, b, n, c, n, b});
        for (size_t i = 0; i < m * n; i++) {
            double alone = 0, plain = 0;
            dense_kernels()->product(
                &(MatrixProduct){1, 1, k, a + i / n * k, k, 1, b + i % n, n, &alone, 1, NULL});
            for (size_t j = 0; j < k; j++)
                plain += a[i / n * k + j] * b[j * n + i % n];
            assert_near(c[i], alone, 0);
            assert_near(c[i], plain, 1e-13);
        }
    }
}

TEST_EACH_ISA(packed_rows_are_the_mapped_columns)
{
    enum { MOST = 19, FIRST = 2, STRIDE = MOST + 1 };
    double cells[MOST][FIRST + MOST];
    const double *columns[MOST];
    Affine maps[MOST];
    Rng rng = rng_stream(9, 0);
    for (size_t j = 0; j < MOST; j++) {
        columns[j] = cells[j];
        maps[j] = (Affine){rng_normal(&rng), rng_normal(&rng), rng_normal(&rng)};
        for (size_t r = 0; r < FIRST + MOST; r++)
            cells[j][r] = rng_below(&rng, 5) ? rng_normal(&rng) : NAN;
    }
    size_t wrong = 0;
    for (size_t count = 0; count <= MOST; count++) {
        for (size_t rows = 0; rows < MOST; rows++) {
            double out[MOST][STRIDE] = {0};
            dense_kernels()->pack_rows(
                &(ColumnPacking){columns, maps, count, FIRST, rows, (double *)out, STRIDE});
            for (size_t r = 0; r < MOST; r++)
                for (size_t j = 0; j < STRIDE; j++)
                    wrong +=
                        out[r][j] !=
                        (r < rows && j < count ? affine_apply(maps[j], cells[j][FIRST + r]) : 0);
        }
    }
    ck_assert_uint_eq(wrong, 0);
}
