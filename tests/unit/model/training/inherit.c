#include "support/fitting.h"
#include "support/samples.h"

/* `percent` of the rows are of the first class, which has the larger x. */
static const Table *two_classes(const char *first, const char *second, size_t percent)
{
    g_autoptr(GString) csv = g_string_new("x,y\n");
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < 300; row++) {
        bool is_first = row % 100 < percent;
        g_string_append_printf(csv, "%.4f,%s\n", 1.5 * is_first + rng_normal(&rng),
                               is_first ? first : second);
    }
    return table_from(csv->str);
}

#define LOGISTIC "'algorithm':'logistic_regression','target':'y'"

static const struct {
    const char *first, *second;
    size_t percent;
    const char *request, *positive;
} positives[] = {
    {"fraud", "legit", 10, "", "'fraud'"},
    {"fraud", "legit", 90, "", "'legit'"},
    {"a", "b", 50, "", "'b'"},
    {"Yes", "No", 90, "", "'Yes'"},
    {"TRUE", "FALSE", 90, "", "'TRUE'"},
    {"1", "0", 90, "", "1"},
    {"1", "-1", 90, "", "1"},
    {"fraud", "legit", 10, ",'positive':'Legit'", "'legit'"},
    {"1", "0", 10, ",'positive':0", "0"},
};

TEST_EACH(the_positive_class_is_a_yes_or_else_the_rarer, G_N_ELEMENTS(positives))
{
    const Model *model =
        fit(two_classes(positives[_i].first, positives[_i].second, positives[_i].percent),
            test_format("{" LOGISTIC "%s}", positives[_i].request));
    ck_assert_str_eq(printed_at(document_of(reloaded(model)), "positive"), positives[_i].positive);
}

static size_t frauds_flagged(const Model *model, const Table *table, double threshold)
{
    g_auto(Prediction) prediction = {0};
    Error err;
    assert_ok(model_predict(model, table, &prediction, NULL, &err) &&
              prediction_apply_options(model, &prediction, (PredictOptions){NAN, threshold}, &err));
    size_t flagged = 0;
    for (size_t row = 0; row < table->rows; row++)
        flagged += prediction.outputs.labels[row] == 0;
    return flagged;
}

TEST_EACH(a_lower_threshold_flags_more_of_the_positive_class, 2)
{
    const Table *table = two_classes("fraud", "legit", 20);
    const Model *model =
        fit(table, _i == 0 ? "{" LOGISTIC "}"
                           : "{'algorithm':'svm','target':'y','params':{'kernel':'linear'}}");
    double middle = _i == 0 ? 0.5 : 0;
    size_t usual = frauds_flagged(model, table, NAN);
    ck_assert_uint_eq(frauds_flagged(model, table, middle), usual);
    ck_assert_uint_gt(frauds_flagged(model, table, middle - 0.4), usual);

    const cJSON *plots = plots_of(model);
    ck_assert_str_eq(string_at(plots, "roc.0.class"), "fraud");
    ck_assert_double_gt(number_at(plots, "roc.0.auc"), 0.8);
    ck_assert_str_eq(string_at(plots, "effects.0.class"), "fraud");
    ck_assert_double_gt(number_at(plots, "effects.0.features.0.effect"), 0);
    ck_assert_str_eq(string_at(explained(model, table, NULL), "explanations.0.class"), "fraud");
}

TEST(the_live_versions_positive_class_is_kept)
{
    Comparison comparison;
    const Model *live = fit(two_classes("fraud", "legit", 40), "{" LOGISTIC "}");
    const Model *next =
        retrain(live, two_classes("Fraud", "Legit", 60), "{" LOGISTIC "}", &comparison);
    ck_assert_str_eq(string_at(document_of(next), "positive"), "Fraud");
}

TEST(a_positive_that_is_no_class_is_refused)
{
    Model *model;
    Error err;
    const Table *table = two_classes("fraud", "legit", 10);
    assert_fails(try_fit(table, "{" LOGISTIC ",'positive':'theft'}", (Progress){0}, &model, &err),
                 ERR_INVALID, "choose among fraud, legit");
    assert_fails(try_fit(table, "{'algorithm':'svm','target':'x','positive':'1'}", (Progress){0},
                         &model, &err),
                 ERR_INVALID, "two classes");
}

static void blob_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double blob = (double)rng_below(rng, 6);
    g_string_append_printf(csv, "%.4f,", 10 * cos(blob) + rng_normal(rng));
    g_string_append_printf(csv, "%.4f", 10 * sin(blob) + rng_normal(rng));
}

TEST(retrained_clusters_keep_their_numbers)
{
    const char *request = "{'algorithm':'kmeans','params':{'n_clusters':6}}";
    const Model *live = fit(table_from(generated_csv("a,b", 600, 0, blob_row)), request);
    for (uint64_t seed = 1; seed <= 10; seed++) {
        Comparison comparison;
        const Table *table = table_from(generated_csv("a,b", 600, seed, blob_row));
        const uint32_t *before = predict(live, table)->outputs.labels;
        const uint32_t *after =
            predict(retrain(live, table, request, &comparison), table)->outputs.labels;
        size_t kept = 0;
        for (size_t row = 0; row < table->rows; row++)
            kept += before[row] == after[row];
        ck_assert_uint_ge(kept, 597);
    }
}
