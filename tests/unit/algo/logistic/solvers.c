/* The loss, its derivatives and the solvers, on features with numbers, levels and words. */
#include "algo/logistic/solvers.h"
#include "algo/logistic/hessian.h"
#include "fitd/math/rng.h"
#include "support/mixed_features.h"
#include "support/test.h"

enum { NUMBERS = 3, CATEGORIES = 2, LEVELS = 3, WORDS_IN_ROW = 3, MAX_CLASSES = 4 };

static void *zeros(size_t count, size_t size)
{
    return test_keep(g_malloc0_n(count, size), g_free);
}

static Sparse random_words(Rng *rng, size_t rows, size_t vocabulary)
{
    uint64_t *starts = zeros(rows + 1, sizeof *starts);
    uint32_t *columns = zeros(rows * WORDS_IN_ROW, sizeof *columns);
    double *values = zeros(rows * WORDS_IN_ROW, sizeof *values);
    size_t part = vocabulary / WORDS_IN_ROW, entry = 0;
    for (size_t row = 0; row < rows; starts[++row] = entry) {
        for (size_t i = 0, count = rng_below(rng, WORDS_IN_ROW + 1); i < count; i++, entry++) {
            columns[entry] = (uint32_t)(i * part + rng_below(rng, part));
            values[entry] = 1 + (double)rng_below(rng, 3);
        }
    }
    return (Sparse){starts, columns, values};
}

static Features random_features(Rng *rng, size_t rows, size_t vocabulary)
{
    static const uint32_t level_starts[] = {NUMBERS, NUMBERS + LEVELS, NUMBERS + 2 * LEVELS};
    static const Affine scales[] = {{0, 0, 1}, {0.5, 0.2, 2}, {0, -1, 0.5}};
    Layout *layout = zeros(1, sizeof *layout);
    *layout = (Layout){.n_numbers = NUMBERS,
                       .n_categories = CATEGORIES,
                       .n_words = vocabulary,
                       .width = level_starts[CATEGORIES] + vocabulary,
                       .level_starts = level_starts};
    const double **numbers = zeros(NUMBERS, sizeof *numbers);
    for (size_t j = 0; j < NUMBERS; j++) {
        double *column = zeros(rows, sizeof *column);
        for (size_t row = 0; row < rows; row++)
            column[row] = rng_below(rng, 20) ? rng_normal(rng) : NAN;
        numbers[j] = column;
    }
    const uint32_t **codes = zeros(CATEGORIES, sizeof *codes);
    for (size_t c = 0; c < CATEGORIES; c++) {
        uint32_t *column = zeros(rows, sizeof *column);
        for (size_t row = 0; row < rows; row++)
            column[row] = rng_below(rng, 10) ? (uint32_t)rng_below(rng, LEVELS) : NO_CODE;
        codes[c] = column;
    }
    return (Features){layout, rows, numbers, scales, codes, random_words(rng, rows, vocabulary)};
}

static LogisticLoss random_loss(size_t rows, size_t vocabulary, size_t n_classes, Arena *arena)
{
    static const double labels[MAX_CLASSES] = {0, 1, 2, 3};
    Error err;
    Rng rng = rng_stream(rows, n_classes);
    Features x = random_features(&rng, rows, vocabulary);
    uint32_t *classes = zeros(rows, sizeof *classes);
    double *row_weights = zeros(n_classes, sizeof *row_weights);
    double *penalties = zeros(x.layout->width, sizeof *penalties);
    for (size_t row = 0; row < rows; row++)
        classes[row] = x.numbers[0][row] > 0.5 ? 0 : (uint32_t)rng_below(&rng, n_classes);
    for (size_t k = 0; k < n_classes; k++)
        row_weights[k] = (0.5 + rng_uniform(&rng)) / (double)rows;
    for (size_t j = 0; j < x.layout->width; j++)
        penalties[j] = 0.01;
    LogisticLoss loss = {.x = x,
                         .classes = classes,
                         .labels = labels,
                         .class_weights = row_weights,
                         .penalties = penalties,
                         .has_intercept = true,
                         .outputs = n_classes > 2 ? n_classes : 1,
                         .sample_every = 1};
    assert_ok(loss_allocate_lanes(&loss, arena, &err));
    return loss;
}

static double *random_theta(const LogisticLoss *loss, uint64_t seed)
{
    Rng rng = rng_stream(seed, 0);
    double *theta = test_doubles(loss_n_params(loss));
    for (size_t i = 0; i < loss_n_params(loss); i++)
        theta[i] = rng_normal(&rng) / 3;
    loss_centre_classes(loss, theta);
    return theta;
}

typedef struct {
    double value;
    double *gradient;
} Evaluation;

