#include "fitd/math/rng.h"
#include "support/fitting.h"
#include "support/mixed_features.h"

static const char *request(const char *params)
{
    return test_format("{'algorithm':'naive_bayes','task':'classification','target':'y',"
                       "'validation':'none','params':{%s}}",
                       params);
}

static Model *fit_bayes(const Table *table, const char *params)
{
    return fit(table, request(params));
}

static const double *probabilities(const Model *model, const char *rows)
{
    return predict(model, table_from(rows))->outputs.values;
}

enum { ROWS = 5000, COLUMNS = 3 };

typedef struct {
    double *x, *y;
} Sample;

/* Multiples of 1/64, so that an offset is added exactly. A tenth of the last column is missing. */
static Sample sample(size_t classes)
{
    Sample data = {test_doubles((size_t)ROWS * COLUMNS), test_doubles(ROWS)};
    Rng rng = rng_stream(classes, 0);
    for (size_t r = 0; r < ROWS; r++) {
        double k = data.y[r] = (double)rng_below(&rng, classes);
        for (size_t j = 0; j < COLUMNS; j++)
            data.x[r * COLUMNS + j] =
                round(64 * (sin(k + (double)j) + (1.5 + cos(k)) * rng_normal(&rng))) / 64;
        if (rng_below(&rng, 10) == 0)
            data.x[r * COLUMNS + COLUMNS - 1] = NAN;
    }
    return data;
}

typedef struct {
    double mean, variance;
} Normal;

/* Of one class, or of all rows for a negative one. */
static Normal normal_of(Sample data, size_t j, double k)
{
    double *values = test_doubles(ROWS), mean = 0, variance = 0;
    size_t count = 0;
    for (size_t r = 0; r < ROWS; r++)
        if ((k < 0 || data.y[r] == k) && !isnan(data.x[r * COLUMNS + j]))
            values[count++] = data.x[r * COLUMNS + j];
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(values[i] - mean, 2) / (double)count;
    return (Normal){mean, variance};
}

static const size_t class_counts[] = {2, 5, 41};

TEST_EACH(gaussian_probabilities_follow_from_the_definition, G_N_ELEMENTS(class_counts))
{
    size_t classes = class_counts[_i];
    Sample data = sample(classes);
    const Table *table = table_from_matrix(data.x, ROWS, COLUMNS, data.y);
    Model *model = fit_bayes(table, "'var_smoothing':0.01");
    const cJSON *likelihoods = json_at(document_of(model), "details.likelihoods");

    double *joint = test_doubles(ROWS * classes), *totals = test_doubles(ROWS);
    for (size_t k = 0; k < classes; k++) {
        double rows = 0;
        for (size_t r = 0; r < ROWS; r++)
            rows += data.y[r] == (double)k;
        for (size_t r = 0; r < ROWS; r++)
            joint[r * classes + k] = rows;
        for (size_t j = 0; j < COLUMNS; j++) {
            Normal own = normal_of(data, j, (double)k);
            double std = sqrt(own.variance + 0.01 * normal_of(data, j, -1).variance);
            assert_near(number_at(likelihoods, test_format("x%zu.%zu.mean", j, k)), own.mean,
                        1e-12);
            assert_near(number_at(likelihoods, test_format("x%zu.%zu.std", j, k)), std, 1e-12);
            for (size_t r = 0; r < ROWS; r++) {
                double z = (data.x[r * COLUMNS + j] - own.mean) / std;
                joint[r * classes + k] *= isnan(z) ? 1 : exp(-z * z / 2) / std;
            }
        }
    }
    const double *actual = predict(model, table)->outputs.values;
    for (size_t i = 0; i < ROWS * classes; i++)
        totals[i / classes] += joint[i];
    for (size_t i = 0; i < ROWS * classes; i++)
        assert_near(actual[i], joint[i] / totals[i / classes], 1e-11);
}

static const struct {
    double factor, offset;
} changes_of_unit[] = {{1e-300, 0}, {1e307, 0}, {-3e-7, 0}, {1, 1.7e12}};

TEST_EACH(a_columns_unit_and_origin_change_no_probability, G_N_ELEMENTS(changes_of_unit))
{
    enum { CLASSES = 3 };
    Sample data = sample(CLASSES);
    const Table *table = table_from_matrix(data.x, ROWS, COLUMNS, data.y);
    const double *expected = predict(fit_bayes(table, ""), table)->outputs.values;
    for (size_t r = 0; r < ROWS; r++)
        data.x[r * COLUMNS] =
            data.x[r * COLUMNS] * changes_of_unit[_i].factor + changes_of_unit[_i].offset;
    table = table_from_matrix(data.x, ROWS, COLUMNS, data.y);
    const double *actual = predict(fit_bayes(table, ""), table)->outputs.values;
    for (size_t i = 0; i < (size_t)ROWS * CLASSES; i++)
        assert_near(actual[i], expected[i], 1e-11);
}

