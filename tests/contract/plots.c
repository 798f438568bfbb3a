/* Every model has the plots and the score that suit it, and no others. */
#include "subject.h"

enum { ROWS = 1100, MAX_POINTS = 1000 };

static bool has(const cJSON *document, const char *path)
{
    return json_find(document, path) != NULL;
}

static void assert_points(const cJSON *points, size_t min_count, size_t max_count)
{
    size_t count = length_at(points, "");
    ck_assert_msg(count >= min_count && count <= max_count, "there are %zu points", count);
    for (const cJSON *point = points->child; point; point = point->next)
        if (cJSON_GetArraySize(point) != 2 || !cJSON_IsNumber(point->child) ||
            !cJSON_IsNumber(point->child->next))
            ck_abort_msg("%s is not a point", printed_at(point, ""));
}

TEST_EACH_SUBJECT(a_model_has_the_plots_that_suit_it, NULL)
{
    Model *model = subject_fit(subject, ROWS);
    const cJSON *plots = plots_of(model), *document = document_of(model);
    Task task = subject.task;
    ck_assert_uint_eq(length_at(plots, "warnings"), 0);
    ck_assert(has(plots, "scored_on") == task_is_supervised(task));
    ck_assert(has(plots, "roc") == (task == TASK_CLASSIFICATION));
    ck_assert(has(plots, "predicted_against_actual") == (task == TASK_REGRESSION));
    ck_assert(has(plots, "projection") == (task == TASK_CLUSTERING || task == TASK_PROJECTION));
    ck_assert(has(plots, "projection.centers") == (task == TASK_CLUSTERING));
    ck_assert(has(plots, "effects") == has(document, "details.coefficients"));
    ck_assert(has(document, "score") == (subject.algorithm->headline != NULL));

    if (task_is_supervised(task))
        ck_assert_str_eq(string_at(plots, "scored_on"), "training");
    if (task == TASK_REGRESSION)
        assert_points(json_at(plots, "predicted_against_actual"), MAX_POINTS, MAX_POINTS);
    if (has(plots, "projection"))
        assert_points(json_at(plots, "projection.points"), MAX_POINTS * 9 / 10, MAX_POINTS);
    if (subject.algorithm->headline)
        assert_near(number_at(document, "score.value"),
                    number_at(json_at(document, "metrics.training"), subject.algorithm->headline),
                    0);
}

static bool is_supervised(Subject subject)
{
    return task_is_supervised(subject.task);
}

TEST_EACH_SUBJECT(the_plots_and_the_score_agree_with_validation, is_supervised)
{
    Model *model = fit(sample_table(200, 1), subject_request(subject, ",'validation':{'folds':2}"));
    const cJSON *plots = plots_of(model), *document = document_of(model);
    const cJSON *validation = json_at(document, "metrics.validation");
    const char *metric = subject.task == TASK_REGRESSION ? "r2" : "balanced_accuracy";
    ck_assert_str_eq(string_at(plots, "scored_on"), "validation");
    ck_assert_str_eq(string_at(document, "score.metric"), metric);
    assert_near(number_at(document, "score.value"), number_at(validation, metric), 0);
    assert_near(number_at(document, "score.baseline"),
                number_at(json_at(document, "metrics.baseline"), metric), 0);

    double sum = 0;
    const cJSON *item;
    if (subject.task == TASK_REGRESSION) {
        cJSON_ArrayForEach (item, json_at(plots, "predicted_against_actual"))
            sum += fabs(number_at(item, "0") - number_at(item, "1"));
        assert_near(sum / 200, number_at(validation, "mae"), 1e-12);
    } else {
        cJSON_ArrayForEach (item, json_at(plots, "roc")) {
            assert_points(json_at(item, "points"), 2, 202);
            sum += number_at(item, "auc");
        }
        assert_near(sum / 3, number_at(validation, "auc"), 1e-15);
    }
}
