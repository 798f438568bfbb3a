#include "fitd/base/budget.h"
#include "fitd/math/rng.h"
#include "support/fitting.h"
#include "support/mixed_features.h"
#include "support/samples.h"

static const char *request(const char *params, const char *more)
{
    return test_format("{'algorithm':'svm','target':'y','validation':'none','params':{%s}%s}",
                       params, more);
}

static const char *const three_classes = "a,b,c,y\n"
                                         "0,1,p,A\n1,0,q,A\n2,2,p,A\n4,3,q,A\n"
                                         "3,4,p,B\n5,5,q,B\n6,3,q,B\n"
                                         "1,6,p,C\n2,7,p,C\n4,6,q,C\n";

/* scikit-learn's decision_function at (3, 3, p), unscaled and with a tight tolerance. */
static const struct {
    const char *params;
    double scores[3];
} references[] = {
    {"'kernel':'linear'", {1.1386139, 2.2361797, -0.2528736}},
    {"'kernel':'rbf'", {2.1433758, 1.1071874, -0.1837729}},
    {"'gamma':'auto','C':5", {2.1515643, 1.1609029, -0.2128649}},
    {"'kernel':'poly','degree':2,'coef0':1", {2.1685393, 1.1952781, -0.2363557}},
    {"'kernel':'sigmoid','gamma':0.01,'coef0':-0.5", {2.1918965, 0.8727644, -0.1416973}},
    {"'class_weight':'balanced'", {1.1081888, 2.1379398, -0.1808819}},
};

TEST_EACH(scores_are_those_of_scikit_learn, G_N_ELEMENTS(references))
{
    const char *params = test_format("'tol':1e-9,%s", references[_i].params);
    Model *model = fit(table_from(three_classes), request(params, ",'scale':false"));
    const double *scores = predict(model, table_from("a,b,c\n3,3,p\n"))->outputs.values;
    for (size_t c = 0; c < 3; c++)
        assert_near(scores[c], references[_i].scores[c], 1e-5);
}

/* Classes 0, 1, 2... that overlap along x0, beside a column of noise. */
static const Table *overlapping(size_t rows, size_t classes, uint64_t seed)
{
    double *x = test_doubles(2 * rows), *y = test_doubles(rows);
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        y[row] = (double)(row % classes);
        x[2 * row] = 2 * y[row] + rng_normal(&rng);
        x[2 * row + 1] = rng_normal(&rng);
    }
    return table_from_matrix(x, rows, 2, y);
}

TEST_EACH(probabilities_are_near_the_true_ones, 2)
{
    size_t classes = 2 + (size_t)_i;
    Model *model =
        fit(overlapping(6000, classes, 1), request("'kernel':'linear','probability':true", ""));
    const Table *unseen = overlapping(50, classes, 2);
    Outputs out = predict(reloaded(model), unseen)->outputs;
    for (size_t row = 0; row < unseen->rows; row++) {
        const double *p = out.values + row * classes;
        double density[3], total = 0, sum = 0;
        for (size_t c = 0; c < classes; c++)
            total += density[c] = exp(-pow(unseen->columns[0].numbers[row] - 2.0 * c, 2) / 2);
        for (size_t c = 0; c < classes; c++) {
            assert_near(p[c], density[c] / total, 0.1);
            assert_near(p[c], fmin(p[c], p[out.labels[row]]), 0);
            sum += p[c];
        }
        assert_near(sum, 1, 1e-14);
    }
}

TEST_EACH(a_class_of_no_weight_is_never_predicted, 2)
{
    const Table *table = overlapping(90, 3, 1);
    const char *params =
        test_format("'class_weight':{'1':0},'probability':%s", _i ? "true" : "false");
    const uint32_t *labels = predict(fit(table, request(params, "")), table)->outputs.labels;
    size_t counts[3] = {0};
    for (size_t row = 0; row < table->rows; row++)
        counts[labels[row]]++;
    ck_assert(counts[0] >= 30 && counts[1] == 0 && counts[2] >= 30);
}

/* Single rows read the blocks of support vectors forwards and backwards in turn. */
TEST(a_row_has_the_bits_of_a_batch_in_either_direction)
{
    Model *model = fit(table_from(generated_csv("a,b,y", 900, 1, noise_row)), request("", ""));
    ck_assert_double_gt(number_at(document_of(model), "details.n_support"), 768);
    const Table *table = table_from(generated_csv("a,b,y", 20, 2, noise_row));
    const double *batch = predict(model, table)->outputs.values;
    for (uint32_t row = 0; row < table->rows; row++) {
        g_autoptr(Table) one = NULL;
        Error err;
        assert_ok(table_take(table, &row, 1, &one, &err));
        assert_near(predict(model, one)->outputs.values[0], batch[row], 0);
    }
}

TEST(many_classes_are_told_apart)
{
    enum { CLASSES = 40, ROWS = 3 * CLASSES };
    double x[ROWS], y[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        y[row] = (double)(row % CLASSES);
        x[row] = y[row] + (double)row / 1000;
    }
    const char *more = ",'task':'classification','scale':false";
    Model *model = fit(table_from_matrix(x, ROWS, 1, y), request("'gamma':1", more));
    assert_near(number_at(document_of(model), "metrics.training.accuracy"), 1, 0);
}