TEST(a_far_value_goes_to_the_nearer_or_the_wider_class)
{
    const char *far = "x\n1e20\n1.7e308\n-1e20\n-1.7e308\n";
    const double *equal =
        probabilities(fit_bayes(table_from("x,y\n1,A\n3,A\n7,B\n9,B\n"), ""), far);
    const double *wider =
        probabilities(fit_bayes(table_from("x,y\n0,A\n4,A\n7,B\n9,B\n"), ""), far);
    for (size_t row = 0; row < 4; row++) {
        assert_near(equal[2 * row + 1], row < 2, 0);
        assert_near(wider[2 * row], 1, 0);
    }
}

/* In both columns A has the mean 2 and B 8, with equal variances, so the larger value decides. */
TEST(far_values_in_several_columns_are_weighed_against_each_other)
{
    Model *model = fit_bayes(table_from("a,b,y\n1,1,A\n3,3,A\n7,7,B\n9,9,B\n"), "");
    const char *far = "a,b\n1e9,-1e8\n1e8,-1e9\n-1e200,2e200\n-1.7e308,1.6e308\n";
    const double *actual = probabilities(model, far);
    for (size_t row = 0; row < 4; row++)
        assert_near(actual[2 * row + 1], row % 2 == 0, 0);

    const cJSON *reply = explained(model, table_from("a,b\n1e20,-1e19\n"), "B");
    assert_near(number_at(reply, "explanations.0.contributions.a"), 6e20, 1e13);
    assert_near(number_at(reply, "explanations.0.contributions.b"), -6e19, 1e12);
}

TEST(a_far_value_does_not_drown_the_columns_that_tell_the_best_classes_apart)
{
    const char *csv = "a,b,y\n0,1,A\n8,3,A\n0,2,B\n8,4,B\n3,1,C\n5,4,C\n";
    Model *model = fit_bayes(table_from(csv), "'var_smoothing':1e-30");
    const double *actual = probabilities(model, "a,b\n1e300,2.1\n");
    assert_near(actual[0], 1 / (1 + exp(-0.4)), 1e-14);
    assert_near(actual[2], 0, 0);
}

TEST(far_out_the_rounding_of_equal_variances_does_not_decide)
{
    Model *model = fit_bayes(table_from("x,y\n0.1,A\n0.3,A\n0.7,B\n0.9,B\n"), "");
    const double *actual = probabilities(model, "x\n-1e30\n1e30\n");
    ck_assert(actual[0] == 1 && actual[3] == 1);
}

TEST(counts_that_cannot_be_used_are_named)
{
    const char *params = "'distribution':'multinomial'";
    Model *model = fit_bayes(table_from("a,y\n9,A\n1,B\n"), params);
    assert_contains(warning_in(document_of(model), "single_count"), "distribution=gaussian");
    Error err;
    assert_fails(try_fit(table_from("a,b,y\n1,1e200,A\n1,9,B\n"), request(params), (Progress){0},
                         &model, &err),
                 ERR_INVALID, "\"b\" has the value 1e+200");
}

TEST(huge_counts_keep_their_proportions)
{
    Model *model = fit_bayes(table_from("a,b,y\n9,1,A\n1,9,B\n"), "'distribution':'multinomial'");
    const double *actual = probabilities(model, "a,b\n1e200,1e150\n1e150,1e200\n");
    ck_assert(actual[0] == 1 && actual[3] == 1);
    assert_unpredictable(model, "a,b\n1.7e308,1.6e308\n", "too large");
}

TEST(a_class_with_no_value_in_a_column_takes_the_whole_columns)
{
    Model *model = fit_bayes(table_from("x,y\n1,A\n3,A\n,B\n,B\n"), "");
    assert_near(probabilities(model, "x\n2.5\n")[0], 0.5, 1e-15);
}

