#include "fitd/math/logistic.h"
#include "support/test.h"

enum { STRIDE = 21, MAX_COLUMNS = 12, VALUES = STRIDE * MAX_COLUMNS };

static void fill(Rng *rng, double spread, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = spread * rng_normal(rng);
}

/* Checks the errors of one row, and returns its loss. A single output is softmax of (0, score). */
static double check_row(const double *scores, const double *errors, size_t outputs, size_t label)
{
    size_t classes = MAX(outputs, 2), first = classes - outputs;
    double full[MAX_COLUMNS] = {0}, others = 0;
    for (size_t k = first; k < classes; k++)
        full[k] = scores[(k - first) * STRIDE];
    for (size_t k = 0; k < classes; k++)
        others += k == label ? 0 : exp(full[k] - full[label]);
    for (size_t k = first; k < classes; k++) {
        double expected = (k == label ? -others : exp(full[k] - full[label])) / (1 + others);
        assert_near(errors[(k - first) * STRIDE], expected, 1e-13 * fabs(expected));
    }
    return log1p(others);
}

static void check_cross_entropy(Rng *rng, size_t outputs, size_t rows, double spread)
{
    double scores[VALUES], errors[VALUES], labels[STRIDE], weights[STRIDE];
    fill(rng, spread, scores, VALUES);
    memcpy(errors, scores, sizeof scores);
    for (size_t row = 0; row < STRIDE; row++) {
        labels[row] = (double)rng_below(rng, MAX(outputs, 2));
        weights[row] = rng_uniform(rng);
    }
    double loss = logistic_kernels()->cross_entropy(errors, outputs, STRIDE, labels, weights, rows);

    double expected = 0;
    for (size_t row = 0; row < rows; row++)
        expected +=
            weights[row] * check_row(scores + row, errors + row, outputs, (size_t)labels[row]);
    assert_near(loss, expected, 1e-13 * expected);
    for (size_t i = 0; i < VALUES; i++)
        if (i % STRIDE >= rows || i / STRIDE >= outputs)
            assert_near(errors[i], scores[i], 0);
}

TEST_EACH_ISA(cross_entropy_matches_plain_loops)
{
    Rng rng = rng_stream(1, 0);
    for (size_t outputs = 1; outputs <= MAX_COLUMNS; outputs++) {
        for (size_t rows = 0; rows < STRIDE; rows++) {
            check_cross_entropy(&rng, outputs, rows, 1);
            check_cross_entropy(&rng, outputs, rows, 30);
        }
    }
}

TEST_EACH_ISA(cross_entropy_is_accurate_at_the_extremes)
{
    const LogisticKernels *kernels = logistic_kernels();
    const double one = 1;
    assert_near(kernels->cross_entropy((double[]){100}, 1, 1, &one, &one, 1), exp(-100), 1e-58);
    assert_near(kernels->cross_entropy((double[]){0, 100, 0}, 3, 1, &one, &one, 1), 2 * exp(-100),
                1e-58);
    assert_near(kernels->cross_entropy((double[]){-1e300}, 1, 1, &one, &one, 1), 1e300, 0);
    assert_near(kernels->cross_entropy((double[]){1e300, 0, 0}, 3, 1, &one, &one, 1), 1e300, 0);
    ck_assert(isnan(kernels->cross_entropy((double[]){NAN}, 1, 1, &one, &one, 1)));
    ck_assert(isnan(kernels->cross_entropy((double[]){NAN, 0, 0}, 3, 1, &one, &one, 1)));
}

TEST_EACH_ISA(multiplies_every_length)
{
    Rng rng = rng_stream(2, 0);
    for (size_t count = 0; count < STRIDE; count++) {
        double a[STRIDE], b[STRIDE], out[STRIDE] = {0};
        fill(&rng, 1, a, STRIDE);
        fill(&rng, 1, b, STRIDE);
        logistic_kernels()->multiply(a, b, count, out);
        for (size_t i = 0; i < STRIDE; i++)
            assert_near(out[i], i < count ? a[i] * b[i] : 0, 0);
    }
}

TEST_EACH_ISA(dots_match_plain_loops)
{
    Rng rng = rng_stream(3, 0);
    for (int trial = 0; trial < 300; trial++) {
        size_t height = rng_below(&rng, MAX_COLUMNS), width = rng_below(&rng, MAX_COLUMNS);
        size_t rows = rng_below(&rng, STRIDE);
        double a[VALUES], b[VALUES], before[VALUES], out[VALUES];
        fill(&rng, 1, a, VALUES);
        fill(&rng, 1, b, VALUES);
        fill(&rng, 1, before, VALUES);
        memcpy(out, before, sizeof out);
        logistic_kernels()->dots((BlockColumns){a, height, STRIDE},
                                 (BlockColumns){b, width, STRIDE}, rows, out, STRIDE);
        for (size_t at = 0; at < VALUES; at++) {
            size_t i = at / STRIDE, j = at % STRIDE;
            double expected = before[at];
            for (size_t row = 0; row < rows && i < height && j < width; row++)
                expected += a[i * STRIDE + row] * b[j * STRIDE + row];
            assert_near(out[at], expected, 1e-13);
        }
    }
}

TEST_EACH_ISA(a_sparse_row_gathers_and_scatters_every_length)
{
    enum { MAX_LENGTH = 70, SIZE = 4 * MAX_LENGTH };
    SparseEntries x = {(uint32_t[]){0, 2}, (double[]){3, -0.5}, 2};
    Rng rng = rng_stream(4, 0);
    for (size_t length = 1; length < MAX_LENGTH; length++) {
        double before[SIZE], matrix[SIZE], row[MAX_LENGTH] = {0};
        fill(&rng, 1, before, SIZE);
        memcpy(matrix, before, sizeof matrix);
        logistic_kernels()->gather(x, matrix, length, row);
        logistic_kernels()->scatter(x, row, length, matrix);
        assert_near(row[length], 0, 0);
        for (size_t k = 0; k < length; k++) {
            assert_near(row[k], 3 * before[k] - before[2 * length + k] / 2, 1e-13);
            for (size_t j = 0; j < 4; j++) {
                double value = j == 0 ? 3 : j == 2 ? -0.5 : 0;
                assert_near(matrix[j * length + k], before[j * length + k] + value * row[k], 1e-13);
            }
        }
    }
}
