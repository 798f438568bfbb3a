/* Each loss estimates what it should. */
#include "fixtures.h"

#define FAST ",'learning_rate':0.15,'max_leaf_nodes':4,'min_samples_leaf':50"

static void spreading_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double x = rng_uniform(rng);
    g_string_append_printf(csv, "%.4f,%.4f", x, 5 * x + (0.2 + 2 * x) * rng_normal(rng));
}

TEST_EACH(a_quantile_covers_its_fraction_of_new_rows_at_both_ends, 3)
{
    double quantile = 0.1 + 0.4 * _i, below[2] = {0}, rows[2] = {0};
    Model *model = fit_rounds(generated_table("x,y", 4000, 1, spreading_row), 50,
                              test_format(FAST ",'loss':'quantile','quantile':%g", quantile));
    const Table *fresh = generated_table("x,y", 6000, 2, spreading_row);
    const double *values = predicted_values(model, fresh);
    for (size_t row = 0; row < fresh->rows; row++) {
        bool is_high = column_numbers(fresh, "x")[row] > 0.5;
        below[is_high] += column_numbers(fresh, "y")[row] < values[row];
        rows[is_high]++;
    }
    assert_near(below[0] / rows[0], quantile, 0.04);
    assert_near(below[1] / rows[1], quantile, 0.04);
}

static void skewed_row(GString *csv, size_t row, Rng *rng)
{
    double amount = -log(1 - rng_uniform(rng)) * pow(30, (double)(row % 3));
    g_string_append_printf(csv, "%zu,%.6g", row % 3, 0.001 + amount);
}

static void count_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu,%zu", row % 3, rng_below(rng, 2 + 40 * (row % 3)));
}

TEST_EACH(poisson_and_gamma_reach_the_mean_of_each_group, 2)
{
    const Table *table = generated_table("x,y", 900, 1, _i ? skewed_row : count_row);
    Model *model = fit_rounds(table, 200, _i ? FAST ",'loss':'gamma'" : FAST ",'loss':'poisson'");
    const double *values = predicted_values(model, table);
    double means[3] = {0};
    for (size_t row = 0; row < table->rows; row++)
        means[row % 3] += column_numbers(table, "y")[row] / 300;
    for (size_t group = 0; group < 3; group++)
        assert_near(values[group] / means[group], 1, 1e-3);
}

/* y = 10 x, but for one row in 25. */
static void outlier_row(GString *csv, size_t row, Rng *rng)
{
    double x = rng_uniform(rng);
    g_string_append_printf(csv, "%.4f,%.4f", x, row % 25 ? 10 * x + 0.1 * rng_normal(rng) : 1e6);
}

TEST_EACH(the_absolute_error_ignores_outliers, 3)
{
    static const char *const params[] = {
        "'early_stopping':false,'max_iter':200",
        "'early_stopping':false,'max_iter':200,'monotonic_cst':{'x':1}",
        "'early_stopping':true",
    };
    const Table *table = generated_table("x,y", 2000, 1, outlier_row);
    Model *model = fit(table, test_format("{'algorithm':'gradient_boosting','target':'y',"
                                          "'validation':'none','params':{'loss':'absolute_error',"
                                          "'min_samples_leaf':30,%s}}",
                                          params[_i]));
    const double *values = predicted_values(model, table);
    double error = 0;
    for (size_t row = 0; row < table->rows; row++)
        error += fabs(values[row] - 10 * column_numbers(table, "x")[row]) / 2000;
    assert_near(error, 0, 0.1);
}

static void rare_class_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "%zu,%s", row % 2, row / 2 % (row % 2 ? 4 : 10) ? "no" : "yes");
}

/* The odds of "yes" are 1 to 9 where x is 0, 1 to 3 where it is 1, and 7 to 33 in all. */
TEST_EACH(class_weights_multiply_the_odds, 3)
{
    static const char *const weights[] = {"null", "{'yes':3}", "'balanced'"};
    const double factors[] = {1, 3, 33.0 / 7};
    const Table *table = generated_table("x,y", 400, 1, rare_class_row);
    const double *values = predicted_values(
        fit_rounds(table, 100, test_format(FAST ",'class_weight':%s", weights[_i])), table);
    assert_near(values[1] / values[0], factors[_i] / 9, 1e-3);
    assert_near(values[3] / values[2], factors[_i] / 3, 1e-3);
}

TEST_EACH(the_unit_of_the_target_does_not_matter, 2)
{
    enum { ROWS = 200 };
    double x[ROWS], y[ROWS], scaled[ROWS], unit = _i ? 0x1p200 : 0x1p-200;
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        x[row] = rng_normal(&rng);
        y[row] = x[row] + rng_normal(&rng);
        scaled[row] = unit * y[row];
    }
    const Table *table = table_from_matrix(x, ROWS, 1, y);
    const double *expected = predicted_values(fit_rounds(table, 20, ""), table);
    const double *actual =
        predicted_values(fit_rounds(table_from_matrix(x, ROWS, 1, scaled), 20, ""), table);
    for (size_t row = 0; row < ROWS; row++)
        assert_near(actual[row] / unit, expected[row], 0);
}
