/* An explanation's contributions add up to its output, which agrees with the prediction. */
#include "subject.h"

enum { ROWS = 60 };

static bool can_explain(Subject subject)
{
    return subject.algorithm->explain != NULL;
}

static bool can_explain_by_coefficients(Subject subject)
{
    return can_explain(subject) && subject.algorithm->coefficient;
}

/* Of the kernels, only the linear one can be explained. */
static Model *fit_explainable(Subject subject, const Table *table)
{
    bool has_kernel = params_find(&subject.algorithm->params, "kernel");
    return fit(table, subject_request(
                          subject, has_kernel ? ",'validation':'none','params':{'kernel':'linear'}"
                                              : ",'validation':'none'"));
}

static const cJSON *row_of(const cJSON *reply, size_t row)
{
    return json_at(reply, test_format("explanations.%zu", row));
}

static void assert_adds_up(const cJSON *explanation, Names columns)
{
    double sum = number_at(explanation, "base");
    ck_assert_uint_eq(length_at(explanation, "contributions"), columns.count);
    for (size_t c = 0; c < columns.count; c++)
        sum += number_at(json_at(explanation, "contributions"), columns.items[c]);
    assert_near(sum, number_at(explanation, "output"), 1e-12 * (1 + fabs(sum)));
}

/* `outputs` has the explained output of each of three classes, and `values` their prediction. */
static void assert_agrees(const char *quantity, const double *outputs, const double *values)
{
    double normalizer = exp(outputs[0]) + exp(outputs[1]) + exp(outputs[2]);
    for (size_t k = 0; k < 3; k++) {
        if (g_str_equal(quantity, "logit"))
            assert_near(exp(outputs[k]) / normalizer, values[k], 1e-12);
        else if (g_str_equal(quantity, "summed_score"))
            assert_near(outputs[k] / (3 * (fabs(outputs[k]) + 1)), values[k] - round(values[k]),
                        1e-12);
        else
            assert_near(outputs[k], values[k], 0);
    }
}

TEST_EACH_SUBJECT(contributions_add_up_to_what_is_predicted, can_explain)
{
    Model *model = fit_explainable(subject, sample_table(300, 1));
    const Table *unseen = sample_table(ROWS, 2);
    const ProblemShape *shape = &model_estimator(model)->shape;
    Outputs predicted = predict(model, unseen)->outputs;
    const cJSON *reply = explained(model, unseen, NULL), *by_class[3] = {0};
    ck_assert_uint_eq(length_at(reply, "explanations"), ROWS);
    for (size_t k = 0; k < shape->classes.count; k++)
        by_class[k] = explained(model, unseen, shape->classes.items[k]);

    for (size_t row = 0; row < ROWS; row++) {
        assert_adds_up(row_of(reply, row), shape->layout->sources);
        if (shape->classes.count == 0) {
            assert_near(number_at(row_of(reply, row), "output"), predicted.values[row], 0);
            continue;
        }
        double outputs[3];
        for (size_t k = 0; k < 3; k++) {
            assert_adds_up(row_of(by_class[k], row), shape->layout->sources);
            outputs[k] = number_at(row_of(by_class[k], row), "output");
        }
        assert_agrees(string_at(reply, "explains"), outputs, predicted.values + 3 * row);
        ck_assert_str_eq(printed_at(row_of(reply, row), ""),
                         printed_at(row_of(by_class[predicted.labels[row]], row), ""));
    }
}

TEST_EACH_SUBJECT(neither_reloading_nor_threads_change_an_explanation, can_explain)
{
    Model *model = fit_explainable(subject, sample_table(300, 1));
    const Table *unseen = sample_table(ROWS, 2);
    test_use_threads(1);
    const char *expected = printed_at(explained(model, unseen, NULL), "");
    test_use_threads(3);
    ck_assert(g_str_equal(printed_at(explained(reloaded(model), unseen, NULL), ""), expected));
}

TEST_EACH_SUBJECT(a_linear_model_measures_from_the_average_row, can_explain_by_coefficients)
{
    const Table *table = sample_table(ROWS, 1);
    Model *model = fit_explainable(subject, table);
    const cJSON *reply = explained(model, table, subject.task == TASK_REGRESSION ? NULL : "top");
    Names columns = model_estimator(model)->shape.layout->sources;
    for (size_t c = 0; c < columns.count; c++) {
        double sum = 0;
        for (size_t row = 0; row < ROWS; row++)
            sum += number_at(json_at(row_of(reply, row), "contributions"), columns.items[c]);
        assert_near(sum / ROWS, 0, 1e-11);
    }
}
