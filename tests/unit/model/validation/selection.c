/* The default validation, on tables whose rows are not independent. */
#include "support/fitting.h"
#include "support/samples.h"

#define FOREST "'algorithm':'random_forest','params':{'n_estimators':30}"
#define LINEAR "'algorithm':'linear_regression'"

static const cJSON *trained(const char *csv, const char *request)
{
    return document_of(fit(table_from(csv), test_format("{'target':'y',%s}", request)));
}

static const char *rows_of(const char *csv)
{
    return strchr(csv, '\n');
}

static void discrete_noise_row(GString *csv, size_t row, Rng *rng)
{
    for (int c = 0; c < 6; c++)
        g_string_append_printf(csv, "%zu,", rng_below(rng, 4));
    g_string_append_printf(csv, "%zu", row % 2);
}

static void lone_noise_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.5f,%zu", rng_normal(rng), row % 2);
}

static const struct {
    const char *header;
    void (*row)(GString *csv, size_t row, Rng *rng);
    const char *request;
} copied[] = {
    {"a,b,y", noise_row, FOREST},
    {"a,b,y", noise_row, FOREST ",'validation':{'folds':10}"},
    {"a,b,y", noise_row, FOREST ",'validation':{'holdout':0.5}"},
    {"a,b,c,d,e,f,y", discrete_noise_row, FOREST},
    {"a,y", lone_noise_row, FOREST},
};

TEST_EACH(copies_stay_in_one_fold, G_N_ELEMENTS(copied))
{
    enum { TABLES = 8 };
    double auc = 0;
    for (uint64_t seed = 0; seed < TABLES; seed++) {
        const char *once = generated_csv(copied[_i].header, 150, seed, copied[_i].row);
        const cJSON *model =
            trained(test_format("%s%s%s", once, rows_of(once), rows_of(once)), copied[_i].request);
        assert_contains(string_at(model, "metrics.validation.description"), "copies");
        auc += number_at(model, "metrics.validation.auc") / TABLES;
    }
    assert_near(auc, 0.5, 0.06);
}

/* The same 150 rows three times, with a column that tells the loads apart. */
static const char *loaded_thrice(uint64_t seed, const char *column, const char *const *values,
                                 bool discrete)
{
    GString *csv = g_string_new(column);
    g_string_append(csv, discrete ? ",a,b,c,d,e,f,y" : ",a,b,y");
    for (size_t load = 0; load < 3; load++) {
        Rng rng = rng_stream(seed, 0);
        for (size_t row = 0; row < 150; row++) {
            g_string_append_printf(csv, "\n%s,", values[load]);
            (discrete ? discrete_noise_row : noise_row)(csv, row, &rng);
        }
    }
    return test_keep(g_string_free(csv, false), g_free);
}

TEST_EACH(copies_may_differ_in_how_they_were_loaded, 4)
{
    const char *const times[] = {"2024-01-01 03:00", "2024-01-01 03:05", "2024-01-01 03:10"};
    const char *const sources[] = {"first", "retry", "manual"};
    const char *csv = loaded_thrice(1, "loaded", _i % 2 ? times : sources, _i / 2);
    assert_near(number_at(trained(csv, FOREST), "metrics.validation.auc"), 0.5, 0.15);
}

static void two_flags_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    bool a = rng_below(rng, 2), b = rng_below(rng, 2), y = (a != b) == (rng_uniform(rng) < 0.8);
    g_string_append_printf(csv, "%s,%s,%d", a ? "yes" : "no", b ? "yes" : "no", y);
}

static void town_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    size_t town = rng_below(rng, 80);
    g_string_append_printf(csv, "t%zu,%d", town, (town % 2 == 1) == (rng_uniform(rng) < 0.8));
}

TEST_EACH(rows_that_are_equal_by_chance_are_shuffled, 2)
{
    const cJSON *model = trained(_i == 0 ? generated_csv("a,b,y", 800, 1, two_flags_row)
                                         : generated_csv("town,y", 800, 1, town_row),
                                 FOREST);
    ck_assert_str_eq(string_at(model, "metrics.validation.method"), "folds");
    ck_assert_ptr_null(strstr(string_at(model, "metrics.validation.description"), "copies"));
    assert_near(number_at(model, "metrics.validation.accuracy"), 0.8, 0.05);
}

/* Row r belongs to customer r mod 100, whose traits and label all its rows share. */
static void visit(GString *csv, const char *prefix, size_t row, Rng *rng)
{
    Rng customer = rng_stream(7, row % 100);
    double a = rng_normal(&customer), b = rng_normal(&customer);
    g_string_append_printf(csv, "%s%zu,%.5f,%.5f,%s", prefix, row % 100, a + 0.01 * rng_normal(rng),
                           b + 0.01 * rng_normal(rng), rng_below(&customer, 2) ? "yes" : "no");
}

