/* Every algorithm learns, and its predictions are consistent with each other. */
#include "subject.h"

#include "fitd/math/isa.h"

enum { ROWS = 300 };

TEST(the_sample_has_every_type_of_column)
{
    const Table *table = sample_table(ROWS, 1);
    const ColumnType types[] = {COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE, COLUMN_TEXT};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        ck_assert_int_eq(table->columns[2 + i].type, types[i]);
}

TEST_EACH(the_declaration_is_complete, algorithm_count())
{
    const Algorithm *algorithm = algorithm_at(_i), *found;
    Error err;
    assert_ok(algorithm_find(algorithm->name, &found, &err));
    ck_assert(found == algorithm && algorithm->help);
    ck_assert(algorithm->plan && algorithm->fit && algorithm->prepare && algorithm->describe);
    ck_assert(algorithm->predict || algorithm->tasks[TASK_ASSOCIATION]);
    for (size_t p = 0; p < algorithm->params.count; p++) {
        const Param *param = &algorithm->params.rows[p];
        ck_assert_msg(param->help, "%s has no help", param->name);
        ck_assert_msg(!params_find(&recipe_params, param->name), "%s is taken", param->name);
    }
    for (const Query *query = algorithm->queries; query && query->name; query++)
        ck_assert_msg(query->help, "%s has no help", query->name);
}

/* The mean distance between the outputs of rows `step` apart. Rows that are 3 apart
 * have the same `kind`. */
static double mean_distance(const Prediction *prediction, size_t outputs, size_t step)
{
    double sum = 0;
    for (size_t row = 0; row + step < prediction->rows; row++) {
        const double *a = prediction->outputs.values + row * outputs, *b = a + step * outputs;
        double squares = 0;
        for (size_t o = 0; o < outputs; o++)
            squares += (a[o] - b[o]) * (a[o] - b[o]);
        sum += sqrt(squares);
    }
    return sum / (double)(prediction->rows - step);
}

TEST_EACH_SUBJECT(it_finds_the_structure_of_the_sample, NULL)
{
    Model *model = fit(sample_table(ROWS, 1), subject_request(subject, ""));
    const cJSON *document = document_of(model);
    if (subject.task == TASK_CLASSIFICATION) {
        ck_assert_double_gt(number_at(document, "metrics.validation.accuracy"), 0.85);
        assert_near(number_at(document, "metrics.baseline.accuracy"), 1.0 / 3, 0.01);
    } else if (subject.task == TASK_REGRESSION) {
        ck_assert_double_gt(number_at(document, "metrics.validation.r2"), 0.85);
        ck_assert_double_le(number_at(document, "metrics.baseline.r2"), 0);
    } else if (subject.task == TASK_ASSOCIATION) {
        const cJSON *rules = ask(model, "rules", "{'antecedent':['kind=top'],'sort':'confidence'}");
        ck_assert_str_eq(printed_at(rules, "rules.0.consequent"), "['colour=blue']");
    } else if (subject.task == TASK_ANOMALY_DETECTION) {
        const Table *rows = table_from("width,height,noise,colour,sold,note\n"
                                       "3,5,0,green,2024-03-05,fine old new used boxed plain\n"
                                       "8,0,2,red,2024-03-05,fine old new used boxed plain\n"
                                       "80,0,2,red,2024-03-05,fine old new used boxed plain\n");
        Outputs predicted = predict(model, rows)->outputs;
        ck_assert(predicted.values[0] < 0.5 && predicted.values[1] > 0.5);
        ck_assert(!predicted.labels[0] && predicted.labels[2]);
    } else {
        const Prediction *prediction = predict(model, sample_table(ROWS, 2));
        size_t outputs = model_estimator(model)->outputs;
        ck_assert_double_lt(mean_distance(prediction, outputs, 3),
                            0.97 * mean_distance(prediction, outputs, 1));
    }
}

static bool predicts_labels(Subject subject)
{
    return subject.task == TASK_CLASSIFICATION || subject.task == TASK_CLUSTERING;
}

TEST_EACH_SUBJECT(a_label_is_the_best_of_its_values, predicts_labels)
{
    Model *model = subject_fit(subject, ROWS);
    const Estimator *estimator = model_estimator(model);
    Outputs predicted = predict(model, sample_table(ROWS, 2))->outputs;
    double sign = estimator->value_kind == VALUES_DISTANCES ? -1 : 1;
    for (size_t row = 0; row < ROWS; row++) {
        const double *values = predicted.values + row * estimator->outputs;
        double sum = 0, best = -INFINITY;
        for (size_t o = 0; o < estimator->outputs; o++) {
            sum += values[o];
            best = fmax(best, sign * values[o]);
        }
        assert_near(sign * values[predicted.labels[row]], best, 0);
        if (estimator->value_kind == VALUES_PROBABILITIES)
            assert_near(sum, 1, 1e-12);
    }
}

static void assert_predict_alike(const Prediction *a, const Prediction *b, size_t outputs,
                                 double tolerance)
{
    for (size_t i = 0; i < a->rows * outputs; i++)
        assert_near(a->outputs.values[i], b->outputs.values[i],
                    tolerance * (1 + fabs(b->outputs.values[i])));
}

TEST_EACH_SUBJECT(the_order_of_columns_does_not_matter, NULL)
{
    const Table *table = sample_table(ROWS, 1), *unseen = sample_table(ROWS, 2);
    const size_t backwards[] = {7, 6, 5, 4, 3, 2, 1, 0};
    g_autoptr(Table) reversed = NULL;
    Error err;
    assert_ok(table_select(table, backwards, table->width, &reversed, &err));
    const char *request = subject_request(subject, ",'validation':'none'");
    Model *model = fit(table, request), *other = fit(reversed, request);
    if (subject.algorithm->predict)
        assert_predict_alike(predict(model, unseen), predict(other, unseen),
                             model_estimator(model)->outputs, 1e-6);
    else
        ck_assert_str_eq(behaviour_of(model, unseen), behaviour_of(other, unseen));
}

TEST_EACH_SUBJECT(every_instruction_set_serves_a_model_alike, subject_predicts)
{
    Model *model = subject_fit(subject, ROWS);
    const Table *unseen = sample_table(ROWS, 2);
    const Prediction *expected = predict(model, unseen);
    for (Isa isa = 0; isa < ISA_COUNT && isa_supported(isa); isa++) {
        isa_select(isa);
        assert_predict_alike(predict(reloaded(model), unseen), expected,
                             model_estimator(model)->outputs, 1e-10);
    }
}
