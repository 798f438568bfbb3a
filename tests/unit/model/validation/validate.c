#include "fitd/math/rng.h"
#include "model/validation/selection.h"
#include "support/fitting.h"

/* `rows` rows whose first `rare` are of class b; `day` has each value twice, in falling order. */
static const Table *dated_table(size_t rows, size_t rare)
{
    g_autoptr(GString) csv = g_string_new("day,y\n");
    for (size_t row = 0; row < rows; row++)
        g_string_append_printf(csv, "%zu,%c\n", (rows - row) / 2, row < rare ? 'b' : 'a');
    return table_from(csv->str);
}

static Splits splits_for(const Table *table, const char *validation, Warnings *warnings)
{
    Arena *arena = test_keep(g_new0(Arena, 1), g_free);
    test_keep(arena, (GDestroyNotify)arena_clear);
    g_autoptr(Recipe) recipe = NULL;
    g_auto(Examples) examples = {0};
    Splits splits = {0};
    Error err;
    const char *request =
        test_format("{'algorithm':'logistic_regression','target':'y','validation':%s}", validation);
    assert_ok(recipe_parse(test_json(request), &recipe, &err));
    assert_ok(examples_of(recipe, table, (LiveTarget){0}, &examples, NULL, &err));
    assert_ok(first_splits(recipe, &examples, NULL, arena, &splits, warnings, &err));
    return splits;
}

static bool split_scores(const Splits *splits, size_t split, size_t row)
{
    return scoring_split(splits, row) == split;
}

static size_t scored_among(const Splits *splits, size_t split, size_t first_rows)
{
    size_t count = 0;
    for (size_t row = 0; row < first_rows; row++)
        count += split_scores(splits, split, row);
    return count;
}

TEST(folds_and_holdouts_are_stratified)
{
    Splits folds = splits_for(dated_table(100, 10), "'auto'", NULL);
    ck_assert_uint_eq(folds.count, 5);
    for (size_t fold = 0; fold < 5; fold++)
        ck_assert(scored_among(&folds, fold, 10) == 2 && scored_among(&folds, fold, 100) == 20);

    Splits holdout = splits_for(dated_table(10005, 10), "'auto'", NULL);
    ck_assert_int_eq(holdout.method, SPLIT_HOLDOUT);
    ck_assert(scored_among(&holdout, 0, 10) == 2 && scored_among(&holdout, 0, 10005) == 2001);
}

TEST(validation_by_time_trains_only_on_the_past)
{
    const Table *table = dated_table(61, 30);
    Splits splits = splits_for(table, "{'time':'day'}", NULL);
    ck_assert_uint_eq(splits.count, 5);
    for (size_t split = 0; split < splits.count; split++) {
        double last_trained = -1, first_scored = INFINITY;
        for (size_t row = 0; row < table->rows; row++) {
            double day = table->columns[0].numbers[row];
            last_trained =
                split_trains(&splits, split, row) ? fmax(last_trained, day) : last_trained;
            first_scored =
                split_scores(&splits, split, row) ? fmin(first_scored, day) : first_scored;
        }
        assert_near(first_scored, last_trained + 1, 0);
    }
}

/* The rows of each of three years, and how many are scored. */
static const size_t years[][4] = {
    {4000, 4000, 4000, 4000}, {6000, 5000, 3, 5003}, {5, 5, 30, 30}, {0, 0, 30, 0}};

TEST_EACH(validation_by_whole_years_scores_the_last, G_N_ELEMENTS(years))
{
    g_autoptr(GString) csv = g_string_new("year,y\n,a\n");
    for (size_t year = 0; year < 3; year++)
        for (size_t i = 0; i < years[_i][year]; i++)
            g_string_append_printf(csv, "%zu,%c\n", 2020 + year, i % 2 ? 'a' : 'b');
    const Table *table = table_from(csv->str);
    g_auto(Warnings) warnings = {0};
    Splits splits = splits_for(table, "{'time':'year'}", &warnings);
    ck_assert_uint_eq(scored_among(&splits, 0, table->rows), years[_i][3]);
    ck_assert_str_eq(warnings.items[0].code, "missing_time");
    ck_assert(!split_trains(&splits, 0, 0) && !split_scores(&splits, 0, 0));
    if (years[_i][3] == 0)
        assert_contains(warnings.items[1].message, "no row is later");
}