static void numbered_visit_row(GString *csv, size_t row, Rng *rng)
{
    visit(csv, "", row, rng);
}

static void named_visit_row(GString *csv, size_t row, Rng *rng)
{
    visit(csv, "C", row, rng);
}

static const struct {
    const char *column;
    void (*row)(GString *csv, size_t row, Rng *rng);
    const char *request;
} identified[] = {
    {"customer_id", numbered_visit_row, ""},
    {"customer_id", named_visit_row, ""},
    {"customer_id", numbered_visit_row, ",'exclude':'customer_id'"},
    {"CustomerID", named_visit_row, ",'features':'a,b'"},
    {"patient", numbered_visit_row, ""},
    {"who", numbered_visit_row, ""},
    {"who", named_visit_row, ""},
    {"who", named_visit_row, ",'validation':{'group':'who'}"},
    {"who", named_visit_row, ",'validation':{'group':'WHO','folds':3}"},
};

TEST_EACH(an_identifier_is_no_feature_and_its_rows_stay_together, G_N_ELEMENTS(identified))
{
    const char *column = identified[_i].column;
    const cJSON *model =
        trained(generated_csv(test_format("%s,a,b,y", column), 600, 1, identified[_i].row),
                test_format(FOREST "%s", identified[_i].request));
    ck_assert_uint_eq(length_at(model, "features"), 2);
    ck_assert_str_eq(string_at(model, "metrics.validation.method"), "group");
    ck_assert_str_eq(string_at(model, "metrics.validation.group"), column);
    assert_near(number_at(model, "metrics.validation.auc"), 0.5, 0.13);
    ck_assert_ptr_nonnull(warning_in(model, "no_better_than_baseline"));
}

/* Each customer buys from several sellers, so the two identifiers together chain all the rows. */
static void purchase_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu,", rng_below(rng, 120));
    numbered_visit_row(csv, row, rng);
}

TEST(of_two_crossed_identifiers_the_more_telling_groups_the_rows)
{
    const cJSON *model =
        trained(generated_csv("seller_id,customer_id,a,b,y", 600, 1, purchase_row), FOREST);
    ck_assert_str_eq(string_at(model, "metrics.validation.group"), "customer_id");
    assert_near(number_at(model, "metrics.validation.folds"), 5, 0);
}

static void sale(GString *csv, size_t store, Rng *rng)
{
    Rng of_store = rng_stream(3, store);
    double x = rng_normal(rng);
    g_string_append_printf(csv, "%zu,%.4f,%.4f", store, x,
                           4 * rng_normal(&of_store) + 2 * x + rng_normal(rng));
}

static void known_store_row(GString *csv, size_t row, Rng *rng)
{
    sale(csv, row % 20, rng);
}

static void new_store_row(GString *csv, size_t row, Rng *rng)
{
    sale(csv, 100 + row, rng);
}

static double coverage_of(const Model *model, const char *csv)
{
    const Table *table = table_from(csv);
    g_autoptr(Table) rows = NULL;
    g_auto(Prediction) prediction = {0};
    Error err;
    assert_ok(table_conform(table, model_schema(model), (Names){0}, &rows, &err));
    assert_ok(model_predict(model, rows, &prediction, NULL, &err) &&
              prediction_apply_coverage(model, &prediction, 0.9, &err));
    double covered = 0;
    for (size_t row = 0; row < table->rows; row++) {
        double y = table->columns[2].numbers[row];
        covered += prediction.regions[2 * row] <= y && y <= prediction.regions[2 * row + 1];
    }
    return covered / (double)table->rows;
}

TEST(a_store_is_a_category_with_a_score_and_intervals_for_new_ones)
{
    const char *header = "store_id,x,y";
    const Model *model = reloaded(fit(table_from(generated_csv(header, 4000, 1, known_store_row)),
                                      "{'target':'y'," LINEAR "}"));
    const cJSON *document = document_of(model);
    ck_assert_str_eq(string_at(document, "features.0.type"), "category");
    ck_assert_double_gt(number_at(document, "metrics.validation.r2"), 0.9);
    ck_assert_str_eq(string_at(document, "metrics.new_groups.group"), "store_id");
    ck_assert_double_lt(number_at(document, "metrics.new_groups.r2"), 0.35);
    assert_near(number_at(document, "score.new_groups"),
                number_at(document, "metrics.new_groups.r2"), 0);
    assert_contains(warning_in(document, "worse_on_new_groups"), "store_id");

    assert_near(coverage_of(model, generated_csv(header, 3000, 2, known_store_row)), 0.9, 0.02);
    assert_near(coverage_of(model, generated_csv(header, 3000, 2, new_store_row)), 0.9, 0.08);
}

/* Twelve samples of each mouse, and no column to say so. */
static void sample_row(GString *csv, size_t row, Rng *rng)
{
    Rng mouse = rng_stream(5, row / 12);
    for (int c = 0; c < 3; c++)
        g_string_append_printf(csv, "%.5f,", rng_normal(&mouse) + 0.02 * rng_normal(rng));
    g_string_append(csv, row < 420 ? "control" : "treated");
}