static Evaluation evaluate(const LogisticLoss *loss, const double *theta)
{
    Error err;
    g_auto(Arena) arena = {0};
    ChunkSums sums = gradient_sums_plan(loss);
    Evaluation result = {.gradient = test_doubles(loss_n_params(loss))};
    assert_ok(sums_allocate(&sums, &arena, &err));
    assert_ok(loss_evaluate(loss, &sums, theta, &result.value, result.gradient, &err));
    return result;
}

/* The rates at which the value and the gradient change along a direction. */
static Evaluation differences(const LogisticLoss *loss, const double *theta,
                              const double *direction)
{
    const double step = 1e-5;
    size_t size = loss_n_params(loss);
    double *ahead = test_doubles(size), *behind = test_doubles(size);
    for (size_t i = 0; i < size; i++) {
        ahead[i] = theta[i] + step * direction[i];
        behind[i] = theta[i] - step * direction[i];
    }
    Evaluation rates = evaluate(loss, ahead), before = evaluate(loss, behind);
    rates.value = (rates.value - before.value) / (2 * step);
    for (size_t i = 0; i < size; i++)
        rates.gradient[i] = (rates.gradient[i] - before.gradient[i]) / (2 * step);
    return rates;
}

TEST_EACH(the_gradient_is_the_slope_of_the_value, MAX_CLASSES - 1)
{
    g_auto(Arena) arena = {0};
    LogisticLoss loss = random_loss(301, 9, 2 + (size_t)_i, &arena);
    const double *theta = random_theta(&loss, 1), *direction = random_theta(&loss, 2);
    assert_near(
        dense_kernels()->dot(evaluate(&loss, theta).gradient, direction, loss_n_params(&loss)),
        differences(&loss, theta, direction).value, 1e-8);
}

TEST_EACH(the_full_hessian_undoes_the_slope_of_the_gradient, MAX_CLASSES - 1)
{
    Error err;
    g_auto(Arena) arena = {0};
    LogisticLoss loss = random_loss(301, 9, 2 + (size_t)_i, &arena);
    const double *theta = random_theta(&loss, 1), *direction = random_theta(&loss, 2);
    double *solved = differences(&loss, theta, direction).gradient;
    g_auto(Hessian) hessian = {.loss = &loss};
    assert_ok(hessian_update(&hessian, HESSIAN_FULL, theta, &err));
    hessian_solve(&hessian, solved);
    for (size_t i = 0; i < loss_n_params(&loss); i++)
        assert_near(solved[i], direction[i], 1e-6);
}

TEST(the_diagonal_is_the_curvature_along_each_centred_column)
{
    Error err;
    g_auto(Arena) arena = {0};
    LogisticLoss loss = random_loss(301, 9, 2, &arena);
    const double *theta = random_theta(&loss, 1);
    g_auto(Hessian) hessian = {.loss = &loss};
    assert_ok(hessian_update(&hessian, HESSIAN_DIAGONAL, theta, &err));
    size_t size = loss_n_params(&loss);
    for (size_t i = 0; i < loss_n_weights(&loss); i++) {
        double *axis = test_doubles(size);
        axis[i] = 1;
        axis[size - 1] = -hessian.sums.values[i]; /* the column's mean */
        const double *slopes = differences(&loss, theta, axis).gradient;
        assert_near(slopes[size - 1], 0, 1e-8);
        assert_near(hessian.sums.values[size + i] + loss.penalties[i], slopes[i], 1e-8);
    }
}

static double *newton_minimum(const LogisticLoss *loss, SolverResult *result)
{
    Error err;
    double *theta = test_doubles(loss_n_params(loss));
    assert_ok(newton_solve(loss, (SolverStopping){1000, 1e-9}, NULL, theta, result, &err));
    ck_assert_int_eq(result->status, STATUS_CONVERGED);
    return theta;
}

TEST_EACH(a_large_vocabulary_stays_sparse_and_converges, 2)
{
    g_auto(Arena) arena = {0};
    LogisticLoss loss = random_loss(3000, 30000, 2 + (size_t)_i, &arena);
    ck_assert_double_lt(newton_bytes(&loss), 32e6);
    SolverResult result;
    const double *theta = newton_minimum(&loss, &result);
    assert_near(largest_magnitude(evaluate(&loss, theta).gradient, loss_n_params(&loss)), 0, 1e-9);
    ck_assert_uint_lt(result.iterations, 100);
}

TEST_EACH(descent_in_batches_nears_the_same_minimum, 4)
{
    Error err;
    g_auto(Arena) arena = {0};
    LogisticLoss loss = random_loss(150, 9, 2 + (size_t)_i % 2, &arena);
    SolverResult result;
    double min_loss = evaluate(&loss, newton_minimum(&loss, &result)).value;
    double *theta = test_doubles(loss_n_params(&loss));
    DescentOptions options = {.learning_rate = NAN, .batch_rows = _i < 2 ? 1 : 16};
    assert_ok(descent_solve(&loss, (SolverStopping){1000, 1e-7}, options, theta, &result, &err));
    assert_near(evaluate(&loss, theta).value, min_loss, 1e-4);
}
