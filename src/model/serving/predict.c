#include "fitd/model/basket_evaluation.h"
#include "model/model_private.h"

static const char *const call_names[] = {[CALL_PREDICT] = "predict",
                                         [CALL_TRANSFORM] = "transform",
                                         [CALL_INVERSE] = "inverse_transform",
                                         [CALL_EXPLAIN] = "explain",
                                         [CALL_EVALUATE] = "evaluate"};

void prediction_clear(Prediction *prediction)
{
    arena_clear(&prediction->arena);
}

bool model_supports(const Model *model, ModelCall call)
{
    const Algorithm *algorithm = model_algorithm(model);
    const TaskProperties *task = &task_properties[model_task(model)];
    if (call == CALL_INVERSE)
        return algorithm->inverse != NULL;
    if (call == CALL_EXPLAIN)
        return algorithm->explain != NULL;
    if (call == CALL_EVALUATE)
        return task->supervised;
    return call == CALL_TRANSFORM ? task->transforms : task->predicts;
}

/* The array has a NULL after its last element. */
static GPtrArray *list_calls(const Model *model)
{
    GPtrArray *calls = g_ptr_array_new_null_terminated(1, NULL, true);
    for (ModelCall call = 0; call < G_N_ELEMENTS(call_names); call++)
        if (model_supports(model, call) || (call == CALL_EVALUATE && model_takes_baskets(model)))
            g_ptr_array_add(calls, (char *)call_names[call]);
    for (const Query *query = model_algorithm(model)->queries; query && query->name; query++)
        g_ptr_array_add(calls, (char *)query->name);
    return calls;
}

void model_write_calls(const Model *model, Writer *out, const char *key)
{
    g_autoptr(GPtrArray) calls = list_calls(model);
    write_strings(out, key, (Names){(const char **)calls->pdata, calls->len});
}

bool model_check_call(const Model *model, ModelCall call, Error *err)
{
    if (model_supports(model, call))
        return true;
    if (call == CALL_EVALUATE)
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s has no target to compare its answers with; GET the model for "
                    "its training metrics",
                    model_algorithm(model)->name);
    g_autoptr(GPtrArray) calls = list_calls(model);
    g_autofree char *offered = g_strjoinv(", /", (char **)calls->pdata);
    return fail(err, ERR_INVALID, NULL, "a model of %s has no /%s; it offers /%s",
                model_algorithm(model)->name, call_names[call], offered);
}

bool model_predict(const Model *model, const Table *table, Prediction *out, Warnings *warnings,
                   Error *err)
{
    TRY(encoder_apply(model->pipeline.encoder, table, &out->arena, &out->x, warnings, err));
    return pipeline_predict(&model->pipeline, &out->x, (Progress){0}, out, err);
}

static bool slice_features(const Features *x, Rows rows, Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    const double **numbers;
    const uint32_t **codes;
    *out = *x;
    if (rows.count == x->rows)
        return true;
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        numbers[j] = x->numbers[j] + rows.first;
    for (size_t c = 0; c < layout->n_categories; c++)
        codes[c] = x->codes[c] + rows.first;
    out->rows = rows.count;
    out->numbers = numbers;
    out->codes = codes;
    if (layout->n_words > 0)
        out->words.starts += rows.first;
    return true;
}

bool model_predict_rows(const Model *model, const Features *x, Rows rows, Prediction *out,
                        Error *err)
{
    prediction_clear(out);
    *out = (Prediction){0};
    TRY(slice_features(x, rows, &out->arena, &out->x, err));
    return pipeline_predict(&model->pipeline, &out->x, (Progress){0}, out, err);
}

bool prediction_apply_threshold(const Model *model, Prediction *prediction, double threshold,
                                Error *err)
{
    const Estimator *estimator = model_estimator(model);
    Decision decision = {.has_threshold = true, threshold, model->classes.positive};
    TRY(threshold_check(threshold, model->classes.names.count,
                        estimator->value_kind == VALUES_PROBABILITIES, "threshold", err));
    decision_apply(&decision, prediction->outputs, prediction->rows, estimator->outputs);
    return true;
}

bool prediction_apply_options(const Model *model, Prediction *prediction, PredictOptions options,
                              Error *err)
{
    if (!isnan(options.coverage))
        TRY(prediction_apply_coverage(model, prediction, options.coverage, err));
    return isnan(options.threshold) ||
           prediction_apply_threshold(model, prediction, options.threshold, err);
}