TEST(neighbours_that_are_alike_get_a_second_score)
{
    const cJSON *model = trained(generated_csv("a,b,c,y", 840, 1, sample_row), FOREST);
    ck_assert_double_gt(number_at(model, "metrics.validation.auc"), 0.95);
    ck_assert_str_eq(string_at(model, "metrics.new_groups.method"), "contiguous");
    assert_near(number_at(model, "metrics.new_groups.auc"), 0.5, 0.15);
}

static void sorted_by_class_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.5f,%s", rng_normal(rng) + 2 * (row < 200),
                           row < 200 ? "a" : "b");
}

static void sorted_by_target_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.5f,%zu.5", (double)row + 20 * rng_normal(rng), row);
}

static void sorted_by_feature_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%zu.5,%.5f", row, (double)row + 20 * rng_normal(rng));
}

static void (*const sorted_rows[])(GString *csv, size_t row, Rng *rng) = {
    sorted_by_class_row, sorted_by_target_row, sorted_by_feature_row};

TEST_EACH(a_table_that_is_only_sorted_gets_one_score, G_N_ELEMENTS(sorted_rows))
{
    const cJSON *model = trained(generated_csv("x,y", 400, 1, sorted_rows[_i]), FOREST);
    ck_assert_ptr_null(json_find(model, "metrics.new_groups"));
    assert_contains(string_at(model, "metrics.validation.description"),
                    "5 shuffled folds, because");
}

static const char *const date_formats[] = {"%Y-%m-%d", "%Y%m%d", "%s000", "%j"};

/* The level walks at random, and `x` adds to it. */
static const char *series(const char *format, double step, double effect)
{
    GString *csv = g_string_new("day,x,y");
    Rng rng = rng_stream(1, 0);
    double level = 0;
    for (int day = 0; day < 365; day++) {
        g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(1640995200 + 86400 * (gint64)day);
        g_autofree char *spelt = g_date_time_format(date, format);
        double x = rng_normal(&rng);
        level += step * rng_normal(&rng);
        g_string_append_printf(csv, "\n%s,%.4f,%.4f", spelt + strspn(spelt, "0"), x,
                               level + effect * x + 0.3 * rng_normal(&rng));
    }
    return test_keep(g_string_free(csv, false), g_free);
}

TEST_EACH(a_random_walk_is_validated_by_time, G_N_ELEMENTS(date_formats))
{
    const cJSON *model = trained(series(date_formats[_i], 1, 0), FOREST);
    ck_assert_str_eq(string_at(model, "metrics.validation.method"), "time");
    ck_assert_str_eq(string_at(model, "metrics.validation.time"), "day");
    assert_contains(string_at(model, "metrics.validation.description"), "see the future");
    ck_assert_double_lt(number_at(model, "score.value"), 0);
}

TEST(a_search_on_a_series_chooses_by_time)
{
    const cJSON *model = trained(series(date_formats[0], 1, 0), "'algorithm':'auto'");
    ck_assert_str_eq(string_at(model, "metrics.validation.method"), "time");
    ck_assert_double_lt(number_at(model, "leaderboard.0.score"), 0);
}

TEST(dates_that_do_not_matter_leave_the_rows_shuffled)
{
    const cJSON *model = trained(series(date_formats[0], 0, 1), FOREST);
    ck_assert_str_eq(string_at(model, "metrics.validation.method"), "folds");
    assert_contains(string_at(model, "metrics.validation.description"), "not clearly worse");
    ck_assert_str_eq(printed_at(model, "warnings"), "[]");
}

static void constant_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "1,%d", row < 7);
}

TEST_EACH(a_constant_feature_has_an_auc_of_a_half, 3)
{
    const char *const algorithms[] = {"logistic_regression", "random_forest", "auto"};
    const cJSON *model = trained(generated_csv("x,y", 300, 1, constant_row),
                                 test_format("'algorithm':'%s'", algorithms[_i]));
    assert_near(number_at(model, "metrics.validation.auc"), 0.5, 0);
}

static const struct {
    const char *validation, *message;
} refusals[] = {
    {"{'group':'nobody'}", "no column \"nobody\""},
    {"{'group':'y'}", "the target cannot be the group"},
    {"{'group':'a','time':'b'}", "just one of"},
};

TEST_EACH(an_unusable_group_is_refused, G_N_ELEMENTS(refusals))
{
    Model *model;
    Error err;
    ck_assert(
        !try_fit(table_from(generated_csv("a,b,y", 40, 1, circle_row)),
                 test_format("{'target':'y'," FOREST ",'validation':%s}", refusals[_i].validation),
                 (Progress){0}, &model, &err));
    assert_contains(err.message, refusals[_i].message);
}
