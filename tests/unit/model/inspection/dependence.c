#include "model/inspection/dependence.h"

#include "support/fitting.h"
#include "support/samples.h"

enum { ROWS = 1000, COLUMNS = 5 };

/* Strongly correlated columns. With their values drawn independently, y would average 0, not 3. */
static const double *correlated(double *y)
{
    double *x = test_doubles((size_t)ROWS * COLUMNS);
    Rng rng = rng_stream(1, 0);
    for (double *row = x; row < x + (size_t)ROWS * COLUMNS; row += COLUMNS) {
        double shared = rng_normal(&rng);
        for (size_t j = 0; j < COLUMNS; j++)
            row[j] = shared + 0.3 * rng_normal(&rng);
        *y++ = 2 * row[0] + 3 * row[1] * row[2];
    }
    return x;
}

static Dependence curve_of(const Model *model, size_t column, uint32_t class)
{
    Dependence curve;
    Error err;
    assert_ok(dependence_of(model, column, class, (DependenceGrid){20, SIZE_MAX}, &curve, &err));
    return curve;
}

TEST(the_curve_is_near_the_mean_over_all_the_training_rows)
{
    double y[ROWS], *changed = test_doubles((size_t)ROWS * COLUMNS);
    const double *x = correlated(y);
    Model *model = fit(table_from_matrix(x, ROWS, COLUMNS, y),
                       "{'algorithm':'svm','target':'y','validation':'none','params':{'kernel':'"
                       "poly','degree':2,'coef0':1}}");
    Dependence curve = curve_of(reloaded(model), 0, 0);
    ck_assert_uint_eq(curve.count, 20);
    memcpy(changed, x, sizeof(double[ROWS][COLUMNS]));
    for (size_t point = 0; point < curve.count; point += 4) {
        for (size_t row = 0; row < ROWS; row++)
            changed[row * COLUMNS] = curve.numbers[point];
        const Prediction *all = predict(model, table_from_matrix(changed, ROWS, COLUMNS, NULL));
        /* The predictions' deviation is 5, so a sample of 256 has a standard error of 0.3. */
        assert_near(curve.means[point], moments_of(all->outputs.values, ROWS).mean, 0.6);
    }
}

TEST(a_linear_model_has_its_coefficient_as_the_slope)
{
    double y[ROWS];
    const double *x = correlated(y);
    Model *model = fit(table_from_matrix(x, ROWS, COLUMNS, y),
                       "{'algorithm':'linear_regression','target':'y'}");
    Dependence curve = curve_of(model, 3, 0);
    double slope = number_at(document_of(model), "details.coefficients.x3");
    for (size_t point = 1; point < curve.count; point++)
        assert_near(curve.means[point] - curve.means[0],
                    slope * (curve.numbers[point] - curve.numbers[0]), 1e-12);
}

TEST(the_background_holds_hardly_any_training_row)
{
    double y[ROWS];
    const double *x = correlated(y);
    Model *model = fit(table_from_matrix(x, ROWS, COLUMNS, y),
                       "{'algorithm':'linear_regression','target':'y'}");
    const Features *background = &model->background;
    size_t whole = 0;
    ck_assert_uint_eq(background->rows, 256);
    for (size_t b = 0; b < background->rows; b++) {
        for (size_t row = 0; row < ROWS; row++) {
            size_t equal = 0;
            for (size_t j = 0; j < COLUMNS; j++)
                equal += background->numbers[j][b] == x[row * COLUMNS + j];
            whole += equal == COLUMNS;
        }
    }
    ck_assert_uint_le(whole, 1); /* each has a chance of 1 in 8^4 */
}

static void three_classes(GString *csv, size_t row, Rng *rng)
{
    static const char *const plans[] = {"basic", "basic", "plus", "gold"};
    size_t class = row % 4 == 3 ? 2 : rng_below(rng, 2);
    g_string_append_printf(csv, "%s,%s,c%zu", plans[row % 4],
                           row % 5 ? test_format("%zu", row % 3) : "", class);
}

TEST(levels_come_commonest_first_and_a_missing_value_last)
{
    Model *model = fit(table_from(generated_csv("plan,n,y", 200, 1, three_classes)),
                       "{'algorithm':'decision_tree','target':'y'}");
    Dependence plans = curve_of(model, 0, NO_CODE), numbers = curve_of(model, 1, 0);
    ck_assert_uint_eq(plans.class, 2);
    ck_assert_str_eq(plans.levels[0], "basic");
    for (size_t point = 0; point < 3; point++)
        assert_near(plans.means[point], g_str_equal(plans.levels[point], "gold"), 1e-12);
    ck_assert_uint_eq(numbers.count, 4);
    ck_assert(numbers.numbers[2] == 2 && isnan(numbers.numbers[3]));
}

static void mostly_zero(GString *csv, size_t row, Rng *rng)
{
    size_t flag = row == 7, amount = rng_uniform(rng) < 0.04 ? row : 0;
    g_string_append_printf(csv, "%zu,%s,%zu,%zu", flag, row % 5 ? test_format("%zu", flag) : "",
                           amount, 20 * flag + amount);
}

TEST(a_column_that_is_nearly_always_zero_still_has_a_curve)
{
    Model *model =
        reloaded(fit(table_from(generated_csv("flag,gaps,amount,y", 5000, 1, mostly_zero)),
                     "{'algorithm':'linear_regression','target':'y'}"));
    ck_assert(moments_of(model->background.numbers[0], model->background.rows).max == 0);
    Dependence flag = curve_of(model, 0, 0), gaps = curve_of(model, 1, 0), amount;
    ck_assert_uint_eq(flag.count, 2);
    assert_near(flag.means[1] - flag.means[0],
                number_at(document_of(model), "details.coefficients.flag"), 1e-9);
    ck_assert(gaps.count == 3 && gaps.numbers[1] == 1 && isnan(gaps.numbers[2]));
    Error err;
    assert_ok(dependence_of(model, 2, 0, (DependenceGrid){4, SIZE_MAX}, &amount, &err));
    ck_assert_uint_eq(amount.count, 4);
}
