#include "fitd/math/rng.h"
#include "support/fitting.h"

static const char *const HOURS = "x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n";
static const char *const THREE = "x,y\n1,a\n2,a\n3,b\n4,a\n5,b\n6,c\n7,b\n8,c\n9,c\n";

static const char *request(bool scale, const char *params)
{
    return test_format("{'algorithm':'logistic_regression','target':'y','task':'classification',"
                       "'validation':'none','scale':%s,'params':{%s}}",
                       scale ? "true" : "false", params);
}

static Model *fitted(const char *csv, const char *params)
{
    return fit(table_from(csv), request(false, params));
}

static double detail(const Model *model, const char *path)
{
    return number_at(json_at(document_of(model), "details"), path);
}

static bool converged(const Model *model)
{
    return cJSON_IsTrue(json_at(document_of(model), "details.converged"));
}

static const double *probabilities(const Model *model, const char *csv)
{
    return predict(model, table_from(csv))->outputs.values;
}

static void assert_refused(const char *csv, const char *params, const char *words)
{
    Error err;
    Model *model;
    assert_fails(try_fit(table_from(csv), request(false, params), (Progress){0}, &model, &err),
                 ERR_INVALID, words);
}

typedef struct {
    size_t rows, columns, classes;
    bool scale, no_intercept;
    double C; /* 0 for no penalty */
    const char *params;
} Case;

typedef struct {
    double *x, *y;
} LabelledRows;

/* Correlated columns of unlike sizes and centres, and labels that they partly explain. */
static LabelledRows sample_for(const Case *c)
{
    Rng rng = rng_stream(c->rows, c->columns);
    LabelledRows sample = {test_keep(g_new(double, c->rows * c->columns), g_free),
                           test_keep(g_new(double, c->rows), g_free)};
    for (size_t row = 0; row < c->rows; row++) {
        size_t label = row % c->classes;
        double value = 0;
        for (size_t j = 0; j < c->columns; j++) {
            value = 0.8 * value + rng_normal(&rng) + 0.5 * sin((double)(label * (j + 1)));
            sample.x[row * c->columns + j] = (value + 3) * pow(4, (double)(j % 4) - 2);
        }
        sample.y[row] = (double)label;
    }
    return sample;
}

static double deviation_of(const Case *c, LabelledRows sample, size_t column)
{
    double sum = 0, squares = 0;
    for (size_t row = 0; row < c->rows; row++) {
        sum += sample.x[row * c->columns + column];
        squares += pow(sample.x[row * c->columns + column], 2);
    }
    return sqrt(squares / (double)c->rows - pow(sum / (double)c->rows, 2));
}

/* The objective is convex, so a gradient of zero shows the minimum. */
static void assert_stationary(const Case *c, LabelledRows sample, const cJSON *details,
                              const double *predicted, size_t k)
{
    const char *key = c->classes > 2 ? test_format(".%zu", k) : "";
    double *gradient = test_keep(g_new0(double, c->columns + 1), g_free);
    for (size_t row = 0; row < c->rows; row++) {
        double error = predicted[row * c->classes + k] - (sample.y[row] == (double)k);
        for (size_t j = 0; j < c->columns; j++)
            gradient[j] += error * sample.x[row * c->columns + j];
        gradient[c->columns] += error;
    }
    for (size_t j = 0; j < c->columns; j++) {
        double weight = number_at(details, test_format("coefficients%s.x%zu", key, j));
        double deviation = deviation_of(c, sample, j), unit = c->scale ? deviation : 1;
        double penalty_gradient = c->C > 0 ? weight * unit * unit / c->C : 0;
        assert_near((gradient[j] + penalty_gradient) / (double)c->rows, 0,
                    1e-6 * fmax(deviation, 1));
    }
    if (c->no_intercept)
        assert_near(number_at(details, test_format("intercept%s", key)), 0, 0);
    else
        assert_near(gradient[c->columns] / (double)c->rows, 0, 1e-7);
}

