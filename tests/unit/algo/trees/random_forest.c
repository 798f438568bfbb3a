#include "fitd/math/rng.h"
#include "support/fitting.h"

enum { COLUMNS = 9, ROWS = 600 };

/* The target follows x0 and, less, x1. */
static const Table *sample(bool classify, double noise, uint64_t seed)
{
    double x[ROWS][COLUMNS], y[ROWS];
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t j = 0; j < COLUMNS; j++)
            x[row][j] = rng_normal(&rng);
        double value = 2 * x[row][0] + x[row][1] + noise * rng_normal(&rng);
        y[row] = classify ? value > 0 : value;
    }
    return table_from_matrix(x[0], ROWS, COLUMNS, y);
}

static Model *fit_forest(const Table *table, const char *params)
{
    return fit(table, test_format("{'algorithm':'random_forest','target':'y','validation':'none',"
                                  "'params':{%s}}",
                                  params));
}

static const char *rules_of(const Model *model, size_t index)
{
    return string_at(ask(model, "tree", test_format("{'format':'text','index':%zu}", index)),
                     "text");
}

TEST_EACH(the_out_of_bag_score_agrees_with_validation, 2)
{
    const cJSON *document =
        document_of(fit(sample(_i, 1.5, 1),
                        "{'algorithm':'random_forest','target':'y','params':{'n_estimators':40}}"));
    double score = number_at(document, "details.oob_score");
    assert_near(score,
                number_at(document, _i ? "metrics.validation.accuracy" : "metrics.validation.r2"),
                0.03);
    ck_assert_double_lt(
        score, number_at(document, _i ? "metrics.training.accuracy" : "metrics.training.r2") - 0.1);

    const cJSON *importances = json_at(document, "details.importances");
    double sum = 0;
    for (size_t j = 0; j < COLUMNS; j++) {
        double importance = number_at(importances, test_format("x%zu", j));
        ck_assert(j == 0 || importance < number_at(importances, j == 1 ? "x0" : "x1"));
        sum += importance;
    }
    assert_near(sum, 1, 1e-12);
}

TEST_EACH(rows_that_no_tree_left_out_are_not_scored, 2)
{
    const cJSON *document =
        document_of(fit_forest(sample(_i, 0, 2), "'n_estimators':1,'max_features':null"));
    assert_near(number_at(document, "details.oob_score"), 0.93, 0.05);
}

TEST_EACH(without_randomness_a_forest_is_a_tree, 2)
{
    const Table *table = sample(_i, 1, 3);
    Model *forest = fit_forest(table, "'n_estimators':3,'bootstrap':false,'max_features':null,"
                                      "'max_bins':null,'max_depth':2");
    Model *tree = fit(table, "{'algorithm':'decision_tree','target':'y','params':{'max_depth':2}}");
    ck_assert_str_eq(rules_of(forest, 2), rules_of(tree, 0));
    ck_assert(cJSON_IsNull(json_at(document_of(forest), "details.oob_score")));
    const double *mean = predict(forest, table)->outputs.values,
                 *one = predict(tree, table)->outputs.values;
    for (size_t i = 0; i < ROWS * model_estimator(tree)->outputs; i++)
        assert_near(mean[i], one[i], 1e-14);
}

static const char *last_tree(const Table *table, const char *max_features)
{
    return rules_of(
        fit_forest(table,
                   test_format("'n_estimators':2,'max_depth':4,'max_features':%s", max_features)),
        1);
}

TEST(max_features_has_several_spellings)
{
    const Table *classes = sample(true, 1, 4), *numbers = sample(false, 1, 4);
    const char *const threes[] = {"'auto'", "'sqrt'", "'log2'", "0.4"};
    const char *const alls[] = {"'auto'", "null", "1.0", "50"};
    for (size_t i = 0; i < G_N_ELEMENTS(threes); i++) {
        ck_assert_str_eq(last_tree(classes, threes[i]), last_tree(classes, "3"));
        ck_assert_str_eq(last_tree(numbers, alls[i]), last_tree(numbers, "9"));
    }
    ck_assert_str_ne(last_tree(numbers, "1"), last_tree(numbers, "9"));
}

TEST(a_node_draws_on_until_a_feature_can_split_it)
{
    Model *model = fit_forest(table_from("a,b,c,d,y\n1,1,1,1,A\n1,1,1,2,B\n"),
                              "'n_estimators':20,'max_features':1,'bootstrap':false");
    assert_near(number_at(document_of(model), "details.leaves"), 40, 0);
}

TEST(bins_hold_about_equal_rows_and_a_common_value_has_its_own)
{
    double x[100], y[100];
    for (size_t row = 0; row < 100; row++)
        y[row] = x[row] = row >= 10 && row < 60 ? 30 : (double)row;
    Model *model = fit_forest(table_from_matrix(x, 100, 1, y),
                              "'n_estimators':1,'bootstrap':false,'max_bins':4");
    ck_assert_str_eq(rules_of(model, 0), "x0 <= 45\n"
                                         "|  x0 <= 19.5: 4.5 (weight 10)\n"
                                         "|  x0 > 19.5: 30 (weight 50)\n"
                                         "x0 > 45\n"
                                         "|  x0 <= 79.5: 69.5 (weight 20)\n"
                                         "|  x0 > 79.5: 89.5 (weight 20)\n");
}

TEST(the_mean_of_huge_leaves_does_not_overflow)
{
    const Table *table = table_from("x,y\n1,1.7e308\n2,-1.7e308\n3,0.5\n");
    const double *values = predict(fit_forest(table, "'bootstrap':false"), table)->outputs.values;
    assert_near(values[0], 1.7e308, 1e295);
    assert_near(values[2], 0.5, 0);
}