TEST_EACH(a_linear_regression_is_reported_in_the_columns_units, 2)
{
    const Table *table =
        table_from("a,b,y\n10,1,1023\n20,5,1055\n30,2,1066\n40,9,1107\n50,4,1112\n");
    Model *model = fit(table, request("'kernel':'linear','C':1e4,'epsilon':0,'tol':1e-9",
                                      _i ? ",'scale':false" : ""));
    const cJSON *details = json_at(document_of(model), "details");
    assert_near(number_at(details, "coefficients.a"), 2, 1e-6);
    assert_near(number_at(details, "coefficients.b"), 3, 1e-6);
    assert_near(number_at(details, "intercept"), 1000, 1e-5);
    assert_near(predict(model, table_from("a,b\n0,10\n"))->outputs.values[0], 1030, 1e-5);
}

TEST(a_scaled_regression_ignores_the_units_of_its_target)
{
    const Table *asked = table_from("x\n2.5\n");
    Model *small = fit(table_from("x,y\n1,1\n2,4\n3,9\n4,16\n"), request("", ""));
    Model *large = fit(table_from("x,y\n1,1e9\n2,4e9\n3,9e9\n4,16e9\n"), request("", ""));
    assert_near(predict(large, asked)->outputs.values[0],
                1e9 * predict(small, asked)->outputs.values[0], 1);
}

TEST(a_constant_target_needs_no_support)
{
    const Table *table = table_from("x,y\n1,7.5\n2,7.5\n3,7.5\n");
    Model *model = fit(table, request("", ",'task':'regression'"));
    assert_near(number_at(document_of(model), "details.n_support"), 0, 0);
    assert_near(predict(reloaded(model), table)->outputs.values[0], 7.5, 0);
}

TEST(a_hard_margin_on_overlapping_classes_still_gives_a_good_model)
{
    const Table *table = overlapping(300, 2, 1);
    const cJSON *soft = document_of(fit(table, request("'kernel':'linear','C':1e4", "")));
    const cJSON *hard = document_of(fit(table, request("'kernel':'linear','C':1e300", "")));
    ck_assert(cJSON_IsTrue(json_at(soft, "details.converged")));
    ck_assert(cJSON_IsFalse(json_at(hard, "details.converged")));
    assert_contains(warning_in(hard, "not_converged"), "lower C");
    assert_near(number_at(hard, "details.coefficients.x0"),
                number_at(soft, "details.coefficients.x0"), 0.01);
}

TEST_EACH(a_tolerance_below_rounding_gives_the_optimum_and_says_that_it_fell_short, 3)
{
    static const char *const settings[] = {"'C':1", "'C':1e5", "'kernel':'linear','C':1e5"};
    const Table *table = overlapping(60, 2, 1);
    Model *tight = fit(table, request(test_format("%s,'tol':1e-8", settings[_i]), ""));
    Model *beyond = fit(table, request(test_format("%s,'tol':1e-300", settings[_i]), ""));
    assert_contains(warning_in(document_of(beyond), "not_converged"), "raise tol");
    const double *expected = predict(tight, table)->outputs.values;
    const double *actual = predict(beyond, table)->outputs.values;
    for (size_t row = 0; row < table->rows; row++)
        assert_near(actual[row], expected[row], 1e-5);
}

/* The coefficient of x0, in its own units, from an unscaled fit in which it is multiplied by
 * `unit`.
 */
static double slope_with_unit(size_t rows, double unit)
{
    const Table *sample = overlapping(rows, 2, 1);
    double *x = test_doubles(2 * rows);
    for (size_t row = 0; row < rows; row++) {
        x[2 * row] = unit * sample->columns[0].numbers[row];
        x[2 * row + 1] = sample->columns[1].numbers[row];
    }
    const cJSON *document =
        document_of(fit(table_from_matrix(x, rows, 2, sample->columns[2].numbers),
                        request("'kernel':'linear'", ",'scale':false")));
    ck_assert(cJSON_IsTrue(json_at(document, "details.converged")));
    return unit * number_at(document, "details.coefficients.x0");
}

/* Either way the penalty on x0 is next to nothing, so the optimum is the same. */
TEST(an_unscaled_column_of_huge_numbers_still_converges)
{
    assert_near(slope_with_unit(1000, 5e5), slope_with_unit(1000, 100), 0.01);
}

TEST(what_cannot_work_is_refused_with_a_reason)
{
    const Table *table = overlapping(30, 2, 1);
    Model *model;
    Error err;
    assert_fails(try_fit(table, request("'probability':true", ",'task':'regression'"),
                         (Progress){0}, &model, &err),
                 ERR_INVALID, "only to classification");
    assert_fails(try_fit(table, request("'kernel':'poly','degree':900,'gamma':9", ""),
                         (Progress){0}, &model, &err),
                 ERR_INVALID, "too large for the kernel");

    table = overlapping(3000, 1000, 1);
    budget_set_limit(budget_used() + (32 << 20));
    assert_fails(
        try_fit(table, request("", ",'task':'classification'"), (Progress){0}, &model, &err),
        ERR_MEMORY, "would need about");
}

/* Beside such units the penalty is nothing, so the best margin does not depend on them. */
TEST(many_unscaled_rows_converge_to_the_same_boundary_in_any_units)
{
    double slope = slope_with_unit(1500, 1e3);
    ck_assert_double_gt(fabs(slope), 0.01);
    assert_near(slope_with_unit(1500, 1e12), slope, 1e-4);
}
