/* How validation chooses the number of rounds. */
#include "fixtures.h"
#include "support/samples.h"

static Model *fit_stopping(const Table *table, const char *more)
{
    return fit(table, test_format("{'algorithm':'gradient_boosting','target':'y'%s}", more));
}

static double rounds_of(const Model *model)
{
    return number_at(document_of(model), "details.n_iter");
}

#define NOT_VALIDATED ",'validation':'none'"

TEST_EACH(on_noise_it_stops_at_once, 2)
{
    const Table *table = generated_table("a,b,y", 2500, 1, noise_row);
    ck_assert_double_le(rounds_of(fit_stopping(table, _i ? NOT_VALIDATED : "")), 8);
}

/* Each of 150 customers has ten rows with nearly the same traits, and a target of pure noise. */
static void customer_row(GString *csv, size_t row, Rng *rng)
{
    Rng customer = rng_stream(7, row % 150);
    g_string_append_printf(csv, "C%zu", row % 150);
    for (int column = 0; column < 4; column++) {
        double trait = rng_normal(&customer);
        g_string_append_printf(csv, ",%.5f", trait + 0.01 * rng_normal(rng));
    }
}

/* The target wanders, so a row's neighbours in time tell it, and earlier rows hardly do. */
static void wandering_row(GString *csv, size_t row, Rng *rng)
{
    g_autoptr(GDateTime) day = g_date_time_new_from_unix_utc((int64_t)row * 86400);
    g_autofree char *date = g_date_time_format(day, "%F");
    Rng stretch = rng_stream(7, row / 25);
    double noise = rng_normal(rng);
    g_string_append_printf(csv, "%s,%.4f,%.4f", date, noise,
                           rng_normal(&stretch) + 0.1 * rng_normal(rng));
}

/* The table without its first column. */
static const Table *without_first_column(const char *csv)
{
    g_autoptr(GRegex) first = g_regex_new("^[^,\\n]*,", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(first, csv, -1, 0, "", 0, NULL);
    return table_from(rest);
}

TEST_EACH(it_does_not_go_on_to_learn_groups_by_heart, 3)
{
    static const char *const validations[] = {"", NOT_VALIDATED,
                                              ",'validation':{'group':'customer_id'}"};
    const char *csv = generated_csv("customer_id,a,b,c,y", 1500, 1, customer_row);
    ck_assert_double_le(rounds_of(fit_stopping(table_from(csv), validations[_i])), 15);
    if (_i == 0)
        ck_assert_double_gt(rounds_of(fit_stopping(without_first_column(csv), NOT_VALIDATED)), 100);
}

TEST_EACH(it_does_not_go_on_to_learn_a_series_by_heart, 3)
{
    static const char *const validations[] = {"", NOT_VALIDATED, ",'validation':{'time':'day'}"};
    const Table *table = generated_table("day,a,y", 1500, 1, wandering_row);
    ck_assert_double_le(rounds_of(fit_stopping(table, validations[_i])), 40);
    if (_i == 0)
        ck_assert_double_gt(rounds_of(fit_stopping(table, ",'validation':{'folds':3}")), 100);
}

static void noisy_wave_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double x = rng_normal(rng), other = rng_normal(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%.4f", x, other, sin(2 * x) + 0.5 * rng_normal(rng));
}

TEST(the_learning_curve_shows_why_it_stopped)
{
    Model *model = fit_stopping(generated_table("a,b,y", 600, 1, noisy_wave_row), "");
    const cJSON *curve = json_at(plots_of(model), "learning_curve");
    ck_assert_str_eq(string_at(curve, "loss"), "squared_error");
    size_t best = 0, length = 0;
    double lowest = INFINITY, previous = INFINITY;
    for (const cJSON *loss = json_at(curve, "validation")->child; loss; loss = loss->next) {
        length++;
        best = number_at(loss, "") < lowest ? length : best;
        lowest = fmin(lowest, number_at(loss, ""));
    }
    ck_assert(best > 20 && length > best + 20);
    assert_near(sqrt(lowest), number_at(document_of(model), "metrics.validation.rmse"), 1e-9);
    ck_assert_uint_eq((size_t)rounds_of(model), best + best / 10);
    ck_assert_uint_eq(length_at(curve, "training"), best + best / 10);
    for (const cJSON *loss = json_at(curve, "training")->child; loss; loss = loss->next) {
        ck_assert_double_lt(number_at(loss, ""), previous);
        previous = number_at(loss, "");
    }
}

/* Held-out rows are placed by their bins in the fit, and by the stored trees in the score. */
TEST_EACH(the_held_out_loss_is_that_of_the_scored_model, 2)
{
    Model *model = fit_stopping(
        every_type_table(500, 3, 1),
        test_format(",'validation':{'folds':3},'params':{'max_iter':10,'grow_policy':'%s'}",
                    _i ? "symmetric" : "best_first"));
    assert_near(rounds_of(model), 10, 0);
    assert_near(number_at(plots_of(model), "learning_curve.validation.9"),
                number_at(document_of(model), "metrics.validation.log_loss"), 1e-9);
}

TEST(without_early_stopping_it_runs_every_round)
{
    Model *model = fit_stopping(generated_table("a,b,y", 300, 1, noise_row),
                                ",'params':{'early_stopping':false,'max_iter':70}");
    assert_near(rounds_of(model), 70, 0);
    ck_assert_ptr_null(json_find(plots_of(model), "learning_curve.validation"));
}

TEST(without_validation_it_reports_no_score)
{
    const cJSON *model =
        document_of(fit_stopping(generated_table("a,b,y", 300, 1, noisy_wave_row), NOT_VALIDATED));
    const cJSON *validation = json_find(model, "metrics.validation");
    ck_assert(!validation || cJSON_IsNull(validation));
    ck_assert_double_gt(number_at(model, "details.n_iter"), 20);
}
