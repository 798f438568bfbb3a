/* Row weights in a training request, and what the contract suite does not reach. */
#include "support/fitting.h"
#include "support/samples.h"

#define LINEAR "'algorithm':'linear_regression','target':'y'"

static const char *const refusals[][3] = {
    {"1,1,1\n2,2,-1\n3,4,1", "", "\"w\" is negative in row 2"},
    {"1,1,1\n2,2,1\n3,4,", "", "\"w\" is missing in row 3"},
    {"1,1,1\n2,2,heavy\n3,4,light", "", "\"w\" is not a number in row 2"},
    {"1,1,2024-01-01\n2,2,2024-01-02", "", "\"w\" is not a number in row 1"},
    {"1,1,1e16\n2,2,1\n3,4,1", "", "\"w\" is too large in row 1"},
    {"1,1,0\n2,2,0\n3,4,0", "", "\"w\" is 0 in every row"},
    {"1,1,1e-20\n2,2,0\n3,4,1e-30", "", "\"w\" is below 1e-15 in every row"},
    {"1,1,1\n2,2,2\n3,4,1", ",'features':['x','w']", "\"w\" is the weight"},
};

TEST_EACH(a_bad_weight_is_refused_with_its_row, G_N_ELEMENTS(refusals))
{
    Training *training;
    Error err;
    assert_fails(try_plan(table_from(test_format("x,y,w\n%s", refusals[_i][0])),
                          test_format("{" LINEAR ",'weight':'w'%s}", refusals[_i][1]), &training,
                          &err),
                 ERR_INVALID, refusals[_i][2]);
}

TEST(the_weight_is_no_feature_and_follows_its_row)
{
    const Table *table = table_from("x,y,w\n0,,9\n0,1,3\n0,5,1\n7,7,0\n1,10,2\n1,70,1e-20");
    const cJSON *document = document_of(fit(table, "{" LINEAR ",'weight':'W'}"));
    ck_assert_uint_eq(length_at(document, "features"), 1);
    assert_near(number_at(document, "rows"), 3, 0);
    assert_near(number_at(document, "details.intercept"), 2, 1e-12);
    assert_near(number_at(document, "details.coefficients.x"), 8, 1e-12);
}

/* A fifth of the rows hold four fifths of the weight, and have ten times the noise. */
static void noisy_row(GString *csv, size_t row, Rng *rng)
{
    double x = rng_normal(rng), noise = rng_normal(rng) * (row % 5 == 0 ? 10 : 1);
    g_string_append_printf(csv, "%.5f,%.5f,%s", x, 30 * x + noise, row % 5 == 0 ? "0.16" : "0.01");
}

TEST(validation_and_intervals_are_weighted)
{
    const Table *table = table_from(generated_csv("x,y,w", 5000, 1, noisy_row));
    Model *model = reloaded(fit(table, "{" LINEAR ",'weight':'w'}"));
    ck_assert_str_eq(string_at(document_of(model), "metrics.validation.method"), "folds");
    assert_near(number_at(document_of(model), "metrics.validation.rmse"), sqrt(80.2), 0.5);

    const Table *fresh = table_from(generated_csv("x,y,w", 5000, 2, noisy_row));
    Prediction *prediction = (Prediction *)predict(model, fresh);
    Error err;
    assert_ok(prediction_apply_coverage(model, prediction, 0.8, &err));
    double covered = 0;
    for (size_t row = 0; row < fresh->rows; row++) {
        double y = fresh->columns[1].numbers[row], *region = prediction->regions + 2 * row;
        covered += fresh->columns[2].numbers[row] * (region[0] <= y && y <= region[1]);
    }
    assert_near(covered / total_weight(fresh->columns[2].numbers, fresh->rows), 0.8, 0.04);
}

TEST(scores_under_other_weights_are_not_compared)
{
    const Table *table = table_from(generated_csv("x,y,w", 1000, 1, noisy_row));
    Comparison comparison;
    Model *live = fit(table, "{" LINEAR ",'exclude':'w'}");
    live = retrain(live, table, "{" LINEAR ",'weight':'w'}", &comparison);
    ck_assert_int_eq(comparison.finding, FOUND_NOTHING);
    retrain(live, table, "{" LINEAR ",'weight':'w'}", &comparison);
    ck_assert_int_eq(comparison.finding, FOUND_NO_WORSE);
}

/* Fits random rows once with whole weights and once as copies, and compares the predictions. With
 * `has_levels`, the column `kind` has many rare levels. */
static void assert_equals_copies(size_t rows, size_t numbers, bool has_levels, const char *request)
{
    g_autoptr(GString) weighted = g_string_new("w,y,kind");
    for (size_t j = 0; j < numbers; j++)
        g_string_append_printf(weighted, ",x%zu", j);
    g_autoptr(GString) copies = g_string_new(weighted->str + strlen("w,"));
    Rng rng = rng_stream(1, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t weight = 1 + rng_below(&rng, 4), kind = has_levels ? rng_below(&rng, 150) : 0;
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%.5f,k%zu", rng_normal(&rng), kind);
        for (size_t j = 0; j < numbers; j++)
            g_string_append_printf(line, ",%.5f", rng_normal(&rng));
        g_string_append_printf(weighted, "\n%zu,%s", weight, line->str);
        while (weight-- > 0)
            g_string_append_printf(copies, "\n%s", line->str);
    }
    const Table *table = table_from(weighted->str);
    const double *actual =
        predict(fit(table, test_format("{%s,'validation':'none','weight':'w'}", request)), table)
            ->outputs.values;
    const double *expected =
        predict(fit(table_from(copies->str), test_format("{%s,'validation':'none'}", request)),
                table)
            ->outputs.values;
    for (size_t row = 0; row < rows; row++)
        assert_near(actual[row], expected[row], 1e-8);
}

TEST(a_bootstrap_draws_as_it_would_from_copies)
{
    assert_equals_copies(200, 3, false,
                         "'algorithm':'random_forest','target':'y','params':{'n_estimators':10}");
}

TEST(conjugate_gradients_are_weighted)
{
    assert_equals_copies(40, 600, false, LINEAR ",'params':{'alpha':300}");
}

TEST(rare_levels_are_pooled_by_weight)
{
    assert_equals_copies(400, 1, true, LINEAR ",'features':['kind','x0'],'params':{'alpha':1}");
}

/* The columns differ by too little for a Cholesky factor. */
TEST(a_qr_factorisation_is_weighted)
{
#define THRICE "2,2.0000003,1"
#define OTHERS "1,1.0000001,3%s\n3,2.9999998,4%s\n4,4.0000001,2%s\n5,4.9999997,7%s\n"
    const Table *weighted =
        table_from(test_format("a,b,y,w\n" OTHERS THRICE ",3", ",1", ",1", ",1", ",1"));
    const Table *copies =
        table_from(test_format("a,b,y\n" OTHERS THRICE "\n" THRICE "\n" THRICE, "", "", "", ""));
    const cJSON *actual = document_of(fit(weighted, "{" LINEAR ",'weight':'w'}"));
    const cJSON *expected = document_of(fit(copies, "{" LINEAR "}"));
    for (const char *const *path =
             PARAM_WORDS("details.coefficients.b", "details.standard_errors.b");
         *path; path++)
        assert_near(number_at(actual, *path) / number_at(expected, *path), 1, 1e-6);
}
