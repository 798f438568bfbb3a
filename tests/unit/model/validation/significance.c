#include "model/validation/significance.h"

#include "support/test.h"

/* With errors of 0 or 1, the MAE is a fraction, whose standard error is known. */
static double error_of_a_fraction(size_t rows, size_t group_rows)
{
    double *targets = test_doubles(rows), mean = 0;
    g_autofree uint32_t *groups = g_new(uint32_t, rows);
    LabelledPredictions predictions = {rows, .targets = targets,
                                       .predicted.values = test_doubles(rows), .outputs = 1};
    enum { TRIALS = 30 };
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        Rng rng = rng_stream(seed, 0);
        for (size_t row = 0; row < rows; row++) {
            groups[row] = (uint32_t)(row / group_rows);
            targets[row] = row % group_rows > 0 ? targets[row - 1] : (double)rng_below(&rng, 2);
        }
        Scores errors;
        Error err;
        assert_ok(standard_errors(&predictions, NULL, groups, (Progress){0}, &errors, &err));
        mean += errors.of[METRIC_MAE] / TRIALS;
    }
    return mean;
}

TEST(the_jackknife_gives_the_binomial_error_of_rows_and_of_groups)
{
    assert_near(error_of_a_fraction(400, 1), 0.5 / sqrt(400), 0.002);
    assert_near(error_of_a_fraction(4000, 10), 0.5 / sqrt(400), 0.002);
    assert_near(error_of_a_fraction(90000, 1), 0.5 / sqrt(90000), 0.00015); /* from a sample */
}

TEST(a_difference_must_be_both_significant_and_large)
{
    ck_assert(is_clearly_worse((Difference){METRIC_AUC, 0.85, 0.9, 0.01}, 0.5));
    ck_assert(!is_clearly_worse((Difference){METRIC_AUC, 0.85, 0.9, 0.03}, 0.5));
    ck_assert(!is_clearly_worse((Difference){METRIC_AUC, 0.895, 0.9, 0.0001}, 0.5));
    ck_assert(!is_clearly_worse((Difference){METRIC_AUC, NAN, 0.9, 0.01}, 0.5));
    ck_assert(is_clearly_better((Difference){METRIC_LOG_LOSS, 0.5, 0.6, 0.01}));
    ck_assert(!is_clearly_better((Difference){METRIC_LOG_LOSS, 0.5, 0.6, NAN}));
}

TEST(a_few_positives_among_many_rows_still_have_an_error)
{
    enum { ROWS = 200000, POSITIVES = 12 };
    g_autofree uint32_t *labels = g_new0(uint32_t, ROWS), *predicted = g_new0(uint32_t, ROWS);
    double *scores = test_doubles(ROWS);
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        labels[row] = row >= 40 && row < 40 + POSITIVES;
        scores[row] = 3 * labels[row] + rng_normal(&rng);
    }
    Classes classes = {.names = {PARAM_WORDS("no", "yes"), 2}};
    LabelledPredictions predictions = {
        ROWS, &classes, labels, NULL, {predicted, scores}, VALUES_SCORES, .outputs = 1};
    Scores errors;
    Error err;
    assert_ok(standard_errors(&predictions, NULL, NULL, (Progress){0}, &errors, &err));
    assert_near(errors.of[METRIC_AUC], 0.015, 0.015);
}
