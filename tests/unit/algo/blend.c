#include "boosting/fixtures.h"
#include "fitd/algo/sampled_shapley.h"
#include "support/mixed_features.h"

#define BOOSTED "'algorithm':'gradient_boosting','params':{'early_stopping':false,'max_iter':15}"
#define FOREST "'algorithm':'random_forest','params':{'n_estimators':5}"

static Model *fit_unvalidated(const Table *table, const char *request)
{
    return fit(table, test_format("{'target':'y','validation':'none',%s}", request));
}

static const char *blend_of(const char *members)
{
    return test_format("'algorithm':'blend','params':{'members':%s}", members);
}

static const Table *numbers_table(size_t classes, uint64_t seed)
{
    enum { ROWS = 300 };
    double x[ROWS][2], y[ROWS];
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < ROWS; row++) {
        x[row][0] = rng_normal(&rng);
        x[row][1] = rng_normal(&rng);
        double value = x[row][0] + x[row][0] * x[row][1] + 0.5 * rng_normal(&rng);
        y[row] = classes ? (value > 0) + (classes > 2 && value > 1) : value;
    }
    return table_from_matrix(x[0], ROWS, 2, y);
}

static const size_t class_counts[] = {0, 2, 3};

static const char *linear_for(size_t classes)
{
    return classes ? "'algorithm':'logistic_regression'" : "'algorithm':'linear_regression'";
}

TEST_EACH(a_prediction_follows_from_those_of_the_members, 3)
{
    size_t classes = class_counts[_i], outputs = MAX(classes, 1);
    const Table *table = numbers_table(classes, 1), *fresh = numbers_table(0, 2);
    const char *members[] = {linear_for(classes), BOOSTED, FOREST};
    const double weights[] = {0.2, 0.7, 0.4}, floors[] = {0, 0, 1e-3};
    Model *blend = fit_unvalidated(
        table, blend_of(test_format("[{%s,'weight':0.2},{%s,'weight':0.7},{%s,'weight':0.4}]",
                                    members[0], members[1], members[2])));
    double *sums = test_doubles(fresh->rows * outputs);
    for (size_t m = 0; m < 3; m++) {
        const double *own = predicted_values(fit_unvalidated(table, members[m]), fresh);
        for (size_t i = 0; i < fresh->rows * outputs; i++)
            sums[i] += weights[m] * (classes ? log(own[i] + floors[m]) : own[i]);
    }
    const double *actual = predicted_values(blend, fresh);
    for (size_t i = 0; i < fresh->rows * outputs; i++) {
        double total = 0;
        for (size_t k = 0; k < classes; k++)
            total += exp(sums[i - i % outputs + k]);
        assert_near(actual[i], classes ? exp(sums[i]) / total : sums[i], 1e-9);
    }
}

static Model *blend_of_every_kind(size_t classes)
{
    return fit_unvalidated(
        every_type_table(300, classes, 1),
        blend_of(test_format("[{%s},{" BOOSTED "},{" FOREST "},{'algorithm':'svm','params':{%s}}]",
                             linear_for(classes), classes ? "'probability':true" : "")));
}

TEST_EACH(explanations_add_up_with_exact_and_sampled_members, 3)
{
    const cJSON *reply = assert_explanations_add_up(blend_of_every_kind(class_counts[_i]),
                                                    every_type_table(12, 0, 2));
    ck_assert(cJSON_IsTrue(json_at(reply, "estimated")));
}

static void sometimes_dated_row(GString *csv, size_t row, Rng *rng)
{
    size_t month = 1 + rng_below(rng, 12);
    if (row % 5 > 0)
        g_string_append_printf(csv, "2024-%02zu-%02zu", month, 1 + rng_below(rng, 28));
    g_string_append_printf(csv, ",%.4f",
                           (row % 5 ? (double)(month % 2) : 5) + rng_uniform(rng) / 9);
}

TEST_EACH(trees_in_a_blend_learn_from_missing_dates, 2)
{
    Model *blend =
        fit_unvalidated(generated_table("day,y", 500, 1, sometimes_dated_row),
                        blend_of(_i ? "[{'algorithm':'gradient_boosting'}]" : "[{" FOREST "}]"));
    const double *values = predicted_values(
        blend, table_from("[{'day':'2024-02-10'},{'day':'2024-03-10'},{'day':null}]"));
    assert_near(values[0], 0.05, 0.1);
    assert_near(values[1], 1.05, 0.1);
    assert_near(values[2], 5.05, 0.1);
}

TEST(a_member_with_a_log_link_is_explained_in_the_units_of_the_target)
{
    Model *blend = fit_unvalidated(
        every_type_table(300, 0, 1),
        blend_of("[{'algorithm':'gradient_boosting','params':{'loss':'gamma'},'rounds':9}]"));
    assert_near(number_at(document_of(blend), "details.members.0.rounds"), 9, 0);
    const cJSON *reply = assert_explanations_add_up(blend, every_type_table(12, 0, 2));
    ck_assert_str_eq(string_at(reply, "explains"), "target");
}