static const Case cases[] = {
    {200, 5, 2, .C = 1},
    {200, 5, 2, .scale = true, .C = 0.01, .params = "'C':0.01"},
    {200, 5, 2, .params = "'C':null"},
    {200, 5, 2, .scale = true, .no_intercept = true, .C = 1, .params = "'fit_intercept':false"},
    {200, 5, 2, .C = 1, .params = "'init':{'intercept':900,'coefficients':[1e6,0,0,0,-1e6]}"},
    {200, 3, 2, .scale = true, .C = 1, .params = "'solver':'gd','max_iter':9000"},
    {70000, 2, 2, .C = 1},
    {40, 2100, 2, .scale = true, .C = 1},
    {300, 6, 3, .C = 1},
    {300, 6, 4, .params = "'C':null"},
    {300, 6, 3, .no_intercept = true, .C = 1, .params = "'fit_intercept':false"},
    {300, 3, 3, .scale = true, .C = 1, .params = "'solver':'gd','max_iter':9000"},
    {600, 40, 12, .scale = true, .C = 100, .params = "'C':100"},
    {900, 8, 150, .scale = true, .C = 1},
};

TEST_EACH(reaches_the_minimum_of_the_objective, G_N_ELEMENTS(cases))
{
    const Case *c = &cases[_i];
    LabelledRows sample = sample_for(c);
    const Table *table = table_from_matrix(sample.x, c->rows, c->columns, sample.y);
    const Model *model = fit(table, request(c->scale, c->params ? c->params : ""));
    ck_assert(converged(model));
    const cJSON *details = json_at(document_of(model), "details");
    const double *predicted = predict(model, table)->outputs.values;
    for (size_t k = c->classes == 2; k < c->classes; k++)
        assert_stationary(c, sample, details, predicted, k);
}

TEST(coefficients_are_in_the_columns_own_units)
{
    const Model *model = fit(table_from(HOURS), request(true, ""));
    double score = detail(model, "intercept") + 10 * detail(model, "coefficients.x");
    assert_near(probabilities(model, "x\n10\n")[1], 1 / (1 + exp(-score)), 1e-14);
}

TEST(unpenalised_levels_get_their_observed_frequencies)
{
    const Model *model =
        fitted("c,y\nred,0\nred,1\nred,1\nred,1\ntan,0\ntan,0\ntan,1\n", "'C':null");
    ck_assert(converged(model));
    const double *p = probabilities(model, "c\nred\ntan\n");
    assert_near(p[1], 3.0 / 4, 1e-7);
    assert_near(p[3], 1.0 / 3, 1e-7);
}

TEST_EACH(scaling_makes_the_size_of_a_column_irrelevant, 2)
{
    const char *e = _i ? "e300" : "e-300";
    const char *csv =
        test_format("x,y\n1%s,0\n2%s,0\n3%s,1\n4%s,0\n5%s,1\n6%s,1\n", e, e, e, e, e, e);
    assert_near(probabilities(fit(table_from(csv), request(true, "")), csv)[1],
                probabilities(fit(table_from(HOURS), request(true, "")), HOURS)[1], 1e-7);

    /* Unscaled, the penalty is nothing to a huge column and everything to a tiny one. */
    double expected = _i ? probabilities(fitted(HOURS, "'C':null"), HOURS)[1] : 0.5;
    assert_near(probabilities(fitted(csv, ""), csv)[1], expected, 1e-7);
}

TEST_EACH(a_far_outlier_does_not_hide_the_other_rows, 6)
{
    static const double outliers[] = {1e6, 999999999, 1e15};
    const char *params = _i % 2 ? "'C':null" : "";
    const Model *model = fitted(test_format("%s%g,1\n", HOURS, outliers[_i / 2]), params);
    ck_assert(converged(model));
    assert_near(detail(model, "coefficients.x"), detail(fitted(HOURS, params), "coefficients.x"),
                1e-6);
}

TEST(extreme_values_in_both_classes_converge)
{
    const Model *model =
        fitted(test_format("%s1e15,0\n1e15,1\n1e15,1\n2,0\n3,0\n4,1\n5,1\n", HOURS), "");
    ck_assert(converged(model));
    const double *p = probabilities(model, "x\n3\n1e15\n");
    assert_near(p[1], 1.0 / 2, 1e-6);
    assert_near(p[3], 2.0 / 3, 1e-6);
}

