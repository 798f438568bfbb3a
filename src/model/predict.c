#include "model_private.h"

void prediction_clear(Prediction *prediction)
{
    arena_clear(&prediction->arena);
}

static bool serves(const Model *model, ModelUse use)
{
    const Algorithm *algorithm = model_algorithm(model);
    Task task = model_estimator(model)->shape.task;
    if (use == USE_INVERSE)
        return algorithm->inverse != NULL;
    if (use == USE_TRANSFORM)
        return task == TASK_PROJECTION || task == TASK_CLUSTERING;
    return algorithm->predict && task != TASK_PROJECTION;
}

bool model_allows(const Model *model, ModelUse use, Error *err)
{
    static const char *const calls[] = {[USE_PREDICT] = "predict",
                                        [USE_TRANSFORM] = "transform",
                                        [USE_INVERSE] = "inverse_transform"};
    if (serves(model, use))
        return true;
    g_autoptr(GString) offered = g_string_new(NULL);
    for (ModelUse other = 0; other < G_N_ELEMENTS(calls); other++)
        if (serves(model, other))
            g_string_append_printf(offered, ", /%s", calls[other]);
    for (const Query *query = model_algorithm(model)->queries; query && query->name; query++)
        g_string_append_printf(offered, ", /%s", query->name);
    return fail(err, ERR_INVALID, NULL, "a model of %s has no /%s; it offers %s",
                model_algorithm(model)->name, calls[use], offered->str + strlen(", "));
}

bool model_predict(const Model *model, const Table *table, Prediction *out, Warnings *warnings,
                   Error *err)
{
    Features x;
    TRY(encoder_apply(model->pipeline.encoder, table, &out->arena, &x, warnings, err));
    return pipeline_predict(&model->pipeline, &x, (Progress){0}, out, err);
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
    const double *last_values = prediction->outputs.values + estimator->outputs - 1;
    for (size_t row = 0; row < prediction->rows; row++)
        prediction->outputs.labels[row] = last_values[row * estimator->outputs] >= threshold;
    return true;
}

static void write_labelled(const Model *model, const Prediction *prediction, Writer *out)
{
    const Estimator *estimator = model_estimator(model);
    const double *values = prediction->outputs.values;
    write_array(out, "predictions");
    for (size_t row = 0; row < prediction->rows; row++)
        write_class(out, NULL, &model->classes, prediction->outputs.labels[row]);
    write_end(out);

    write_classes(out, "classes", &model->classes);
    const char *key = estimator->value_kind == VALUES_PROBABILITIES ? "probabilities" : "scores";
    if (estimator->outputs == 1)
        write_numbers(out, key, values, prediction->rows);
    else
        write_matrix(out, key, values, prediction->rows, estimator->outputs);
}

static void write_clustered(const Prediction *prediction, size_t clusters, Writer *out)
{
    const uint32_t *labels = prediction->outputs.labels;
    write_array(out, "predictions");
    for (size_t row = 0; row < prediction->rows; row++)
        write_count(out, NULL, labels[row]);
    write_end(out);

    write_array(out, "distances");
    for (size_t row = 0; row < prediction->rows; row++)
        write_number(out, NULL, prediction->outputs.values[row * clusters + labels[row]]);
    write_end(out);
}

void prediction_write(const Model *model, const Prediction *prediction, Writer *out)
{
    const Estimator *estimator = model_estimator(model);
    if (estimator->shape.task == TASK_CLASSIFICATION)
        write_labelled(model, prediction, out);
    else if (estimator->shape.task == TASK_CLUSTERING)
        write_clustered(prediction, estimator->outputs, out);
    else
        write_numbers(out, "predictions", prediction->outputs.values, prediction->rows);
}

void prediction_write_projections(const Model *model, const Prediction *prediction, Writer *out)
{
    write_matrix(out, "projections", prediction->outputs.values, prediction->rows,
                 model_estimator(model)->outputs);
}

bool model_write_inverse(const Model *model, const Table *projections, Writer *out, Error *err)
{
    const Estimator *estimator = model_estimator(model);
    const Encoder *encoder = model->pipeline.encoder;
    g_auto(Arena) arena = {0};
    double *projection, *features;
    TRY(ARENA_NEW(&arena, projection, estimator->outputs, err));
    TRY(ARENA_NEW(&arena, features, estimator->shape.layout->width, err));

    encoder_write_decoded_names(encoder, out, "columns");
    write_array(out, "rows");
    for (size_t row = 0; row < projections->rows; row++) {
        for (size_t c = 0; c < estimator->outputs; c++) {
            double value = projections->columns[c].numbers[row];
            projection[c] = isnan(value) ? 0 : value; /* a missing number takes the mean */
        }
        model_algorithm(model)->inverse(estimator, projection, 1, features);
        encoder_write_decoded(encoder, features, out);
    }
    write_end(out);
    return true;
}