TEST(exact_members_give_an_exact_explanation)
{
    const Table *table = numbers_table(2, 1);
    Model *blend =
        fit_unvalidated(table, blend_of(test_format("[{%s},{" BOOSTED "}]", linear_for(2))));
    const cJSON *reply = explained(blend, table, NULL);
    const char *path = "explanations.3.contributions.x0";
    double linear = number_at(explained(fit_unvalidated(table, linear_for(2)), table, NULL), path);
    double boosted = number_at(explained(fit_unvalidated(table, BOOSTED), table, NULL), path);
    ck_assert_ptr_null(json_find(reply, "estimated"));
    assert_near(number_at(reply, path), (linear + boosted) / 2, 1e-9);
}

/* A linear model's sampled contributions differ from its exact ones only because the mean of the
 * 32 background rows is not that of all the rows. So the difference is the same for every row. */
TEST(sampled_contributions_are_near_the_exact_ones)
{
    enum { ROWS = 400, NUMBERS = 4 };
    MixedFeatures features = mixed_features(ROWS, NUMBERS, 0, 0);
    double targets[ROWS] = {0}, offsets[NUMBERS] = {0}, squares[NUMBERS] = {0};
    for (size_t i = 0; i < (size_t)ROWS * NUMBERS; i++)
        targets[i / NUMBERS] += (double)(1 + i % NUMBERS) * features.dense[i];
    const Algorithm *linear;
    g_auto(Arena) arena = {0};
    Error err;
    assert_ok(algorithm_find("linear_regression", &linear, &err));
    Explainer exact = {.estimator = fit_features(linear, "{}", features.x, targets),
                       .background = &features.x},
              sampled = exact;
    assert_ok(linear->explain(&exact, &arena, &err));
    assert_ok(sampled_shapley_explainer(linear->predict, &sampled, &arena, &err));
    for (size_t row = 0; row < ROWS; row++) {
        double wanted[NUMBERS] = {0}, found[NUMBERS] = {0};
        assert_ok(exact.explain_row(&exact, &features.x, row,
                                    &(Explanation){.contributions = wanted}, &err));
        assert_ok(sampled.explain_row(&sampled, &features.x, row,
                                      &(Explanation){.contributions = found}, &err));
        for (size_t j = 0; j < NUMBERS; j++) {
            offsets[j] = row == 0 ? found[j] - wanted[j] : offsets[j];
            assert_near(found[j] - wanted[j], offsets[j], 1e-9);
            squares[j] += wanted[j] * wanted[j] / ROWS;
        }
    }
    for (size_t j = 0; j < NUMBERS; j++)
        assert_near(offsets[j], 0, 3 * sqrt(squares[j] / 32));
}

TEST_EACH(an_imported_blend_is_the_same_model, 3)
{
    Model *blend = blend_of_every_kind(class_counts[_i]), *copy = reloaded(blend);
    const Table *fresh = every_type_table(12, 0, 2);
    ck_assert_mem_eq(predicted_values(copy, fresh), predicted_values(blend, fresh),
                     fresh->rows * model_estimator(blend)->outputs * sizeof(double));
    ck_assert_str_eq(printed_at(explained(copy, fresh, NULL), ""),
                     printed_at(explained(blend, fresh, NULL), ""));
    ck_assert_str_eq(string_at(document_of(copy), "details.members.3.algorithm"), "svm");
    assert_near(number_at(document_of(copy), "details.members.3.weight"), 0.25, 0);
}

static const struct {
    const char *members, *words;
} refusals[] = {
    {"[]", "from 1 to 8"},
    {"[{},{},{},{},{},{},{},{},{}]", "from 1 to 8"},
    {"{'algorithm':'svm'}", "from 1 to 8"},
    {"[{}]", "name an algorithm"},
    {"[3]", "object"},
    {"[{'algorithm':'blend'}]", "cannot be a member"},
    {"[{'algorithm':'auto'}]", "cannot be a member"},
    {"[{'algorithm':'linear_regression'}]", "cannot be a member"},
    {"[{'algorithm':'svm'}]", "probability=true"},
    {"[{'algorithm':'random_forest','weight':0}]", "weight"},
    {"[{'algorithm':'gradient_boosting','params':{'loss':'gamma'}}]", "not for classification"},
};

TEST_EACH(unsuitable_members_are_refused_before_the_fit, G_N_ELEMENTS(refusals))
{
    g_autoptr(Training) training = NULL;
    Error err;
    const char *request = test_format("{'target':'y',%s}", blend_of(refusals[_i].members));
    assert_fails(try_plan(numbers_table(2, 1), request, &training, &err), ERR_INVALID,
                 refusals[_i].words);
}