TEST(too_few_rows_give_fewer_folds_or_none)
{
    g_auto(Warnings) few = {0}, single = {0}, tiny = {0};
    ck_assert_uint_eq(splits_for(dated_table(40, 3), "'auto'", &few).count, 3);
    ck_assert_str_eq(few.items[0].code, "fewer_folds");
    ck_assert_uint_eq(splits_for(dated_table(40, 1), "'auto'", &single).count, 0);
    ck_assert_str_eq(single.items[0].code, "small_class");
    ck_assert_str_eq(single.items[1].code, "not_validated");
    ck_assert_uint_eq(splits_for(dated_table(5, 2), "'auto'", &tiny).count, 0);
    ck_assert_str_eq(tiny.items[0].code, "not_validated");
}

TEST(noise_scores_well_in_training_but_not_in_validation)
{
    enum { ROWS = 60, COLUMNS = 40 };
    double x[ROWS * COLUMNS], y[ROWS];
    Rng rng = rng_stream(1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(x); i++)
        x[i] = rng_normal(&rng);
    for (size_t row = 0; row < ROWS; row++)
        y[row] = rng_normal(&rng);
    const cJSON *metrics =
        json_at(document_of(fit(table_from_matrix(x, ROWS, COLUMNS, y),
                                "{'algorithm':'linear_regression','target':'y'}")),
                "metrics");
    ck_assert_double_gt(number_at(metrics, "training.r2"), 0.5);
    ck_assert_double_lt(number_at(metrics, "validation.r2"), number_at(metrics, "baseline.r2"));
    assert_near(number_at(metrics, "validation.rows"), ROWS, 0);
}

static const cJSON *scored(LabelledPredictions predictions)
{
    g_auto(Writer) out = {0};
    Error err;
    write_object(&out, NULL);
    Scores scores;
    assert_ok(scores_of(&predictions, true, &scores, &err) &&
              metrics_write(&predictions, scores, &out, &err));
    write_end(&out);
    assert_ok(writer_finish(&out, &err));
    return test_json(out.buffer.bytes);
}

TEST(classification_metrics_match_their_definitions)
{
    const uint32_t truth[] = {0, 0, 0, 1, 1};
    uint32_t labels[] = {0, 0, 1, 1, 0};
    double probabilities[] = {0.9, 0.1, 0.6, 0.4, 0.3, 0.7, 0.2, 0.8, 0.6, 0.4};
    Classes classes = {.names = {PARAM_WORDS("no", "yes"), 2}};
    const cJSON *metrics = scored((LabelledPredictions){
        5, &classes, truth, NULL, {labels, probabilities}, VALUES_PROBABILITIES, .outputs = 2});
    assert_near(number_at(metrics, "accuracy"), 0.6, 1e-15);
    assert_near(number_at(metrics, "balanced_accuracy"), (2.0 / 3 + 0.5) / 2, 1e-15);
    assert_near(number_at(metrics, "f1_macro"), (2.0 / 3 + 0.5) / 2, 1e-15);
    assert_near(number_at(metrics, "log_loss"), -log(0.9 * 0.6 * 0.3 * 0.8 * 0.4) / 5, 1e-15);
    assert_near(number_at(metrics, "auc"), 4.5 / 6, 1e-15); /* one pair ties, and one is lost */
    ck_assert_str_eq(printed_at(metrics, "confusion"), "[[2,1],[1,1]]");
    ck_assert_str_eq(printed_at(metrics, "per_class.yes"),
                     "{'precision':0.5,'recall':0.5,'f1':0.5,'support':2}");
}

TEST(regression_metrics_match_their_definitions)
{
    const double truth[] = {1, 2, 3, 6};
    double predicted[] = {2, 2, 3, 3};
    const cJSON *metrics = scored((LabelledPredictions){
        .rows = 4, .targets = truth, .predicted.values = predicted, .outputs = 1});
    assert_near(number_at(metrics, "r2"), 1 - 10.0 / 14, 1e-15);
    assert_near(number_at(metrics, "rmse"), sqrt(2.5), 1e-15);
    assert_near(number_at(metrics, "mae"), 1, 1e-15);
}
