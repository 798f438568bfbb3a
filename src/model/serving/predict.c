#include "fitd/algo/explainer.h"
#include "fitd/base/cancellation.h"
#include "model/model_private.h"
#include "outputs.h"

static const char *const call_names[] = {[USE_PREDICT] = "predict",
                                         [USE_TRANSFORM] = "transform",
                                         [USE_INVERSE] = "inverse_transform",
                                         [USE_EXPLAIN] = "explain",
                                         [USE_EVALUATE] = "evaluate"};

void prediction_clear(Prediction *prediction)
{
    arena_clear(&prediction->arena);
}

bool model_serves(const Model *model, ModelUse use)
{
    const Algorithm *algorithm = model_algorithm(model);
    const TaskProperties *task = &task_properties[model_task(model)];
    if (use == USE_INVERSE)
        return algorithm->inverse != NULL;
    if (use == USE_EXPLAIN)
        return algorithm->explain != NULL;
    if (use == USE_EVALUATE)
        return task->supervised;
    return use == USE_TRANSFORM ? task->transforms : task->predicts;
}

/* An algorithm may explain only some of its models, and /explain itself says why. */
static bool offers(const Model *model, ModelUse use)
{
    g_auto(Arena) arena = {0};
    Explainer explainer = {.estimator = model_estimator(model)};
    Error refusal;
    return model_serves(model, use) &&
           (use != USE_EXPLAIN || model_algorithm(model)->explain(&explainer, &arena, &refusal));
}

/* The array ends with NULL, beyond its length. */
static GPtrArray *list_calls(const Model *model)
{
    GPtrArray *calls = g_ptr_array_new_null_terminated(1, NULL, true);
    for (ModelUse use = 0; use < G_N_ELEMENTS(call_names); use++)
        if (offers(model, use))
            g_ptr_array_add(calls, (char *)call_names[use]);
    for (const Query *query = model_algorithm(model)->queries; query && query->name; query++)
        g_ptr_array_add(calls, (char *)query->name);
    return calls;
}

void model_write_calls(const Model *model, Writer *out, const char *key)
{
    g_autoptr(GPtrArray) calls = list_calls(model);
    write_strings(out, key, (Names){(const char **)calls->pdata, calls->len});
}

bool model_allows(const Model *model, ModelUse use, Error *err)
{
    if (model_serves(model, use))
        return true;
    if (use == USE_EVALUATE)
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s has no target to compare its answers with; GET the model for "
                    "its training metrics",
                    model_algorithm(model)->name);
    g_autoptr(GPtrArray) calls = list_calls(model);
    g_autofree char *offered = g_strjoinv(", /", (char **)calls->pdata);
    return fail(err, ERR_INVALID, NULL, "a model of %s has no /%s; it offers /%s",
                model_algorithm(model)->name, call_names[use], offered);
}

bool model_predict(const Model *model, const Table *table, Prediction *out, Warnings *warnings,
                   Error *err)
{
    TRY(encoder_apply(model->pipeline.encoder, table, &out->arena, &out->x, warnings, err));
    return pipeline_predict(&model->pipeline, &out->x, (Progress){0}, out, err);
}

bool prediction_apply_threshold(const Model *model, Prediction *prediction, double threshold,
                                Error *err)
{
    const Estimator *estimator = model_estimator(model);
    if (model->classes.names.count != 2)
        return fail(err, ERR_INVALID, "threshold",
                    "threshold applies only to a classifier with two classes; leave it out");
    if (estimator->value_kind == VALUES_PROBABILITIES && (threshold < 0 || threshold > 1))
        return fail(err, ERR_INVALID, "threshold", "threshold must be a probability, from 0 to 1");

    /* A lone score is that of the second class. */
    size_t outputs = estimator->outputs;
    uint32_t positive = model->positive;
    const double *values = prediction->outputs.values + MIN(positive, outputs - 1);
    double sign = outputs == 1 && positive == 0 ? -1 : 1;
    for (size_t row = 0; row < prediction->rows; row++)
        prediction->outputs.labels[row] =
            sign * values[row * outputs] >= threshold ? positive : !positive;
    return true;
}

bool prediction_decide(const Model *model, Prediction *prediction, Decision decision, Error *err)
{
    if (!isnan(decision.coverage))
        TRY(prediction_apply_coverage(model, prediction, decision.coverage, err));
    return isnan(decision.threshold) ||
           prediction_apply_threshold(model, prediction, decision.threshold, err);
}

static bool write_output(const Model *model, const Prediction *prediction,
                         const OutputField *output, Writer *out, Error *err)
{
    bool listed = output->span != SPAN_ONE;
    size_t width = output_width(output, &model->pipeline.estimator);
    write_array(out, output->member);
    for (size_t row = 0; row < prediction->rows; row++) {
        TRY(cancellation_check(err));
        if (listed)
            write_array(out, NULL);
        for (size_t i = 0; i < width; i++) {
            OutputValue value = output->get(model, prediction, row, i);
            if (output->span != SPAN_MEMBERS)
                write_value(out, value);
            else if (value.number != 0)
                write_value(out, class_value(model, i));
        }
        if (listed)
            write_end(out);
    }
    write_end(out);
    return true;
}

bool prediction_write(const Model *model, ModelUse use, const Prediction *prediction, Writer *out,
                      Error *err)
{
    const OutputField *output = outputs_of(model, use, prediction->cover != NULL);
    TRY(write_output(model, prediction, output, out, err));
    if (model->classes.names.count > 0)
        write_classes(out, "classes", &model->classes);
    while ((++output)->member)
        TRY(write_output(model, prediction, output, out, err));
    return true;
}