TEST(the_factors_of_a_mixed_table_multiply)
{
    Model *model = fit_bayes(table_from("x,colour,title,body,y\n"
                                        "1,red,a b c,p p q,A\n3,red,a a b,p q r,A\n"
                                        "2,blue,c c c,r r r,B\n6,red,b c d,q r r,B\n"),
                             "'var_smoothing':1e-30");
    double a = exp(-0.5) / 1 * (3.0 / 4) * pow(4.0 / 10, 2) * (2.0 / 9);
    double b = exp(-0.125) / 2 * (2.0 / 4) * pow(1.0 / 10, 2) * (6.0 / 9);
    const double *actual = probabilities(model, "x,colour,title,body\n3,red,a new a,r\n,,new,\n");
    assert_near(actual[0], a / (a + b), 1e-14);
    assert_near(actual[2], 0.5, 0);
    const cJSON *likelihoods = json_at(document_of(model), "details.likelihoods");
    assert_near(number_at(likelihoods, "colour.A.red"), 3.0 / 4, 1e-15);
    assert_near(number_at(likelihoods, "body.B.r"), 6.0 / 9, 1e-15);
}

TEST(bernoulli_counts_a_no_but_not_a_gap)
{
    const Table *table = table_from("a,b,y\n5,0,A\n2,0,A\n1,,A\n0,7,B\n");
    Model *model = fit_bayes(table, "'distribution':'bernoulli','binarize':1");
    const double *actual = probabilities(model, "a,b\n9,1\n,3\n");
    double a = 3 * (3.0 / 5) * (3.0 / 4), b = (1.0 / 3) * (1.0 / 3);
    assert_near(actual[0], a / (a + b), 1e-15);
    assert_near(actual[2], 0.75 / (0.75 + 2.0 / 3), 1e-15);
    assert_near(number_at(document_of(model), "details.likelihoods.a.A"), 3.0 / 5, 1e-15);
}

TEST(a_date_is_not_a_count)
{
    const char *params = "'distribution':'multinomial'";
    Model *model = fit_bayes(table_from("a,b,on,y\n3,1,1960-01-04,A\n0,2,1960-01-11,B\n"), params);
    double a = pow(4.0 / 6, 2), b = pow(1.0 / 4, 2);
    assert_near(probabilities(model, "a,b,on\n2,,2024-01-01\n")[0], a / (a + b), 1e-15);
    ck_assert_uint_eq(length_at(document_of(model), "details.likelihoods"), 2);
}

TEST(without_smoothing_a_zero_rules_a_class_out_unless_all_have_one)
{
    const Table *table = table_from("p,q,y\nu,k,A\nu,k,A\nw,k,A\nv,m,B\nw,m,B\n");
    const double *actual = probabilities(fit_bayes(table, "'alpha':0"), "p,q\nw,k\nu,m\n");
    assert_near(actual[0], 1, 0);
    assert_near(actual[1], 0, 0);
    assert_near(actual[2], probabilities(fit_bayes(table, "'alpha':1e-13"), "p,q\nu,m\n")[0],
                1e-10);
}

TEST_EACH(a_class_may_have_no_rows_in_a_fold, 3)
{
    static const char *const distributions[] = {"gaussian", "multinomial", "bernoulli"};
    const Table *table = table_from("t,a,b,c,y\n1,9,0,u,A\n2,0,9,v,B\n3,8,0,u,A\n4,0,8,v,B\n"
                                    "5,9,0,u,A\n6,0,9,v,B\n7,8,0,u,A\n8,0,8,v,B\n9,9,0,u,A\n"
                                    "10,4,4,w,C\n");
    Model *model = fit(table, test_format("{'algorithm':'naive_bayes','target':'y','exclude':['t'],"
                                          "'validation':{'time':'t'},"
                                          "'params':{'alpha':0,'distribution':'%s'}}",
                                          distributions[_i]));
    assert_near(number_at(document_of(model), "metrics.validation.accuracy"), 0.8, 1e-15);
    ck_assert_double_gt(number_at(document_of(model), "metrics.validation.log_loss"), 0);
}

TEST(a_large_vocabulary_shows_its_most_informative_words)
{
    g_autoptr(GString) csv = g_string_new("text,y\n");
    for (int row = 0; row < 2000; row++)
        g_string_append_printf(csv, "the the %s w%d,%s\n", row % 2 ? "prize" : "lunch", row,
                               row % 2 ? "spam" : "ham");
    const cJSON *details = json_at(document_of(fit_bayes(table_from(csv->str), "")), "details");
    assert_near(number_at(details, "vocabulary"), 2003, 0);
    const cJSON *spam = json_at(details, "likelihoods.text.spam");
    ck_assert_uint_eq(length_at(spam, ""), 25);
    assert_near(number_at(spam, "prize"), 1001.0 / 6003, 1e-15);
    ck_assert_ptr_null(json_find(spam, "the"));
}