TEST(a_class_weight_counts_like_repeated_rows)
{
    const Model *weighted = fitted(HOURS, "'class_weight':{'1':2}");
    const Model *repeated = fitted(test_format("%s3,1\n5,1\n6,1\n", HOURS), "");
    assert_near(detail(weighted, "intercept"), detail(repeated, "intercept"), 1e-6);
    assert_near(detail(weighted, "coefficients.x"), detail(repeated, "coefficients.x"), 1e-6);
}

TEST(a_class_without_weight_is_as_good_as_absent)
{
    const Model *model = fitted(THREE, "'class_weight':{'b':0}");
    assert_contains(warning_in(document_of(model), "empty_class"), "\"b\"");
    const double *three = probabilities(model, "x\n5\n");
    const double *two = probabilities(fitted("x,y\n1,a\n2,a\n4,a\n6,c\n8,c\n9,c\n", ""), "x\n5\n");
    assert_near(three[1], 0, 0);
    assert_near(three[2], two[1], 1e-6);

    assert_near(probabilities(fitted(THREE, "'class_weight':{'a':0,'c':0}"), THREE)[1], 1, 0);
    assert_near(probabilities(fitted(HOURS, "'class_weight':{'0':0}"), HOURS)[1], 1, 0);
    const double *four =
        probabilities(fitted(test_format("%s2,d\n", THREE), "'class_weight':{'d':0}"), "x\n5\n");
    assert_near(four[1], probabilities(fitted(THREE, ""), "x\n5\n")[1], 1e-6);
}

TEST(class_weights_that_make_no_sense_are_refused)
{
    assert_refused(HOURS, "'class_weight':{'1':-1}", "the weight -1");
    assert_refused(HOURS, "'class_weight':{'1':1e16}", "the weight 1e+16");
    assert_refused(HOURS, "'class_weight':{'0':0,'1':0}", "every row the weight 0");
    assert_refused(HOURS, "'class_weight':{'1':1e-16}", "from 1e-15 to 1e+15");
}

static const char *const separable[] = {
    "x,y\n1,0\n2,0\n3,1\n4,1\n",
    "x,y\n1,0\n2,0\n2,1\n3,1\n",
    "x,y\nred,0\nred,1\nred,1\ntan,0\n",
    "x,y\n1,a\n2,a\n6,b\n7,c\n8,b\n9,c\n",
};

TEST_EACH(separable_rows_without_a_penalty_give_a_finite_fit_and_a_warning, G_N_ELEMENTS(separable))
{
    const Model *model = fitted(separable[_i], "'C':null");
    assert_contains(warning_in(document_of(model), "separable"), "give C a value");
    ck_assert(!converged(model));
    ck_assert_double_lt(detail(model, "iterations"), 100);
    assert_near(probabilities(model, _i == 2 ? "x\ntan\n" : "x\n1\n")[0], 1, 1e-9);
    ck_assert(converged(fitted(separable[_i], "")));
}

TEST(init_is_read_by_name_or_by_position_and_by_class)
{
    const Model *model = fitted(THREE, "'max_iter':0,'init':{'intercept':[1,2,3],"
                                       "'coefficients':{'a':[0.1],'c':{'x':-0.3}}}");
    ck_assert_str_eq(printed_at(document_of(model), "details.intercept"), "{'a':1,'b':2,'c':3}");
    ck_assert_str_eq(printed_at(document_of(model), "details.coefficients"),
                     "{'a':{'x':0.1},'b':{'x':0},'c':{'x':-0.3}}");
    assert_near(probabilities(model, "x\n10\n")[2], 1 / (1 + 2 * exp(2)), 1e-15);
}

TEST(an_init_for_every_class_serves_when_one_has_no_weight)
{
    const char *weights = "'class_weight':{'b':0},'solver':'gd','max_iter':1";
    const char *init = "'init':{'intercept':[1,50,-2],'coefficients':[[-0.5],[7],[0.25]]}";
    const Model *three = fitted(THREE, test_format("%s,%s", weights, init));
    const Model *two = fitted("x,y\n1,a\n2,a\n4,a\n6,c\n8,c\n9,c\n",
                              "'solver':'gd','max_iter':1,"
                              "'init':{'intercept':-3,'coefficients':[0.75]}");
    assert_near(probabilities(three, "x\n5\n")[2], probabilities(two, "x\n5\n")[1], 1e-14);
}

