/* A whole weight equals that many copies of a row, and 0 equals its absence. */
#include "subject.h"

enum { ROWS = 240 };

static bool takes_weights(Subject subject)
{
    return algorithm_takes_weights(subject.algorithm);
}

static bool refuses_weights(Subject subject)
{
    return !takes_weights(subject);
}

typedef double (*WeightOfRow)(size_t row);

/* The weights differ with the class and with whether `noise` is missing. */
static double whole_weight(size_t row)
{
    return (double)((row * 7 / 3 + row / 11) % 4 + (row % 3 == 0) + (row % 10 == 3));
}

static double zero_or_one(size_t row)
{
    return row % 5 != 1 && row % 3 != 2; /* no row of the third class is left */
}

/* The sample, with the weights in a column "w". */
static const Table *weighted_sample(WeightOfRow weight, double scale)
{
    g_auto(GStrv) lines = g_strsplit(sample_csv(ROWS, 1), "\n", -1);
    g_autoptr(GString) csv = g_string_new(test_format("w,%s\n", lines[0]));
    for (size_t row = 0; row < ROWS; row++)
        g_string_append_printf(csv, "%.17g,%s\n", scale * weight(row), lines[1 + row]);
    return table_from(csv->str);
}

static const Table *repeated_sample(WeightOfRow weight)
{
    g_auto(GStrv) lines = g_strsplit(sample_csv(ROWS, 1), "\n", -1);
    g_autoptr(GString) csv = g_string_new(test_format("%s\n", lines[0]));
    for (size_t row = 0; row < ROWS; row++)
        for (size_t copy = 0; copy < (size_t)weight(row); copy++)
            g_string_append_printf(csv, "%s\n", lines[1 + row]);
    return table_from(csv->str);
}

/* Settings in which a fit draws nothing at random from the rows, and converges closely. */
static const char *const exact_params[][2] = {
    {"linear_regression", "'alpha':2"},
    {"logistic_regression", "'tol':1e-10,'class_weight':'balanced'"},
    {"svm", "'tol':1e-9"},
    {"decision_tree", "'min_samples_leaf':7,'min_samples_split':0.05"},
    {"random_forest", "'n_estimators':5,'bootstrap':false,'min_samples_leaf':4,'max_bins':16"},
    {"gradient_boosting", "'max_iter':20,'early_stopping':false,'subsample':1,'max_bins':16"},
    {"blend", "'members':[{'algorithm':'gradient_boosting','rounds':20},{'algorithm':'decision_"
              "tree','params':{'max_depth':2}}]"},
    {"kmeans", "'n_clusters':4"},
    {"kmeans", "'n_clusters':4,'metric':'manhattan'"},
    {"kmeans", "'max_clusters':4,'metric':'cosine'"},
    {"linear_regression", ""},
    {"naive_bayes", ""},
    {"naive_bayes", "'distribution':'bernoulli'"},
    {"decision_tree", "'split':'multiway','min_samples_leaf':12"},
    {"svm", "'tol':1e-9,'kernel':'linear'"},
};

/* Asserts that two documents have the same form, and nearly the same numbers. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the documents. */
static void assert_alike(const cJSON *actual, const cJSON *expected, const char *path,
                         double tolerance)
{
    /* These count the solver's steps and the rows that it kept. */
    if (g_str_has_suffix(path, ".iterations") || g_str_has_suffix(path, ".n_support"))
        return;
    bool alike = cJSON_GetArraySize(actual) == cJSON_GetArraySize(expected);
    if (document_is_number(expected))
        alike = fabs(document_number(actual) - document_number(expected)) <=
                tolerance * (1 + fabs(document_number(expected)));
    else if (!expected->child)
        alike = cJSON_Compare(actual, expected, true);
    if (!alike)
        ck_abort_msg("%s is %.300s, not %.300s", path, printed_at(actual, ""),
                     printed_at(expected, ""));
    for (const cJSON *a = actual->child, *b = expected->child; a && b; a = a->next, b = b->next)
        assert_alike(a, b, b->string ? test_format("%s.%s", path, b->string) : path, tolerance);
}

static void assert_equals_copies(Subject subject, const char *params)
{
    const double tolerance = 1e-6;
    const char *more = test_format(",'validation':'none','params':{%s}", params);
    g_printerr("with %s\n", params);
    Model *copies = fit(repeated_sample(whole_weight), subject_request(subject, more));
    Model *weighted = reloaded(fit(weighted_sample(whole_weight, 1),
                                   subject_request(subject, test_format("%s,'weight':'w'", more))));
    const Table *unseen = sample_table(100, 2);
    const double *actual = predict(weighted, unseen)->outputs.values;
    const double *expected = predict(copies, unseen)->outputs.values;
    for (size_t i = 0; i < unseen->rows * model_estimator(copies)->outputs; i++)
        assert_near(actual[i], expected[i], tolerance * (1 + fabs(expected[i])));
    for (const char *const *path = PARAM_WORDS("details", "metrics"); *path; path++)
        assert_alike(json_at(document_of(weighted), *path), json_at(document_of(copies), *path),
                     *path, tolerance);
}

/* An algorithm that exact_params does not list is tested with its defaults. */
TEST_EACH_SUBJECT(a_whole_weight_equals_copies, takes_weights)
{
    bool listed = false;
    for (size_t i = 0; i < G_N_ELEMENTS(exact_params); i++) {
        if (g_str_equal(exact_params[i][0], subject.algorithm->name)) {
            assert_equals_copies(subject, exact_params[i][1]);
            listed = true;
        }
    }
    if (!listed)
        assert_equals_copies(subject, "");
}

TEST_EACH_SUBJECT(a_weight_of_zero_equals_absence_to_the_bit, takes_weights)
{
    const Table *unseen = sample_table(100, 2);
    Model *absent =
        fit(repeated_sample(zero_or_one), subject_request(subject, ",'validation':{'folds':2}"));
    Model *weighted = fit(weighted_sample(zero_or_one, 1),
                          subject_request(subject, ",'validation':{'folds':2},'weight':'w'"));
    ck_assert(g_str_equal(behaviour_of(weighted, unseen), behaviour_of(absent, unseen)));
}

static double fractional_weight(size_t row)
{
    return pow(0.9, (double)(row * 37 % 101));
}

TEST_EACH_SUBJECT(weights_of_any_scale_give_one_model_on_any_threads, takes_weights)
{
    const Table *unseen = sample_table(20, 2);
    const char *request = subject_request(subject, ",'validation':{'holdout':0.3},'weight':'w'");
    for (const double *scale = (const double[]){1e-15, 1, 1e15, 0}; *scale > 0; scale++) {
        const Table *table = weighted_sample(fractional_weight, *scale);
        test_use_threads(1);
        Model *model = fit(table, request);
        const double *values = predict(model, unseen)->outputs.values;
        for (size_t i = 0; i < unseen->rows * model_estimator(model)->outputs; i++)
            ck_assert(isfinite(values[i]));
        test_use_threads(3);
        ck_assert(
            g_str_equal(behaviour_of(fit(table, request), unseen), behaviour_of(model, unseen)));
    }
}

TEST_EACH_SUBJECT(other_algorithms_refuse_weights, refuses_weights)
{
    Training *training;
    Error err;
    assert_fails(try_plan(weighted_sample(whole_weight, 1),
                          subject_request(subject, ",'weight':'w'"), &training, &err),
                 ERR_INVALID, "takes no row weights");
}