TEST(a_models_details_restart_it_at_the_minimum)
{
    const cJSON *first = document_of(fit(table_from(THREE), request(true, "'tol':1e-11")));
    const char *init = test_format("'init':{'intercept':%s,'coefficients':%s}",
                                   printed_at(first, "details.intercept"),
                                   printed_at(first, "details.coefficients"));
    const Model *second = fit(table_from(THREE), request(true, init));
    ck_assert(converged(second));
    assert_near(detail(second, "iterations"), 0, 0);
}

TEST(an_init_that_does_not_fit_the_table_is_refused)
{
    assert_refused(HOURS, "'init':{'coefficients':[1,2]}", "init.coefficients");
    assert_refused(HOURS, "'fit_intercept':false,'init':{'intercept':1}", "fit_intercept");
    assert_refused(HOURS, "'init':{'coefficients':[1e308]}", "too large");
}

TEST(an_even_chance_goes_to_the_first_class)
{
    const Model *model = fitted(HOURS, "'max_iter':0,'init':{'coefficients':[1]}");
    const uint32_t *labels = predict(model, table_from("x\n0\n1e-30\n1e-9\n"))->outputs.labels;
    ck_assert(labels[0] == 0 && labels[1] == 0 && labels[2] == 1);
}

TEST(huge_scores_give_certainty_and_not_nan)
{
    const Model *model = fitted(THREE, "'max_iter':0,'init':{'coefficients':[[-9],[0],[9]]}");
    const double *p = probabilities(model, "x\n1e308\n-1e308\n");
    ck_assert(p[0] == 0 && p[2] == 1 && p[3] == 1 && p[5] == 0);
}

TEST(scores_that_overflow_beyond_comparing_are_refused)
{
    const Model *model = fitted(THREE, "'max_iter':0,'init':{'coefficients':[[0],[5],[9]]}");
    assert_unpredictable(model, "x\n1e308\n", "too large");
    assert_near(probabilities(model, "x\n-1e308\n")[0], 1, 0);
    model = fitted("a,b,y\n1,2,0\n2,1,1\n", "'max_iter':0,'init':{'coefficients':[1e200,1]}");
    assert_near(probabilities(model, "a,b\n1e200,1\n")[1], 1, 0);
}

TEST(one_stochastic_pass_updates_after_each_row)
{
    /* Both rows push the weight the same way, so their order does not matter. */
    const Model *model = fitted("x,y\n-2,0\n2,1\n", "'solver':'sgd','C':null,'learning_rate':0.5,"
                                                    "'max_iter':1,'fit_intercept':false");
    assert_near(detail(model, "coefficients.x"), 0.5 + 1 / (1 + exp(1)), 1e-15);
}

TEST(a_batch_of_every_row_is_plain_descent)
{
    assert_near(detail(fitted(HOURS, "'solver':'sgd','batch_size':99,'max_iter':7"), "intercept"),
                detail(fitted(HOURS, "'solver':'gd','max_iter':7"), "intercept"), 0);
}

TEST(what_went_wrong_or_unused_is_reported)
{
    const Model *model = fitted(HOURS, "'solver':'gd','C':null,'learning_rate':50,'max_iter':20");
    assert_contains(warning_in(document_of(model), "diverged"), "learning_rate");
    assert_refused(HOURS, "'solver':'gd','learning_rate':1e4", "lower learning_rate");
    assert_refused("x,y\n1e200,0\n-1e200,1\n", "'solver':'gd'", "rescale");
    assert_refused(HOURS, "'solver':'sgd','learning_rate':1e200", "lower learning_rate");

    model = fitted(HOURS, "'max_iter':1,'batch_size':2");
    ck_assert(!converged(model));
    assert_contains(warning_in(document_of(model), "not_converged"), "max_iter");
    assert_contains(warning_in(document_of(model), "unused_parameter"), "batch_size");
}
